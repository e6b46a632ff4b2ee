"""Score maps are not stored, so a tracker is run again to see them."""

from contextlib import closing

import cv2
import numpy as np

from trackbench.core.sequence import Sequence
from trackbench.core.tracker import Image
from trackbench.core.trajectory import Code, Trajectory
from trackbench.errors import TrackerError
from trackbench.experiment.clock import Stopwatch
from trackbench.experiment.protocols import Experiment
from trackbench.runner.host import Host
from trackbench.runner.jobs import Job, Launch

LARGEST_SIDE_PX = 96  # Maps are kept for a whole sequence.


class MapRecorder(Stopwatch):
    """A clock that, after each call, keeps the tracker's `score_maps` if the frame is wanted."""

    def __init__(self, launch: Launch, frames: list[int]) -> None:
        self.maps: dict[int, Image] = {}
        self._frames = set(frames)
        self.host = Host(launch, self)

    def start(self, frame: int) -> None:
        self._frame = frame
        super().start(frame)

    def stop(self) -> float:
        seconds = super().stop()
        maps = getattr(self.host.tracker, "score_maps", None)
        if maps is not None and self._frame in self._frames:
            self.maps[self._frame] = as_levels(maps)
        return seconds


def run_with_maps(
    launch: Launch, sequence: Sequence, experiment: Experiment, frames: list[int]
) -> tuple[Trajectory, dict[int, Image]]:
    """A first run in this process, and its maps on those of `frames` that it searched."""
    recorder = MapRecorder(launch, frames)
    with closing(recorder.host) as host:
        run = host.run([Job(sequence, experiment, 1)]).trajectories[0]
    if getattr(host.tracker, "score_maps", None) is None and not recorder.maps:
        raise TrackerError(
            f"{launch.spec.label} showed no score maps; a tracker offers them in its attribute "
            "score_maps after each update"
        )
    # After an initialisation, the attribute still holds an earlier frame's maps.
    starts = {np.argmax(sequence.visible), *np.flatnonzero(run.codes == Code.INITIALISED)}
    return run, {frame: maps for frame, maps in recorder.maps.items() if frame not in starts}


def as_levels(maps: object) -> Image:
    """From 0 at the lowest score of all the maps to 255 at the highest, so they can be compared."""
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
