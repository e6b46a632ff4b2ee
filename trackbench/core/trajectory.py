"""What one run of a tracker on one sequence produced."""

from dataclasses import dataclass, field
from enum import IntEnum

import numpy as np
from numpy.typing import NDArray

from trackbench.core.mask_list import MaskList
from trackbench.core.regions import Floats, Regions

DECIMALS = 4  # Result files store this many, so the loop judges exactly what is scored later.


class Code(IntEnum):
    """What happened on a frame. VOT's files hold 0, 1 and 2 in place of a region."""

    REPORTED = -1
    SKIPPED = 0
    INITIALISED = 1
    FAILED = 2


@dataclass(frozen=True)
class Start:
    """Where a run begins, and which way it goes.

    Attributes:
        frame: The first frame, counted from zero.
        is_backward: The run goes towards the sequence's first frame.
        perturbation: The name of the SRE perturbation that is applied to the first box.
        target: Which of the sequence's `objects` is followed, if it has several.
        name: What follows the sequence's name in the run's files, if that is not its number.

    Example:
        >>> list(Start(2).frames(5)), list(Start(2, is_backward=True).frames(5))
        ([2, 3, 4], [2, 1, 0])
    """

    frame: int = 0
    is_backward: bool = False
    perturbation: str | None = None
    target: str | None = None
    name: str | None = None

    def frames(self, length: int) -> range:
        """Return the frames of a whole run on a sequence of `length`, in running order."""
        return range(self.frame, -1, -1) if self.is_backward else range(self.frame, length)


@dataclass(frozen=True)
class Counters:
    """What is known of a run that result files have no column for.

    Attributes:
        unanswered: Replies without a region, so that the previous region stood.
        dropped: Frames that went by unseen while a real-time tracker was busy; None if unknown.
        batched_frames: Frames that were shown in a batch.
        batched_seconds: This run's share of the time of those calls.
        is_disturbed: Other programs took so much time from a real-time tracker that it lost frames.
        used_language: The tracker read the sequence's sentence.
    """

    unanswered: int = 0
    dropped: int | None = None
    batched_frames: int = 0
    batched_seconds: float = 0.0
    is_disturbed: bool = False
    used_language: bool = False


@dataclass(frozen=True, eq=False)
class Trajectory:
    """One run's result: an entry for each of its frames, in running order.

    Attributes:
        regions: Counted from zero, (frames, 4 or more). NaN on frames without one.
        codes: A `Code` for each frame.
        start: Where the run began, and which way it went.
        seconds: The time in each tracker call; NaN for frames not shown. Empty if unknown.
        confidences: The tracker's own score; NaN where it gave none. Empty if it never did.
        counters: What else is known of the run.
        masks: The masks among the regions, each of which has its box in `regions`.

    Example:
        >>> run = Trajectory.of_regions(np.ones((3, 4)), Start(2, is_backward=True))
        >>> np.array([10, 11, 12, 13])[run.frames].tolist()
        [12, 11, 10]
    """

    regions: Regions
    codes: NDArray[np.int8]
    start: Start = Start()
    seconds: Floats = field(default_factory=lambda: np.empty(0))
    confidences: Floats = field(default_factory=lambda: np.empty(0))
    counters: Counters = Counters()
    masks: MaskList | None = None

    def __post_init__(self) -> None:
        if self.masks:  # A mask counts from zero, even in files whose boxes count from one.
            regions = self.regions.copy()
            regions[self.masks.rows, :4] = self.masks.boxes
            object.__setattr__(self, "regions", regions)

    @classmethod
    def of_regions(cls, regions: Regions, start: Start | None = None) -> "Trajectory":
        """Return a run that reports a region on every frame."""
        return cls(regions, np.full(len(regions), Code.REPORTED, dtype=np.int8), start or Start())

    def __len__(self) -> int:
        return len(self.regions)

    @property
    def frames(self) -> slice:
        """The run's frames in running order, so that `truth[run.frames]` lines up with it."""
        first = self.start.frame
        if self.start.is_backward:
            return slice(first, first - len(self) if len(self) <= first else None, -1)
        return slice(first, first + len(self))
