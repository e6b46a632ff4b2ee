"""Tell whether a tracker still behaves as it did, by making the start of a stored run again.

Files cannot tell that: a tracker may read anything, such as an environment variable, and much of
what it reads does not matter.
"""

from dataclasses import dataclass, replace
from itertools import combinations

import numpy as np

from trackbench.core.regions import Floats, enclosing_boxes, is_present
from trackbench.core.trajectory import Trajectory
from trackbench.experiment.job import Job
from trackbench.runner.executors.executor import Executor, TrackerInfo

FEWEST_FRAMES, MOST_FRAMES, MOST_SECONDS = 10, 200, 1.0
SAME_PX = 0.01  # Rounding in the last bits stays well below this.
OTHER_MACHINE_PX = 1.0
LOST_PX = 1000.0  # stands for the gap on a frame where only one run has a region
REPLAYS = 5  # of a tracker whose first differs from the stored run
SPREAD_FACTOR = 3


@dataclass(frozen=True)
class Replay:
    """What came of making a run again.

    Attributes:
        tracker: The tracker, with the files that it has used by now.
        difference: How it differs from the stored run, if by more than it does from itself.
        repeats: It gives the same regions every time, so that agreement proves something.
        starts_alike: The first ten frames agree within a pixel, as they may on another machine.
    """

    tracker: TrackerInfo
    difference: str | None = None
    repeats: bool = True
    starts_alike: bool = True


def replay(executor: Executor, job: Job, stored: Trajectory, is_whole: bool) -> Replay:
    """Make a stored run again: all of it, or as much as takes the tracker about a second."""
    seconds = stored.seconds if job.experiment.is_real_time else None
    job = replace(job, most_frames=None if is_whole else _length(stored), recorded_seconds=seconds)
    outcome = executor.run([job])
    first = outcome.trajectories[0]
    from_stored = gaps_px(first, stored)
    if from_stored.max() <= SAME_PX:
        return Replay(outcome.tracker)

    step = int(np.argmax(from_stored > SAME_PX))
    job = replace(job, most_frames=max(_length(stored), step + FEWEST_FRAMES))
    runs = [executor.run([job]).trajectories[0] for _ in range(REPLAYS)]
    spread = [gaps_px(one, other) for one, other in combinations(runs, 2)]
    repeats = max(gaps.max() for gaps in spread) <= SAME_PX
    nearest = min(gaps_px(run, stored).mean() for run in runs)
    if not repeats and nearest <= SPREAD_FACTOR * max(gaps.mean() for gaps in spread):
        return Replay(outcome.tracker, repeats=False)
    how = "is reset elsewhere" if from_stored[step] == LOST_PX else "gives other boxes"
    return Replay(
        outcome.tracker,
        f"the tracker now {how} on {job.sequence.name}, from frame {job.frames[step] + 1} on",
        repeats,
        starts_alike=bool(from_stored[:FEWEST_FRAMES].max() <= OTHER_MACHINE_PX),
    )


def gaps_px(one: Trajectory, other: Trajectory) -> Floats:
    """Return, for each frame that two runs share, the largest difference between their boxes.

    Example:
        >>> boxes = np.array([[0.0, 0, 9, 9], [1, 0, 9, 9]])
        >>> gaps_px(Trajectory.of_regions(boxes), Trajectory.of_regions(boxes * 2)).tolist()
        [9.0, 9.0]
    """
    length = min(len(one), len(other))
    a, b = (enclosing_boxes(run.regions[:length]) for run in (one, other))
    gaps = np.nan_to_num(np.abs(a - b).max(axis=1))
    return np.where(is_present(a) == is_present(b), np.minimum(gaps, LOST_PX), LOST_PX)


def _length(stored: Trajectory) -> int:
    """Return how many frames to make again, counting only those that the tracker was shown."""
    seconds = np.nan_to_num(stored.seconds)
    if stored.counters.batched_frames:
        share = stored.counters.batched_seconds / stored.counters.batched_frames
        seconds = np.where(is_present(stored.regions), share, 0)
    calls = np.cumsum(seconds > 0)
    is_wanted = (calls <= FEWEST_FRAMES) | (np.cumsum(seconds) <= MOST_SECONDS)
    return int(np.count_nonzero(is_wanted & (calls <= MOST_FRAMES)))
