import numpy as np
import pytest

from builders import BOX, vot_video, write_rows
from trackbench.scoring import eao
from trackbench.scoring.resets import frame_sums

N = np.nan


def test_expected_overlap_of_the_worked_example():
    overlaps = np.array([N, 0.8, 0.6, N, N, N, N, N, N, 0.5, 0.5, 0.5])
    curve = eao.expected_overlap_curve(eao.segments(overlaps, failures=[3]), longest=12)
    assert curve.y[:6] == pytest.approx([1, 0.65, 0.6, 0.48333, 0.35, 0.28], abs=1e-5)
    assert eao.expected_average_overlap(curve, (2, 3)) == pytest.approx(0.625)


def test_a_failure_too_late_for_a_restart_is_not_padded():
    (segment,) = eao.segments(np.array([N, 0.8, N, N]), failures=[2])
    assert not segment.has_failed
    assert eao.expected_overlap_curve([segment], longest=5).y[3:] == pytest.approx([0.8 / 3, 0])


def test_burn_in_hides_ten_frames_and_repetitions_are_averaged_per_frame():
    codes = np.full((2, 13), -1)
    codes[:, 0], codes[1, 12] = 1, 2
    overlaps = np.array([[0.1] * 10 + [0.4, 0.4, 0.9], [0.1] * 10 + [0.8, 0.8, N]])
    counted = frame_sums(overlaps, codes)
    assert (counted.accuracy, counted.failures) == (pytest.approx(0.7), 0.5)


def test_overlap_and_failures_are_weighted_by_tag(cli):
    folder = vot_video("a", [BOX] * 20, images=None)
    write_rows(folder / "occlusion.tag", [0] * 12 + [1] * 4)  # short files are padded
    write_rows(folder / "keyframe.tag", [1] * 20)
    shifted = (20, 10, 20, 20)
    write_rows(
        "results/vot2017/T/baseline/a/a_001.txt", [1, *[BOX] * 11, *[shifted] * 3, 2, *[0] * 4]
    )
    row, overlap = cli.row("score vot2017"), 11 / 31
    assert row["accuracy"] == pytest.approx((2 + 3 * overlap) / 5)
    assert row["weighted_accuracy"] == pytest.approx((16 + 4 * overlap) / 20)
    assert (row["failures"], row["weighted_failures"]) == (1, pytest.approx(4 / 20))
    by_tag = {one["tag"]: one["failures"] for one in cli.rows("score vot2017 --by tag")}
    assert by_tag == {"empty": 0, "occlusion": 1}
    assert cli.row("score vot2017 --overlap exact")["accuracy"] == pytest.approx(3 / 5)


def test_unsupervised_counts_the_first_frame_as_zero(cli):
    vot_video("a", [BOX] * 4, images=None)
    write_rows("results/vot2017/T/unsupervised/a/a_001.txt", [1, BOX, BOX, BOX])
    assert cli.row("score vot2017 --experiment unsupervised")["auc"] == 0.75


@pytest.mark.parametrize("lengths", [[5], [5, 5], [2, 900], [30, 40, 41, 42, 300]])
def test_an_estimated_interval_lies_within_the_sequences(lengths):
    low, high = eao.typical_lengths(lengths)
    assert 1 <= low <= high <= max(lengths)


def test_short_sequences_get_an_estimated_interval_that_is_printed(cli):
    vot_video("a", [BOX] * 12)
    table = cli("run --tracker static --dataset vot2017").stdout
    assert "1 of 60 sequences, EAO over 12–12 frames (estimated)" in table
    assert cli.row("score vot2017")["eao"] == 1
