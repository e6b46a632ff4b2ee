"""VOT's simulated real-time clock, as in its MATLAB toolkit 6.0.3. Nothing sleeps."""

GRACE_CALLS = 3


class RealTimeClock:
    """Counts the frames that go by while a tracker is busy, from one initialisation on.

    The first three calls are free. After them delay adds up, and speed earns no credit.

    Args:
        budget_ms: The time between frames. With None, no frame is ever lost.

    Example:
        >>> clock = RealTimeClock(budget_ms=50)
        >>> [clock.frames_lost(0.120) for _ in range(8)]
        [0, 0, 0, 1, 2, 1, 2, 1]
    """

    def __init__(self, budget_ms: float | None) -> None:
        self._budget_ms = budget_ms
        self._calls = 0
        self._excess_ms = 0.0
        self._frames = 0

    def frames_lost(self, seconds: float) -> int:
        """Take note of a call, and return how many more frames went by during it."""
        self._calls += 1
        if self._budget_ms is None or self._calls <= GRACE_CALLS:
            return 0
        self._excess_ms += max(1000 * seconds - self._budget_ms, 0)
        before, self._frames = self._frames, int(round(self._excess_ms / self._budget_ms, 9) + 0.5)
        return self._frames - before
