"""The formulas of success and precision."""

import numpy as np

from trackbench.core.regions import Flags, Floats, Regions, is_present, round_half_away


def matlab_range(stop: float, count: int) -> Floats:
    """Return `count` thresholds from 0 to `stop`, to the last bit as MATLAB's `0:step:stop`.

    MATLAB builds them from both ends, and the overlaps of whole-number boxes land exactly on them.

    Example:
        >>> matlab_range(1, 21)[12].item(), 12 * 0.05
        (0.6, 0.6000000000000001)
    """
    steps, last = np.arange(count), count - 1
    return np.where(2 * steps <= last, steps * (stop / last), stop - (last - steps) * (stop / last))


def success_curve(overlaps: Floats, thresholds: Floats, *, or_equal: bool = False) -> Floats:
    """Return the share of frames whose overlap is above each threshold.

    OTB's comparison is strict, so a perfect tracker's mean over its 21 thresholds is 20/21.

    Args:
        overlaps: (frames,).
        thresholds: (thresholds,).
        or_equal: An overlap on a threshold counts too, as in TrackingNet.

    Returns:
        (thresholds,).

    Example:
        >>> success_curve(np.array([0.2, 0.5, 0.9, 1.0]), np.array([0, 0.5, 1])).tolist()
        [1.0, 0.5, 0.0]
    """
    below = np.searchsorted(np.sort(overlaps), thresholds, side="left" if or_equal else "right")
    return (len(overlaps) - below) / len(overlaps)


def precision_curve(distances: Floats, thresholds: Floats) -> Floats:
    """Return the share of frames whose centre is at most each threshold away from the truth's.

    Args:
        distances: (frames,).
        thresholds: (thresholds,).

    Returns:
        (thresholds,).

    Example:
        >>> precision_curve(np.array([3, 20, 21, np.inf]), np.array([0, 20])).tolist()
        [0.0, 0.5]
    """
    return np.searchsorted(np.sort(distances), thresholds, side="right") / len(distances)


def centres(boxes: Regions) -> Floats:
    """Return the boxes' centres. In OTB's terms a box covers the pixels x to x + width − 1.

    Args:
        boxes: (frames, 4).

    Returns:
        x and y, (2, frames).

    Example:
        >>> centres(np.array([[10.0, 10, 21, 4]])).T.tolist()
        [[20.0, 11.5]]
    """
    x, y, width, height = boxes.T
    return np.array([x + (width - 1) / 2, y + (height - 1) / 2])


def centre_distances(boxes: Regions, truth: Regions) -> tuple[Floats, Floats]:
    """Return how far each box's centre is from the truth's, in pixels and in the truth's sizes.

    As in LaSOT's toolkit, both centres are divided by the size before they are subtracted, which
    decides ties at a threshold.

    Args:
        boxes: (frames, 4).
        truth: (frames, 4).

    Returns:
        Two arrays, (frames,). A missing box is infinitely far.

    Example:
        >>> truth = np.array([[0.0, 0, 16, 16]])
        >>> [one.item() for one in centre_distances(truth + [3, 4, 0, 0], truth)]
        [5.0, 0.3125]
    """
    found, wanted = centres(boxes), centres(truth)
    size = np.where(truth.T[2:] > 0, truth.T[2:], np.nan)
    in_pixels, in_sizes = (
        np.fmin(np.sqrt(x**2 + y**2), np.inf)  # fmin turns NaN into infinity.
        for x, y in (found - wanted, found / size - wanted / size)
    )
    return in_pixels, in_sizes


def is_empty(boxes: Regions, truth: Regions) -> Flags:
    """Flag the frames after the first that have truth, but a box that is missing or has no size.

    Example:
        >>> is_empty(np.array([[1.0, 1, 5, 5], [0, 0, 0, 0]]), np.ones((2, 4))).tolist()
        [False, True]
    """
    empty = ~is_present(boxes) | (np.minimum(boxes[:, 2], boxes[:, 3]) <= 0)
    empty[:1] = False
    if empty.any():
        empty &= is_present(truth)
    return empty


def repaired(boxes: Regions, truth: Regions) -> Regions:
    """Return the boxes with the previous one in place of each that `is_empty`, as OTB does.

    Example:
        >>> repaired(np.array([[1.0, 1, 5, 5], [0, 0, 0, 0]]), np.ones((2, 4)))[1].tolist()
        [1.0, 1.0, 5.0, 5.0]
    """
    if not (empty := is_empty(boxes, truth)).any():
        return boxes
    source = np.where(empty, 0, np.arange(len(boxes)))
    return boxes.take(np.maximum.accumulate(source), axis=0)


def unscaled(boxes: Regions, ratio: float) -> Regions:
    """Take SRE's scale perturbation out of a run again, about each box's centre, and round.

    Args:
        boxes: As the result file counts them, (frames, 4).
        ratio: What the first box was scaled by; 1 for the other perturbations.

    Returns:
        (frames, 4), rounded half away from zero.

    Example:
        >>> unscaled(np.array([[9.0, 9, 24, 24], [8.8, 8.8, 24, 24]]), 1.2).tolist()
        [[11.0, 11.0, 20.0, 20.0], [10.0, 10.0, 20.0, 20.0]]
    """
    size = boxes[:, 2:] / ratio
    return round_half_away(np.hstack([centres(boxes).T - size / 2, size]))
