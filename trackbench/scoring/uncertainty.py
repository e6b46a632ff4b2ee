"""How much a score owes to the choice of sequences: bootstrap intervals and a paired test."""

import numpy as np

from trackbench.core.regions import Floats
from trackbench.scoring.summary import Ratio, quotient

CONFIDENCE = 0.95
DRAWS = 10_000
FEWEST_SEQUENCES = 5  # With four, even their whole range misses the truth one time in eight.
AMPLE_SEQUENCES = 30  # On fewer, intervals cover the truth noticeably less often than they say.


def interval(score: Ratio, seed: int = 0, minus: Ratio | None = None) -> tuple[float, float] | None:
    """The 95% bootstrap interval of a score, or of its lead over another on the same sequences.

    Plain percentiles are too narrow on few sequences, so they are moved out as far as Student's t
    would move a normal interval: the expanded percentile interval.
    """
    from scipy.special import ndtr, stdtrit

    count = len(score)
    if count < FEWEST_SEQUENCES:
        return None
    weights = _resamples(count, seed)
    values = score.weighted(weights) - (0 if minus is None else minus.weighted(weights))
    tail = ndtr(np.sqrt(count / (count - 1)) * stdtrit(count - 1, (1 - CONFIDENCE) / 2))
    low, high = np.quantile(values, [tail, 1 - tail])
    return float(low), float(high)


def p_value(a: Ratio, b: Ratio, seed: int = 0) -> float:
    """The chance of a difference this large, either way, if the two trackers were alike.

    A paired permutation test: the trackers trade results on some of the sequences. Every choice of
    sequences is tried if there are few enough; otherwise the first is none and the rest are drawn.
    """
    count = len(a)
    if 2**count <= DRAWS:
        trades = (np.arange(2**count)[:, None] >> np.arange(count)) & 1
    else:
        trades = np.random.default_rng(seed).integers(0, 2, (DRAWS, count))
        trades[0] = 0
    both = Ratio(
        np.vstack([a.numerators, b.numerators]), np.vstack([a.denominators, b.denominators])
    )
    as_a = np.hstack([1.0 - trades, trades])
    gaps = np.abs(both.weighted(as_a) - both.weighted(1 - as_a))
    return float(np.mean(gaps >= gaps[0] - 1e-12))  # Rounding must not break a tie.


def contributions(a: Ratio, b: Ratio) -> Floats:
    """Each sequence's part of a − b; (sequences,). They add up to the difference exactly.

    For R = N / D, ΔR = (ΔN − R̄ ΔD) / D̄, where a bar is the mean of the two trackers.
    """
    totals = [one.denominators.sum(axis=0) for one in (a, b)]
    scores = [quotient(one.numerators.sum(axis=0), one.denominators.sum(axis=0)) for one in (a, b)]
    gains = a.numerators - b.numerators - np.mean(scores, 0) * (a.denominators - b.denominators)
    return np.asarray(quotient(gains, np.mean(totals, axis=0)).mean(axis=1))


def _resamples(count: int, seed: int) -> Floats:
    """How often each sequence is drawn, with replacement; (draws, sequences)."""
    drawn = np.random.default_rng(seed).integers(0, count, (DRAWS, count))
    cells = drawn + count * np.arange(DRAWS)[:, None]
    return np.bincount(cells.ravel(), minlength=cells.size).reshape(cells.shape).astype(np.float64)
