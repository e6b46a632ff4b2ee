"""VOT's two simulated real-time clocks. Nothing sleeps."""

import math
from typing import NamedTuple

GRACE_CALLS = 3


class LostFrames(NamedTuple):
    """The frames that a call costs: those `before` its reply counts, and those `after` that."""

    before: int = 0
    after: int = 0


class RealTimeClock:
    """Counts the frames that go by while a tracker is busy, from one initialisation on.

    This is the clock of the MATLAB toolkit 6.0.3, used until VOT2019. A late reply counts on a
    later frame. The first three calls are free. Then delay adds up, and speed earns no credit.

    Args:
        budget_ms: The time between frames. With None, no frame is ever lost.

    Example:
        >>> clock = RealTimeClock(budget_ms=50)
        >>> [clock.frames_lost(0.120).before for _ in range(8)]
        [0, 0, 0, 1, 2, 1, 2, 1]
    """

    def __init__(self, budget_ms: float | None) -> None:
        self._budget_ms = budget_ms
        self._calls = 0
        self._excess_ms = 0.0
        self._frames = 0

    def frames_lost(self, seconds: float) -> LostFrames:
        """Take note of a call, and return how many more frames went by during it."""
        self._calls += 1
        if self._budget_ms is None or self._calls <= GRACE_CALLS:
            return LostFrames()
        self._excess_ms += max(1000 * seconds - self._budget_ms, 0)
        before, self._frames = self._frames, int(round(self._excess_ms / self._budget_ms, 9) + 0.5)
        return LostFrames(before=self._frames - before)


class SkippingClock(RealTimeClock):
    """The clock of VOT2020 and later. A late reply counts on its own frame, and on the next ones.

    The first three calls that are late are free, and delay does not add up.

    Example:
        >>> clock = SkippingClock(budget_ms=1000 / 30)
        >>> [clock.frames_lost(seconds).after for seconds in [0.120] * 4 + [0.060]]
        [0, 0, 0, 2, 0]
    """

    def frames_lost(self, seconds: float) -> LostFrames:
        if self._budget_ms is None or 1000 * seconds <= self._budget_ms:
            return LostFrames()
        self._calls += 1
        if self._calls <= GRACE_CALLS:
            return LostFrames()
        return LostFrames(after=max(math.ceil(round(1000 * seconds / self._budget_ms, 9)) - 2, 0))
