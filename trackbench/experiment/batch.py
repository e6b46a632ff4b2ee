"""Several runs in the slots of one tracker, which answers a frame of each in one call."""

from dataclasses import replace

import numpy as np

from trackbench.core.frame_cache import FrameCache
from trackbench.core.trajectory import Trajectory
from trackbench.errors import TrackerError
from trackbench.experiment.calls import CallObserver, RunInProgress, TimedTracker
from trackbench.experiment.job import Job
from trackbench.experiment.loop import Answer


class Batch:
    """Keeps the runs that are under way, each in its slot, from one `advance` to the next."""

    def __init__(self, tracker: TimedTracker, observer: CallObserver) -> None:
        self._tracker, self._observer = tracker, observer
        self._cache = FrameCache()
        self._under_way: dict[tuple[str, int], RunInProgress] = {}

    def advance(self, jobs: list[Job]) -> dict[int, Trajectory]:
        """Go on until some of the jobs end, and return their runs by their place in the list."""
        keys = [(job.sequence.name, job.number) for job in jobs]
        by_key = {key: run for key, run in self._under_way.items() if key in keys}
        self._under_way = {}  # After a fault, every job starts afresh.
        for key, job in zip(keys, jobs, strict=True):
            if key not in by_key:
                taken = {run.slot for run in by_key.values()}
                slot = next(slot for slot in range(len(jobs)) if slot not in taken)
                by_key[key] = RunInProgress(self._tracker, job, [self._observer], slot, self._cache)
        runs = [by_key[key] for key in keys]
        try:
            while all(run.trajectory is None for run in runs):
                if starting := next((run for run in runs if run.call.first_region), None):
                    starting.make_call()
                else:
                    self._update(runs)
        except TrackerError as error:
            # Among several runs there is no telling whose frame was the cause.
            raise runs[0].located(error) if len(runs) == 1 else error from None
        self._under_way = {key: run for key, run in by_key.items() if run.trajectory is None}
        return {i: _as_shared(run.trajectory) for i, run in enumerate(runs) if run.trajectory}

    def _update(self, runs: list[RunInProgress]) -> None:
        by_slot = {run.slot or 0: run for run in runs}
        self._observer.before(runs[0].call)
        images = {slot: run.call.image for slot, run in by_slot.items()}
        predictions, seconds = self._tracker.update_slots(images)
        self._observer.after(runs[0].call)
        for slot, run in by_slot.items():
            run.answer(Answer(predictions[slot], seconds / len(runs)))


def _as_shared(run: Trajectory) -> Trajectory:
    """Move a run's times to its counters: a share of a call is not what a frame takes alone."""
    shares = run.seconds[~np.isnan(run.seconds)]
    counters = replace(
        run.counters, batched_frames=len(shares), batched_seconds=float(shares.sum())
    )
    return replace(run, seconds=np.full(len(run), np.nan), counters=counters)
