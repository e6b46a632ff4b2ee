"""Several runs in the slots of one tracker, which answers a frame of each in one call."""

import reprlib
from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from trackbench.core.tracker import BatchTracker
from trackbench.core.trajectory import Trajectory
from trackbench.errors import TrackerError
from trackbench.experiment.calls import Run, timed
from trackbench.experiment.clock import Clock


class Batch:
    """A run keeps its slot from one `advance` to the next."""

    def __init__(self, tracker: BatchTracker, clock: Clock) -> None:
        self._tracker, self._clock = tracker, clock
        self._slots: dict[Run, int] = {}

    def advance(self, runs: list[Run]) -> dict[int, Trajectory]:
        """Go on until some of the runs end, and return those by their place in the list."""
        self._slots = {run: slot for run, slot in self._slots.items() if run in runs}
        for run in runs:
            if run not in self._slots:
                self._slots[run] = min(set(range(len(runs))) - set(self._slots.values()))
        try:
            while all(run.trajectory is None for run in runs):
                if starting := next((run for run in runs if run.call.target), None):
                    self._init(starting)
                else:
                    self._update(runs)
        except TrackerError as error:
            # Among several runs there is no telling whose frame was the cause.
            raise runs[0].located(error) if len(runs) == 1 else error from None
        return {i: _as_shared(run.trajectory) for i, run in enumerate(runs) if run.trajectory}

    def _init(self, run: Run) -> None:
        frame, image, target = run.call
        run.answer(*timed(self._clock, frame, self._tracker.init, image, target, self._slots[run]))

    def _update(self, runs: list[Run]) -> None:
        slots = [self._slots[run] for run in runs]
        images = {slot: run.call.image for slot, run in zip(slots, runs, strict=True)}
        replies, seconds = timed(
            self._clock, runs[0].call.frame, self._tracker.update_slots, images
        )
        if not (isinstance(replies, Mapping) and all(slot in replies for slot in slots)):
            raise TrackerError(
                f"update_slots returned {reprlib.repr(replies)}; "
                f"return a dictionary with a reply for each of the slots {sorted(slots)}"
            )
        for slot, run in zip(slots, runs, strict=True):
            run.answer(replies[slot], seconds / len(runs))


def _as_shared(run: Trajectory) -> Trajectory:
    """A share of a call is not what a frame would take alone, so it stays out of `seconds`."""
    shares = run.seconds[~np.isnan(run.seconds)]
    return replace(
        run,
        seconds=np.full(len(run), np.nan),
        batched_frames=len(shares),
        batched_seconds=float(shares.sum()),
    )
