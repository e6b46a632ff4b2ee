"""Boxes and polygons, one per row of an array.

A row holds what a line of a VOT file holds, padded with NaN to the longest: `x, y, width, height`
or a polygon's `x1, y1, x2, y2, …`. A row of NaN is no region at all.
"""

from collections.abc import Iterable
from typing import TypeVar

import numpy as np
from numpy.typing import NDArray

Regions = NDArray[np.float64]
"""(frames, 4 or more)."""

Floats = NDArray[np.float64]
Flags = NDArray[np.bool_]
Real = TypeVar("Real", np.float32, np.float64)


def stack(rows: Iterable[Floats | None]) -> Regions:
    """Return regions of any lengths as one array. None becomes a row of NaN."""
    listed = list(rows)
    width = max((len(row) for row in listed if row is not None), default=4)
    regions = np.full((len(listed), width), np.nan)
    for index, row in enumerate(listed):
        if row is not None:
            regions[index, : len(row)] = row
    return regions


def is_present(regions: Regions) -> Flags:
    """Tell which rows hold a region, even an empty one; (frames,)."""
    return ~np.isnan(regions[:, 0] + regions[:, 1] + regions[:, 2] + regions[:, 3])


def is_polygon(regions: NDArray[Real]) -> Flags:
    if regions.shape[1] == 4:
        return np.zeros(len(regions), dtype=bool)
    return ~np.isnan(regions[:, 4])


def vertices(regions: NDArray[Real]) -> NDArray[Real]:
    """Return every region as a polygon: x and y, (2, vertices, frames), which is quick in numpy.

    A box has its corners at (x, y) and (x + width, y + height). Shorter polygons repeat their
    first vertex, which adds no area.
    """
    x, y, width, height = regions.T[:4]
    corners = np.array([[x, x + width, x + width, x], [y, y, y + height, y + height]])
    if regions.shape[1] == 4:
        return corners
    points = np.full((2, max(regions.shape[1] // 2, 4), len(regions)), np.nan, dtype=regions.dtype)
    points[:, : regions.shape[1] // 2] = regions.T[0::2], regions.T[1::2]
    np.copyto(points[:, :4], corners, where=~is_polygon(regions))
    return np.where(np.isnan(points), points[:, :1], points)


def enclosing_boxes(regions: Regions) -> Regions:
    """Return boxes as they are, and the smallest upright box around each polygon; (frames, 4).

    Example:
        >>> enclosing_boxes(np.array([[3.0, 1, 5, 3, 3, 5, 1, 3]])).tolist()
        [[1.0, 1.0, 4.0, 4.0]]
    """
    boxes, polygon = regions[:, :4].copy(), is_polygon(regions)
    if polygon.any():
        points = vertices(regions[polygon])
        boxes[polygon] = np.vstack([points.min(axis=1), np.ptp(points, axis=1)]).T
    return boxes


def shifted(regions: Regions, offset_px: float) -> Regions:
    """Return a copy that is moved right and down, which converts between origins."""
    if regions.shape[1] == 4:  # This is several times as fast.
        boxes = regions.astype(np.float64)
        boxes[:, 0] += offset_px
        boxes[:, 1] += offset_px
        return boxes
    moved = regions + offset_px
    np.copyto(moved[:, 2:4], regions[:, 2:4], where=~is_polygon(regions)[:, None])
    return moved


def round_half_away(values: NDArray[Real]) -> Floats:
    """Round as MATLAB and C do; numpy rounds halves to even."""
    exact = values.astype(np.float64)
    return np.trunc(exact + np.copysign(0.5, exact))
