"""Make and time the tracker calls that the loop asks for."""

import traceback
from collections.abc import Callable
from typing import Any

from trackbench.core.sequence import Sequence
from trackbench.core.tracker import Tracker, as_region
from trackbench.core.trajectory import Trajectory
from trackbench.errors import TrackerError
from trackbench.experiment.clock import Clock
from trackbench.experiment.loop import Call, loop
from trackbench.experiment.protocols import Experiment
from trackbench.experiment.starts import Start


class Run:
    """The loop on one sequence. It waits at a `call` until it has ended with a `trajectory`."""

    def __init__(
        self, tracker: object, sequence: Sequence, experiment: Experiment, start: Start
    ) -> None:
        self.trajectory: Trajectory | None = None
        self._name = sequence.name
        self._loop = loop(sequence, experiment, start, getattr(tracker, "wants_polygon", False))
        self._resume(None)

    def answer(self, reply: object, seconds: float) -> None:
        """Go on to the next call. What `init` returns does not matter."""
        self._resume((None if self.call.target else as_region(reply), seconds))

    def located(self, error: TrackerError) -> TrackerError:
        return TrackerError(f"{self._name}, frame {self.call.frame + 1}: {error}")

    def _resume(self, answer: Any) -> None:
        try:
            self.call: Call = self._loop.send(answer)
        except StopIteration as end:
            self.trajectory = end.value


def track(
    tracker: Tracker, sequence: Sequence, experiment: Experiment, start: Start, clock: Clock
) -> Trajectory:
    """Run a tracker from `start` to the end of the sequence."""
    run = Run(tracker, sequence, experiment, start)
    try:
        while run.trajectory is None:
            frame, image, target = run.call
            if target:
                run.answer(*timed(clock, frame, tracker.init, image, target))
            else:
                run.answer(*timed(clock, frame, tracker.update, image))
    except TrackerError as error:
        raise run.located(error) from error.__cause__
    return run.trajectory


def timed(
    clock: Clock, frame: int, method: Callable[..., object], *arguments: Any
) -> tuple[object, float]:
    """What a tracker's method returns, and the seconds that it took."""
    clock.start(frame)
    try:
        reply = method(*arguments)
    except (Exception, SystemExit) as error:
        lines = traceback.format_exception(type(error), error, error.__traceback__.tb_next)  # type: ignore[union-attr]
        raise TrackerError("the tracker raised an exception\n" + "".join(lines)) from error
    finally:
        seconds = clock.stop()
    return reply, seconds
