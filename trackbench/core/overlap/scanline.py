"""Polygons as runs of pixels, filled by the rule of VOT's toolkit.

No mask is drawn, so time and memory follow a region's height and not its area. Polygons are
(2, vertices, frames) arrays of x and y; a canvas is (2, frames), the last column and row.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from trackbench.core.spans import Indices, Pixels, Spans

Polygons = NDArray[np.float32]

COLUMN_BITS = 40  # A crossing sorts as one integer: its row, and in these low bits its column.
COLUMN_ZERO = 2 ** (COLUMN_BITS - 1)


def stretches(polygons: list[Polygons], canvas: Pixels, at_once: int) -> list[slice]:
    """Ranges of frames with about `at_once` crossings each, which bounds the memory of a scan."""
    most_edges = sum(ys.size for _, ys in polygons)
    if most_edges * (int(canvas[1].max(initial=0)) + 1) < at_once:
        return [slice(0, canvas.shape[1])]
    crossings = np.zeros(canvas.shape[1])
    for _, ys in polygons:
        crossings += np.minimum(np.abs(ys - np.roll(ys, 1, axis=0)) + 1, canvas[1] + 1).sum(axis=0)
    cuts = np.flatnonzero(np.diff(np.cumsum(crossings) // at_once)) + 1
    return list(map(slice, [0, *cuts], [*cuts, len(crossings)]))


def scan(polygons: Polygons, canvas: Pixels, old_rule: bool) -> Spans:
    """Fill each row between its sorted crossings with the polygon's edges.

    A crossing that equals the next is skipped alone, and any other pairs up with the next. The
    rule of 2015 skips none, and leaves out each span's right end.
    """
    top = np.clip(polygons[1].min(axis=0), 0, canvas[1]).astype(np.int64)
    heights = np.clip(polygons[1].max(axis=0), 0, canvas[1]).astype(np.int64) - top + 1
    first_line = np.cumsum(heights) - heights  # Lines number all frames' rows, one after another.
    keys = np.sort(_crossings(polygons, canvas[1], first_line - top, old_rule))
    line = keys >> COLUMN_BITS

    can_pair = (line[:-1] == line[1:]) & (old_rule | (keys[:-1] != keys[1:]))
    position = np.arange(len(can_pair))
    last_break = np.maximum.accumulate(np.where(can_pair, -1, position))
    starts = np.flatnonzero((position - last_break) & 1)

    line = line[starts]
    frame = np.repeat(np.arange(len(top)), heights)[line]
    column_zero = (line << COLUMN_BITS) + COLUMN_ZERO
    left = np.maximum(keys[starts], column_zero)
    right = np.minimum(keys[starts + 1], column_zero + canvas[0, frame]) - old_rule
    left[1:] = np.maximum(left[1:], right[:-1] + 1)  # Two spans may touch in one pixel.
    kept = left <= right
    columns = (line - (first_line - top)[frame], left - column_zero, right - column_zero)
    return Spans(
        np.bincount(frame[kept], minlength=len(top)), *(c[kept].astype(np.int32) for c in columns)
    )


def _crossings(
    polygons: Polygons, last_row: Pixels, line_of_row_0: Indices, old_rule: bool
) -> Indices:
    """Where each edge crosses each row on the canvas, with the column truncated, as sort keys."""
    x, y = polygons.astype(np.float64)
    end_x, end_y = np.roll(x, 1, axis=0), np.roll(y, 1, axis=0)
    across, down = end_x - x, end_y - y
    low, high = np.minimum(y, end_y), np.maximum(y, end_y)
    first = np.clip(np.floor(low) + 1 if old_rule else low, 0, last_row + 1).astype(np.int64)
    last = np.clip(np.floor(high), -1, last_row).astype(np.int64)
    counts = np.where(down == 0, 0, np.maximum(last - first + 1, 0)).ravel()

    def per_crossing(per_edge: NDArray[Any]) -> NDArray[Any]:
        return np.repeat(per_edge.ravel(), counts)

    row = np.arange(counts.sum()) - per_crossing(np.cumsum(counts) - counts - first.ravel())
    column = per_crossing(x) + (row - per_crossing(y)) * per_crossing(across) / per_crossing(down)
    line = row + per_crossing(np.broadcast_to(line_of_row_0, x.shape))
    keys: Indices = np.clip(column, 1 - COLUMN_ZERO, COLUMN_ZERO - 1).astype(np.int64)
    keys += (line << COLUMN_BITS) + COLUMN_ZERO
    return keys
