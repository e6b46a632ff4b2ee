"""Measure the time that other programs take from a real-time tracker. Only Linux tells."""

import os
import sys
import time
from contextlib import suppress

import numpy as np
import psutil

from trackbench.core.regions import Floats
from trackbench.experiment.calls import CallObserver
from trackbench.experiment.loop import Call
from trackbench.experiment.realtime_clock import GRACE_CALLS

# Even an idle machine has some work of its own, and the kernel counts CPU time in ticks.
BACKGROUND_SHARE, BACKGROUND_SECONDS = 0.05, 0.03
TOLERATED_FRAMES, TOLERATED_SHARE = 2, 0.02


def frames_stolen(seconds: Floats, stolen_seconds: Floats, budget_ms: float) -> float:
    """Return how many frames a tracker lost only because other programs took time from it.

    Args:
        seconds: The measured time of each call.
        stolen_seconds: The part of it that others took.
        budget_ms: The time between frames.

    Example:
        >>> frames_stolen(np.array([0.03, 0.08]), np.array([0.01, 0.06]), budget_ms=40)
        1.0
    """
    budget = budget_ms / 1000
    late, late_anyway = (np.maximum(one - budget, 0) for one in (seconds, seconds - stolen_seconds))
    return float((late - late_anyway).sum() / budget)


class ContentionMeter(CallObserver):
    """Adds up, for each call of one run, how long the tracker's threads waited for a core.

    A tracker with more threads than cores also waits for itself. So of all that waiting, no more
    counts than the CPU time that other programs used meanwhile.
    """

    def __init__(self) -> None:
        self._family = _family()
        self._waits: dict[int, float] = {}
        self._calls_since_init = 0
        self._started = time.monotonic()
        self._others_before = _others_cpu_seconds()

    def before(self, call: Call) -> None:
        self._calls_since_init = 1 if call.first_region else self._calls_since_init + 1
        self._waited = _waited_seconds(self._family)

    def after(self, call: Call) -> None:
        if self._calls_since_init > GRACE_CALLS:
            waited = _waited_seconds(self._family).items()
            self._waits[call.frame] = sum(now - self._waited.get(key, 0) for key, now in waited)
        else:  # These calls are free, and are when a tracker starts its processes.
            self._family = _family()

    def is_disturbed(self, frames: range, seconds: Floats, budget_ms: float) -> bool:
        """Tell whether the run that has just ended lost enough frames to others to be spoiled."""
        elapsed = time.monotonic() - self._started
        others = _others_cpu_seconds() - self._others_before
        others -= BACKGROUND_SHARE * elapsed + BACKGROUND_SECONDS
        waits = np.array([self._waits.get(frame, 0.0) for frame in frames])
        if others <= 0 or waits.sum() <= 0:
            return False
        stolen = waits * min(others / waits.sum(), 1)
        lost = frames_stolen(np.nan_to_num(seconds), stolen, budget_ms)
        return lost >= max(TOLERATED_FRAMES, TOLERATED_SHARE * len(frames))


def _family() -> list[psutil.Process]:
    process = psutil.Process()
    return [process, *process.children(recursive=True)]


def _waited_seconds(family: list[psutil.Process]) -> dict[str, float]:
    """Return, for each thread, how long it has been ready to run but without a core."""
    waited = {}
    for process in family:
        with suppress(OSError):  # It has ended, or this is not Linux.
            for thread in os.listdir(f"/proc/{process.pid}/task"):  # noqa: PTH208
                with open(f"/proc/{process.pid}/task/{thread}/schedstat", "rb", 0) as file:  # noqa: PTH123
                    waited[thread] = int(file.read().split()[1]) / 1e9
    return waited


def _others_cpu_seconds() -> float:
    """Return the CPU time so far on this process's cores, less its own and its children's."""
    if sys.platform != "linux":
        return 0
    cores = os.sched_getaffinity(0)
    per_core = [times for i, times in enumerate(psutil.cpu_times(percpu=True)) if i in cores]
    seconds = sum(times.user + times.nice + times.system for times in per_core)
    for process in _family():
        with suppress(psutil.Error):
            seconds -= sum(process.cpu_times()[:4])
    return float(seconds)
