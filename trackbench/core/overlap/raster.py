"""VOT's overlap, which counts pixels: that of the toolkit behind the 2015–2018 tables.

Vertices are rounded and edges are included, so a w×h box covers (w + 1)×(h + 1) pixels.
"""

from functools import lru_cache

import numpy as np

from trackbench.core import limits
from trackbench.core.overlap.scanline import Polygons, scan, stretches
from trackbench.core.regions import (
    Floats,
    Regions,
    is_present,
    round_half_away,
    vertices,
)
from trackbench.core.spans import Pixels, PixelSet, Spans

Bounds = tuple[int, int]
"""The last column and row that count."""

CROSSINGS_AT_ONCE = 2**20
LARGEST_CANVAS_PX = 2 * limits.IMAGE_SIDE_PX + 1
SAMPLED_SPANS = np.array([4, 2, 6, 1, 7, 3, 5, 0, 8]) / 8  # of a region's, from top to bottom


def raster_overlap(
    truth: Regions, reported: Regions, bounds: Bounds | None, *, old_rule: bool = False
) -> Floats:
    """Return the pixels in both regions over the pixels in either.

    Args:
        truth: A box or polygon for each frame.
        reported: The same.
        bounds: The last column and row that count. Without them, pixels count as far from the
            origin as the largest image allowed.
        old_rule: Use the rule of VOT2013 to 2015, which does not round vertices.

    Returns:
        The overlaps, (frames,): NaN where a region is missing or both are empty.

    Example:
        >>> truth, reported = np.array([[0.0, 0, 9, 9]]), np.array([[0.0, 0, 4, 9]])
        >>> raster_overlap(truth, reported, (99, 99)).tolist()  # 5×10 of 10×10 pixels
        [0.5]
    """
    near = 0 if bounds else -limits.IMAGE_SIDE_PX
    far = np.array(bounds or (-near, -near), dtype=np.float32)[:, None]
    pair = [_polygons(truth), _polygons(reported)]
    lows, highs = np.array([p.min(1) for p in pair]), np.array([p.max(1) for p in pair])
    if not old_rule:
        lows, highs = np.floor(lows), np.ceil(highs)
    lows, highs = np.maximum(lows, near), np.minimum(highs, far)
    extents_meet = (highs.min(0) > lows.max(0)).all(axis=0)

    if old_rule:  # Its canvas starts at a fraction of a pixel, which differs from pair to pair.
        corner = lows.min(0)
        pair = [polygons - corner[:, None] for polygons in pair]
        canvas = np.maximum(highs.max(0) - corner, 0).astype(np.int32)
    else:
        pair = [_rounded(polygons) - near for polygons in pair]
        canvas = np.full((2, len(truth)), far - near, dtype=np.int32)
    are_boxes = [not old_rule and _are_upright(polygons) for polygons in pair]

    shared, covered = np.zeros((2, len(truth)))
    scanned = [polygons for polygons, is_box in zip(pair, are_boxes, strict=True) if not is_box]
    for part in stretches(scanned, canvas, CROSSINGS_AT_ONCE):
        one, other = (polygons[..., part] for polygons in pair)
        shared[part], covered[part] = _count(one, other, canvas[:, part], are_boxes, old_rule)
    overlaps = np.divide(shared, covered, out=np.full(len(truth), np.nan), where=covered > 0)
    overlaps[~extents_meet] = 0
    return np.where(is_present(truth) & is_present(reported), overlaps, np.nan)


class Misses:
    """Tells, a frame at a time, whether a region's overlap with the truth is zero."""

    def __init__(self, truth: Regions, bounds: Bounds) -> None:
        self._truth, self._bounds = truth, bounds
        polygons = _rounded(_polygons(truth))
        canvas = np.full((len(truth), 2), bounds, dtype=np.int32).T
        # In small parts, so that a run's memory does not grow with the sequence.
        parts = stretches([polygons], canvas, CROSSINGS_AT_ONCE // 16)
        self._spans = np.vstack([_inner_spans(polygons[..., p], canvas[:, p]) for p in parts])

    def at(self, frame: int, region: Floats) -> bool:
        # A box that holds one of the truth's pixels, with a margin for rounding, is no miss. A few
        # rows settle nearly every frame, far more cheaply than measuring the overlap.
        if len(region) == 4:
            x, y, width, height = region.tolist()
            for row, left, right in self._spans[frame].tolist():
                if y + 1 <= row <= y + height - 1 and max(left, x + 1) <= min(right, x + width - 1):
                    return False
        truth = self._truth[frame : frame + 1]
        return bool(raster_overlap(truth, region[None], self._bounds)[0] <= 0)


def _polygons(regions: Regions) -> Polygons:
    """Return vertices as float32, as the toolkit holds them. That decides how x + width rounds."""
    polygons = vertices(regions.astype(np.float32))
    polygons[np.isnan(polygons)] = 0
    return polygons


def _are_upright(polygons: Polygons) -> bool:
    """Tell whether all have the corners of a box. Many trackers write their boxes as polygons."""
    x, y = polygons
    return len(x) == 4 and np.array_equal(x, x[::-1]) and np.array_equal(y[::2], y[1::2])


def _rounded(polygons: Polygons) -> Polygons:
    return round_half_away(polygons).astype(np.float32)


def _count(
    truth: Polygons, reported: Polygons, canvas: Pixels, are_boxes: list[bool], old_rule: bool
) -> tuple[Floats, Floats]:
    """Count the pixels in both and in either. Boxes, the usual reply, need no scan."""
    if all(are_boxes):
        one, other = _pixel_boxes(truth, canvas), _pixel_boxes(reported, canvas)
        shared = _areas(np.vstack([np.maximum(one, other)[:2], np.minimum(one, other)[2:]]))
        return shared, _areas(one) + _areas(other) - shared
    if old_rule:
        spans = scan(truth, canvas, old_rule)
    else:
        spans = _scan_truth(truth.tobytes(), canvas.tobytes(), canvas.shape[1])
    if are_boxes[1]:
        boxes = _pixel_boxes(reported, canvas)
        shared = spans.shared_with_boxes(boxes)
        return shared, spans.areas + _areas(boxes) - shared
    others = scan(reported, canvas, old_rule)
    frames, size = np.arange(canvas.shape[1]), (LARGEST_CANVAS_PX, LARGEST_CANVAS_PX)
    shared = PixelSet.of([(frames, spans)], size).shared_with(others, frames)
    return shared, spans.areas + others.areas - shared


@lru_cache(maxsize=256)
def _scan_truth(polygons: bytes, canvas: bytes, frames: int) -> Spans:
    """Scan the truth and keep its spans, since every run of every tracker meets it."""
    return scan(
        np.frombuffer(polygons, np.float32).reshape(2, -1, frames),
        np.frombuffer(canvas, np.int32).reshape(2, frames),
        old_rule=False,
    )


def _pixel_boxes(corners: Polygons, canvas: Pixels) -> Pixels:
    """Return rounded boxes' first and last column and row; (4, frames). A flat box has none."""
    low, high = corners.min(axis=1), corners.max(axis=1)
    last = np.where(high > low, np.clip(high, -1, canvas), -1)
    return np.vstack([np.clip(low, 0, canvas + 1), last]).astype(np.int32)


def _areas(boxes: Pixels) -> Floats:
    return np.asarray(np.maximum(boxes[2:] - boxes[:2] + 1, 0).prod(axis=0, dtype=np.float64))


def _inner_spans(polygons: Polygons, canvas: Pixels) -> Pixels:
    """Return row, left and right of some spans, off the image's edge; (frames, samples, 3).

    Where there is none, right is less than left.
    """
    spans = scan(polygons, canvas, old_rule=False)
    filled = spans.per_frame > 0
    counts = spans.per_frame[filled, None]
    picked = np.cumsum(counts)[:, None] - counts + (SAMPLED_SPANS * (counts - 1)).astype(np.int64)
    row, (last_column, last_row) = spans.row[picked], canvas[:, filled, None]
    right = np.where(
        (row > 0) & (row < last_row), np.minimum(spans.right[picked], last_column - 1), 0
    )
    inner = np.full((len(filled), len(SAMPLED_SPANS), 3), (0, 1, 0), dtype=np.int32)
    inner[filled] = np.dstack([row, np.maximum(spans.left[picked], 1), right])
    return inner
