"""Choose among the labels in a results folder, and read each one's runs whoever made them."""

from collections.abc import Iterable, Iterator
from functools import cached_property
from pathlib import Path

import numpy as np

from trackbench.catalogue.dataset import Dataset
from trackbench.core.names import some
from trackbench.core.sequence import Sequence
from trackbench.core.trajectory import DECIMALS, Trajectory
from trackbench.errors import TrackbenchError
from trackbench.evaluation.diagnostics import Diagnostics
from trackbench.evaluation.findings import Findings
from trackbench.evaluation.label_folders import Label, LabelSearch, labels_in
from trackbench.experiment.experiment import Experiment
from trackbench.store.foreign import ForeignResults, LengthRules
from trackbench.store.own import RECORDS, OwnResults
from trackbench.store.passed_over import passed_over, unread_folders
from trackbench.store.zipped import as_zipped

Source = OwnResults | ForeignResults


def labels_of(dataset: Dataset, results: Path, wanted: Iterable[str] = ()) -> set[str]:
    """Return the names that choose a label for the dataset, whatever is in its folder."""
    return {
        name for one in labels_in(dataset, results, wanted) for name in (one.name, *one.aliases)
    }


def find_labels(
    dataset: Dataset,
    experiment: Experiment,
    results: Path,
    labels: Iterable[str] = (),
    lengths: LengthRules | None = None,
) -> list["LabelResults"]:
    """Return the results of the labels asked for, or of all. By default no run is padded."""
    wanted = list(labels)
    present = labels_in(dataset, results, wanted)
    chosen = {} if wanted else {one.name: one for one in present}
    for name in wanted:
        meant = [one for one in present if name == one.name]
        if not (meant := meant or [one for one in present if name in one.aliases]):
            raise TrackbenchError(
                f"no results labelled {name!r} in {dataset.result_folders(results)[0]}; "
                f"the labels there: {', '.join(one.name for one in present) or 'none'}"
            )
        chosen |= {one.name: one for one in meant}
    lengths = lengths or LengthRules(dataset.evaluation(experiment.name).lengths.cuts_surplus)
    return [LabelResults(label, dataset, experiment, lengths) for label in chosen.values()]


def first_foreign_file(folder: Path, dataset: Dataset, experiment: Experiment) -> Path | None:
    """Return a result of another program that a record in `folder` would hide, if there is one."""
    if not folder.is_dir():
        return None
    search = LabelSearch(dataset)
    search.add(folder.name, folder)
    inner = (one for label in search.labels.values() for p in label.places for one in p.folders)
    for one in dict.fromkeys([folder, *inner]):
        if path := ForeignResults(one, experiment, dataset.listing, dataset.names).first_file():
            return Path(as_zipped(str(path)))
    return None


class LabelResults:
    """One label's results for one experiment. Reading them fills `diagnostics`.

    A label may be in several places: a subset such as `otb50` has its own folder, and the whole
    benchmark's. All are read, and they must agree.
    """

    def __init__(
        self, label: Label, dataset: Dataset, experiment: Experiment, lengths: LengthRules
    ) -> None:
        self.label, self.experiment = label.name, experiment
        self.diagnostics = Diagnostics([label.fault] if label.fault else [], list(label.notes))
        self.averaged_runs = max((len(place.folders) for place in label.places), default=1)
        self._places, self._dataset, self._lengths = label.places, dataset, lengths
        self._folders = [folder for place in label.places for folder in place.folders]
        self.folder = as_zipped(str(self._folders[0])) if self._folders else label.name
        self._records = [
            record
            for place in label.places
            if (record := OwnResults(place.folders[0], experiment).record())
        ]
        self.record = next(iter(self._records), None)

    def has_results(self) -> bool:
        return any(map(_has_results, self._every_source))

    def read(self, sequences: list[Sequence]) -> Iterator[tuple[Sequence, list[Trajectory]]]:
        """Yield the sequences that have usable runs, one at a time."""
        findings = Findings()
        yield from self.read_part(sequences, findings)
        self.conclude(findings)

    def read_part(
        self, sequences: list[Sequence], findings: Findings
    ) -> Iterator[tuple[Sequence, list[Trajectory]]]:
        """Read as `read` does, perhaps in another process, and leave the rest to `conclude`."""
        self._check_records()
        for sequence in sequences:
            try:
                found = [runs for one in self._sources if (runs := _joined_runs(one, sequence))]
            except TrackbenchError as error:
                findings.faults.append(str(error))
                continue
            if not all(_are_same(found[0], other) for other in found[1:]):
                raise self._ambiguous(f"their boxes on {sequence.name} differ")
            (findings.present if found else findings.lacking).append(sequence.name)
            if found and self.experiment.needs_confidences and not len(found[0][0].confidences):
                findings.without_confidences.append(sequence.name)
            if found:
                yield sequence, found[0]
        for source in self._every_source:
            findings.take_from(source)

    def conclude(self, findings: Findings) -> None:
        """Turn the findings on all the sequences into diagnostics, or refuse the label."""
        dataset, notes = self._dataset, findings.notes()
        for source in self._every_source if findings.lacking else ():
            if isinstance(source, OwnResults):
                notes += self._unrecorded(source, findings.lacking)
        if 0 < len(unsure := findings.without_confidences) < len(findings.present):
            notes.append(
                f"{self.label} has confidences, but none on {some(unsure)}; as in vot-toolkit, "
                "those frames get 0. See whether a file *_confidence.value is missing"
            )
        # With a part of the dataset, the results on the rest are no surprise.
        is_whole = len(dataset.listing) >= dataset.full_size and not dataset.benchmark.results_from
        if findings.present and (findings.lacking or is_whole):
            notes += self._passed_over(findings.lacking)
        self.diagnostics.faults += map(as_zipped, findings.faults)
        if cause := findings.why_refused():
            raise TrackbenchError(as_zipped(cause))
        self.diagnostics.notes += map(as_zipped, notes)

    def forget_files(self) -> None:
        """Drop the list of its files, which for a hundred labels would be large."""
        self.__dict__.pop("_sources", None)

    def explain_absence(self) -> str:
        """Say that there is nothing to score, and what there is instead."""
        text = f"{self.folder} has no finished {self.experiment.name} results to score"
        for evaluation in self._dataset.benchmark.evaluations:
            other = evaluation.experiment
            if other.name != self.experiment.name and any(
                self._foreign(folder, other).first_file() for folder in self._folders
            ):
                text += f"; it has results for --experiment {other.name}"
        return as_zipped("; ".join([text, *self._passed_over(self._dataset.chosen)]))

    @cached_property
    def _sources(self) -> list[list[Source]]:
        """For each place, the source of each run that is averaged."""
        return [
            [self._source(folder, place.tracker) for folder in place.folders]
            for place in self._places
        ]

    @property
    def _every_source(self) -> list[Source]:
        return [source for runs in self._sources for source in runs]

    def _source(self, folder: Path, tracker: str | None) -> Source:
        own = OwnResults(folder, self.experiment, self._dataset.listing)
        return own if own.exists() else self._foreign(folder, self.experiment, tracker)

    def _foreign(
        self, folder: Path, experiment: Experiment, tracker: str | None = None
    ) -> ForeignResults:
        dataset = self._dataset
        return ForeignResults(
            folder, experiment, dataset.listing, dataset.names, self._lengths, tracker
        )

    def _passed_over(self, without_files: Iterable[str]) -> list[str]:
        wanted = set(without_files)
        lacking = {one.name: one for one in self._dataset.sequences if one.name in wanted}
        experiments = [one.experiment.name for one in self._dataset.benchmark.evaluations]
        notes, names = [], self._dataset.names
        unshared = (folder for one in self._places if not one.tracker for folder in one.folders)
        for folder in unshared:
            if (folder / RECORDS).is_dir():
                continue
            for inner in (folder, folder / self.experiment.name):
                notes += passed_over(inner, names, experiments)
                notes += unread_folders(inner, names, lacking, self.experiment)
        return notes

    def _check_records(self) -> None:
        if len(self._records) > 1 and all(map(_has_results, self._every_source)):
            for difference in self._records[0].differences(self._records[1]):
                raise self._ambiguous(difference)

    def _ambiguous(self, cause: str) -> TrackbenchError:
        folders = as_zipped(" and ".join(str(place.folders[0]) for place in self._places))
        return TrackbenchError(
            f"{folders} both count for {self._dataset.name}, but are not one tracker's results: "
            f"{cause}. Rename one of the folders"
        )

    def _unrecorded(self, source: OwnResults, lacking: list[str]) -> list[str]:
        files = self._foreign(source.folder, self.experiment).files
        return [
            f"{files[name][0][0]} is passed over, since the label's record does not vouch for it; "
            "another program's results need a label of their own"
            for name in sorted(files.keys() & set(lacking) - source.sequence_names())[:1]
        ]


def _joined_runs(sources: list[Source], sequence: Sequence) -> list[Trajectory]:
    """Return a sequence's runs from all the folders that are averaged."""
    found = [source.runs(sequence) for source in sources]
    if any(found) and not all(found):
        raise TrackbenchError(
            f"{sources[found.index([])].folder} has no result on {sequence.name}, and the other "
            "runs have; finish that run, or move its folder away"
        )
    return [run for runs in found for run in runs]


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
