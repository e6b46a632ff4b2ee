"""The runs from a sequence's different starts are separate jobs."""

from itertools import groupby
from pathlib import Path

import pytest

from builders import otb_video, trajectories

MEETING = """
    import os, pathlib, random, time

    class T:
        def init(self, image, box):
            self.box = box
            with open("starts.log", "a") as log:
                print(os.getpid(), int(box[3]), image[0, 0, 0], file=log)
            log = pathlib.Path("starts.log")
            while len(set(log.read_text().split()[::3])) < int(os.environ.get("WORKERS", 1)):
                time.sleep(0.01)  # until every worker has a job
            assert str(image[0, 0, 0]) != os.environ.get("BAD_START")

        def update(self, image):
            return self.box[0] + random.random(), *self.box[1:]
"""
RUN = "run --tracker tracker.py:T --dataset mine --experiment tre --timeout 60"


@pytest.fixture(autouse=True)
def project(plugin):
    plugin(MEETING)
    otb_video("a", [(10, 10, 20, 11)] * 40)


def starts():
    """The worker, the target's height and the first frame of each run since the last asking."""
    lines = Path("starts.log").read_text().splitlines()
    Path("starts.log").unlink()
    return [tuple(map(int, line.split())) for line in lines]


def test_workers_share_one_sequence_and_store_what_one_would(cli, monkeypatch):
    alone = cli.row(RUN, "--name", "alone", "--in-process")
    frames = [frame for _, _, frame in starts()]
    monkeypatch.setenv("WORKERS", "3")
    assert cli.row(RUN, "--jobs", 3)["auc"] == alone["auc"]
    shared = starts()
    assert len({worker for worker, _, _ in shared}) == 3
    assert sorted(frame for _, _, frame in shared) == frames
    assert trajectories("results/mine/T") == trajectories("results/mine/alone")


def test_a_worker_stays_on_its_sequence_until_that_has_no_runs_left(cli, monkeypatch):
    otb_video("b", [(10, 10, 20, 12)] * 40)
    otb_video("c", [(10, 10, 20, 13)] * 40)
    monkeypatch.setenv("WORKERS", "2")
    cli(RUN, "--jobs", 2)
    made, firsts = starts(), set()
    for worker in {worker for worker, _, _ in made}:
        visits = [key for key, _ in groupby(height for one, height, _ in made if one == worker)]
        assert len(visits) == len(set(visits))
        firsts.add(visits[0])
    assert (len(made), len(firsts)) == (60, 2)


def test_a_fault_is_reported_once_and_a_rerun_makes_only_the_missing_runs(cli, monkeypatch):
    cli(RUN, "--name", "clean", "--in-process")
    frames = [frame for _, _, frame in starts()]
    with monkeypatch.context() as patch:
        patch.setenv("BAD_START", str(frames[5]))
        assert cli.refusal(RUN, "--jobs", 2).count("AssertionError") == 1
    made = {frame for _, _, frame in starts()} - {frames[5]}
    assert made >= set(frames[:5])
    cli(RUN, "--in-process")
    again, missing = [frame for _, _, frame in starts()], [f for f in frames if f not in made]
    replayed, redone = again[: -len(missing)], again[-len(missing) :]
    assert redone == missing
    assert replayed in ([frames[0]], [frames[0]] * 2)  # twice if the variable was recorded
    assert trajectories("results/mine/T") == trajectories("results/mine/clean")
