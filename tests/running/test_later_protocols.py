"""Runs with masks, anchors, confidences and several objects are stored and resumed like any."""

from pathlib import Path

import pytest

import trackbench
from builders import trajectories, vot_video, write, write_rows
from stored_files import runs_made_by

MASKS = """
    import os
    import numpy as np

    class T:
        wants_mask = True

        def __init__(self, right=0):
            self.right = right

        def init(self, image, region):
            self.mask = region
            if np.ndim(region) == 1:
                x, y, width, height = map(int, region)
                self.mask = np.zeros(image.shape[:2], bool)
                self.mask[y : y + height, x : x + width] = True

        def update(self, image):
            number, mask = int(image[0, 0, 0]), np.roll(self.mask, self.right, axis=1)
            mask[15, 15 + os.path.exists("other_hole")] = False
            confidence = None if number == 12 else 1 / (number + os.path.exists("doubt"))
            return {"region": None if number == 4 else mask, "confidence": confidence}
"""
SQUARE = "m10,10,20,20,0,400"
RUN = "run --tracker tracker.py:T --in-process --dataset"


@pytest.fixture(autouse=True)
def project(plugin):
    plugin(MASKS)
    for name in "ab":
        folder = vot_video(name, [SQUARE] * 12, "vot2020")
        write_rows(folder / "anchor.value", [1, 0, 0, 0, 1, 0, 0, 0, 0, 0, 0, -1])
        vot_video(name, [(10, 10, 20, 20)] * 12, "votlt2019")
        folder = vot_video(name, [SQUARE] * 12, "vots2023")
        (folder / "groundtruth.txt").rename(folder / "groundtruth_cat.txt")
        write_rows(folder / "groundtruth_dog.txt", ["m40,20,10,10,0,100"] * 12)


@pytest.mark.parametrize(
    ("dataset", "files"),
    [
        ("vot2020", [f"baseline/a/a_{frame:08d}.txt" for frame in (0, 4, 11)]),
        ("vot2020 --realtime", [f"realtime/a/a_{frame:08d}.txt" for frame in (0, 4, 11)]),
        ("vot2020 --experiment unsupervised", ["unsupervised/a/a_001.txt"]),
        ("votlt2019", ["longterm/a/a_001.txt"]),
        ("vots2023", ["baseline/a/a_cat_001.txt", "baseline/a/a_dog_001.txt"]),
    ],
)
def test_runs_are_named_as_in_vot_and_resumed_one_by_one(cli, dataset, files):
    run, label = f"{RUN} {dataset} --sequences a", f"results/{dataset.split()[0]}/T"
    assert runs_made_by(lambda: cli(run), label) == files
    whole = trajectories(label)
    assert all("\nm" in text for text in whole.values())
    assert runs_made_by(lambda: cli(run), label) == []
    Path(label, files[-1]).unlink()
    assert runs_made_by(lambda: cli(run), label) == files[-1:]
    assert trajectories(label) == whole
    assert runs_made_by(lambda: cli(run, "--force", "--set", "right=1"), label) == files
    assert list(trajectories("results/replaced").values()) == list(whole.values())


@pytest.mark.parametrize("dataset", ["vot2020", "votlt2019", "vots2023"])
def test_our_files_score_the_same_without_their_records(cli, dataset):
    recorded = cli.row(RUN, dataset, "--set", "right=2")
    Path("results", dataset, "T/records").rename("records")
    assert cli.row("score", dataset) == recorded | {"dropped_frames": None}


def test_workers_share_out_a_sequences_anchors(cli):
    cli(RUN, "vot2020", "--sequences", "a", "--name", "alone")
    cli(RUN.replace("--in-process", "--jobs 2"), "vot2020", "--sequences", "a")
    assert trajectories("results/vot2020/T") == trajectories("results/vot2020/alone")


def test_each_frame_is_decoded_once_for_all_of_its_anchors(cli, monkeypatch):
    from trackbench.core.sequence import Sequence

    images, decoded = Sequence.images, []

    def counted(sequence, frames):
        decoded.extend((sequence.name, frame) for frame in frames)
        return images(sequence, frames)

    monkeypatch.setattr(Sequence, "images", counted)
    cli(RUN, "vot2020")
    assert sorted(decoded) == [(name, frame) for name in "ab" for frame in range(12)]


@pytest.mark.parametrize("change", ["other_hole", "doubt"])
def test_other_pixels_in_a_mask_or_other_confidences_are_noticed(cli, change):
    cli(RUN, "vot2020")
    write(change, "")
    assert "the tracker now gives other replies" in cli.refusal(RUN, "vot2020")


def test_an_edited_mask_is_not_scored(cli):
    cli(RUN, "vot2020")
    path = Path("results/vot2020/T/baseline/a/a_00000004.txt")
    write(path, path.read_text().replace(",105,1,294", ",106,1,293"))
    assert "a_00000004.txt is cut short or was edited" in cli.refusal("score vot2020")


@pytest.mark.parametrize(
    ("file", "rows"),
    [
        ("vot2020/a/groundtruth.txt", [SQUARE] * 11 + ["m10,10,20,20,0,30,1,369"]),
        ("vot2020/a/anchor.value", [1, 0, 0, 0, -1, 0, 0, 0, 0, 0, 0, -1]),
        ("vots2023/a/groundtruth_dog.txt", ["m41,20,10,10,0,100"] * 12),
    ],
)
def test_other_masks_anchors_or_objects_are_other_annotations(cli, file, rows):
    dataset = file.partition("/")[0]
    cli(RUN, dataset)
    write_rows(f"datasets/{file}", rows)
    assert "the annotations of a have changed" in cli.refusal(RUN, dataset)
    assert "the annotations of a have changed" in cli.refusal("score", dataset)
    assert cli.row(RUN, dataset, "--force", "--sequences", "a")["complete"]


def test_long_term_results_need_their_confidences(cli):
    first = cli.row(RUN, "votlt2019")
    Path("results/votlt2019/T/longterm/b/b_001_confidence.value").unlink()
    assert "b_001_confidence.value is missing" in cli.refusal("score votlt2019")
    assert cli.row(RUN, "votlt2019")["f_score"] == first["f_score"]


@pytest.mark.parametrize("likes", [("vot2017", "vot2020"), ("vot2020", "vots2023")])
def test_experiments_of_one_name_are_never_taken_for_each_other(cli, likes):
    write_rows(vot_video("a", dataset="mine") / "anchor.value", [1, 0, 0, 0, 0, 0])
    cli(RUN, "mine", "--like", likes[0])
    assert "the run was under the rules of" in cli.refusal(RUN, "mine", "--like", likes[1])
    assert "cannot be scored under" in cli.refusal("score mine --like", likes[1])
    assert cli.row(RUN, "mine", "--like", likes[1], "--force")["complete"]


def test_vots_runs_on_withheld_truth_and_anchors_cannot(cli):
    for path in Path("datasets/vots2023").rglob("groundtruth_*.txt"):
        write(path, path.read_text().splitlines()[0] + "\n")
    with pytest.warns(UserWarning, match="trackbench pack"):
        assert trackbench.run("tracker.py:T", "vots2023", in_process=True).empty
    assert len(trajectories("results")) == 4
    assert "has no public truth" in cli.refusal(RUN, "vots2023", "--experiment", "anchors")
    assert "no trial can be scored" in cli.refusal(f"sweep{RUN[3:]} vots2023 --set right=0,1")


def test_an_object_that_is_never_seen_stops_the_run_before_it_starts(cli):
    write_rows("datasets/vots2023/b/groundtruth_dog.txt", ["m0,0,0,0,0"] * 12)
    assert "b has no region of dog to start from" in cli.refusal(RUN, "vots2023")
    assert trajectories("results") == {}


@pytest.mark.parametrize(
    ("dataset", "metric"),
    [("vot2020 --experiment anchors", "eao"), ("votlt2019", "f_score"), ("vots2023", "quality")],
)
def test_a_sweep_ranks_by_the_protocols_own_score(cli, dataset, metric):
    best, other = cli.rows(f"sweep{RUN[3:]} {dataset} --set right=5,0")
    assert best["right"] == "0"
    assert best[f"held_out_{metric}"] > other[f"held_out_{metric}"]


def test_check_hands_over_a_mask_and_a_box(cli, plugin):
    plugin(MASKS.replace("number == 4", "False").replace("(number + os", "(1 + os"))
    assert "15 with a mask" in cli("check tracker.py:T --in-process").stdout
    plugin(MASKS.replace("np.ndim(region) == 1", "region.ndim == 1"))
    assert "even with wants_mask" in cli("check tracker.py:T --in-process", status=1).stdout
