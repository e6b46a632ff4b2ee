"""The results that trackbench writes: native files, vouched for by receipts.

A run's files are written before its receipt, and each by renaming a finished draft. After a crash
at any moment, a run is therefore either vouched for and whole, or is made again.
"""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from trackbench.core.atomic import DRAFTS, replacing
from trackbench.core.regions import shifted
from trackbench.core.sequence import Sequence
from trackbench.core.trajectory import Code, Trajectory
from trackbench.errors import TrackbenchError
from trackbench.experiment.protocols import Experiment
from trackbench.store import formats, record
from trackbench.store.record import Receipt, Record, RunReceipt

RECORDS = "records"


@dataclass(frozen=True)
class OwnResults:
    """One experiment's files in one label's folder. Runs are numbered from 1."""

    folder: Path
    experiment: Experiment

    @property
    def record_path(self) -> Path:
        return self.folder / RECORDS / f"{self.experiment.name}.json"

    def exists(self) -> bool:
        """Whether trackbench has written here, even if the record is now damaged."""
        return self.record_path.exists() or bool(self.sequence_names())

    def sequence_names(self) -> list[str]:
        """Those with at least one stored run."""
        return [path.stem for path in self._receipts.glob("[!.]*.json")]

    def record(self) -> Record | None:
        return record.load(self.record_path, Record) or record.load(self._spare_record, Record)

    def save_record(self, made: Record) -> None:
        """Twice, since every result depends on it and it cannot be made again."""
        for path in (self.record_path, self._spare_record):
            record.save(path, made)

    @contextmanager
    def locked(self) -> Iterator[None]:
        """Be the only writer. The system lets go of the lock if the process dies."""
        from filelock import FileLock, Timeout

        self.record_path.parent.mkdir(parents=True, exist_ok=True)
        try:
            lock = FileLock(self.record_path.with_suffix(".lock")).acquire(timeout=0)
        except Timeout:
            raise TrackbenchError(
                f"another run is writing {self.experiment.name} results to {self.folder}; "
                "wait for it, or choose another --name"
            ) from None
        with lock:
            name = self.experiment.name
            places = [f"{RECORDS}/{name}", f"{name}/*"]
            if name == "ope":
                places += [".", "times"]
            for place in places:  # A run that was killed may have left a draft.
                for draft in self.folder.glob(f"{place}/{DRAFTS}"):
                    draft.unlink()
            yield

    def is_stale(self, sequence: Sequence) -> bool:
        """Whether its stored runs were made on other annotations."""
        receipt = self._receipt(sequence)
        return receipt is not None and receipt.annotations != record.annotations_digest(sequence)

    def whole_runs(self, sequence: Sequence) -> dict[int, Trajectory]:
        """The runs whose files are just as they were written."""
        runs = {}
        for number, entry in (self._receipt(sequence) or Receipt("")).runs.items():
            with suppress(TrackbenchError):
                runs[number] = self._read(sequence, number, entry)
        return {number: run for number, run in runs.items() if len(run.seconds)}

    def runs(self, sequence: Sequence) -> list[Trajectory]:
        """All of a finished sequence's runs, for scoring; none if it is unfinished."""
        receipt = self._receipt(sequence)
        if receipt is None or not receipt.is_complete:
            return []
        if self.is_stale(sequence):
            raise TrackbenchError(
                f"the annotations of {sequence.name} have changed since its results in "
                f"{self.folder} were made; run it again with --force"
            )
        return [self._read(sequence, number, entry) for number, entry in receipt.runs.items()]

    def save(self, sequence: Sequence, number: int, trajectory: Trajectory) -> None:
        boxes, times = self._paths(sequence.name, number)
        stored = replace(trajectory, regions=shifted(trajectory.regions, sequence.origin))
        if self.experiment.is_one_pass:  # These files have no codes; a skipped frame is NaN.
            stored = replace(stored, codes=np.full_like(stored.codes, Code.REPORTED))
        with replacing(times) as draft:
            draft.write_text(formats.format_seconds(stored.seconds))
        with replacing(boxes) as draft:
            draft.write_text(formats.format_trajectory(stored))
        written = self._read_files(sequence.name, number)  # as rounded in the files
        digests = record.trajectory_digest(written), record.seconds_digest(written.seconds)
        entry = RunReceipt(*digests, **_tallies(trajectory))
        earlier = (self._receipt(sequence) or Receipt("")).runs
        receipt = Receipt(record.annotations_digest(sequence), {**earlier, number: entry})
        record.save(self._receipt_path(sequence.name), receipt)

    def finish(self, sequence: Sequence, count: int) -> None:
        """Declare that a sequence's first `count` runs are all that it needs."""
        receipt = self._receipt(sequence)
        assert receipt is not None
        runs = {number: receipt.runs[number] for number in range(1, count + 1)}
        if (finished := Receipt(receipt.annotations, runs, is_complete=True)) != receipt:
            record.save(self._receipt_path(sequence.name), finished)
        self._delete_runs(sequence.name, first=count + 1)

    def discard(self, names: Iterable[str]) -> None:
        for name in names:
            self._delete_runs(name, first=1)
            self._receipt_path(name).unlink(missing_ok=True)

    @property
    def _spare_record(self) -> Path:
        return self._receipts / ".record.json"

    @property
    def _receipts(self) -> Path:
        return self.folder / RECORDS / self.experiment.name

    def _receipt_path(self, name: str) -> Path:
        return self._receipts / f"{name}.json"

    def _receipt(self, sequence: Sequence) -> Receipt | None:
        return record.load(self._receipt_path(sequence.name), Receipt)

    def _paths(self, name: str, number: int) -> tuple[Path, Path]:
        """A run's result file and time file, where got10k and vot-toolkit look for them."""
        if (self.experiment.name, number) == ("ope", 1):
            return self.folder / f"{name}.txt", self.folder / "times" / f"{name}_time.txt"
        runs = self.folder / self.experiment.name / name
        return runs / f"{name}_{number:03d}.txt", runs / f"{name}_{number:03d}_time.value"

    def _delete_runs(self, name: str, first: int) -> None:
        later = self._paths(name, 2)[0].parent.glob("*_[0-9][0-9][0-9].txt")
        for number in {1, *(int(path.stem[-3:]) for path in later)}:
            for path in self._paths(name, number) if number >= first else ():
                path.unlink(missing_ok=True)

    def _read_files(self, name: str, number: int) -> Trajectory:
        boxes, times = self._paths(name, number)
        read = formats.read_boxes if self.experiment.is_one_pass else formats.read_vot
        seconds = formats.read_seconds(times).ravel() if times.exists() else np.empty(0)
        return replace(read(boxes), seconds=seconds)

    def _read(self, sequence: Sequence, number: int, entry: RunReceipt) -> Trajectory:
        """A run whose time file is gone can still be scored, without its speed."""
        stored = self._read_files(sequence.name, number)
        boxes, times = self._paths(sequence.name, number)
        if record.trajectory_digest(stored) != entry.regions:
            raise self._damaged(boxes)
        if times.exists() and record.seconds_digest(stored.seconds) != entry.seconds:
            raise self._damaged(times)
        regions = shifted(stored.regions, -sequence.origin)
        return replace(stored, regions=regions, **_tallies(entry))

    def _damaged(self, path: Path) -> TrackbenchError:
        return TrackbenchError(
            f"{path} is cut short or was edited; `trackbench run` makes it again, and without the "
            f"folder {self.folder / RECORDS} it is scored as it is"
        )


def _tallies(run: Trajectory | RunReceipt) -> dict[str, Any]:
    """What a receipt keeps of a run because its files cannot."""
    names = ("unanswered", "dropped", "batched_frames", "batched_seconds")
    return {name: getattr(run, name) for name in names}
