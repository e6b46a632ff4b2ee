"""Turn whatever a tracker replies into one `Prediction`.

This also runs in the tracker's own interpreter; see `plugins.portable`.
"""

from __future__ import annotations

import math
import reprlib
from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np

from ..errors import TrackerError
from . import limits
from .masks import Mask


class Prediction(NamedTuple):
    """What a tracker said about one frame.

    Attributes:
        region: A box's 4 numbers, or a polygon's 6 or more; for a mask, the box around it. None if
            it gave no region.
        confidence: How sure it is, on its own scale. NaN if it did not say.
        mask: The mask, if it replied with one.
        is_absent: It says that the target cannot be seen, and not that it has no answer.
    """

    region: tuple[float, ...] | None
    confidence: float = math.nan
    mask: Mask | None = None
    is_absent: bool = False


def read_reply(
    reply: Any, first_region: tuple[float, ...] | None = None, shape: tuple[int, ...] | None = None
) -> Prediction:
    """Copy a reply into plain numbers, which waits for a tensor that is still being computed.

    Args:
        reply: What `update` returned.
        first_region: What `init` was given, if this is the reply that follows it. A box with
            more numbers after it is then told from a polygon.
        shape: That of the image, which a mask must match.

    Returns:
        The prediction. A reply of None, or with a NaN, has no region.

    Raises:
        TrackerError: The reply is malformed.

    Example:
        >>> read_reply({"region": np.array([1, 2, 3, 4]), "confidence": 0.5})[:2]
        ((1.0, 2.0, 3.0, 4.0), 0.5)
    """
    if _is_plain_box(reply):  # The usual reply, which the checks below would take longer over.
        return Prediction(tuple(reply))
    region, confidence = reply, math.nan
    if isinstance(reply, Mapping):
        if "region" not in reply or set(reply) - {"region", "confidence"}:
            raise _malformed(reply, "a dictionary has the keys region and confidence")
        region = reply["region"]
        if reply.get("confidence") is not None:
            scores = _numbers(reply["confidence"], reply)
            if scores.size != 1 or np.isinf(scores).any():
                raise _malformed(reply, "its confidence is not one finite number")
            confidence = float(scores.item())
    if region is None:
        return Prediction(None, confidence, is_absent=reply is not None)
    if _is_image(region):
        mask = Mask.of_pixels(_mask_pixels(region, shape))
        box = tuple(map(float, mask[:4])) if mask.runs else None
        return Prediction(box, confidence, mask, is_absent=box is None)

    numbers = _numbers(region, reply)
    values = tuple(map(float, numbers.ravel().tolist()))
    has_nan = any(map(math.isnan, values))
    if has_nan and len(values) in (1, 4):
        return Prediction(None, confidence)
    is_box = len(values) == 4 and max(numbers.shape) == 4
    is_flat_or_points = numbers.ndim == 1 or numbers.shape[-1:] == (2,)
    is_polygon = is_flat_or_points and len(values) in range(6, 2 * limits.POLYGON_VERTICES + 1, 2)
    if not (is_box or is_polygon):
        raise _malformed(reply, f"its shape is {numbers.shape}")
    if has_nan:
        return Prediction(None, confidence)
    if max(map(abs, values)) > limits.COORDINATE_PX:
        raise _malformed(reply, "it is infinite or absurdly large")
    if is_box and min(values[2:]) < 0:
        raise _malformed(reply, "its size is negative")
    if first_region and is_polygon and numbers.ndim == 1 and _starts_with_box(values, first_region):
        raise TrackerError(
            f"update returned {reprlib.repr(reply)}, which looks like a box followed by a score or "
            'a class; return the box alone, or {"region": box, "confidence": score}. If it is a '
            "polygon, return it as a list of (x, y) points"
        )
    return Prediction(values, confidence)


def _is_plain_box(reply: Any) -> bool:
    if type(reply) not in (tuple, list) or list(map(type, reply)) != [float] * 4:
        return False
    return min(reply[2:]) >= 0 and bool(sum(map(abs, reply)) <= limits.COORDINATE_PX)


def _is_image(region: Any) -> bool:
    """Tell whether an array or a tensor is meant as a mask. A polygon's points have 2 columns."""
    shape = tuple(getattr(region, "shape", ()))
    is_boolean = "bool" in str(getattr(region, "dtype", ""))
    return len(shape) >= 2 and (is_boolean or min(shape[-2:]) > 4 or min(shape[:2]) > 4)


def _mask_pixels(region: Any, shape: tuple[int, ...] | None) -> Any:
    """Return a mask as booleans. Numbers will do if there is no doubt what they mean."""
    pixels = np.asarray(region.detach().cpu() if hasattr(region, "detach") else region)
    wanted = tuple(shape[:2]) if shape else pixels.shape[-2:]
    if pixels.shape != wanted:
        raise TrackerError(
            f"update returned a mask of shape {pixels.shape}, and the image's height and width are "
            f"{wanted}; return a boolean array of that shape"
        )
    if pixels.dtype == bool:
        return pixels
    foreground = pixels != 0
    if np.unique(pixels[foreground]).tolist() not in ([], [1], [255]):
        raise TrackerError(
            "update returned a mask with other values than 0 and 1; compare it with a threshold, "
            "or with the object's number, and return the booleans"
        )
    return foreground


def _numbers(value: Any, reply: object) -> Any:
    """Return a tensor, an array or a list of them as a new array."""
    try:
        numbers = np.array(_as_lists(value))
    except (TypeError, ValueError):
        raise _malformed(reply, "it is not a flat list of numbers") from None
    if numbers.dtype.kind not in "iuf":
        raise _malformed(reply, "it is not a flat list of numbers")
    return numbers


def _as_lists(value: Any) -> Any:
    """Call `tolist`, which also fetches tensors that are on a GPU or carry a gradient."""
    if isinstance(value, (list, tuple)):
        return [item if type(item) is float else _as_lists(item) for item in value]
    return value.tolist() if hasattr(value, "tolist") else value


def _starts_with_box(values: tuple[float, ...], first_region: tuple[float, ...]) -> bool:
    """Tell whether numbers make more sense as a box with extras than as a polygon."""
    if len(values) == 6 and 0 < values[4] <= 1 and values[5].is_integer():
        return True
    target, (x, y, width, height) = _corners(first_region), values[:4]
    as_sizes, as_corners, as_polygon = (
        np.abs(np.subtract(corners, target)).sum()
        for corners in ((x, y, x + width, y + height), values[:4], _corners(values))
    )
    target_size = target[2] - target[0] + target[3] - target[1]
    return bool(min(as_sizes, as_corners) < min(as_polygon / 2, target_size))


def _corners(region: tuple[float, ...]) -> tuple[float, float, float, float]:
    if len(region) == 4:
        return region[0], region[1], region[0] + region[2], region[1] + region[3]
    return min(region[::2]), min(region[1::2]), max(region[::2]), max(region[1::2])


def _malformed(reply: object, cause: str) -> TrackerError:
    return TrackerError(
        f"update returned {reprlib.repr(reply)}, and {cause}; "
        "return x, y, width, height, a polygon's x, y pairs, a mask, or None for no answer"
    )
