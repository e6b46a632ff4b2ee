"""What a tracker is, and what it may answer."""

import math
import reprlib
from collections.abc import Mapping
from typing import Protocol

import numpy as np
from numpy.typing import ArrayLike, NDArray

from trackbench.core import limits
from trackbench.errors import TrackerError

Image = NDArray[np.uint8]
"""RGB, (height, width, 3)."""

Box = tuple[float, float, float, float]
"""x, y, width and height in pixels, counted from zero."""

Reply = ArrayLike | None
"""A box, a polygon as x, y pairs, or None for no answer."""

DECIMALS = 4  # as result files store them, so the loop judges exactly what is scored later


class Tracker(Protocol):
    """Any class with these two methods. It inherits nothing.

    Optional attributes: `deterministic = True` skips repetitions, `wants_polygon = True` has `init`
    given the annotated polygon where there is one, and `score_maps`, an array (maps, height, width)
    that `update` leaves behind, is drawn by `show`.
    """

    def init(self, image: Image, box: Box) -> object:
        """Forget any earlier target and start on the one in `box`."""

    def update(self, image: Image) -> Reply:
        """Say where the target is in the next image."""


class BatchTracker(Protocol):
    """What `--batch` needs of a deterministic tracker whose constructor names `slots`."""

    def init(self, image: Image, box: Box, slot: int = 0) -> object:
        """Start on a new target in one slot, and leave the others as they are."""

    def update_slots(self, images: Mapping[int, Image]) -> Mapping[int, Reply]:
        """Answer the next image of some of the slots, and leave the others as they are."""


def as_region(reply: object) -> NDArray[np.float64] | None:
    """A copy of a reply as 4 numbers or a polygon's 6 or more; None if it is None or has a NaN."""
    if reply is None:
        return None
    try:
        # tolist() also fetches tensors that are on a GPU or carry a gradient.
        numbers = np.array(reply.tolist() if hasattr(reply, "tolist") else reply)
    except (TypeError, ValueError, RuntimeError):
        raise _malformed(reply, "it is not a flat list of numbers") from None
    if numbers.dtype.kind not in "iuf":
        raise _malformed(reply, "it is not a flat list of numbers")
    values: list[float] = numbers.ravel().tolist()
    if len(values) in (1, 4) and any(map(math.isnan, values)):
        return None
    is_box = len(values) == 4 and max(numbers.shape) == 4
    is_flat_or_points = numbers.ndim == 1 or numbers.shape[-1:] == (2,)
    is_polygon = is_flat_or_points and len(values) in range(6, 2 * limits.POLYGON_VERTICES + 1, 2)
    if not (is_box or is_polygon):
        raise _malformed(reply, f"its shape is {numbers.shape}")
    if any(map(math.isnan, values)):
        return None
    if max(map(abs, values)) > limits.COORDINATE_PX:
        raise _malformed(reply, "it is infinite or absurdly large")
    if is_box and min(values[2:]) < 0:
        raise _malformed(reply, "its size is negative")
    return np.array(values, dtype=np.float64).round(DECIMALS)


def _malformed(reply: object, cause: str) -> TrackerError:
    return TrackerError(
        f"update returned {reprlib.repr(reply)}, and {cause}; "
        "return x, y, width, height, or a polygon's x, y pairs, or None for no answer"
    )
