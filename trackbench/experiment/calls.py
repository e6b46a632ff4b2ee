"""Answer the loop's calls with a tracker."""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from typing import Any, Protocol

from trackbench.core.frame_cache import FrameCache
from trackbench.core.prediction import Prediction
from trackbench.core.tracker import Image
from trackbench.core.trajectory import Trajectory
from trackbench.errors import TrackerError
from trackbench.experiment.job import Job
from trackbench.experiment.loop import Answer, Call, loop


class TimedTracker(Protocol):
    """A loaded tracker whose calls are timed, in this interpreter or in another.

    `plugins.portable.loaded.LoadedTracker` says what each method does.
    """

    wants_polygon: bool
    wants_mask: bool
    wants_files: bool

    def seed(self, seed: int) -> None: ...

    def init(
        self, image: Image, region: Any, offers: dict[str, Any], slot: int | None
    ) -> float: ...

    def update(self, image: Image, image_file: str | None) -> tuple[Prediction, float]: ...

    def update_slots(self, images: Mapping[int, Image]) -> tuple[dict[int, Prediction], float]: ...

    def used_language(self, slot: int | None) -> bool: ...

    def score_maps(self) -> Any: ...

    def describe(self) -> dict[str, Any]: ...

    def close(self) -> None: ...


class CallObserver:
    """Is told before and after each call of the tracker. This one does nothing."""

    def before(self, call: Call) -> None: ...

    def after(self, call: Call) -> None: ...


class RunInProgress:
    """The loop on one job. It waits at a `call` until it has ended with a `trajectory`.

    `slot` is its place in a tracker that serves a batch.
    """

    def __init__(
        self,
        tracker: TimedTracker,
        job: Job,
        observers: Iterable[CallObserver] = (),
        slot: int | None = None,
        cache: FrameCache | None = None,
    ) -> None:
        self.trajectory: Trajectory | None = None
        self.slot = slot
        self._tracker, self._sequence, self._observers = tracker, job.sequence, list(observers)
        self._files = job.sequence.image_files() if tracker.wants_files else None
        self._loop = loop(job, tracker.wants_polygon, tracker.wants_mask, cache)
        self._has_masks = job.wants_masks
        self.answer(None)

    def make_call(self) -> None:
        """Make the call that the loop waits for, and go on to the next."""
        call, sequence = self.call, self._sequence
        image_file = self._files[call.frame] if self._files else None
        for observer in self._observers:
            observer.before(call)
        if call.first_region:
            offers = {
                "sequence_name": sequence.name,
                "sentence": sequence.sentence,
                "image_file": image_file,
                "has_polygons": sequence.truth.shape[1] > 4,
                "has_masks": self._has_masks,
            }
            seconds = self._tracker.init(call.image, call.first_region, offers, self.slot)
            answer = Answer(Prediction(None), seconds)
        else:
            answer = Answer(*self._tracker.update(call.image, image_file))
        for observer in self._observers:
            observer.after(call)
        self.answer(answer)

    def answer(self, answer: Answer | None) -> None:
        """Send the loop its answer, or None to begin."""
        try:
            self.call: Call = next(self._loop) if answer is None else self._loop.send(answer)
        except StopIteration as end:
            used_language = self._tracker.used_language(self.slot)
            counters = replace(end.value.counters, used_language=used_language)
            self.trajectory = replace(end.value, counters=counters)

    def located(self, error: TrackerError) -> TrackerError:
        """Return an error that also names the sequence and the frame."""
        return TrackerError(f"{self._sequence.name}, frame {self.call.frame + 1}: {error}")


def track(
    tracker: TimedTracker,
    job: Job,
    observers: Iterable[CallObserver] = (),
    cache: FrameCache | None = None,
) -> Trajectory:
    """Seed the tracker, and make one run with it."""
    tracker.seed(job.seed)
    run = RunInProgress(tracker, job, observers, cache=cache)
    try:
        while run.trajectory is None:
            run.make_call()
    except TrackerError as error:
        raise run.located(error) from error.__cause__
    return run.trajectory
