"""What scoring returns."""

from dataclasses import dataclass, field
from typing import Protocol, TypeVar

import numpy as np
from numpy.typing import ArrayLike

from trackbench.core.regions import Floats
from trackbench.core.sequence import Sequence
from trackbench.core.trajectory import Trajectory

Measure = TypeVar("Measure")


@dataclass(frozen=True)
class Curve:
    x: Floats
    y: Floats


@dataclass(frozen=True)
class Summary:
    """Figures over a set of sequences. The first metric is the one to rank by."""

    metrics: dict[str, float | None]
    curves: dict[str, Curve] = field(default_factory=dict)


@dataclass(frozen=True)
class Ratio:
    """A score as sums over sequences, so that thousands of resamples are two matrix products.

    Both arrays are (sequences, terms), and the score is the mean over the terms of
    Σ numerators / Σ denominators. EAO has a term for each length, and other scores have one.
    """

    numerators: Floats
    denominators: Floats

    def __len__(self) -> int:
        return len(self.numerators)

    @classmethod
    def mean_of(cls, values: ArrayLike, weights: ArrayLike) -> "Ratio":
        """The weighted mean of one value per sequence."""
        column = np.asarray(weights, dtype=np.float64)[:, None]
        return cls(np.asarray(values)[:, None] * column, column)

    def weighted(self, weights: Floats) -> Floats:
        """The score with each sequence counted so many times; (draws, sequences) -> (draws,)."""
        terms = quotient(weights @ self.numerators, weights @ self.denominators)
        return np.asarray(terms.mean(axis=-1))


def quotient(numerators: Floats, denominators: Floats) -> Floats:
    """Division, with 0 where there is nothing to divide by."""
    zeros = np.zeros(numerators.shape)
    return np.divide(numerators, denominators, out=zeros, where=denominators > 0)


def means_of(summaries: list[Summary], weights: ArrayLike) -> dict[str, Ratio]:
    """Every metric as the weighted mean of the sequences' own."""
    return {
        name: Ratio.mean_of([one.metrics[name] or 0.0 for one in summaries], weights)
        for name in summaries[0].metrics
    }


class Scorer(Protocol[Measure]):
    """One benchmark's way of scoring one experiment."""

    def measure(self, sequence: Sequence, runs: list[Trajectory]) -> Measure: ...

    def summarise(self, measures: list[Measure]) -> Summary: ...

    def by_tag(self, measures: list[Measure]) -> dict[str, Summary]:
        """Figures over the frames that carry each tag."""

    def ratios(self, measures: list[Measure]) -> dict[str, Ratio]:
        """Those metrics of `summarise` that can be resampled, the first among them."""


def call_seconds(runs: list[Trajectory]) -> Floats:
    """The time of every tracker call that was timed."""
    return np.concatenate([run.seconds[run.seconds > 0] for run in runs])


def effort(runs: list[Trajectory], empty_boxes: int) -> dict[str, float | None]:
    """Speed as calls over the seconds spent in them, and the frames that went unanswered."""
    times = [call_seconds([run]) for run in runs]
    seconds = np.concatenate(times)
    # A file that repeats one average for every frame says nothing about latency.
    has_latency = any(len(one) and np.ptp(one) > 0 for one in times)
    median, slow = 1000 * np.percentile(seconds, [50, 95]) if has_latency else (None, None)
    dropped = [run.dropped for run in runs if run.dropped is not None]
    shared = sum(run.batched_seconds for run in runs)
    return {
        "fps": float(len(seconds) / seconds.sum()) if len(seconds) else None,
        "latency_p50_ms": median and float(median),
        "latency_p95_ms": slow and float(slow),
        "batched_fps": sum(run.batched_frames for run in runs) / shared if shared else None,
        "dropped_frames": sum(dropped) if dropped else None,
        "unanswered_frames": empty_boxes + sum(run.unanswered for run in runs),
    }
