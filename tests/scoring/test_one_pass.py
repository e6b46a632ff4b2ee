from pathlib import Path

import numpy as np
import pytest

from builders import BOX, otb_video, sequence_of, write, write_rows
from trackbench import BENCHMARKS, Trajectory

HALF = (10, 10, 10, 20)  # overlap 0.5, and 5 px off centre
FAR = (200, 200, 20, 20)


def scored(cli, truth, boxes, like="otb100"):
    otb_video("a", truth, images=[])
    write_rows("results/mine/T/a.txt", boxes)
    return cli.row("score mine --like", like)


def test_a_perfect_tracker_scores_twenty_of_twenty_one(cli):
    truth = np.random.default_rng(0).uniform(1, 99, (50, 4)).round(3)
    row = scored(cli, truth, truth)
    assert (row["auc"], row["precision"], row["fps"]) == (pytest.approx(20 / 21), 1, None)


def test_overlap_on_a_threshold_misses_and_an_error_of_20_px_hits(cli):
    row = scored(cli, [BOX] * 4, [BOX, HALF, (22, 26, 20, 20), (22, 26.1, 20, 20)])
    assert row["auc"] == pytest.approx((20 + 10 + 1 + 1) / 21 / 4)
    assert row["precision"] == 0.75


def test_a_missing_or_empty_box_takes_the_previous_one_and_is_counted(cli):
    row = scored(cli, [BOX] * 5, [BOX, HALF, [np.nan] * 4, (0, 0, 0, 0), (10, 10, -5, 5)])
    assert row["auc"] == pytest.approx((20 + 4 * 10) / 21 / 5)
    assert row["unanswered_frames"] == 3


@pytest.mark.parametrize("invalid", [(0, 10, 20, 20), (0, 0, 0, 0), [np.nan] * 4])
def test_an_invalid_annotation_misses_for_success_and_hits_for_precision(cli, invalid):
    row = scored(cli, [BOX, invalid], [BOX, FAR])
    assert (row["auc"], row["precision"]) == (pytest.approx(10 / 21), 1)


def test_sequences_weigh_the_same_whatever_their_length(cli):
    otb_video("long", [BOX] * 100, images=[])
    write_rows("results/mine/T/long.txt", [BOX] * 100)
    assert scored(cli, [BOX] * 2, [BOX, FAR])["precision"] == 0.75
    rows = cli.rows("score mine --by sequence")
    assert [(row["sequence"], row["precision"]) for row in rows] == [("a", 0.5), ("long", 1)]


def test_an_attribute_is_the_mean_over_the_sequences_that_have_it(cli):
    for name, boxes in {"Man": [BOX, FAR], "Car4": [BOX, BOX]}.items():
        otb_video(name, [BOX] * 2, "otb100", images=[])
        write_rows(f"results/otb100/T/{name}.txt", boxes)
    rows = cli.rows("score otb100 --by attribute")
    assert [(r["attribute"], r["sequences"], r["precision"]) for r in rows] == [
        ("IV", 2, 0.75),
        ("SV", 1, 1),
    ]


def test_sre_undoes_its_scale_before_scoring(cli):
    otb_video("a", [(11, 11, 20, 20)] * 20)
    cli("run --tracker static --dataset mine --experiment sre")
    assert Path("results/mine/static/sre/a/a_012.txt").read_text().startswith("9.0000,9.0000,24")
    # Thresholds passed: 9/11 when shifted, 400/484 with a corner moved, and 1 once unscaled.
    later_frames = (4 * 17 + 4 * 17 + 4 * 20) / 12
    row = cli.row("score mine --experiment sre")
    assert row["auc"] == pytest.approx((20 + 19 * later_frames) / 20 / 21)


def test_sre_centres_a_box_half_a_pixel_before_its_middle(cli):
    otb_video("a", [BOX] * 2, images=[])
    for number in range(1, 13):
        size = {9: 16, 10: 18, 11: 22, 12: 24}.get(number, 20)
        corner = 20.7 - size / 2  # 10.2 once unscaled. About x + w/2 it would be 10.7, and so 11.
        rows = [BOX, (corner, corner, size, size)]
        write_rows(f"results/mine/T/sre/a/a_{number:03d}.txt", rows)
    assert cli.row("score mine --experiment sre")["auc"] == pytest.approx(20 / 21)


def test_tre_pools_its_runs_frame_by_frame(cli):
    otb_video("a", [BOX] * 56 + [FAR])
    row = cli.row("run --tracker static --dataset mine --experiment tre")
    frames = sum(58 - start for start in (*range(1, 38, 2), 38))
    assert row["precision"] == pytest.approx(1 - 20 / frames)


def test_lasot_counts_absent_frames_as_misses_and_cuts_surplus_rows(cli):
    folder = Path("datasets/lasot/cat/cat-1")
    write_rows(folder / "groundtruth.txt", [BOX] * 4)
    write(folder / "full_occlusion.txt", "0,1,0,0")
    write(folder / "out_of_view.txt", "0,0,0,0")
    write_rows("results/lasot/T/cat-1.txt", [BOX, BOX, (13, 10, 20, 20), (15, 10, 20, 20), BOX])
    row = cli.row("score lasot")
    assert (row["precision"], row["normalised_precision"]) == (0.75, 0.5)
    assert cli.row("score lasot --by tag")["precision"] == 0


def test_lasot_divides_the_centres_before_it_subtracts_them(cli):
    assert 23.5 / 20 - 19.5 / 20 > 0.2 == (23.5 - 19.5) / 20
    row = scored(cli, [BOX] * 2, [BOX, (14, 10, 20, 20)], like="lasot")
    assert row["normalised_precision"] == 0.5


def test_got10k_pools_clipped_visible_frames_without_the_first(cli):
    runs = {"a": [BOX, HALF, FAR, (10, 10, 20, 99)], "b": [BOX, BOX]}
    for name, boxes in runs.items():
        folder = Path("datasets/got10k/val", name)
        write_rows(folder / "groundtruth.txt", [BOX] * len(boxes))
        write_rows(folder / "cover.label", [8, 3, 0, 8][: len(boxes)])
        write(folder / "meta_info.ini", "[METAINFO]\nresolution: (64, 35)\n")
        write_rows(f"results/got10k/T/{name}/{name}_001.txt", boxes)
    row = cli.row("score got10k")
    assert row["ao"] == pytest.approx((0.5 + 0.8 + 1) / 3)
    assert (row["sr50"], row["sr75"]) == pytest.approx((2 / 3, 2 / 3))


def test_trackingnet_rounds_boxes_and_uses_trapezoids(cli):
    write_rows("datasets/trackingnet/TRAIN_0/anno/a.txt", [BOX] * 2)
    write_rows("results/trackingnet/T/a.txt", [BOX, (10.4, 9.6, 10, 20)])
    row = cli.row("score trackingnet")
    assert row["auc"] == pytest.approx((1 + 0.525) / 2)
    # 5 px, and 0.25 of the width, are on the 3rd and the 11th of 21 thresholds.
    assert row["precision"] == pytest.approx((1 + 18.5 / 20) / 2)
    assert row["normalised_precision"] == pytest.approx((1 + 10.5 / 20) / 2)


def test_trackingnet_does_not_repair_an_empty_box(cli):
    write_rows("datasets/trackingnet/TRAIN_0/anno/a.txt", [BOX] * 2)
    write_rows("results/trackingnet/T/a.txt", [BOX, (0, 0, 0, 0)])
    row = cli.row("score trackingnet")
    assert (row["auc"], row["unanswered_frames"]) == (pytest.approx((1 + 0.025) / 2), 1)


@pytest.mark.parametrize(("benchmark", "shown"), [("otb100", 1), ("trackingnet", 0), ("got10k", 0)])
def test_timelines_repair_an_empty_box_only_where_the_scorer_does(benchmark, shown):
    scorer = BENCHMARKS[benchmark].evaluations[0].scorer
    sequence, run = sequence_of([BOX] * 2), Trajectory.of_regions(np.array([BOX, [0.0] * 4]))
    assert scorer.overlaps(sequence, run).tolist() == [1, shown]
    assert scorer.regions(sequence, run)[1].tolist() == [shown * number for number in BOX]


def test_speed_is_calls_over_seconds_and_not_a_mean_of_rates(cli):
    write_rows("results/mine/T/times/a_time.txt", [0.0001, 0.0999])
    assert scored(cli, [BOX] * 2, [BOX] * 2)["fps"] == pytest.approx(20)
