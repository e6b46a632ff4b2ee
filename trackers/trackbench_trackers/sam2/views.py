"""The square parts of a frame that the network is shown."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import product

import cv2
import numpy as np
from numpy.typing import NDArray

from trackbench import Image
from trackbench_trackers.inference.crops import crop, crop_matrix
from trackbench_trackers.sam2.regions import Vector

FILL = (124.0, 116.0, 104.0)  # ImageNet's mean, which the network sees as zero.


@dataclass(frozen=True)
class View:
    """A square in a frame: the x and y of its top left `corner`, and its `side`, in pixels."""

    corner: Vector
    side: float

    @classmethod
    def around(cls, centre: Vector, side: float, frame: Vector) -> "View":
        """Return a view about `centre`, moved and shrunk to waste little outside the frame.

        >>> View.around(np.array([10.0, 90.0]), side=100, frame=np.array([320.0, 240.0]))
        View(corner=array([ 0., 40.]), side=100)
        """
        side = min(side, frame.max())
        spare = frame - side
        return cls(np.clip(centre - side / 2, np.minimum(spare, 0), np.maximum(spare, 0)), side)

    def within(self, edges: Vector, size_px: int) -> Vector:
        """Return where a box's edges are, once this view is resampled to `size_px`."""
        return (edges - np.tile(self.corner, 2)) * size_px / self.side

    def cut(self, image: NDArray[np.uint8], size_px: int, fill: tuple[float, ...] = FILL) -> Image:
        """Resample this part of an image to `size_px` × `size_px`."""
        centre, side = self.corner + self.side / 2, self.side
        if (step := int(side / size_px)) > 1:  # Average first, or fine texture would alias.
            left, top = near = np.maximum(self.corner, 0).astype(int)
            part = image[top : top + math.ceil(side) + step, left : left + math.ceil(side) + step]
            if min(part.shape[:2]) >= step:
                small = cv2.resize(
                    part, None, fx=1 / step, fy=1 / step, interpolation=cv2.INTER_AREA
                )
                image = np.asarray(small, dtype=np.uint8)
                centre, side = (centre - near) / step, side / step
        return crop(image, tuple(centre), (side, side), size_px, fill)

    def paste(self, logits: NDArray[np.float32], frame: Vector) -> NDArray[np.bool_]:
        """Return a mask of the frame's size, true where this view's logits are positive."""
        width, height = frame.astype(int)
        left, top = near = np.clip(np.round(self.corner), 0, frame - 1).astype(int)
        right, bottom = np.clip(np.round(self.corner + self.side), near + 1, frame).astype(int)
        centre = self.corner + self.side / 2 - near
        matrix = crop_matrix(tuple(centre), (self.side, self.side), len(logits), 0)
        size = right - left, bottom - top
        mask = np.zeros((height, width), dtype=bool)
        mask[top:bottom, left:right] = (
            cv2.warpAffine(logits, matrix, size, borderMode=cv2.BORDER_REPLICATE) > 0
        )
        return mask


def search_views(centre: Vector, side: float, frame: Vector) -> Iterator[View]:
    """Yield views in which to look for a lost target, for ever.

    They take turns: one twice as wide as usual, the whole frame, and overlapping tiles as wide as
    the first, the nearest first. In the whole frame alone, a small target would be too small.
    """
    wide, whole = View.around(centre, 2 * side, frame), View.around(centre, math.inf, frame)
    counts = np.ceil(np.maximum(frame - wide.side, 0) / (0.75 * wide.side)).astype(int) + 1
    lines = [
        np.linspace(wide.side / 2, length - wide.side / 2, count)
        for length, count in zip(frame, counts, strict=True)
    ]
    centres = sorted(product(*lines), key=lambda point: math.dist(point, centre))
    while True:
        for index, point in enumerate(centres):
            if index % 4 == 0:
                yield wide
                yield whole
            yield View.around(np.array(point), wide.side, frame)
