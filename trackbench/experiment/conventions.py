"""The first box that each toolkit hands to a tracker. A pixel's difference can change a score."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from trackbench.core.regions import Floats, enclosing_boxes
from trackbench.errors import TrackbenchError


def enclosing_box(region: Floats, resets: bool) -> Floats:
    """Return a box as it is, and for a polygon the smallest upright box around it.

    Args:
        region: A box's 4 numbers, or a polygon's x, y pairs.
        resets: Whether the experiment has resets, which only pysot asks.

    Example:
        >>> enclosing_box(np.array([30.0, 10, 50, 30, 30, 50, 10, 30]), resets=True).tolist()
        [10.0, 10.0, 40.0, 40.0]
    """
    return np.asarray(enclosing_boxes(region[None])[0])


def equal_area_box(region: Floats, resets: bool) -> Floats:
    """Return got10k's box for a rotated rectangle: its centre and area, and a pixel more a side.

    Args:
        region: As for `enclosing_box`, which serves for anything but four vertices.
        resets: As for `enclosing_box`.

    Example:
        >>> diamond = np.array([30.0, 10, 50, 30, 30, 50, 10, 30])
        >>> equal_area_box(diamond, resets=True).round(2).tolist()
        [15.36, 15.36, 29.28, 29.28]
    """
    box = enclosing_box(region, resets)
    if len(region) != 8:
        return box
    points = region.reshape(4, 2)
    area = np.linalg.norm(points[0] - points[1]) * np.linalg.norm(points[1] - points[2])
    size = np.sqrt(area / box[2:].prod()) * box[2:] + 1
    return np.concatenate([points.mean(axis=0) - size / 2, size])


def pysot_box(region: Floats, resets: bool) -> Floats:
    """Return pysot's box: got10k's, half a pixel further right and down.

    pysot finds the centre with x + w/2, and goes back with (w − 1)/2. In runs with resets it first
    turns a box into a polygon, which cancels that.

    Args:
        region: As for `enclosing_box`.
        resets: As for `enclosing_box`.

    Example:
        >>> pysot_box(np.array([10.0, 10, 20, 20]), resets=False).tolist()
        [10.5, 10.5, 20.0, 20.0]
    """
    if resets and len(region) == 4:
        return region
    return np.add(equal_area_box(region, resets), [0.5, 0.5, 0, 0])


@dataclass(frozen=True)
class Convention:
    """What a toolkit hands to a tracker.

    Attributes:
        first_box: Makes the box for `init` from the annotated region.
        keeps_origin: The tracker gets and gives numbers as the dataset's files count them, which
            on OTB is from one.
    """

    first_box: Callable[[Floats, bool], Floats] = enclosing_box
    keeps_origin: bool = False


OFFICIAL = "official"
CONVENTIONS = {
    OFFICIAL: Convention(),
    "got10k": Convention(equal_area_box, keeps_origin=True),
    "pysot": Convention(pysot_box, keeps_origin=True),
    "pytracking": Convention(keeps_origin=True),
    "pytracking-fork": Convention(keeps_origin=True),
}


def convention_named(name: str) -> Convention:
    if name not in CONVENTIONS:
        raise TrackbenchError(f"no convention {name!r}; choose from {', '.join(CONVENTIONS)}")
    return CONVENTIONS[name]
