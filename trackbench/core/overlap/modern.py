"""VOT's overlap from 2020 on, between boxes, polygons and masks, as in vot-toolkit 0.9.0.

Numbers are rounded half to even, and a w×h box covers w×h pixels. Regions become spans of pixels,
so time and memory follow their heights and not their areas.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from trackbench.core.mask_list import MaskList
from trackbench.core.regions import Flags, Floats, Regions, is_polygon, is_present, vertices
from trackbench.core.spans import Indices, PixelSet, Spans, places_in_groups

CROSSINGS_AT_ONCE = 2**20


@dataclass(frozen=True, eq=False)
class Shapes:
    """A region of any kind on each row. A row of NaN is one of VOT's codes, and covers nothing."""

    regions: Regions
    masks: MaskList | None = None

    @cached_property
    def is_mask(self) -> Flags:
        flags = np.zeros(len(self.regions), dtype=bool)
        if self.masks:
            flags[self.masks.rows] = True
        return flags

    @cached_property
    def is_polygon(self) -> Flags:
        return is_polygon(self.regions) & ~self.is_mask

    @cached_property
    def is_box(self) -> Flags:
        return is_present(self.regions) & ~self.is_polygon & ~self.is_mask

    @cached_property
    def extents(self) -> Floats:
        """Each region's left, top, right and bottom pixel; (4, rows). A code has zeros."""
        extents = np.rint(self._as_held[:, :4].T)
        extents[2:] += extents[:2] - 1
        extents[:, ~self.is_box] = 0
        if self.is_polygon.any():
            points = np.rint(vertices(self._as_held[self.is_polygon]))
            extents[:, self.is_polygon] = np.vstack([points.min(axis=1), points.max(axis=1)])
        if self.masks:
            extents[:, self.masks.rows] = self.masks.extents
        return extents

    @cached_property
    def is_empty(self) -> Flags:
        """What says that the target is absent: a code, or a region without width or height."""
        has_size = self.is_box & (self._as_held[:, 2] > 0) & (self._as_held[:, 3] > 0)
        if self.is_polygon.any():
            points = vertices(self._as_held[self.is_polygon])
            has_size[self.is_polygon] = (np.ptp(points, axis=1) > 0).all(axis=0)
        if self.masks:
            has_size[self.masks.rows] = ~self.masks.is_empty
        return ~has_size

    def spans(self, size: tuple[int, int], corners: Floats) -> list[tuple[Indices, Spans]]:
        """Return each kind's rows, and their pixels in the image. Polygons need their `corners`."""
        kinds = []
        if self.masks:
            is_inside = self.masks.extents.min() >= 0 and (size > self.masks.extents[2:].T).all()
            spans = self.masks.spans
            kinds.append((self.masks.rows, spans if is_inside else spans.within(size)))
        if len(rows := np.flatnonzero(self.is_box)):
            kinds.append((rows, _box_spans(_clipped(self.extents[:, rows], size))))
        polygons = np.flatnonzero(self.is_polygon)
        at_once = max(CROSSINGS_AT_ONCE // (size[1] * self.regions.shape[1]), 1)
        for first in range(0, len(polygons), at_once):
            rows = polygons[first : first + at_once]
            kinds.append((rows, _polygon_spans(self._as_held[rows], corners[:, rows], size)))
        return kinds

    @cached_property
    def _as_held(self) -> Floats:
        """The coordinates as float32, as the toolkit holds them. That decides how they round."""
        return self.regions.astype(np.float32).astype(np.float64)


class ModernOverlap:
    """Measures any number of runs against one sequence's truth.

    As in the toolkit, two regions that together are only one pixel wide or high overlap fully. That
    is how two empty regions score 1.

    Args:
        truth: A region for each frame.
        size: The image's width and height. Pixels outside it do not count.
        ignored: For each frame, the pixels that count for neither region.

    Example:
        >>> truth = Shapes(np.array([[2.5, 1.5, 3.5, 2.5], [7, 5, 6, 6], [np.nan] * 4]))
        >>> reported = Shapes(np.array([[2.0, 2, 4, 2], [8, 6, 2, 2], [0, 0, 0, 0]]))
        >>> ModernOverlap(truth, size=(10, 8)).of(reported, slice(None)).round(3).tolist()
        [1.0, 0.444, 1.0]
    """

    def __init__(self, truth: Shapes, size: tuple[int, int], ignored: Shapes | None = None) -> None:
        self.truth, self._size, self._ignored = truth, size, ignored
        self._pixels: tuple[PixelSet, PixelSet | None] | None = None

    def of(self, reported: Shapes, frames: slice) -> Floats:
        """Return the overlap of each reported region with the truth on these `frames`."""
        one, other = self.truth.extents[:, frames], reported.extents
        both = np.vstack([np.minimum(one[:2], other[:2]), np.maximum(one[2:], other[2:])])
        canvas = _clipped(both, self._size)
        if self._ignored is None and _has_only_boxes(self.truth) and _has_only_boxes(reported):
            shared, covered = self._count_in_boxes(reported, frames)
        else:
            shared, covered = self._count_in_spans(reported, frames, canvas[:2])
        overlaps = shared / np.maximum(covered, 1)
        overlaps[(canvas[:2] >= canvas[2:]).any(axis=0)] = 0
        overlaps[(both[:2] >= both[2:]).any(axis=0)] = 1
        return overlaps

    def _count_in_boxes(self, reported: Shapes, frames: slice) -> tuple[Floats, Floats]:
        """Return the pixels in both regions, and those in either."""
        one, other = self.truth.extents[:, frames], reported.extents
        common = np.vstack([np.maximum(one[:2], other[:2]), np.minimum(one[2:], other[2:])])
        is_one, is_other = self.truth.is_box[frames], reported.is_box
        shared = _areas(common, self._size) * (is_one & is_other)
        each = _areas(one, self._size) * is_one + _areas(other, self._size) * is_other
        return shared, each - shared

    def _count_in_spans(
        self, reported: Shapes, frames: slice, corners: Floats
    ) -> tuple[Floats, Floats]:
        truth, ignored = self._truth_pixels(frames, corners)
        numbers = np.arange(len(self.truth.regions))[frames]
        shared, own = np.zeros((2, len(numbers)))
        for rows, spans in reported.spans(self._size, corners):
            shared[rows], own[rows] = truth.shared_with(spans, numbers[rows]), spans.areas
            if ignored:
                own[rows] -= ignored.shared_with(spans, numbers[rows])
        return shared, truth.areas(numbers) + own - shared

    def _truth_pixels(self, frames: slice, corners: Floats) -> tuple[PixelSet, PixelSet | None]:
        """Return the truth's pixels that count, and the ignored ones. Only polygons' can change."""
        given = [self.truth, self._ignored] if self._ignored else [self.truth]
        if self._pixels is None or any(shapes.is_polygon.any() for shapes in given):
            everywhere = np.zeros((2, len(self.truth.regions)))
            everywhere[:, frames] = corners
            size = self._size
            truth, *ignored = (PixelSet.of(one.spans(size, everywhere), size) for one in given)
            self._pixels = (truth.without(ignored[0]), ignored[0]) if ignored else (truth, None)
        return self._pixels


def _has_only_boxes(shapes: Shapes) -> bool:
    return not (shapes.masks or shapes.is_polygon.any())


def _clipped(extents: Floats, size: tuple[int, int]) -> Floats:
    """Cut extents at the image's edges. One that lies outside ends before it begins."""
    sides = np.reshape(size, (2, 1))
    return np.vstack([extents[:2].clip(0, sides), extents[2:].clip(-1, sides - 1)])


def _areas(extents: Floats, size: tuple[int, int]) -> Floats:
    inside = _clipped(extents, size)
    width, height = np.maximum(inside[2:] - inside[:2] + 1, 0)
    return np.asarray(width * height)


def _box_spans(extents: Floats) -> Spans:
    left, top, right, bottom = extents.astype(np.int32)
    heights = np.maximum(bottom - top + 1, 0).astype(np.int64) * (left <= right)
    rows = (np.repeat(top, heights) + places_in_groups(heights)).astype(np.int32)
    return Spans(heights, rows, np.repeat(left, heights), np.repeat(right, heights))


def _polygon_spans(regions: Regions, corners: Floats, size: tuple[int, int]) -> Spans:
    """Fill each row between its sorted crossings with the edges.

    Crossings are found from the `corners` of the pairs' canvases, which decides how they round.
    """
    x, y = np.rint(regions[:, 0::2]) - corners[0, :, None], np.rint(regions[:, 1::2])
    before = (np.arange(x.shape[1]) - 1) % np.count_nonzero(~np.isnan(x), axis=1)[:, None]
    top, bottom = np.nanmin(y, axis=1).clip(0, size[1]), np.nanmax(y, axis=1).clip(-1, size[1] - 1)
    heights = np.maximum(bottom - top + 1, 0).astype(np.int64)
    owner = np.repeat(np.arange(len(x)), heights)
    row = (top[owner] + places_in_groups(heights))[:, None]
    x_i, y_i = x[owner], y[owner]
    x_j, y_j = (np.take_along_axis(one, before, axis=1)[owner] for one in (x, y))
    share = np.divide(row - y_i, y_j - y_i, out=np.zeros(x_i.shape), where=y_j != y_i)
    is_crossed = (np.minimum(y_i, y_j) <= row) & (row <= np.maximum(y_i, y_j))
    crossings = np.where(is_crossed, np.trunc(x_i + share * (x_j - x_i)), np.inf)
    left, right = _paired(np.sort(crossings, axis=1) + corners[0, owner, None])
    spans = Spans(
        heights * left.shape[1],
        np.repeat(row.astype(np.int32), left.shape[1]),
        left.clip(0, size[0]).astype(np.int32).ravel(),
        right.clip(-1, size[0] - 1).astype(np.int32).ravel(),
    )
    return spans.only_filled()


def _paired(crossings: Floats) -> tuple[Floats, Floats]:
    """Pair each line's crossings as the ends of spans; (lines, n) -> two of (lines, n − 1).

    A crossing that equals the next is skipped, unless they are the last two.
    """
    left, right = np.full(crossings[:, 1:].shape, np.inf), crossings[:, 1:].copy()
    has_third = np.isfinite(np.pad(crossings[:, 2:], [(0, 0), (0, 1)], constant_values=np.inf))
    is_used, filled_to = np.zeros(len(crossings), dtype=bool), np.full(len(crossings), -np.inf)
    for index, (first, second) in enumerate(zip(crossings.T, crossings.T[1:], strict=False)):
        is_used = ~is_used & np.isfinite(second) & ~((first == second) & has_third[:, index])
        left[is_used, index] = np.maximum(first, filled_to + 1)[is_used]  # Two spans may touch.
        filled_to[is_used] = second[is_used]
    return left, right
