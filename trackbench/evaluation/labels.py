"""Find the labels in a results folder, and read each one's runs whoever made them."""

from collections.abc import Iterable, Iterator
from pathlib import Path

import numpy as np

from trackbench.catalogue.dataset import Dataset
from trackbench.core.sequence import Sequence
from trackbench.core.trajectory import DECIMALS, Trajectory
from trackbench.errors import TrackbenchError
from trackbench.evaluation.diagnostics import Diagnostics
from trackbench.experiment.experiment import Experiment
from trackbench.store.foreign import ForeignResults
from trackbench.store.own import OwnResults

Source = OwnResults | ForeignResults


def labels_of(dataset: Dataset, results: Path) -> list[str]:
    """Return the labels that have a folder for the dataset, whatever is in it."""
    roots = dataset.result_folders(results)
    return sorted({path.name for root in roots for path in root.glob("[!.]*/")})


def find_labels(
    dataset: Dataset, experiment: Experiment, results: Path, labels: Iterable[str] = ()
) -> list["LabelResults"]:
    """Return the results of the labels asked for, or of all."""
    roots, present = dataset.result_folders(results), labels_of(dataset, results)
    found = []
    for label in list(dict.fromkeys(labels)) or present:
        if label not in present:
            raise TrackbenchError(
                f"no results labelled {label!r} in {roots[0]}; "
                f"the labels there: {', '.join(present) or 'none'}"
            )
        folders = [root / label for root in roots if (root / label).is_dir()]
        found.append(LabelResults(folders, dataset, experiment))
    return found


class LabelResults:
    """One label's results for one experiment. Reading them fills `diagnostics`.

    A subset such as `otb50` may have the label in two folders: its own, and the whole benchmark's.
    Both are read, and they must agree.
    """

    def __init__(self, folders: list[Path], dataset: Dataset, experiment: Experiment) -> None:
        self.label, self.folder = folders[0].name, folders[0]
        self.diagnostics = Diagnostics()
        self._dataset, self.experiment = dataset, experiment
        self._sources: dict[Path, Source] = {}
        for folder in folders:
            own = OwnResults(folder, experiment, dataset.listing)
            self._sources[folder] = own if own.exists() else self._foreign(folder, experiment)
        self._records = [
            record
            for source in self._sources.values()
            if isinstance(source, OwnResults) and (record := source.record())
        ]
        self.record = next(iter(self._records), None)

    def has_results(self) -> bool:
        return any(map(_has_results, self._sources.values()))

    def read(self, sequences: list[Sequence]) -> Iterator[tuple[Sequence, list[Trajectory]]]:
        """Yield the sequences that have usable runs, one at a time."""
        self._check_records()
        lacking = []
        for sequence in sequences:
            try:
                found = [runs for one in self._sources.values() if (runs := one.runs(sequence))]
            except TrackbenchError as error:
                self.diagnostics.faults.append(str(error))
                continue
            if len(found) > 1 and not _are_same(*found):
                raise self._ambiguous(f"their boxes on {sequence.name} differ")
            if found:
                yield sequence, found[0]
            else:
                lacking.append(sequence.name)
        for source in self._sources.values():
            if unknown := source.unknown_times:
                more = f" (and {len(unknown) - 1} more)" if len(unknown) > 1 else ""
                self.diagnostics.notes.append(f"{unknown[0]}{more}; the speed there is unknown")
            if isinstance(source, ForeignResults):
                self._check_starts(list(source.odd_starts.values()), len(sequences) - len(lacking))
            elif lacking:
                self._note_unrecorded(source, lacking)

    def explain_absence(self) -> str:
        """Say that there is nothing to score, and what there is instead."""
        text = f"{self.folder} has no finished {self.experiment.name} results to score"
        for evaluation in self._dataset.benchmark.evaluations:
            other = evaluation.experiment
            if (
                other.name != self.experiment.name
                and self._foreign(self.folder, other).first_file()
            ):
                text += f"; it has results for --experiment {other.name}"
        return text

    def _foreign(self, folder: Path, experiment: Experiment) -> ForeignResults:
        dataset = self._dataset
        return ForeignResults(
            folder, experiment, dataset.listing, dataset.benchmark.cuts_surplus_rows
        )

    def _check_records(self) -> None:
        if len(self._records) > 1 and all(map(_has_results, self._sources.values())):
            for difference in self._records[0].differences(self._records[1]):
                raise self._ambiguous(difference)

    def _ambiguous(self, cause: str) -> TrackbenchError:
        return TrackbenchError(
            f"{' and '.join(map(str, self._sources))} both count for {self._dataset.name}, but "
            f"are not one tracker's results: {cause}. Rename one of the folders"
        )

    def _check_starts(self, odd: list[Path], count: int) -> None:
        """Refuse a label whose first boxes are mostly not the annotated ones."""
        if 2 * len(odd) > count:
            raise TrackbenchError(
                f"{odd[0]}, line 1: the first box is not the annotated one, in {len(odd)} of "
                f"{count} sequences; boxes must be x, y, width, height in pixels, from frame 1 on"
            )
        self.diagnostics.notes += [f"{path} does not start on the annotated box" for path in odd]

    def _note_unrecorded(self, source: OwnResults, lacking: list[str]) -> None:
        files = self._foreign(source.folder, self.experiment).files
        if names := sorted(files.keys() & set(lacking) - source.sequence_names()):
            self.diagnostics.notes.append(
                f"{files[names[0]][0][0]} is passed over, since the label's record does not vouch "
                "for it; another program's results need a label of their own"
            )


def _has_results(source: Source) -> bool:
    if isinstance(source, OwnResults):
        return bool(source.sequence_names())
    return source.first_file() is not None


def _are_same(one: list[Trajectory], other: list[Trajectory]) -> bool:
    return len(one) == len(other) and all(
        a.regions.shape == b.regions.shape
        and np.allclose(a.regions, b.regions, rtol=0, atol=10**-DECIMALS, equal_nan=True)
        and np.array_equal(a.codes, b.codes)
        and _masks_of(a) == _masks_of(b)
        and _have_same_confidences(a, b)
        for a, b in zip(one, other, strict=True)
    )


def _masks_of(run: Trajectory) -> bytes:
    return run.masks.fingerprint() if run.masks else b""


def _have_same_confidences(a: Trajectory, b: Trajectory) -> bool:
    """Compare them where both runs have some, since most toolkits store none."""
    if len(a.confidences) == 0 or len(b.confidences) == 0:
        return True
    return np.array_equal(np.nan_to_num(a.confidences), np.nan_to_num(b.confidences))
