"""The parts of `sam2` that need no network: views, first regions, and boxes from masks."""

from itertools import islice

import cv2
import numpy as np
import pytest
import shapely

from trackbench import TrackbenchError
from trackbench_trackers.sam2.boxes import RotatedBoxes, UprightBoxes, rotated_box, spread
from trackbench_trackers.sam2.regions import Prompt, edges_of
from trackbench_trackers.sam2.views import View, search_views

FRAME = np.array([640.0, 360.0])


def rectangle(x, y, width, height):
    return Prompt.read((x, y, width, height), (360, 640)).pixels


@pytest.mark.parametrize("side", [90, 200, 333.3, 640])
def test_a_mask_that_is_cut_out_and_pasted_back_stays_in_place(side):
    mask, view = rectangle(300, 150, 61, 40), View.around(np.array([333.3, 171.7]), side, FRAME)
    cut = view.cut(mask * np.uint8(255), 256, fill=(0,))
    assert edges_of(view.paste(cut - np.float32(127), FRAME)).tolist() == [300, 150, 361, 190]


def test_the_search_shows_every_part_of_the_frame_from_near():
    seen = np.zeros((360, 640), dtype=bool)
    for view in islice(search_views(np.array([20.0, 20.0]), 100, FRAME), 24):
        if view.side == 200:
            seen |= view.paste(np.ones((4, 4), dtype=np.float32), FRAME)
    assert seen.all()


@pytest.mark.parametrize(
    "region", [np.zeros((9, 9), bool), (1, 2, 3), (1, 2, np.nan, 4), np.ones((8, 9), bool)]
)
def test_a_first_region_that_is_empty_or_malformed_is_refused(region):
    with pytest.raises(TrackbenchError, match="sam2"):
        Prompt.read(region, (9, 9, 3))


def test_a_box_keeps_most_of_its_place_on_the_mask():
    boxes = UprightBoxes(np.array([100.0, 100, 140, 140]), rectangle(100, 100, 40, 80))
    for _ in range(10):
        x, y, width, height = boxes(rectangle(300, 100, 80, 160))
    assert (x + width / 2, y + height / 2) == pytest.approx((340, 150))
    assert 80 < width < height < 100  # The mask is 160 high.


def test_a_thin_limb_hardly_widens_the_box():
    body = rectangle(100, 100, 40, 100)
    boxes = UprightBoxes(edges_of(body), body)
    for _ in range(10):
        _, _, width, _ = boxes(body | rectangle(140, 120, 40, 2))
    assert width < 50  # The mask is 80 wide.


def test_a_mask_in_two_parts_spreads_no_wider_than_the_box_around_it():
    parts = rectangle(100, 100, 10, 20) | rectangle(190, 100, 10, 20)
    assert spread(parts)[1] == pytest.approx(spread(rectangle(100, 100, 100, 20))[1])


@pytest.mark.parametrize("degrees", [0, 20, 45, 100])
@pytest.mark.parametrize("size", [(60, 20), (300, 120)])
def test_a_turned_rectangle_is_its_own_rotated_box(degrees, size):
    corners = cv2.boxPoints(((320, 180), size, degrees))
    mask = Prompt.read(corners, (360, 640)).pixels
    truth, found = shapely.Polygon(corners), shapely.Polygon(rotated_box(mask))
    assert (truth & found).area / (truth | found).area > 0.88


def test_a_loose_first_polygon_loosens_later_ones():
    mask = rectangle(100, 100, 40, 40)
    loose = np.array([[95, 95], [145, 95], [145, 145], [95, 145]])
    assert shapely.Polygon(RotatedBoxes(loose, mask)(mask)).area == pytest.approx(40 * 50, rel=0.02)
