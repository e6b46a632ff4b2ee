"""Tell whether a tracker still behaves as it did, by making the start of a stored run again.

Files cannot tell that: a tracker may read anything, such as an environment variable, and much of
what it reads does not matter.
"""

import time
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import combinations
from typing import NamedTuple

import numpy as np

from trackbench.core.masks import Mask
from trackbench.core.regions import Floats, enclosing_boxes, is_present
from trackbench.core.trajectory import Trajectory
from trackbench.errors import TrackbenchError
from trackbench.experiment.job import Job
from trackbench.runner.executors.executor import Executor, TrackerInfo

FEWEST_FRAMES, MOST_FRAMES, MOST_SECONDS = 10, 200, 1.0
THOROUGH_SECONDS = 30
SAME_PX = 0.01  # Rounding in the last bits stays well below this.
OTHER_MACHINE_PX = 1.0
LOST_PX = 1000.0  # stands for the gap on a frame where only one run has a region
REPLAYS = 5  # of a tracker whose first differs from the stored run
SPREAD_FACTOR = 3


class StoredRun(NamedTuple):
    """A run, and the job that makes it again."""

    job: Job
    run: Trajectory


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

    @property
    def is_same(self) -> bool:
        return self.repeats and not self.difference


def replay_thoroughly(executor: Executor, first: StoredRun, more: Iterator[StoredRun]) -> Replay:
    """Make one whole run again, and then more for half a minute, or until one is not the same."""
    deadline = time.monotonic() + THOROUGH_SECONDS
    replayed = replay(executor, first, more, is_whole=True)
    for stored in more:
        if not replayed.is_same or time.monotonic() > deadline:
            break
        replayed = replay(executor, stored, more, is_whole=True)
    return replayed


def replay(
    executor: Executor, stored: StoredRun, more: Iterator[StoredRun], is_whole: bool
) -> Replay:
    """Make a stored run again: all of it, or as much as takes the tracker about a second.

    A tracker that never repeats exactly may have lost its target by chance in one stored run. So
    its difference counts only if the next of the `more` runs shows one too.
    """
    replayed = _replay_one(executor, *stored, is_whole)
    if replayed.difference and not replayed.repeats and (second := next(more, None)):
        again = _replay_one(executor, *second, is_whole)
        if not again.difference:
            return replace(again, repeats=False)
    return replayed


def _replay_one(executor: Executor, job: Job, stored: Trajectory, is_whole: bool) -> Replay:
    seconds = stored.seconds if job.experiment.is_real_time else None
    job = replace(job, most_frames=None if is_whole else _length(stored), recorded_seconds=seconds)
    try:
        return _compare(executor, job, stored)
    except TrackbenchError as error:
        raise type(error)(
            "the tracker fails on a run that it has made before, so its stored results are left as "
            f"they are.\n{error}"
        ) from None


def _compare(executor: Executor, job: Job, stored: Trajectory) -> Replay:
    outcome = executor.run([job])
    first = outcome.trajectories[0]
    from_stored = gaps_px(first, stored)
    if from_stored.max() <= SAME_PX:
        return Replay(outcome.tracker)

    step = int(np.argmax(from_stored > SAME_PX))
    job = replace(job, most_frames=max(_length(stored), step + FEWEST_FRAMES))
    runs = _more_runs(executor, job, first)
    repeats = _agree(runs)
    spread = max(gaps_px(one, other).mean() for one, other in combinations(runs, 2))
    nearest = min(gaps_px(run, stored).mean() for run in runs)
    if not repeats and nearest <= SPREAD_FACTOR * spread:
        return Replay(outcome.tracker, repeats=False)
    how = "is reset elsewhere" if from_stored[step] == LOST_PX else "gives other replies"
    return Replay(
        outcome.tracker,
        f"the tracker now {how} on {job.sequence.name}, from frame {job.frames[step] + 1} on",
        repeats,
        starts_alike=bool(from_stored[:FEWEST_FRAMES].max() <= OTHER_MACHINE_PX),
    )


def gaps_px(one: Trajectory, other: Trajectory) -> Floats:
    """Return, for each frame that two runs share, the largest difference between their replies.

    Boxes are compared number by number. Where both runs have them, so are their masks' outlines,
    and their confidences, of which a hundredth of the largest counts as a pixel.

    Example:
        >>> boxes = np.array([[0.0, 0, 9, 9], [1, 0, 9, 9]])
        >>> gaps_px(Trajectory.of_regions(boxes), Trajectory.of_regions(boxes * 2)).tolist()
        [9.0, 9.0]
    """
    length = min(len(one), len(other))
    a, b = (enclosing_boxes(run.regions[:length]) for run in (one, other))
    gaps = [*(a - b).T, _mask_gaps_px(one, other, length)]
    if len(one.confidences) and len(other.confidences):
        both = np.nan_to_num([one.confidences[:length], other.confidences[:length]])
        gaps.append(100 * (both[0] - both[1]) / (np.abs(both).max() or 1))
    largest = np.nan_to_num(np.abs(gaps)).max(axis=0)
    return np.where(is_present(a) == is_present(b), np.minimum(largest, LOST_PX), LOST_PX)


def _mask_gaps_px(one: Trajectory, other: Trajectory, length: int) -> Floats:
    """Return how far the masks' outlines are apart: the pixels in just one, over the perimeter."""
    ones, others = (run.masks.by_row() if run.masks else {} for run in (one, other))
    gaps = np.zeros(length)
    for step in range(length):
        if (a := ones.get(step, Mask())) != (b := others.get(step, Mask())):
            shape = max(a.y + a.height, b.y + b.height), max(a.x + a.width, b.x + b.width)
            perimeter = a.width + a.height + b.width + b.height
            gaps[step] = np.count_nonzero(a.pixels(shape) != b.pixels(shape)) / max(perimeter, 1)
    return gaps


def _more_runs(executor: Executor, job: Job, first: Trajectory) -> list[Trajectory]:
    """Return runs that show how far a tracker differs from itself, between runs or loads."""

    def again(is_reloaded: bool) -> Trajectory:
        if is_reloaded:
            executor.reload()
        return executor.run([job]).trajectories[0]

    runs = [first, *(again(is_reloaded=False) for _ in range(REPLAYS))]
    if _agree(runs):
        runs = [first, again(is_reloaded=True)]
        if not _agree(runs):
            runs += [again(is_reloaded=True) for _ in range(REPLAYS - 1)]
    return runs


def _agree(runs: list[Trajectory]) -> bool:
    return all(gaps_px(one, other).max() <= SAME_PX for one, other in combinations(runs, 2))


def _length(stored: Trajectory) -> int:
    """Return how many frames to make again. The tracker is shown at least ten of them."""
    seconds = np.nan_to_num(stored.seconds)
    if stored.counters.batched_frames:
        share = stored.counters.batched_seconds / stored.counters.batched_frames
        seconds = np.where(is_present(stored.regions), share, 0)
    fewest = int(np.count_nonzero(np.cumsum(seconds > 0) <= FEWEST_FRAMES))
    affordable = int(np.count_nonzero(np.cumsum(seconds) <= MOST_SECONDS))
    return max(fewest, min(affordable, MOST_FRAMES))
