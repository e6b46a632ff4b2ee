"""The results that trackbench writes: the field's usual files, vouched for by receipts.

A run's files are written before its receipt, and each by renaming a finished draft. After a crash
at any moment, a run is therefore either vouched for and whole, or is made again. No result file is
ever deleted or overwritten here: it is moved to the `ReplacedResults`.
"""

import itertools
import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from pathlib import Path

import numpy as np

from trackbench.core.atomic import DRAFTS, replacing
from trackbench.core.names import NameIndex
from trackbench.core.regions import shifted
from trackbench.core.sequence import Sequence
from trackbench.core.trajectory import Trajectory
from trackbench.errors import TrackbenchError
from trackbench.experiment.experiment import Experiment, RunPaths
from trackbench.store import frame_values, receipt
from trackbench.store.receipt import FramesDigest, Receipt, RunReceipt
from trackbench.store.record import Record, load_record, protocol_text, save_record
from trackbench.store.replaced import ReplacedResults

RECORDS = "records"
OUR_REGIONS = re.compile(rb"([012]\s+|nan,.*\s+)*+(-?\d+\.\d{4},|m-?\d+,|$)")
OUR_SECONDS = re.compile(rb"(nan|\d+\.\d{9})\s")


class OwnResults:
    """One experiment's files in one label's folder. Runs are numbered from 1.

    `names` are the dataset's sequences, which find results that were stored in another spelling.
    Reading fills `unknown_times` with the reasons why time files could not be used.
    """

    def __init__(self, folder: Path, experiment: Experiment, names: Iterable[str] = ()) -> None:
        self.folder, self.experiment = folder, experiment
        self.record_path = folder / RECORDS / f"{experiment.name}.json"
        self.unknown_times: list[str] = []
        self._receipts = folder / RECORDS / experiment.name
        self._backup_path = self._receipts / ".record.json"
        index, stored = NameIndex(names), self._stored_names()
        spellings = {index.find(name): name for name in stored}
        self._spellings = {new: old for new, old in spellings.items() if new and new not in stored}

    def exists(self) -> bool:
        """Tell whether trackbench has written here, even if the record is now damaged."""
        return self.record_path.exists() or bool(self._stored_names())

    def sequence_names(self) -> set[str]:
        """Return the sequences with at least one stored run."""
        respelled = {old: new for new, old in self._spellings.items()}
        return {respelled.get(name, name) for name in self._stored_names()}

    def record(self) -> Record | None:
        return load_record(self.record_path) or load_record(self._backup_path)

    def save_record(self, record: Record) -> None:
        """Write the record and a backup copy, unless they hold it already."""
        for path in (self.record_path, self._backup_path):
            if load_record(path) != record:
                save_record(path, record)

    def receipt(self, name: str) -> Receipt | None:
        return receipt.load_receipt(self._receipt_path(name))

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
            patterns = {path.parent for number in (1, 2) for path in self._paths("*", number)}
            for place in {self._receipts, *patterns}:  # A run that was killed may have left drafts.
                for draft in self.folder.glob(str(place.relative_to(self.folder) / DRAFTS)):
                    draft.unlink()
            yield

    def has_other_annotations(self, sequence: Sequence) -> bool:
        """Tell whether a sequence's stored runs were made on other annotations."""
        stored = self.receipt(sequence.name)
        return stored is not None and stored.annotations != self._annotations(sequence)

    def runs(self, sequence: Sequence) -> list[Trajectory]:
        """Return all of a finished sequence's runs, for scoring; none if it is unfinished."""
        stored = self.receipt(sequence.name)
        if stored is None or not stored.is_complete:
            return []
        if stored.protocol != self.experiment.protocol:
            was, now = map(protocol_text, (stored.protocol, self.experiment.protocol))
            raise TrackbenchError(
                f"the {self.experiment.name} results in {self.folder} were made under {was}, and "
                f"cannot be scored under {now}; give the --like that they were run with"
            )
        if stored.annotations != self._annotations(sequence):
            raise TrackbenchError(
                f"the annotations of {sequence.name} have changed since its results in "
                f"{self.folder} were made; run it again with --force"
            )
        starts = self.experiment.starts_of(sequence, len(stored.runs), self.folder)
        return [
            replace(self._read(sequence, number, entry), start=start)
            for (number, entry), start in zip(stored.runs.items(), starts, strict=True)
        ]

    def sound_runs(self, sequence: Sequence) -> dict[int, Trajectory]:
        """Return the runs that need not be made again: whole, timed and undisturbed."""
        stored, runs = self.receipt(sequence.name), {}
        for number, entry in stored.runs.items() if stored else ():
            with suppress(TrackbenchError):
                run = self._read(sequence, number, entry)
                has_confidences = receipt.confidences_digest(run.confidences) == entry.confidences
                if len(run.seconds) and has_confidences and not run.counters.is_disturbed:
                    runs[number] = run
        return runs

    def first_run(self, sequence: Sequence) -> Trajectory | None:
        """Return a sequence's first run, if it is whole and timed."""
        stored = self.receipt(sequence.name)
        if stored and 1 in stored.runs:
            with suppress(TrackbenchError):
                run = self._read(sequence, 1, stored.runs[1])
                return run if len(run.seconds) else None
        return None

    def foreign_files(self, sequence: Sequence) -> list[Path]:
        """Return the files of another program that lie where a sequence's runs belong."""
        stored, found = self.receipt(sequence.name), []
        entries = {one.name or number: one for number, one in stored.runs.items()} if stored else {}
        for number, start in enumerate(self.experiment.planned_starts(sequence), start=1):
            paths = self._paths(sequence.name, start.name or number)
            if not (entry := entries.get(start.name or number)):
                found += _not_ours(paths)
            elif paths.regions.exists() and not _starts_with(paths.regions, OUR_REGIONS):
                with suppress(TrackbenchError):  # Then it is ours, and damaged.
                    run = self.experiment.files.read(paths.regions)
                    if len(run) and receipt.regions_digest(run) != entry.regions:
                        found.append(paths.regions)
        return found

    def save(
        self,
        sequence: Sequence,
        number: int,
        run: Trajectory,
        frames: FramesDigest,
        replaced: ReplacedResults,
    ) -> None:
        """Store a run that was made on these `frames`."""
        name = self.experiment.planned_starts(sequence)[number - 1].name
        paths, files = self._paths(sequence.name, name or number), self.experiment.files
        replaced.take(self.folder, paths)
        with replacing(paths.seconds) as draft:
            draft.write_text(frame_values.format_seconds(run.seconds))
        if len(run.confidences):
            with replacing(paths.confidences) as draft:
                draft.write_text(frame_values.format_confidences(run.confidences))
        with replacing(paths.regions) as draft:
            as_counted = replace(run, regions=shifted(run.regions, sequence.origin))
            draft.write_text(files.format(as_counted))
        entry = RunReceipt(  # of the numbers as the files round them
            receipt.regions_digest(files.read(paths.regions)),
            receipt.seconds_digest(frame_values.read_seconds(paths.seconds).ravel()),
            run.counters,
            receipt.confidences_digest(run.confidences),
            name,
        )
        earlier = self.receipt(sequence.name)
        runs = {**earlier.runs, number: entry} if earlier else {number: entry}
        annotations, protocol = self._annotations(sequence), self.experiment.protocol
        self._save_receipt(sequence.name, Receipt(annotations, runs, False, frames, protocol))

    def finish(
        self, name: str, count: int, frames: FramesDigest, replaced: ReplacedResults
    ) -> None:
        """Declare that a sequence's first `count` runs are all that it needs."""
        stored = self.receipt(name)
        assert stored is not None
        for number in stored.runs.keys() - set(range(1, count + 1)):
            replaced.take(self.folder, self._paths(name, stored.runs[number].name or number))
        runs = {number: stored.runs[number] for number in range(1, count + 1)}
        if (finished := replace(stored, runs=runs, is_complete=True, frames=frames)) != stored:
            self._save_receipt(name, finished)

    def set_aside(self, names: Iterable[str], replaced: ReplacedResults) -> None:
        """Move some sequences' runs and receipts away, with a copy of the record."""
        names = sorted(self.sequence_names().intersection(names))
        if names and (record := self.record()):
            OwnResults(replaced.place_for(self.folder), self.experiment).save_record(record)
        for name in names:
            stored = self.receipt(name)
            runs = stored.runs if stored else {}
            for number, entry in runs.items():
                replaced.take(self.folder, self._paths(name, entry.name or number))
            for number in itertools.count(max(runs, default=0) + 1):  # runs that lack a receipt
                if not _starts_with((paths := self._paths(name, number)).seconds, OUR_SECONDS):
                    break
                replaced.take(self.folder, paths)
            replaced.take(self.folder, [self._receipt_path(name)])
            self._spellings.pop(name, None)

    def _annotations(self, sequence: Sequence) -> str:
        return receipt.annotations_digest(sequence, self.experiment)

    def _stored_names(self) -> set[str]:
        return {path.stem for path in self._receipts.glob("[!.]*.json")}

    def _receipt_path(self, name: str) -> Path:
        return self._receipts / f"{self._spellings.get(name, name)}.json"

    def _save_receipt(self, name: str, value: Receipt) -> None:
        receipt.save_receipt(self._receipt_path(name), value)

    def _paths(self, name: str, run: int | str) -> RunPaths:
        name = self._spellings.get(name, name)
        return self.experiment.files.paths(self.folder, self.experiment.name, name, run)

    def _read(self, sequence: Sequence, number: int, entry: RunReceipt) -> Trajectory:
        """Read a run. It can be scored without its times, and mostly without its confidences."""
        paths = self._paths(sequence.name, entry.name or number)
        run = self.experiment.files.read(paths.regions)
        if receipt.regions_digest(run) != entry.regions:
            raise TrackbenchError(
                f"{paths.regions} is cut short or was edited; `trackbench run` makes it again, and "
                f"without the folder {self.folder / RECORDS} it is scored as it is"
            )
        seconds = confidences = np.empty(0)
        with suppress(TrackbenchError):
            seconds = frame_values.read_seconds(paths.seconds).ravel()
        if receipt.seconds_digest(seconds) != entry.seconds:
            seconds = np.empty(0)
            self.unknown_times.append(f"{paths.seconds} is missing, cut short or was edited")
        if entry.confidences:
            with suppress(TrackbenchError):
                confidences = frame_values.read_confidences(paths.confidences)
        if receipt.confidences_digest(confidences) != entry.confidences:
            if self.experiment.needs_confidences:
                raise TrackbenchError(
                    f"{paths.confidences} is missing, cut short or was edited; `trackbench run` "
                    "makes it again"
                )
            confidences = np.empty(0)
        regions = shifted(run.regions, -sequence.origin)
        return replace(
            run, regions=regions, seconds=seconds, confidences=confidences, counters=entry.counters
        )


def _not_ours(paths: RunPaths) -> list[Path]:
    """Return the files of a run without a receipt, unless a kill left them so. Times come first."""
    files = list(filter(Path.exists, paths))
    if paths.regions in files and not _starts_with(paths.regions, OUR_REGIONS):
        return files
    return [] if _starts_with(paths.seconds, OUR_SECONDS) else files


def _starts_with(path: Path, pattern: re.Pattern[bytes]) -> bool:
    with suppress(FileNotFoundError), path.open("rb") as file:
        return bool(pattern.match(file.read(2**16)))
    return False
