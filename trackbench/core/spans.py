"""Sets of pixels as spans within rows, which are compared without drawing them."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from trackbench.core.regions import Flags, Floats

Pixels = NDArray[np.int32]
Indices = NDArray[np.int64]


@dataclass(frozen=True)
class Spans:
    """Disjoint runs of pixels, ends included, in order of frame, row and column."""

    per_frame: Indices
    row: Pixels
    left: Pixels
    right: Pixels

    def total(self, per_span: Pixels | Floats) -> Floats:
        """Sum a value over each frame's spans."""
        filled = self.per_frame > 0
        sums = np.zeros(len(filled))
        sums[filled] = np.add.reduceat(
            per_span, (np.cumsum(self.per_frame) - self.per_frame)[filled]
        )
        return sums

    @cached_property
    def areas(self) -> Floats:
        return self.total(self.right - self.left + 1)

    def only(self, is_kept: Flags) -> "Spans":
        if is_kept.all():
            return self
        per_frame = self.total(is_kept.astype(np.int32)).astype(np.int64)
        return Spans(per_frame, self.row[is_kept], self.left[is_kept], self.right[is_kept])

    def only_filled(self) -> "Spans":
        return self.only(self.left <= self.right)

    def within(self, size: tuple[int, int]) -> "Spans":
        """Return the parts that lie inside an image of this width and height."""
        left, right = np.maximum(self.left, 0), np.minimum(self.right, size[0] - 1)
        is_inside = (left <= right) & (self.row >= 0) & (self.row < size[1])
        return Spans(self.per_frame, self.row, left, right).only(is_inside)

    def shared_with_boxes(self, boxes: Pixels) -> Floats:
        """Count the pixels in each frame's box: its first and last column and row, (4, frames)."""
        left, top, right, bottom = (np.repeat(edge, self.per_frame) for edge in boxes)
        inside = np.minimum(self.right, right) - np.maximum(self.left, left) + 1
        return self.total(inside * ((inside > 0) & (top <= self.row) & (self.row <= bottom)))


@dataclass(frozen=True)
class PixelSet:
    """The pixels of many frames, with all their rows laid end to end on one line.

    Attributes:
        edges: Where on that line each span starts and then stops, ascending.
        size: The width and height of a frame.

    Example:
        >>> row, left, right = np.array([[0], [2], [5]], dtype=np.int32)
        >>> span, frames = Spans(np.array([1]), row, left, right), np.array([7])
        >>> pixels = PixelSet.of([(frames, span)], size=(10, 10))
        >>> pixels.shared_with(Spans(np.array([1]), row, left + 3, right + 3), frames).tolist()
        [1.0]
    """

    edges: Floats
    size: tuple[int, int]

    @classmethod
    def of(cls, parts: list[tuple[Indices, Spans]], size: tuple[int, int]) -> "PixelSet":
        """Join spans, each part with the numbers of its frames. No frame is in two parts."""
        edges = [np.column_stack(_on_line(spans, frames, size)).ravel() for frames, spans in parts]
        if len(edges) == 1:
            return cls(edges[0], size)
        return cls(np.sort(np.concatenate([np.empty(0), *edges]), kind="stable"), size)

    def areas(self, frames: Indices) -> Floats:
        """Count the pixels in each of these frames."""
        each = self.size[0] * self.size[1]
        starts = frames.astype(np.float64) * each
        return self._before(starts + each) - self._before(starts)

    def shared_with(self, spans: Spans, frames: Indices) -> Floats:
        """Count the pixels that are also in `spans`, in each of their `frames`."""
        starts, stops = _on_line(spans, frames, self.size)
        return spans.total(self._before(stops) - self._before(starts))

    def without(self, other: "PixelSet") -> "PixelSet":
        cuts = np.unique(np.concatenate([self.edges, other.edges]))
        in_ours, in_other = (
            np.searchsorted(s.edges, cuts, side="right") % 2 for s in (self, other)
        )
        return PixelSet(cuts[np.diff(in_ours > in_other, prepend=False)], self.size)

    def _before(self, places: Floats) -> Floats:
        """Count the pixels before each of these places on the line."""
        if len(self.edges) == 0:
            return np.zeros(len(places))
        return np.asarray(np.interp(places, self.edges, self._counts))

    @cached_property
    def _counts(self) -> Floats:
        return np.repeat(np.cumsum(np.append(0, self.edges[1::2] - self.edges[::2])), 2)[1:-1]


def places_in_groups(counts: Indices) -> Indices:
    """Number the members of consecutive groups, each from zero.

    Example:
        >>> places_in_groups(np.array([2, 0, 3])).tolist()
        [0, 1, 0, 1, 2]
    """
    return np.arange(int(counts.sum())) - np.repeat(np.cumsum(counts) - counts, counts)


def _on_line(spans: Spans, frames: Indices, size: tuple[int, int]) -> tuple[Floats, Floats]:
    """Return where each span starts and stops. These numbers are whole, and exact."""
    frame = np.repeat(frames * float(size[0] * size[1]), spans.per_frame)
    row = spans.row * size[0]
    return frame + (row + spans.left), frame + (row + spans.right + 1)
