"""Collect the score maps that a tracker leaves behind. They are drawn, and never stored."""

import numpy as np

from trackbench.core.tracker import Image
from trackbench.errors import TrackerError
from trackbench.experiment.calls import CallObserver, TimedTracker
from trackbench.experiment.loop import Call

LARGEST_SIDE_PX = 96  # Maps are kept for a whole sequence.


class ScoreMapCollector(CallObserver):
    """Keeps the tracker's `score_maps` after its update on each of some frames."""

    def __init__(self, tracker: TimedTracker, frames: frozenset[int]) -> None:
        self.maps: dict[int, Image] = {}
        self._tracker, self._frames = tracker, frames

    def after(self, call: Call) -> None:
        # After an initialisation, the attribute still holds an earlier frame's maps.
        is_wanted = call.frame in self._frames and not call.first_region
        if is_wanted and (maps := self._tracker.score_maps()) is not None:
            self.maps[call.frame] = as_levels(maps)


def as_levels(maps: object) -> Image:
    """Scale maps together, from 0 at the lowest score to 255 at the highest."""
    import cv2

    if not (isinstance(maps, np.ndarray) and maps.ndim in (2, 3) and maps.size):
        found = getattr(maps, "shape", "")
        raise TrackerError(
            f"score_maps is a {type(maps).__name__}{found}, and must be a numpy array "
            "(maps, height, width)"
        )
    scores = np.array(maps, dtype=np.float64, ndmin=3)
    finite = scores[np.isfinite(scores)]
    low, high = (finite.min(), finite.max()) if finite.size else (0, 0)
    shares = (np.nan_to_num(scores, nan=low).clip(low, high) - low) / (high - low or 1)
    size = [min(side, LARGEST_SIDE_PX) for side in scores.shape[:0:-1]]
    small = [cv2.resize(one, size, interpolation=cv2.INTER_AREA) for one in shares]
    return np.asarray(np.rint(255 * np.array(small)), dtype=np.uint8)
