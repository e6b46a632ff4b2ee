"""Stored results are reused only while they are whole and were made the same way."""

import errno
import os
import shutil
from pathlib import Path

import pytest
from trackbench.catalogue.experiments import OPE

from builders import BOX, otb_video, trajectories, write, write_rows
from trackbench.store.own import OwnResults

LOGGING = """
    import helper, os

    class T:
        def __init__(self, step=1, weights="", log="calls.log"):
            self.step, self.log = step, log
            open("params.txt").close()
            self.opened_natively = lambda folder: folder / "net.onnx"
            if not os.path.exists("cache.npy"):
                open("cache.npy", "w").close()
            else:
                open("cache.npy").close()

        def init(self, image, box):
            import lazy
            self.box = box
            with open(self.log, "a") as log:
                log.write("init\\n")

        def update(self, image):
            return self.box[0] + self.step, *self.box[1:]
"""
RUN = "run --tracker tracker.py:T --dataset mine --set weights=w.dat"


@pytest.fixture(autouse=True)
def project(plugin):
    plugin(LOGGING)
    for name in ("helper.py", "lazy.py", "w.dat", "params.txt", "nets/net.onnx"):
        write(name, f"# {name}")
    for name in "ab":
        otb_video(name)


def runs_made():
    """How many since the last time of asking."""
    count = Path("calls.log").read_text().count("init")
    write("calls.log", "")
    return count


def test_a_rerun_does_nothing_even_after_the_project_moves(cli, monkeypatch, tmp_path_factory):
    first = cli.row(RUN)
    assert runs_made() == 2
    assert cli.row(RUN) == first
    moved = shutil.copytree(".", tmp_path_factory.mktemp("moved"), dirs_exist_ok=True)
    monkeypatch.chdir(moved)
    Path("calls.log").unlink()
    Path("cache.npy").unlink()
    assert cli.row(RUN) == first
    assert not Path("calls.log").exists()


@pytest.mark.parametrize(
    ("damaged", "redone"),
    [("a.txt", 1), ("times/a_time.txt", 1), ("records/ope/a.json", 1), ("records/ope.json", 0)],
)
@pytest.mark.parametrize(
    "damage", [lambda path: os.truncate(path, path.stat().st_size - 8), Path.unlink]
)
def test_a_rerun_redoes_exactly_what_is_damaged(cli, damaged, redone, damage):
    cli(RUN)
    clean, _ = trajectories("results"), runs_made()
    damage(Path("results/mine/T", damaged))
    if damaged.startswith("times") and damage is Path.unlink:
        assert cli.row("score mine")["complete"]
    elif redone:
        assert "a" in cli("score mine", status=int("records" not in damaged)).stderr
        assert not cli.row("score mine", status=int("records" not in damaged))["complete"]
    cli(RUN)
    assert (runs_made(), trajectories("results")) == (redone, clean)


def test_only_the_lost_repetition_is_redone(cli):
    cli(RUN, "--experiment", "baseline")
    assert runs_made() == 6
    Path("results/mine/T/baseline/b/b_002.txt").unlink()
    cli(RUN, "--experiment", "baseline")
    assert runs_made() == 1


def test_a_file_saved_again_with_other_line_ends_is_still_whole(cli):
    first, path = cli.row(RUN), Path("results/mine/T/a.txt")
    write(path, "\ufeff" + path.read_text().replace(",", "\t").replace("\n", "\r\n"))
    assert cli.row("score mine") == first


@pytest.mark.parametrize(
    "file", ["tracker.py", "helper.py", "lazy.py", "w.dat", "params.txt", "nets/net.onnx"]
)
def test_changed_source_or_weights_stop_the_run(cli, file):
    cli(RUN)
    write(file, Path(file).read_text() + "\n# changed")
    message = cli.refusal(RUN)
    assert f"{file} has changed" in message
    assert "--name" in message
    assert "--force" in message


def test_two_files_that_swap_contents_have_changed(cli):
    cli(RUN)
    write("w.dat", "# params.txt")
    write("params.txt", "# w.dat")
    assert "w.dat has changed" in cli.refusal(RUN)


def test_a_file_in_a_model_folder_may_neither_change_nor_vanish(cli):
    run = RUN.replace("w.dat", "hub")
    write("hub/part1.safetensors", "one")
    cli(run)
    write("hub/part1.safetensors", "two")
    assert "part1.safetensors has changed" in cli.refusal(run)
    Path("hub/part1.safetensors").unlink()
    assert "part1.safetensors has changed" in cli.refusal(run)


def test_repetitions_score_the_same_without_their_records(cli, plugin):
    jittery = """
        import random

        class J:
            init = update = lambda *arguments: (random.random() * 30, 9, 20, 20)
    """
    recorded = cli.row("run --dataset mine --repetitions 2 --tracker", plugin(jittery, "J"))
    shutil.rmtree("results/mine/J/records")
    assert cli.row("score mine") == recorded | {"dropped_frames": None}


def test_changed_settings_destroy_nothing_until_forced_and_then_leave_nothing_old(cli):
    cli(RUN)
    before = trajectories("results/mine/T")
    assert "'step': '5'" in cli.refusal(RUN, "--set", "step=5")
    cli(RUN, "--set", "step=5", "--name", "other")
    assert trajectories("results/mine/T") == before
    cli(RUN, "--set", "step=5", "--force", "--sequences", "a")
    assert trajectories("results/mine/T") == {"a.txt": trajectories("results/mine/other")["a.txt"]}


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


def test_force_with_a_tracker_that_does_not_load_deletes_nothing(cli):
    cli(RUN)
    before = trajectories("results")
    write("helper.py", "1 / 0")
    assert "ZeroDivisionError" in cli.refusal(RUN, "--force")
    assert trajectories("results") == before


def test_another_toolkits_files_are_not_overwritten_unasked(cli):
    theirs = write_rows("results/mine/T/A.txt", [BOX] * 6)
    assert "no record" in cli.refusal(RUN)
    assert theirs.exists()
    cli(RUN, "--force")
    assert set(trajectories("results/mine/T")) == {"a.txt", "b.txt"}


@pytest.mark.parametrize("writes_that_fit", range(10))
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
