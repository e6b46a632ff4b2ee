"""Time: that which a tracker takes, and the frames that it costs in real time."""

import time
from typing import Protocol

GRACE_CALLS = 3


class Clock(Protocol):
    """Times tracker calls, and is told which frame each is for."""

    def start(self, frame: int) -> None: ...

    def stop(self) -> float:
        """Seconds since `start`."""


class Stopwatch:
    """The real clock."""

    def start(self, frame: int) -> None:
        self._started = time.perf_counter()

    def stop(self) -> float:
        return time.perf_counter() - self._started


class Lateness:
    """VOT's simulated real-time clock, from one initialisation on. Nothing sleeps."""

    def __init__(self, budget_ms: float | None) -> None:
        self._budget_ms = budget_ms
        self._calls = 0
        self._excess_ms = 0.0
        self._frames = 0

    def frames_lost(self, seconds: float) -> int:
        """How many more frames went by during a call. Delay adds up, and speed earns no credit."""
        self._calls += 1
        if self._budget_ms is None or self._calls <= GRACE_CALLS:
            return 0
        self._excess_ms += max(1000 * seconds - self._budget_ms, 0)
        before, self._frames = self._frames, int(round(self._excess_ms / self._budget_ms, 9) + 0.5)
        return self._frames - before
