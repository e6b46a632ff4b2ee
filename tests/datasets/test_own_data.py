"""A folder that is no benchmark gets plain rules, and none of a benchmark's facts."""

import numpy as np
import pytest

from builders import BOX, otb_video, vot_video, write, write_rows
from trackbench import open_dataset

FAR = (200, 200, 20, 20)
NAN = [np.nan] * 4


def test_a_namesake_of_an_otb_video_gets_none_of_its_facts(cli):
    for name, length in {"Basketball": 30, "David": 471, "Tiger1": 354}.items():
        otb_video(name, [BOX] * length, images=[])
    sequences = open_dataset("mine").sequences
    assert [(len(one), one.frames.first) for one in sequences] == [(30, 0), (471, 0), (354, 0)]
    sequences += open_dataset("mine", like="otb100").sequences
    assert not any(one.attributes or one.poor_starts for one in sequences)


def test_trackingnets_layout_brings_its_rules_only_with_like(cli):
    write_rows("datasets/mine/anno/a.txt", [BOX] * 2)
    write_rows("results/mine/T/a.txt", [BOX] * 2)
    plain, borrowed = cli.row("score mine"), cli.row("score mine --like TrackingNet")
    assert (plain["auc"], plain["rules"]) == (pytest.approx(20 / 21), "plain rules")
    assert (borrowed["auc"], borrowed["rules"]) == (1, "TrackingNet's rules")
    assert "mine, ope, 1 sequence, plain rules" in cli("score mine").stdout
    assert "mine (like trackingnet), ope" in cli("score mine --like trackingnet").stdout


def test_a_name_that_starts_with_vot_brings_no_resets_and_like_does(cli):
    vot_video("a", [BOX] * 101, dataset="votmine")
    assert "auc" in cli.row("run --tracker static --dataset votmine")
    row = cli.row("run --tracker static --dataset votmine --like vot2017")
    assert (row["failures"], row["eao_low"], row["eao_high"]) == (0, 100, 356)


def test_like_needs_a_benchmark(cli):
    otb_video("a")
    assert "no benchmark 'otb7'; choose from" in cli.refusal("data check mine --like otb7")


@pytest.mark.parametrize("nothing", [NAN, (0, 0, 0, 0), (-1, -1, -1, -1)])
def test_frames_without_a_box_are_left_out_and_counted(cli, nothing):
    otb_video("a", [BOX, *[nothing] * 4, BOX], images=[])
    write_rows("results/mine/T/a.txt", [BOX] * 5 + [FAR])
    row = cli.row("score mine")
    assert (row["auc"], row["precision"]) == pytest.approx((10 / 21, 0.5))
    assert row["unannotated_frames"] == 4
    assert "4 of 6 frames have no box, and are left out" in cli("score mine").stdout


def test_frames_without_a_box_are_left_out_of_vots_scores_too(cli):
    truth = [BOX, *[NAN] * 4] * 8
    vot_video("a", truth, dataset="mine")
    row = cli.row("run --tracker static --dataset mine --experiment unsupervised")
    assert (row["auc"], row["unannotated_frames"]) == (7 / 8, 32)
    row = cli.row("run --tracker static --dataset mine --experiment baseline")
    assert (row["eao"], row["accuracy"], row["failures"]) == (1, 1, 0)


def test_a_box_on_the_images_edge_counts(cli):
    write(otb_video("a", images=[]) / "groundtruth_rect.txt", "0,0,20,20\n" * 2)
    write_rows("results/mine/T/a.txt", [(0, 0, 20, 20), FAR])
    row = cli.row("score mine")
    assert (row["auc"], row["precision"]) == pytest.approx((10 / 21, 0.5))
