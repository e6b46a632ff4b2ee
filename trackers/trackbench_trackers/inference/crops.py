"""The crops that a network sees, in tracking and in training."""

import math

import cv2
import numpy as np

from trackbench import Image


def mean_colour(image: Image) -> tuple[float, ...]:
    """What fills the part of a crop that lies outside the image."""
    return tuple(cv2.mean(image)[:3])


def crop(
    image: Image,
    centre: tuple[float, float],
    extent: tuple[float, float],
    size_px: int | tuple[int, int],
    fill: tuple[float, ...],
    degrees: float = 0.0,
) -> Image:
    """Resample the `extent` (width, height) around `centre` to `size_px`, a square or a pair.

    The papers' authors cut at whole pixels and then resize. One sub-pixel warp is quicker, and on small
    targets keeps the rounding from swamping a 4% scale step.
    """
    width, height = size = np.broadcast_to(size_px, 2)
    cos, sin = math.cos(math.radians(degrees)), math.sin(math.radians(degrees))
    linear = np.array([[cos, -sin], [sin, cos]]) * np.divide(extent, size)
    # Pixel i covers [i, i + 1) in a box's coordinates, and OpenCV samples it at i.
    shift = np.subtract(centre, 0.5) - linear @ (size - 1) / 2
    warped = cv2.warpAffine(
        image,
        np.column_stack([linear, shift]),
        (width, height),
        flags=cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP,
        borderValue=fill,
    )
    return np.asarray(warped, dtype=np.uint8)
