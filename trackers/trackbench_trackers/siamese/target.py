"""What the Siamese trackers share: a target's state, a check of settings, and the warm-up."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray

from trackbench import Box, TrackbenchError, Tracker

# SiamFC's limits on the size, relative to the first frame. SiamVGG's authors configure but never
# apply them; without them a lost tracker can shrink to nothing.
SCALE_LIMITS = (0.2, 5.0)


@dataclass
class TargetState:
    """Where a video's target is thought to be, in the frame's pixels; each (2,)."""

    centre: NDArray[np.float64]
    size: NDArray[np.float64]
    first_size: NDArray[np.float64]

    @classmethod
    def starting_at(cls, box: Box) -> Self:
        """Return the state for a first box, with sides of at least one pixel."""
        size = np.array(box[2:], dtype=np.float64)
        return cls(box[:2] + size / 2, np.maximum(size, 1), np.maximum(size, 1))

    def grow(self, factor: float) -> None:
        """Multiply the size, within `SCALE_LIMITS`."""
        smallest, largest = np.outer(SCALE_LIMITS, self.first_size)
        self.size = np.clip(self.size * factor, smallest, largest)

    @property
    def box(self) -> Box:
        (x, y), (width, height) = (self.centre - self.size / 2).tolist(), self.size.tolist()
        return x, y, width, height


def check_range(name: str, value: object, low: float, high: float) -> None:
    """Refuse a setting that is not a number from `low` to `high`."""
    if not (isinstance(value, int | float) and low <= value <= high):
        raise TrackbenchError(f"{name} is a number from {low} to {high}, not {value!r}")


def warm_up(tracker: Tracker, side_px: int) -> None:
    """Track blank frames. Kernels are built on first use, which must not be in a timed call."""
    blank = np.zeros((side_px, side_px, 3), dtype=np.uint8)
    tracker.init(blank, (64.0, 64.0, 48.0, 48.0))
    for _ in range(2):  # Some work is done only on every second frame.
        tracker.update(blank)
