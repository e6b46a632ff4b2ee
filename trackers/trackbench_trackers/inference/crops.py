"""The crops that a network sees, in tracking and in training."""

import math

import cv2
import numpy as np
from numpy.typing import NDArray

from trackbench import Image


def mean_colour(image: Image) -> tuple[float, ...]:
    """What fills the part of a crop that lies outside the image."""
    return tuple(cv2.mean(image)[:3])


def crop(
    image: Image,
    centre: tuple[float, float],
    extent: tuple[float, float],
    size_px: int,
    fill: tuple[float, ...],
    degrees: float = 0.0,
) -> Image:
    """Resample the `extent` (width, height) around `centre` to a square of `size_px`.

    The papers' authors cut at whole pixels and then resize. One sub-pixel warp is quicker, and on
    small targets keeps the rounding from swamping a 4% scale step.
    """
    warped = cv2.warpAffine(
        image,
        crop_matrix(centre, extent, size_px, degrees),
        (size_px, size_px),
        flags=cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP,
        borderValue=fill,
    )
    return np.asarray(warped, dtype=np.uint8)


def crop_matrix(
    centre: tuple[float, float], extent: tuple[float, float], size_px: int, degrees: float
) -> NDArray[np.float64]:
    """From a crop's pixel indices to the image's; (2, 3)."""
    cos, sin = math.cos(math.radians(degrees)), math.sin(math.radians(degrees))
    linear = np.array([[cos, -sin], [sin, cos]]) * np.divide(extent, size_px)
    # Pixel i covers [i, i + 1) in a box's coordinates, and OpenCV samples it at i.
    shift = np.subtract(centre, 0.5) - linear.sum(axis=1) * (size_px - 1) / 2
    return np.column_stack([linear, shift])
