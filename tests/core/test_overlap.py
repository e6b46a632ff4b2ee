import math
import tracemalloc

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from trackbench.core.overlap import box_overlap, exact_overlap, raster, raster_overlap
from trackbench.core.regions import enclosing_boxes, stack

DIAMOND = (30, 10, 50, 30, 30, 50, 10, 30)


def rows(*regions):
    return stack(np.array(region, dtype=float) for region in regions)


@pytest.mark.parametrize(
    ("a", "b", "recorded"),
    [
        ((10, 10, 20, 20), (20, 10, 20, 20), (0.354839, 0.354839, 0.333333)),
        ((10, 10, 20, 20), (30, 10, 20, 20), (0, 0, 0)),
        ((10.4, 10.6, 20, 20), (15, 15, 20, 20), (0.445902, 0.445902, 0.470588)),
        (DIAMOND, (10, 10, 40, 40), (0.499108, 0.499108, 0.5)),
        ((80, 80, 30, 30), (85, 85, 10, 10), (0.302500, 0.274376, 0.277008)),
    ],
)
def test_raster_overlap_equals_the_vot_toolkits_c_routine(a, b, recorded):
    for one, other in ((rows(a), rows(b)), (rows(b), rows(a))):
        measured = [
            raster_overlap(one, other, (99, 99))[0],
            raster_overlap(one, other, (100, 100))[0],
            raster_overlap(one, other, (99, 99), old_rule=True)[0],
        ]
        assert measured == pytest.approx(recorded, abs=1e-6)


def scanline_overlap(a, b, bounds, old):
    """The rule as it is written down: a canvas, and a loop over its rows and the edges."""
    polygons = []
    for region in (np.float32(a), np.float32(b)):
        if len(region) == 4:
            x, y, w, h = region
            region = np.float32([x, y, x + w, y, x + w, y + h, x, y + h])
        polygons.append(region.reshape(-1, 2))
    lows = [np.maximum(p.min(0) if old else np.floor(p.min(0)), 0) for p in polygons]
    highs = [
        np.minimum(p.max(0) if old else np.ceil(p.max(0)), np.float32(bounds)) for p in polygons
    ]
    if not (np.minimum(*highs) > np.maximum(*lows)).all():
        return 0
    corner = np.minimum(*lows)
    width, height = (int(side) + 1 for side in np.maximum(*highs) - corner)
    masks = []
    for polygon in polygons:
        points = (polygon - corner).tolist()
        if not old:
            points = [[math.trunc(v + math.copysign(0.5, v)) for v in point] for point in points]
        pixels = set()
        for row in range(height):
            crossings = []
            for (x, y), (end_x, end_y) in zip(points, points[-1:] + points, strict=False):
                low, high = sorted((y, end_y))
                if low < row <= high if old else low <= row <= high and low != high:
                    crossings.append(math.trunc(x + (row - y) * (end_x - x) / (end_y - y)))
            crossings.sort()
            while len(crossings) > 1:
                left = crossings.pop(0)
                if old or left != crossings[0]:
                    right = min(crossings.pop(0), width - 1)
                    pixels |= {(row, x) for x in range(max(left, 0), right + (not old))}
        masks.append(pixels)
    either = len(masks[0] | masks[1])
    return len(masks[0] & masks[1]) / either if either else math.nan


coordinate = st.integers(-40, 200).map(lambda n: n / 4) | st.floats(-10, 50, width=32)
side = st.integers(0, 160).map(lambda n: n / 4)
box = st.tuples(coordinate, coordinate, side, side)
polygon = st.integers(3, 7).flatmap(lambda count: st.tuples(*[coordinate] * (2 * count)))


@pytest.mark.parametrize("old", [False, True])
@pytest.mark.parametrize(
    "pair",
    [(box, box), (polygon, box), (box, polygon), (polygon, polygon), (box | polygon,) * 2],
    ids=["boxes", "polygon-box", "box-polygon", "polygons", "mixed"],
)
@settings(max_examples=60)
@given(data=st.data())
def test_the_vectorised_overlap_equals_a_plain_scanline(data, pair, old):
    pairs = data.draw(st.lists(st.tuples(*pair), min_size=1, max_size=6))
    truth, reported = (rows(*column) for column in zip(*pairs, strict=True))
    expected = [scanline_overlap(a, b, (39, 29), old) for a, b in pairs]
    np.testing.assert_allclose(raster_overlap(truth, reported, (39, 29), old_rule=old), expected)


@settings(max_examples=300)
@given(box | polygon, box | polygon)
def test_the_quick_test_for_a_miss_agrees_with_the_overlap(a, b):
    expected = scanline_overlap(a, b, (39, 29), old=False) <= 0
    assert raster.Misses(rows(a), (39, 29)).at(0, np.array(b, dtype=float)) == expected


def test_frames_in_several_parts_score_as_in_one(monkeypatch):
    truth, reported = np.random.default_rng(0).uniform(0, 99, (2, 50, 8))
    whole = raster_overlap(truth, reported, (99, 99))
    monkeypatch.setattr(raster, "CROSSINGS_AT_ONCE", 1000)
    np.testing.assert_array_equal(raster_overlap(truth, reported, (99, 99)), whole)


@pytest.mark.parametrize("old", [False, True])
@pytest.mark.parametrize("bounds", [(99, 99), None])
@pytest.mark.parametrize("absurd", [(-5e8, -5e8, 1e9, 1e9), (-1e9, 0, 0, -1e9, 1e9, 0, 0, 1e9)])
def test_an_absurd_region_takes_little_memory(absurd, bounds, old):
    tracemalloc.start()
    overlaps = raster_overlap(rows(*[DIAMOND] * 40), rows(*[absurd] * 40), bounds, old_rule=old)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert overlaps == pytest.approx(0.08 if bounds else 0, abs=0.005)
    assert peak < 200e6


def test_a_missing_region_has_no_overlap():
    truth, reported = rows(DIAMOND, DIAMOND), rows([np.nan] * 4, (10, 10, 40, 40))
    assert np.isnan(raster_overlap(truth, reported, (99, 99))).tolist() == [True, False]
    np.testing.assert_allclose(exact_overlap(truth, reported, (100, 100)), [np.nan, 0.5])


def test_exact_overlap_is_cut_at_the_image_and_survives_crossed_edges():
    bow_tie = (0, 0, 10, 10, 10, 0, 0, 10)
    truth, reported = rows((80, 80, 30, 30), bow_tie), rows((85, 85, 10, 10), (0, 0, 10, 10))
    assert exact_overlap(truth, reported, (100, 100)) == pytest.approx([0.25, 0.5])


@given(box, box)
def test_box_overlap_equals_polygon_geometry(a, b):
    assert box_overlap(rows(a), rows(b)) == pytest.approx(
        exact_overlap(rows(a), rows(b), None), abs=1e-9
    )


def test_a_polygon_is_enclosed_without_an_extra_pixel():
    assert enclosing_boxes(rows(DIAMOND, (1, 2, 3, 4))).tolist() == [[10, 10, 40, 40], [1, 2, 3, 4]]
