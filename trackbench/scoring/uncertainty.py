"""How much a score owes to the choice of sequences: bootstrap intervals and a paired test."""

from collections.abc import Iterable, Iterator
from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

from trackbench.core.regions import Floats
from trackbench.scoring.summary import Ratio, quotient

CONFIDENCE = 0.95
DRAWS = 10_000
CELLS_AT_ONCE = 2**18  # draws times sequences, which bounds the memory
MOST_KEPT_CELLS = 2**22
FEWEST_SEQUENCES = 5  # With four, even their whole range misses the truth one time in eight.
AMPLE_SEQUENCES = 30  # On fewer, intervals cover the truth noticeably less often than they say.


def interval(score: Ratio, seed: int = 0, minus: Ratio | None = None) -> tuple[float, float] | None:
    """Return the 95% bootstrap interval of a score, or of its lead over another.

    Plain percentiles are too narrow on few sequences, so they are moved out as far as Student's t
    would move a normal interval: the expanded percentile interval.

    Args:
        score: The score, sequence by sequence.
        seed: For the resamples.
        minus: Another tracker's score on the same sequences.

    Returns:
        The interval's ends, or None on fewer than five sequences.

    Example:
        >>> low, high = interval(Ratio.mean_of([0.4, 0.6] * 20, np.ones(40)))
        >>> round(low, 2), round(high, 2)
        (0.47, 0.53)
    """
    from scipy.special import ndtr, stdtrit

    count = len(score)
    if count < FEWEST_SEQUENCES:
        return None
    values = np.concatenate(
        [
            score.weighted(weights) - (0 if minus is None else minus.weighted(weights))
            for weights in _resamples(count, seed)
        ]
    )
    tail = ndtr(np.sqrt(count / (count - 1)) * stdtrit(count - 1, (1 - CONFIDENCE) / 2))
    low, high = np.quantile(values, [tail, 1 - tail])
    return float(low), float(high)


def p_value(a: Ratio, b: Ratio, seed: int = 0) -> float:
    """Return the chance of a difference this large, either way, if the two trackers were alike.

    A paired permutation test: the trackers trade results on some of the sequences. Every choice of
    sequences is tried if there are few enough; otherwise the first is none and the rest are drawn.

    Args:
        a: One tracker's score, sequence by sequence.
        b: The other's, on the same sequences.
        seed: For the drawn choices.

    Example:
        >>> p_value(Ratio.mean_of([0.6] * 5, np.ones(5)), Ratio.mean_of([0.5] * 5, np.ones(5)))
        0.0625
    """
    both = Ratio(
        np.vstack([a.numerators, b.numerators]), np.vstack([a.denominators, b.denominators])
    )
    blocks = (np.hstack([1.0 - trades, trades]) for trades in _trades(len(a), seed))
    gaps = np.concatenate([abs(both.weighted(as_a) - both.weighted(1 - as_a)) for as_a in blocks])
    return float(np.mean(gaps >= gaps[0] - 1e-12))  # Rounding must not break a tie.


def contributions(a: Ratio, b: Ratio) -> Floats:
    """Return each sequence's part of a − b; (sequences,). They add up to the difference exactly.

    For R = N / D, ΔR = (ΔN − R̄ ΔD) / D̄, where a bar is the mean of the two trackers.

    Example:
        >>> a, b = Ratio.mean_of([0.75, 0.5], [1, 1]), Ratio.mean_of([0.25, 0.5], [1, 1])
        >>> contributions(a, b).tolist()
        [0.25, 0.0]
    """
    totals = [one.denominators.sum(axis=0) for one in (a, b)]
    scores = [quotient(one.numerators.sum(axis=0), one.denominators.sum(axis=0)) for one in (a, b)]
    gains = a.numerators - b.numerators - np.mean(scores, 0) * (a.denominators - b.denominators)
    return np.asarray(quotient(gains, np.mean(totals, axis=0)).mean(axis=1))


def _draws(count: int, below: int, seed: int) -> Iterator[NDArray[np.int64]]:
    """Yield `count` random whole numbers for each draw, some draws at a time."""
    generator, at_once = np.random.default_rng(seed), max(CELLS_AT_ONCE // count, 1)
    for done in range(0, DRAWS, at_once):
        yield generator.integers(0, below, (min(at_once, DRAWS - done), count))


def _resamples(count: int, seed: int) -> Iterable[Floats]:
    """Return the resamples. Every tracker and metric takes the same, so small ones are kept."""
    is_small = count * DRAWS <= MOST_KEPT_CELLS
    return _kept_resamples(count, seed, DRAWS) if is_small else _new_resamples(count, seed)


@lru_cache(maxsize=1)
def _kept_resamples(count: int, seed: int, draws: int) -> list[Floats]:
    return list(_new_resamples(count, seed))


def _new_resamples(count: int, seed: int) -> Iterator[Floats]:
    """Yield how often each sequence is drawn, with replacement; (some draws, sequences)."""
    for drawn in _draws(count, count, seed):
        cells = drawn + count * np.arange(len(drawn))[:, None]
        times = np.bincount(cells.ravel(), minlength=cells.size)
        yield times.reshape(cells.shape).astype(np.float64)


def _trades(count: int, seed: int) -> Iterator[NDArray[np.int64]]:
    """Yield on which sequences the trackers trade results; (some draws, sequences)."""
    if 2**count <= DRAWS:
        yield (np.arange(2**count)[:, None] >> np.arange(count)) & 1
        return
    for block, trades in enumerate(_draws(count, 2, seed)):
        if block == 0:
            trades[0] = 0
        yield trades
