"""The commands as Python functions."""

import inspect
from dataclasses import fields
from pathlib import Path

import numpy as np
import pytest

import trackbench
from builders import (
    BOX,
    one_pass_result,
    otb_video,
    reset_result,
    vot_video,
    write_images,
    write_rows,
)
from trackbench.api.running import RunRequest
from trackbench.cli import main


class Still:
    closed = 0

    def init(self, image, box):
        self.box = box

    def update(self, image):
        return self.box

    def close(self):
        self.closed += 1


class Broken(Still):
    def update(self, image):
        raise ValueError("out of memory")


def test_run_has_an_argument_for_each_option_with_the_same_default():
    context = main.commands["run"].make_context("run", ["--tracker", "T", "--dataset", "D"])
    options = {k: v for k, v in context.params.items() if k not in ("format", "realtime")}
    arguments = inspect.signature(trackbench.run).bind("T", "D")
    arguments.apply_defaults()
    assert options.keys() == arguments.arguments.keys() == {one.name for one in fields(RunRequest)}
    options |= {"results": options["results"].name, "settings": options["settings"] or None}
    assert options == arguments.arguments


def test_run_stores_an_objects_results_and_never_passes_old_ones_off_as_new():
    class Shifted(Still):
        offset = 0

        def update(self, image):
            return np.add(self.box, (self.offset, 0, 0, 0))

    otb_video("a")
    tracker = Shifted()
    assert (
        trackbench.run(tracker, "mine")["auc"][0] == trackbench.score("mine")["auc"][0] == 20 / 21
    )
    tracker.offset = 30
    assert trackbench.run(tracker, "mine")["auc"][0] == pytest.approx(20 / 21 / 6)
    assert list(Path("results/replaced").rglob("a.txt"))
    for wrong, options in ((Shifted, {}), (tracker, {"settings": {"offset": 1}})):
        with pytest.raises(trackbench.TrackbenchError, match="an object"):
            trackbench.run(wrong, "mine", **options)


def test_run_on_withheld_truth_returns_no_scores_and_does_not_raise():
    write_rows("datasets/got10k/test/list.txt", ["GOT-10k_Test_000001"])
    folder = Path("datasets/got10k/test/GOT-10k_Test_000001")
    write_rows(folder / "groundtruth.txt", [BOX])
    write_images(folder, range(1, 4), "{:08d}.jpg")
    with pytest.warns(UserWarning, match="trackbench pack got10k_test"):
        assert trackbench.run(Still(), "got10k_test").empty
    assert list(Path("results/got10k_test/Still").rglob("*.txt"))


def test_boxes_and_overlaps_come_for_each_frame():
    otb_video("a", [BOX] * 3, images=[])
    write_rows("results/mine/T/a.txt", [BOX, (20, 10, 20, 20), (40, 10, 20, 20)])
    frames = trackbench.per_frame("mine")
    assert frames["overlap"].tolist() == pytest.approx([1, 1 / 3, 0])
    assert frames["failure"].tolist() == [False, False, True]
    truth = trackbench.open_dataset("mine").sequences[0].boxes[frames["frame"]]
    assert (frames["x"] - truth[:, 0]).tolist() == [0, 10, 30]


def test_frames_without_a_box_have_none():
    vot_video("a", [BOX] * 30, images=None)
    reset_result("T", fails_at=12)
    frames = trackbench.per_frame("vot2017")
    assert frames.query("failure")["frame"].tolist() == [12]
    assert frames.loc[13:16, ["x", "overlap"]].isna().all(axis=None)


def test_curves_are_those_that_the_scores_come_from():
    for name, offset in {"a": 0, "b": 10}.items():
        otb_video(name, images=[])
        one_pass_result("T", offset, name)
    success = trackbench.curves("mine").query("curve == 'success'")
    assert success["y"].mean() == pytest.approx(trackbench.score("mine")["auc"][0])
    each = trackbench.curves("mine", by="sequence").query("curve == 'success'")
    scores = trackbench.score("mine", by="sequence")["auc"].tolist()
    assert each.groupby("sequence")["y"].mean().tolist() == pytest.approx(scores)


def test_evaluate_closes_the_tracker_once_even_after_a_fault():
    otb_video("a"), otb_video("b")
    still, broken = Still(), Broken()
    assert trackbench.evaluate(still, "mine")["sequences"][0] == 2
    with pytest.raises(Exception, match="out of memory"):
        trackbench.evaluate(broken, "mine")
    assert (still.closed, broken.closed) == (1, 1)
