"""Expected average overlap (Kristan et al., VOT2015), as the MATLAB toolkit computes it."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from trackbench.core.regions import Floats
from trackbench.experiment.loop import RESET_GAP_FRAMES
from trackbench.scoring.summary import Curve, Ratio, quotient

INTERVAL_MASS = 0.5


@dataclass(frozen=True)
class Segment:
    """Overlaps from one initialisation to the next. A failed one goes on as zeros."""

    overlaps: Floats
    has_failed: bool
    weight: float = 1.0


def segments(overlaps: Floats, failures: Iterable[int], weight: float = 1.0) -> list[Segment]:
    """Cut a run five frames after each failure.

    A failure too near the end for a restart opens no segment, so its own counts as unfailed.

    Args:
        overlaps: A run's overlaps, (frames,). NaN, on coded frames, counts as 0.
        failures: The frames on which it failed.
        weight: One over the number of the sequence's repetitions.

    Returns:
        The segments in order. All but the last have failed.

    Example:
        >>> [(len(one.overlaps), one.has_failed) for one in segments(np.ones(12), failures=[3])]
        [(8, True), (4, False)]
    """
    cuts = [frame + RESET_GAP_FRAMES for frame in failures]
    *failed, last = np.split(np.nan_to_num(overlaps), [cut for cut in cuts if cut < len(overlaps)])
    return [*(Segment(one, True, weight) for one in failed), Segment(last, False, weight)]


def expected_overlap_curve(pieces: Iterable[Segment], longest: int) -> Curve:
    """Return Φ(L): the mean overlap on frames 2…L, over the segments that reach L frames.

    A failed segment reaches every length. Φ(1) is 1, and Φ(L) is 0 where no segment reaches L.

    Args:
        pieces: The segments of all runs on all sequences.
        longest: The last L.

    Returns:
        The curve for L = 1…longest.

    Example:
        >>> failed = Segment(np.array([0, 0.8, 0.4]), has_failed=True)
        >>> expected_overlap_curve([failed], longest=5).y.round(2).tolist()
        [1.0, 0.8, 0.6, 0.4, 0.3]
    """
    return Curve(np.arange(1.0, longest + 1), quotient(*_overlap_sums(pieces, longest)))


def as_ratio(sequences: list[list[Segment]], longest: int, interval: tuple[int, int]) -> Ratio:
    """Return EAO with each sequence's segments summed apart, so that it can be resampled."""
    low, high = interval
    sums = np.array([_overlap_sums(pieces, longest) for pieces in sequences])
    within = np.pad(sums, [(0, 0), (0, 0), (0, max(high - longest, 0))])[..., low - 1 : high]
    return Ratio(within[:, 0].copy(), within[:, 1].copy())


def _overlap_sums(pieces: Iterable[Segment], longest: int) -> tuple[Floats, Floats]:
    """Return Φ(L)'s numerator and denominator: summed overlap, and the frames it is over."""
    sums, weights = np.zeros((2, longest))
    sums_carried, weights_carried = np.zeros((2, longest + 1))
    for piece in pieces:
        length = len(piece.overlaps)
        running = piece.weight * (np.cumsum(piece.overlaps) - piece.overlaps[0])
        sums[:length] += running
        weights[:length] += piece.weight
        if piece.has_failed:
            sums_carried[length] += running[-1]
            weights_carried[length] += piece.weight
    sums += np.cumsum(sums_carried)[:-1]
    weights += np.cumsum(weights_carried)[:-1]
    frames = weights * np.arange(longest)
    sums[0] = frames[0] = 1  # Φ(1) = 1
    return sums, frames


def expected_average_overlap(curve: Curve, interval: tuple[int, int]) -> float:
    """Return EAO: the mean of Φ over an interval of lengths. Past the longest sequence, Φ is 0.

    Args:
        curve: From `expected_overlap_curve`.
        interval: The first and the last length.

    Example:
        >>> expected_average_overlap(Curve(np.arange(1, 4), np.array([1, 0.5, 0.25])), (2, 3))
        0.375
    """
    low, high = interval
    return float(curve.y[low - 1 : high].sum() / (high - low + 1))


def typical_lengths(lengths: Iterable[int]) -> tuple[int, int]:
    """Return the interval around the commonest sequence length that holds half of their density.

    The density is a Gaussian kernel estimate with a plug-in bandwidth. This gives the official
    intervals of VOT2016 and VOT2017 exactly.

    Args:
        lengths: The frames of each sequence.

    Returns:
        The first and the last length.

    Example:
        >>> typical_lengths([100, 180, 200, 210, 220, 400])
        (153, 242)
    """
    values, counts = np.unique(list(lengths), return_counts=True)
    longest, total = int(values[-1]), counts.sum()
    if len(values) == 1:
        return longest, longest
    shares = counts / total
    pilot = np.cov(values, aweights=shares, ddof=0) * (4 / (3 * total)) ** 0.4
    gaps = (values[:, None] - values) ** 2 / pilot
    fourth_derivative = np.exp(-gaps / 2) * (gaps**2 - 6 * gaps + 3) / np.sqrt(2 * np.pi * pilot**5)
    bandwidth = (2 * np.sqrt(np.pi) * total * (shares @ fourth_derivative @ shares)) ** -0.2

    grid, density = np.arange(1, longest + 1), np.zeros(longest)
    for value, share in zip(values, shares, strict=True):
        density += share * np.exp(-(((grid - value) / bandwidth) ** 2) / 2)
    # Indexed by length, and fenced so that the interval never grows past either end.
    density = np.pad(density / density.sum(), 1, constant_values=-1)
    low = high = int(np.argmax(density))
    mass = density[low]
    while mass < INTERVAL_MASS:
        if density[low - 1] >= density[high + 1]:
            low -= 1
            mass += density[low]
        else:
            high += 1
            mass += density[high]
    return low, high
