"""The regions that a target starts from, and what is found of it in a frame."""

from dataclasses import dataclass
from typing import NamedTuple

import cv2
import numpy as np
from numpy.typing import ArrayLike, NDArray

from trackbench import Image, TrackbenchError

Pixels = NDArray[np.bool_]
Vector = NDArray[np.float64]


class Sighting(NamedTuple):
    """The target's mask in a frame, or None if it is absent, and a confidence from 0 to 1."""

    mask: Pixels | None
    confidence: float


@dataclass(frozen=True)
class Prompt:
    """The first region.

    Attributes:
        corners: Those of the box or polygon, or of the box around the mask; (points, 2).
        pixels: The part of the frame that it covers, which is at least one pixel.
        is_mask: It was given as a mask.
    """

    corners: Vector
    pixels: Pixels
    is_mask: bool = False

    @classmethod
    def read(cls, region: ArrayLike, shape: tuple[int, ...]) -> "Prompt":
        """Take a box, a polygon's x, y pairs, or a mask, in a frame of this shape.

        >>> Prompt.read((1, 0, 2, 1), shape=(2, 4)).pixels.astype(int).tolist()
        [[0, 1, 1, 0], [0, 0, 0, 0]]
        """
        values = np.asarray(region)
        if values.shape == shape[:2] and (values.dtype == bool or values.shape[1] > 2):
            if not values.any():
                raise TrackbenchError("sam2 cannot start from an empty mask")
            return cls(box_corners(edges_of(values != 0)), values != 0, is_mask=True)
        numbers = values.astype(np.float64).ravel()
        is_points = values.shape[1:] in ((), (2,)) and numbers.size >= 4 and numbers.size % 2 == 0
        if not (is_points and np.isfinite(numbers).all()):
            raise TrackbenchError(
                f"sam2 starts from a box, a polygon, or a mask of shape {shape[:2]}"
            )
        corners = numbers.reshape(-1, 2)
        if len(corners) == 2:
            corners = box_corners(np.r_[corners[0], corners[0] + np.maximum(corners[1], 1)])
        # OpenCV includes a polygon's last pixels, so move each corner half a pixel inwards.
        middle = corners.mean(axis=0)
        inner = np.round(corners - 0.5 + 0.5 * np.sign(middle - corners)).astype(np.int32)
        pixels = np.zeros(shape[:2], dtype=np.uint8)
        cv2.fillPoly(pixels, [inner], 1)
        column, row = np.clip(middle, 0, (shape[1] - 1, shape[0] - 1)).astype(int)
        pixels[row, column] |= not pixels.any()
        return cls(corners, pixels.view(bool))

    @property
    def edges(self) -> Vector:
        """Left, top, right and bottom."""
        return np.concatenate([self.corners.min(axis=0), self.corners.max(axis=0)])


def frame_size(image: Image) -> Vector:
    """Return an image's width and height."""
    return np.array(image.shape[1::-1], dtype=np.float64)


def edges_of(mask: Pixels) -> Vector:
    """Return a mask's left, top, right and bottom."""
    x, y, width, height = cv2.boundingRect(np.ascontiguousarray(mask).view(np.uint8))
    return np.array([x, y, x + width, y + height], dtype=np.float64)


def box_corners(edges: Vector) -> Vector:
    """Return the corners of the box with this left, top, right and bottom; (4, 2)."""
    return edges[[0, 1, 2, 1, 2, 3, 0, 3]].reshape(4, 2)


def centre_and_size(edges: Vector) -> tuple[Vector, Vector]:
    """Return a box's centre, and its width and height, which are at least one pixel."""
    return (edges[:2] + edges[2:]) / 2, np.maximum(edges[2:] - edges[:2], 1)


def overlap(first: Vector, second: Vector) -> float:
    """Return the intersection over union of two boxes, each given by its edges.

    >>> overlap(np.array([0, 0, 2, 1]), np.array([1, 0, 4, 1]))
    0.25
    """
    sides = np.minimum(first[2:], second[2:]) - np.maximum(first[:2], second[:2])
    shared = sides.clip(min=0).prod()
    areas = sum((box[2:] - box[:2]).prod() for box in (first, second))
    return float(shared / max(areas - shared, 1e-9))
