"""Store the runs that come back for one label, so that old and new never mix."""

import threading
from dataclasses import replace

from trackbench.core.sequence import Sequence
from trackbench.core.trajectory import Trajectory
from trackbench.errors import TrackbenchError
from trackbench.runner.executors.executor import TrackerInfo
from trackbench.runner.resume import ResumePlan
from trackbench.runner.staleness import with_tracker
from trackbench.store.own import OwnResults
from trackbench.store.receipt import frames_digest
from trackbench.store.replaced import ReplacedResults


class LabelWriter:
    """Carries out a `ResumePlan`, for any number of threads.

    The results to be replaced stay in place until the first new run has succeeded. A tracker that
    cannot run therefore costs nothing.

    Attributes:
        record: The label's record, with all that the tracker has used so far.
        edited: The names of the tracker's files that have changed while it ran.
        workers_disagree: Some worker read other contents than the record has.
    """

    def __init__(
        self, stores: list[OwnResults], plan: ResumePlan, replaced: ReplacedResults
    ) -> None:
        self._store, self._stores, self._replaced = stores[0], stores, replaced
        self.record, self._to_replace = plan.record, plan.to_replace
        self._frames = dict(plan.frames)
        self.edited: set[str] = set()
        self.workers_disagree = False
        self._lock = threading.RLock()
        if not self._to_replace and any(store.sequence_names() for store in stores):
            self._store.save_record(self.record)

    def begin(self, sequence: Sequence) -> dict[int, Trajectory]:
        """Return a sequence's stored runs that need not be made again, by their numbers."""
        with self._lock:
            is_replaced = sequence.name in self._to_replace
        if sequence.name not in self._frames:
            stored = self._store.receipt(sequence.name)
            self._frames[sequence.name] = frames_digest(sequence, stored.frames if stored else None)
        if is_replaced:
            return {}
        runs = self._store.sound_runs(sequence)
        for other in self._stores[1:]:  # One video has one result, whichever subset it is run in.
            for number, run in other.sound_runs(sequence).items():
                if number not in runs:
                    self.save(sequence, number, run)
                    runs[number] = run
        return runs

    def check(self, tracker: TrackerInfo) -> None:
        """Refuse a worker whose tracker is on another device, or has chosen otherwise."""
        if differences := self.record.differences(with_tracker(self.record, tracker)):
            raise TrackbenchError(
                f"a worker's results would not match the others: {'; '.join(differences)}. "
                "Name one --device, or use workers that are alike"
            )

    def accept(self, tracker: TrackerInfo) -> None:
        """Take note of what a tracker used for a run, and make room for that run."""
        with self._lock:
            self.check(tracker)
            before = self.record
            self.record = replace(
                before,
                files=before.files.merged(tracker.files),
                resolved_settings={**tracker.resolved_settings, **before.resolved_settings},
            )
            files, opened = self.record.files, tracker.files.opened
            unlike = {name for name in opened if files.opened.get(name) not in (None, opened[name])}
            self.workers_disagree |= bool(unlike)
            self.edited = {*self.edited, *tracker.edited, *unlike} - set(files.outputs)
            for store in self._stores if self._to_replace else ():
                store.set_aside(self._to_replace, self._replaced)
            self._store.save_record(self.record)
            self._to_replace = set()

    def save(self, sequence: Sequence, number: int, run: Trajectory) -> None:
        with self._lock:
            if self.edited and sequence.name not in self.record.unchecked:
                self._save_unchecked([*self.record.unchecked, sequence.name])
        self._store.save(sequence, number, run, self._frames[sequence.name], self._replaced)

    def finish(self, sequence: Sequence, count: int) -> None:
        """Declare that a sequence's first `count` runs are all that it needs."""
        self._store.finish(sequence.name, count, self._frames[sequence.name], self._replaced)

    def keep_since_edit(self) -> None:
        """Declare that the runs made after a file was `edited` are like the others."""
        self._save_unchecked([])

    def set_aside_since_edit(self) -> int:
        """Take out the sequences that got a run after a file was `edited`, and return how many."""
        names = self.record.unchecked
        self._replaced.begin_another()
        self._store.set_aside(names, self._replaced)
        self._save_unchecked([])
        return len(names)

    def _save_unchecked(self, names: list[str]) -> None:
        self.record = replace(self.record, unchecked=names)
        self._store.save_record(self.record)
