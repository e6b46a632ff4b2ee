"""The crops that a network sees, in tracking and in training."""

import math

import cv2
import numpy as np
from numpy.typing import NDArray

from trackbench import Image


def mean_colour(image: Image) -> tuple[float, ...]:
    """Return an image's mean colour, which fills the part of a crop that lies outside it."""
    return tuple(cv2.mean(image)[:3])


def crop(
    image: Image,
    centre: tuple[float, float],
    extent: tuple[float, float],
    size_px: int,
    fill: tuple[float, ...],
    degrees: float = 0.0,
) -> Image:
    """Cut a rectangle out of an image, and resample it to a square.

    The papers' authors cut at whole pixels and then resize. One sub-pixel warp is quicker, and on
    small targets its rounding does not hide a 4% scale step.

    Args:
        image: (height, width, channels).
        centre: The rectangle's x and y.
        extent: Its width and height. A negative one mirrors the crop.
        size_px: The side of the square.
        fill: The colour of whatever lies outside the image.
        degrees: By how much the rectangle is turned, clockwise.

    Returns:
        The crop; (size_px, size_px, channels).

    >>> image = np.array([[1, 2], [3, 4]], dtype=np.uint8)
    >>> crop(image, centre=(2, 1), extent=(2, 2), size_px=2, fill=(9,)).tolist()
    [[2, 9], [4, 9]]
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
    """Return the affine map from a crop's pixel indices to the image's.

    Args:
        centre, extent, size_px, degrees: As in `crop`.

    Returns:
        A matrix (2, 3) that takes (column, row, 1) in the crop to (column, row) in the image.

    >>> crop_matrix(centre=(10, 20), extent=(8, 8), size_px=4, degrees=0) @ (0, 0, 1)
    array([ 6.5, 16.5])
    """
    cos, sin = math.cos(math.radians(degrees)), math.sin(math.radians(degrees))
    linear = np.array([[cos, -sin], [sin, cos]]) * np.divide(extent, size_px)
    # Pixel i covers [i, i + 1) in a box's coordinates, and OpenCV samples it at i.
    shift = np.subtract(centre, 0.5) - linear.sum(axis=1) * (size_px - 1) / 2
    return np.column_stack([linear, shift])
