"""Sequences that share a tracker's calls get the results that they would get alone."""

import itertools
import json
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

import trackbench
from builders import BOX, otb_video, sequence_of, trajectories, write
from trackbench.catalogue.experiments import OPE
from trackbench.experiment.batch import Batch
from trackbench.experiment.calls import CallObserver
from trackbench.experiment.job import Job
from trackbench.plugins.config import TrackerConfig
from trackbench.plugins.portable.loaded import LoadedTracker

DRIFTING = """
    import os, time

    class T:
        deterministic = True

        def __init__(self, slots=1):
            self.boxes = [None] * slots

        def init(self, image, box, slot=0):
            self.boxes[slot] = box

        def update(self, image):
            return self.update_slots({0: image})[0]

        def update_slots(self, images):
            with open("calls.log", "a") as log:
                print(len(images), file=log)
            replies = {}
            for slot, image in images.items():
                x, y, width, height = self.boxes[slot]
                number = int(image[0, 0, 0])
                self.boxes[slot] = x + width / 7 + number / 100, y, width, height
                replies[slot] = None if number == 3 else self.boxes[slot]
                if (width, number) == (23, 4):
                    exec(os.environ.get("FAULT", ""))
            return replies
"""
RUN = "run --tracker tracker.py:T --dataset mine"


@pytest.fixture(autouse=True)
def project(plugin):
    plugin(DRIFTING)
    for name, length in {"a": 21, "b": 23, "c": 22, "d": 50}.items():
        otb_video(name, [(10, 10, length, 20)] * length)


def sizes_of_calls():
    return [int(line) for line in Path("calls.log").read_text().split()]


@pytest.mark.parametrize("experiment", ["ope", "tre", "sre", "baseline", "unsupervised"])
def test_a_batch_gives_the_same_files(cli, experiment):
    run = f"{RUN} --experiment {experiment} --in-process"
    alone, batched = cli.row(run, "--name", "alone"), cli.row(run, "--batch", 3)
    assert trajectories("results/mine/T") == trajectories("results/mine/alone")
    assert batched["unanswered_frames"] == alone["unanswered_frames"] > 0
    assert batched.get("failures", 1) > 0
    assert max(sizes_of_calls()) == 3


def test_a_slot_takes_the_next_sequence_as_soon_as_it_is_free(cli):
    cli(RUN, "--batch", 2)
    # d's 49 updates go beside b's 22, c's 21 and the first 6 of a's 20.
    assert sizes_of_calls() == [2] * 49 + [1] * 14


def test_workers_and_clusters_take_batches_too(cli):
    from distributed import LocalCluster

    trackbench.run("tracker.py:T", "mine", name="jobs", jobs=2, batch=2)
    with LocalCluster(
        n_workers=1, threads_per_worker=1, host="127.0.0.1", dashboard_address=None
    ) as cluster:
        cli(RUN, "--name", "dask", "--batch", 3, "--scheduler", cluster.scheduler_address)
    assert set(sizes_of_calls()) == {1, 2, 3}
    cli(RUN, "--in-process")
    for label in ("jobs", "dask"):
        assert trajectories(f"results/mine/{label}") == trajectories("results/mine/T")


def test_the_size_of_the_batch_makes_nothing_stale(cli):
    cli(RUN, "--sequences", "a")
    assert "results of 1 of 4" in cli(RUN, "--batch", 2).stderr
    assert "results of 4 of 4" in cli(RUN, "--batch", 8).stderr
    assert "results of 4 of 4" in cli(RUN).stderr


def test_receipts_without_the_batch_fields_are_whole(cli):
    before = cli.row(RUN, "--in-process")
    for path in Path("results/mine/T/records/ope").glob("[!.]*.json"):
        receipt = json.loads(path.read_text())
        del receipt["runs"]["1"]["batched_frames"], receipt["runs"]["1"]["batched_seconds"]
        path.write_text(json.dumps(receipt))
    assert cli.row("score mine") == before


def test_a_batched_run_has_a_throughput_and_no_latency(cli):
    row = cli.row(RUN, "--batch", 4, "--in-process")
    assert (row["fps"], row["latency_p50_ms"], row["latency_p95_ms"]) == (None, None, None)
    assert row["batched_fps"] > 0
    assert cli.row("score mine") == row
    assert "Batched FPS" in cli("score mine").stdout
    assert set(Path("results/mine/T/times/a_time.txt").read_text().split()) == {"nan"}
    assert cli.row(RUN, "--name", "alone", "--in-process")["batched_fps"] is None


def test_the_runs_share_out_the_time_of_each_call():
    class Still:
        update = None

        def init(self, image, box, slot):
            pass

        def update_slots(self, images):
            return dict.fromkeys(images, BOX)

    short, long = (Job(replace(sequence_of([BOX] * n), name=f"s{n}"), OPE) for n in (3, 6))
    a_second_a_call = itertools.count().__next__
    plan = TrackerConfig(":Still", adapter="none").plan()
    batch = Batch(LoadedTracker(plan, Still(), a_second_a_call), CallObserver())
    (first,), (second,) = batch.advance([short, long]).values(), batch.advance([long]).values()
    assert (first.counters.batched_frames, first.counters.batched_seconds) == (3, 1 + 2 / 2)
    assert (second.counters.batched_frames, second.counters.batched_seconds) == (6, 1 + 2 / 2 + 3)
    assert np.isnan(second.seconds).all()


@pytest.mark.parametrize(
    ("fault", "message"),
    [
        ("1 / 0", "ZeroDivisionError"),
        ("os._exit(3)", "ended its process with status 3"),
        ("time.sleep(999)", "timed out"),
        ("replies[slot] = 'lost'", "returned 'lost'"),
        ("del replies[slot]", "a reply for each of the slots"),
    ],
)
def test_a_fault_in_a_batch_costs_only_its_own_sequence(cli, monkeypatch, fault, message):
    cli(RUN, "--name", "clean", "--in-process", "--sequences", "a,c,d")
    monkeypatch.setenv("FAULT", fault)
    report = cli.refusal(RUN, "--batch", 3, "--timeout", 1)
    assert message in report.partition("] b, frame 4: ")[2]
    assert trajectories("results/mine/T") == trajectories("results/mine/clean")


def test_an_unreadable_frame_costs_only_its_own_sequence(cli):
    write("datasets/mine/b/img/0003.png", "not an image")
    assert "0003.png is missing, damaged" in cli.refusal(RUN, "--batch", 3, "--in-process")
    assert set(trajectories("results/mine/T")) == {"a.txt", "c.txt", "d.txt"}


def test_a_batch_that_fails_only_as_a_batch_is_finished_alone_with_a_warning(monkeypatch):
    monkeypatch.setenv("FAULT", "assert len(images) == 1, 'out of memory'")
    with pytest.warns(UserWarning, match=r"(?s)d, b run one at a time.*out of memory"):
        assert trackbench.run("tracker.py:T", "mine", batch=2).sequences[0] == 4


@pytest.mark.parametrize(
    ("edit", "options", "message"),
    [
        (("", ""), "--realtime", "a real-time score depends on"),
        (("", ""), "--set slots=4", "--set slots contradicts it"),
        (("slots=1", "places=1"), "", "its constructor has no `slots` argument"),
        (("slots=1", "slots=1, seed=0"), "", "a `seed` serves one sequence"),
        (("update_slots", "update_all"), "", "it has no update_slots method"),
        (("= True", "= False"), "", "does not declare `deterministic = True`"),
    ],
)
def test_what_cannot_be_batched_is_refused(cli, plugin, edit, options, message):
    plugin(DRIFTING.replace(*edit))
    assert message in cli.refusal(f"{RUN} --batch 2 --in-process {options}")
    assert not Path("results").exists()


@pytest.mark.parametrize("batch", [0, -1, 2.5])
def test_a_batch_is_a_positive_whole_number(batch):
    with pytest.raises(trackbench.TrackbenchError, match="a batch is a whole number"):
        trackbench.run("tracker.py:T", "mine", batch=batch)
