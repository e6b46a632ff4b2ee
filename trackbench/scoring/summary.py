"""What scoring returns."""

from dataclasses import dataclass, field
from typing import Protocol, TypeVar

import numpy as np

from trackbench.regions import Floats
from trackbench.sequence import Sequence
from trackbench.trajectory import Trajectory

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


class Scorer(Protocol[Measure]):
    """One benchmark's way of scoring one experiment."""

    def measure(self, sequence: Sequence, runs: list[Trajectory]) -> Measure: ...

    def summarise(self, measures: list[Measure]) -> Summary: ...

    def by_tag(self, measures: list[Measure]) -> dict[str, Summary]:
        """Figures over the frames that carry each tag."""


def effort(runs: list[Trajectory], empty_boxes: int) -> dict[str, float | None]:
    """Speed as calls over the seconds spent in them, and the frames that went unanswered."""
    times = [run.seconds[run.seconds > 0] for run in runs]
    seconds = np.concatenate(times)
    # A file that repeats one average for every frame says nothing about latency.
    has_latency = any(len(one) and np.ptp(one) > 0 for one in times)
    median, slow = 1000 * np.percentile(seconds, [50, 95]) if has_latency else (None, None)
    dropped = [run.dropped for run in runs if run.dropped is not None]
    return {
        "fps": float(len(seconds) / seconds.sum()) if len(seconds) else None,
        "latency_p50_ms": median and float(median),
        "latency_p95_ms": slow and float(slow),
        "dropped_frames": sum(dropped) if dropped else None,
        "unanswered_frames": empty_boxes + sum(run.unanswered for run in runs),
    }
