"""What one run of a tracker on one sequence produced."""

from dataclasses import dataclass, field
from enum import IntEnum

import numpy as np
from numpy.typing import NDArray

from trackbench.core.regions import Floats, Regions


class Code(IntEnum):
    """What happened on a frame. VOT files hold 0, 1 and 2 in place of a region."""

    REPORTED = -1
    SKIPPED = 0
    INITIALISED = 1
    FAILED = 2


@dataclass(frozen=True, eq=False)
class Trajectory:
    """One entry per frame, from the run's first to the sequence's last.

    Attributes:
        regions: Counted from zero, and NaN on frames with a code.
        seconds: Time in each tracker call; NaN for frames not shown or batched, empty if unknown.
        unanswered: Replies that were None or NaN, so that the previous region stood.
        dropped: Frames that went by unseen while a real-time tracker was busy, if known.
        batched_frames: Frames shown in a batch, whose shares of the calls sum to `batched_seconds`.
    """

    regions: Regions
    codes: NDArray[np.int8]
    seconds: Floats = field(default_factory=lambda: np.empty(0))
    unanswered: int = 0
    dropped: int | None = None
    batched_frames: int = 0
    batched_seconds: float = 0.0

    def __len__(self) -> int:
        return len(self.regions)
