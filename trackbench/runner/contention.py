"""Measure the time that other programs take from a real-time tracker. Only Linux tells."""

import os
import sys
import time
from collections.abc import Iterable
from contextlib import suppress

import numpy as np
import psutil

from trackbench.core.regions import Floats
from trackbench.experiment.calls import CallObserver
from trackbench.experiment.job import Job
from trackbench.experiment.loop import Call
from trackbench.experiment.realtime_clock import GRACE_CALLS

# Even an idle machine has some work of its own, and the kernel counts CPU time in ticks.
BACKGROUND_SHARE, BACKGROUND_SECONDS = 0.05, 0.03
TOLERATED_FRAMES, TOLERATED_SHARE = 2, 0.02


def _frames_lost(job: Job, seconds: Iterable[float], is_init: Iterable[bool]) -> int:
    """Return how many frames the experiment's clock takes from calls of these lengths."""
    lost, budget_ms = 0, job.experiment.budget_on(job.sequence)
    for call_seconds, starts_clock in zip(seconds, is_init, strict=True):
        if starts_clock:
            clock = job.experiment.clock(budget_ms)
        lost += sum(clock.frames_lost(call_seconds))
    return lost


class ContentionMeter(CallObserver):
    """Adds up, for each call of one run, how long the tracker's threads waited for a core.

    A tracker with more threads than cores also waits for itself. So of all that waiting, no more
    counts than the CPU time that other programs used meanwhile.
    """

    def __init__(self) -> None:
        self._family = _family()
        self._is_init: list[bool] = []
        self._waits: list[float] = []
        self._started = time.monotonic()
        self._others_before = others_cpu_seconds()

    def before(self, call: Call) -> None:
        self._is_init.append(call.first_region is not None)
        self._waited = _waited_seconds(self._family)

    def after(self, call: Call) -> None:
        waited = _waited_seconds(self._family).items()
        self._waits.append(sum(now - self._waited.get(thread, 0) for thread, now in waited))
        if any(self._is_init[-GRACE_CALLS:]):  # That is when a tracker starts its processes.
            self._family = _family()

    def is_disturbed(self, job: Job, seconds: Floats) -> bool:
        """Tell whether the run that has just ended lost enough frames to others to be spoiled."""
        elapsed = time.monotonic() - self._started
        others = others_cpu_seconds() - self._others_before
        others -= BACKGROUND_SHARE * elapsed + BACKGROUND_SECONDS
        waits, measured = np.array(self._waits), seconds[~np.isnan(seconds)]
        if others <= 0 or waits.sum() <= 0:
            return False
        undisturbed = measured - waits * min(others / waits.sum(), 1)
        lost, lost_anyway = (
            _frames_lost(job, one, self._is_init) for one in (measured, undisturbed)
        )
        return lost - lost_anyway >= max(TOLERATED_FRAMES, TOLERATED_SHARE * len(seconds))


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


def others_cpu_seconds() -> float:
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
