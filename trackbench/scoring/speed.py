"""How fast a tracker was, and how many frames it missed."""

from dataclasses import dataclass

import numpy as np

from trackbench.core.regions import Floats
from trackbench.core.trajectory import Counters, Trajectory
from trackbench.scoring.declarations import Metric

SPEED_METRICS = tuple(
    Metric(name, heading, is_score=False, description=description, decimals=1)
    for name, heading, description in (
        ("fps", "FPS", "tracker calls per second"),
        ("latency_p50_ms", "p50 ms", "the median time of a call"),
        ("latency_p95_ms", "p95 ms", "the time that 95% of the calls stay within"),
        ("batched_fps", "Batched FPS", "frames per second in calls that serve several sequences"),
        ("budget_ms", "Budget", "the time between frames"),
        ("dropped_frames", "Dropped", "frames that went by while the tracker was busy"),
        ("unanswered_frames", "Unanswered", "frames on which the tracker gave no usable region"),
    )
)


@dataclass(frozen=True)
class Timing:
    """The part of a run that speeds are made from. `seconds` has only the calls that were timed."""

    seconds: Floats
    counters: Counters

    @classmethod
    def of(cls, run: Trajectory) -> "Timing":
        return cls(run.seconds[run.seconds > 0], run.counters)


def speed_figures(runs: list[Timing]) -> dict[str, float | None]:
    """Return the speed as calls over the seconds spent in them, with latency and dropped frames.

    A mean of each call's 1/t would let a few quick calls pass for a fast tracker.

    Args:
        runs: All of one tracker's runs.

    Returns:
        The figures by name; None where the runs do not tell.

    Example:
        >>> run = Timing(np.array([0.01, 0.09]), Counters())
        >>> round(speed_figures([run])["fps"])
        20
    """
    times = [run.seconds for run in runs]
    seconds = np.concatenate(times)
    median = slow = None
    # A file that repeats one average for every frame says nothing about latency.
    if any(len(one) and np.ptp(one) > 0 for one in times):
        median, slow = (1000 * np.percentile(seconds, [50, 95])).tolist()
    counters = [run.counters for run in runs]
    dropped = [one.dropped for one in counters if one.dropped is not None]
    shared = sum(one.batched_seconds for one in counters)
    return {
        "fps": float(len(seconds) / seconds.sum()) if len(seconds) else None,
        "latency_p50_ms": median,
        "latency_p95_ms": slow,
        "batched_fps": sum(one.batched_frames for one in counters) / shared if shared else None,
        "dropped_frames": sum(dropped) if dropped else None,
    }
