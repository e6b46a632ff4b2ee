"""How fast a tracker was, and how many frames it missed."""

import numpy as np

from trackbench.core.regions import Floats
from trackbench.core.trajectory import Trajectory
from trackbench.scoring.declarations import Metric

SPEED_METRICS = tuple(
    Metric(name, heading, is_score=False)
    for name, heading in {
        "fps": "FPS",
        "latency_p50_ms": "p50 ms",
        "latency_p95_ms": "p95 ms",
        "batched_fps": "Batched FPS",
        "budget_ms": "Budget",
        "dropped_frames": "Dropped",
        "unanswered_frames": "Unanswered",
    }.items()
)


def call_seconds(runs: list[Trajectory]) -> Floats:
    """Return the time of every tracker call that was timed."""
    return np.concatenate([run.seconds[run.seconds > 0] for run in runs])


def speed_figures(runs: list[Trajectory]) -> dict[str, float | None]:
    """Return the speed as calls over the seconds spent in them, with latency and dropped frames.

    A mean of each call's 1/t would let a few quick calls pass for a fast tracker.

    Args:
        runs: All of one tracker's runs.

    Returns:
        The figures by name; None where the runs do not tell.

    Example:
        >>> run = Trajectory(np.ones((2, 4)), np.ones(2), seconds=np.array([0.01, 0.09]))
        >>> round(speed_figures([run])["fps"])
        20
    """
    times = [call_seconds([run]) for run in runs]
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
