"""Measure the time that other programs take from a real-time tracker. Only Linux tells."""

import os
import time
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
TOLERATED_RISE = 0.2  # in the frames that a slow tracker would have lost anyway


class ContentionMeter(CallObserver):
    """Adds up, for each call of one run, how long the tracker's threads waited for a core.

    A tracker with more threads than cores also waits for itself. So of all that waiting, no more
    counts than the CPU time that other programs used meanwhile.
    """

    def __init__(self, job: Job) -> None:
        self._experiment, self._budget_ms = job.experiment, job.experiment.budget_on(job.sequence)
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

    def is_disturbed(self, seconds: Floats) -> bool:
        """Tell whether the run that has just ended lost enough frames to others to be spoiled."""
        elapsed = time.monotonic() - self._started
        others = others_cpu_seconds() - self._others_before
        others -= BACKGROUND_SHARE * elapsed + BACKGROUND_SECONDS
        waits, measured = np.array(self._waits), seconds[~np.isnan(seconds)]
        if others <= 0 or waits.sum() <= 0:
            return False
        undisturbed = measured - waits * min(others / waits.sum(), 1)
        anyway = self._frames_lost(undisturbed)
        tolerated = max(TOLERATED_FRAMES, TOLERATED_SHARE * len(seconds), TOLERATED_RISE * anyway)
        return self._frames_lost(measured) - anyway >= tolerated

    def _frames_lost(self, seconds: Floats) -> int:
        """Return how many frames the experiment's clock takes from calls of these lengths."""
        lost = 0
        for call_seconds, is_init in zip(seconds.tolist(), self._is_init, strict=True):
            if is_init:
                clock = self._experiment.clock(self._budget_ms)
            lost += sum(clock.frames_lost(call_seconds))
        return lost


def _family() -> list[psutil.Process]:
    """Return this process and its descendants, whose search is slow and mostly needless."""
    process = psutil.Process()
    try:
        os.waitid(os.P_ALL, 0, os.WEXITED | os.WNOHANG | os.WNOWAIT)
    except ChildProcessError:
        return [process]
    return [process, *process.children(recursive=True)]


def _waited_seconds(family: list[psutil.Process]) -> dict[str, float]:
    """Return, for each thread, how long it has been ready to run but without a core."""
    waited = {}
    for process in family:
        with suppress(OSError):  # It has ended.
            for thread in os.listdir(f"/proc/{process.pid}/task"):  # noqa: PTH208
                descriptor = os.open(f"/proc/{process.pid}/task/{thread}/schedstat", os.O_RDONLY)
                try:  # A file object would double the cost, which is paid on every frame.
                    waited[thread] = int(os.read(descriptor, 100).split()[1]) / 1e9
                finally:
                    os.close(descriptor)
    return waited


def others_cpu_seconds() -> float:
    """Return the CPU time so far on this process's cores, less its own and its children's."""
    cores = os.sched_getaffinity(0)
    per_core = [times for i, times in enumerate(psutil.cpu_times(percpu=True)) if i in cores]
    seconds = sum(times.user + times.nice + times.system for times in per_core)
    for process in _family():
        with suppress(psutil.Error):
            seconds -= sum(process.cpu_times()[:4])
    return float(seconds)
