"""Stored results are reused only while they are whole and were made the same way."""

import errno
import json
import os
import shutil
from pathlib import Path

import pytest

from builders import BOX, otb_video, trajectories, write, write_rows
from stored_files import runs_made_by, stamps
from trackbench.catalogue.experiments import OPE
from trackbench.store.own import OwnResults

STEPPING = """
    class T:
        def __init__(self, step=1):
            self.step = step

        def init(self, image, box):
            self.box = box

        def update(self, image):
            return {"region": (self.box[0] + self.step, *self.box[1:]), "confidence": 0.5}
"""
RUN = "run --tracker tracker.py:T --dataset mine --in-process"


@pytest.fixture(autouse=True)
def project(plugin):
    plugin(STEPPING)
    for name in "ab":
        otb_video(name)


def cut_short(path):
    os.truncate(path, path.stat().st_size - 8)


def test_a_rerun_writes_nothing(cli):
    first, before = cli.row(RUN), stamps("results")
    assert cli.row(RUN) == first
    assert stamps("results") == before


@pytest.mark.parametrize("damage", [cut_short, Path.unlink])
@pytest.mark.parametrize(
    ("damaged", "status", "is_complete", "message", "redone"),
    [
        ("a.txt", 1, False, "results/mine/T/a.txt", ["a.txt"]),
        ("times/a_time.txt", 0, True, "a_time.txt is missing, cut short or was edited", ["a.txt"]),
        ("confidences/a_confidence.value", 0, True, "", ["a.txt"]),
        ("records/ope/a.json", 0, False, "T is incomplete", ["a.txt"]),
        ("records/ope.json", 0, True, "", []),
    ],
)
def test_a_rerun_redoes_exactly_what_is_damaged(
    cli, damage, damaged, status, is_complete, message, redone
):
    cli(RUN)
    clean = trajectories("results/mine")
    damage(Path("results/mine/T", damaged))
    scored = cli("score mine --format json", status=status)
    assert json.loads(scored.stdout)[0]["complete"] == is_complete
    assert message in scored.stderr
    assert runs_made_by(lambda: cli(RUN), "results/mine/T") == redone
    assert trajectories("results/mine") == clean
    assert Path("results/mine/T", damaged).exists()


def test_an_edited_result_is_not_scored(cli):
    cli(RUN)
    path = Path("results/mine/T/a.txt")
    write(path, path.read_text().replace("11.0000", "10.0000"))
    assert "a.txt is cut short or was edited" in cli.refusal("score mine")


def test_only_the_lost_repetition_is_redone(cli):
    run = f"{RUN} --experiment baseline"
    assert len(runs_made_by(lambda: cli(run), "results/mine/T")) == 6
    Path("results/mine/T/baseline/b/b_002.txt").unlink()
    assert runs_made_by(lambda: cli(run), "results/mine/T") == ["baseline/b/b_002.txt"]


def test_a_record_from_a_later_release_is_refused_and_left_alone(cli):
    cli(RUN)
    write("results/mine/T/records/ope.json", '{"format": 99}')
    before = stamps("results")
    assert "is from a newer trackbench" in cli.refusal(RUN, "--force")
    assert stamps("results") == before


def test_a_file_saved_again_with_other_line_ends_is_still_whole(cli):
    first, path = cli.row(RUN), Path("results/mine/T/a.txt")
    write(path, "\ufeff" + path.read_text().replace(",", "\t").replace("\n", "\r\n"))
    assert cli.row("score mine") == first


def test_repetitions_score_the_same_without_their_records(cli, plugin):
    jittery = """
        import random

        class J:
            init = update = lambda *arguments: (random.random() * 30, 9, 20, 20)
    """
    recorded = cli.row("run --dataset mine --repetitions 2 --tracker", plugin(jittery, "J"))
    shutil.rmtree("results/mine/J/records")
    assert cli.row("score mine") == recorded | {"dropped_frames": None}


@pytest.mark.parametrize(
    ("option", "message"),
    [
        ("--set step=5", "the setting step was not set, and is 5"),
        ("--adapter none", "adapter was auto, and is none"),
        ("--repetitions 2", "repetitions was 1, and is 2"),
        ("--convention pysot", "convention was official, and is pysot"),
    ],
)
def test_other_options_stop_the_run_and_cannot_be_accepted(cli, option, message):
    cli(RUN)
    before = stamps("results")
    refusal = cli.refusal(f"{RUN} {option} --accept-changes")
    assert message in refusal
    assert "--name" in refusal
    assert "--force" in refusal
    assert stamps("results") == before


def test_a_changed_budget_stops_the_run_and_the_table_names_the_one_used(cli):
    assert "budget 40 ms" in cli(RUN, "--realtime").stdout
    assert "budget_ms was 40.0, and is 50.0" in cli.refusal(RUN, "--realtime", "--budget-ms", 50)
    cli(RUN, "--realtime", "--budget-ms", 50, "--name", "official")
    assert {row["budget_ms"] for row in cli.rows("score mine --realtime")} == {40, 50}


def test_changed_annotations_stop_both_run_and_score(cli):
    cli(RUN)
    otb_video("a", [(12, 10, 20, 20)] * 6)
    assert "annotations of a have changed" in cli.refusal(RUN)
    assert "annotations of a have changed" in cli.refusal("score mine")
    assert cli.row(RUN, "--force", "--sequences", "a")["complete"]
    assert cli.row("score mine")["sequences"] == 2


@pytest.mark.parametrize("writes_that_fit", range(12))
def test_after_a_full_disk_a_rerun_completes_the_results(cli, monkeypatch, writes_that_fit):
    write_text, left = Path.write_text, iter(range(writes_that_fit))

    def until_full(path, text):
        if next(left, None) is None:
            write_text(path, text[: len(text) // 2])
            raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC), str(path))
        return write_text(path, text)

    with monkeypatch.context() as patch:
        patch.setattr(Path, "write_text", until_full)
        assert "No space left" in cli.refusal(RUN)
    assert not list(Path("results").rglob("*.draft.*"))
    assert cli.row(RUN)["complete"]
    assert {text.count("\n") for text in trajectories("results").values()} == {6}


def test_a_second_run_on_the_same_label_is_turned_away(cli):
    with OwnResults(Path("results/mine/T"), OPE).locked():
        assert "another run is writing" in cli.refusal(RUN)
    cli(RUN)


@pytest.mark.parametrize("label", ["../out", "/tmp/out", "..", "a\\b", "", ".hidden", "a\nb"])
def test_a_label_cannot_leave_the_results_folder(cli, label):
    assert "cannot be a label" in cli.refusal(RUN, "--name", label)


def test_a_listed_sequence_cannot_leave_it_either(cli):
    write_rows("datasets/vot2017/a/groundtruth.txt", [BOX])
    write("datasets/vot2017/list.txt", "a\n../../x\n")
    assert "cannot be a sequence name" in cli.refusal("run --tracker static --dataset vot2017")
