from pathlib import Path

import cv2
import numpy as np
import pytest

from trackbench_trackers.salience.metrics import all_background, histogram, mean_scores, pooled


def test_the_scores_of_a_worked_example():
    segments = np.array([[0, 0, 0, 0, 0, 0, 0, 0, 1, 1]], dtype=np.uint8)
    salience = np.array([[0, 0, 0, 0, 0, 0, 51, 255, 255, 0]], dtype=np.uint8)
    counts = histogram(salience, segments)
    assert mean_scores([counts]) == pytest.approx(
        {"overall_error": 0.2, "average_error": (1 / 8 + 1 / 2) / 2, "mae": 0.22, "f_measure": 0.5}
    )
    assert list(mean_scores([all_background(counts)]).values()) == [0.2, 0.5, 0.2, 0]


def test_a_videos_frames_are_pooled_and_videos_are_averaged():
    def black(segments):
        return histogram(np.zeros((1, len(segments)), dtype=np.uint8), np.array([segments]))

    video, still = pooled([black([0, 0, 0, 0]), black([0, 1, 2, 2])]), black([0, 1])
    scores = mean_scores([video, still])
    assert scores["overall_error"] == pytest.approx((3 / 8 + 1 / 2) / 2)
    assert scores["average_error"] == pytest.approx((2 / 3 + 1 / 2) / 2)


def test_the_command_writes_maps_and_scores_them(cli, small_sets):
    ours, baseline = cli.rows(
        "salience datasets/duts/DUTS-TR-Image --masks datasets/duts/DUTS-TR-Mask"
    )
    assert baseline["mae"] == pytest.approx(1600 / 19_200)
    assert ours["mae"] < baseline["mae"]
    assert cv2.imread("salience/a.salience.png", cv2.IMREAD_UNCHANGED).shape == (120, 160)
    assert "all background" in cli("salience datasets/davis2016").stdout
    assert len(list(Path("salience").glob("[vw]/*.png"))) == 6


def test_missing_masks_and_clashing_names_are_refused(cli, picture):
    picture("images/a.jpg", "masks/b.png")
    assert "has no mask" in cli.refusal("salience datasets/images --masks datasets/masks")
    picture("images/a.png")
    assert "would replace" in cli.refusal("salience datasets/images")
    assert not Path("salience").exists()
