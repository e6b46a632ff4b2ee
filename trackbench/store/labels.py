"""Find the labels in a results folder, and read each one's runs whoever made them."""

from collections.abc import Iterable, Iterator
from pathlib import Path

from trackbench.catalogue import Dataset
from trackbench.core.sequence import Sequence
from trackbench.core.trajectory import Trajectory
from trackbench.errors import TrackbenchError
from trackbench.experiment.protocols import EXPERIMENTS, Experiment
from trackbench.store.foreign import ForeignResults
from trackbench.store.own import OwnResults


def labels_of(dataset: Dataset, results: Path) -> list[str]:
    """The labels that have a folder for the dataset, whatever is in it."""
    roots = dataset.result_folders(results)
    return sorted({path.name for root in roots for path in root.glob("[!.]*/")})


def find_labels(
    dataset: Dataset, experiment: Experiment, results: Path, labels: Iterable[str] = ()
) -> list["LabelResults"]:
    """The labels asked for, or all. Of two folders with a label, the first with results counts."""
    roots, present = dataset.result_folders(results), labels_of(dataset, results)
    found = []
    for label in list(dict.fromkeys(labels)) or present:
        if label not in present:
            raise TrackbenchError(
                f"no results labelled {label!r} in {roots[0]}; "
                f"the labels there: {', '.join(present) or 'none'}"
            )
        folders = [root / label for root in roots if (root / label).is_dir()]
        *preferred, last = (LabelResults(folder, dataset, experiment) for folder in folders)
        found.append(next((one for one in preferred if one.has_results()), last))
    return found


class LabelResults:
    """One label's results for one experiment.

    Reading them fills `faults`, for files that cannot be used, and `notes`.
    """

    def __init__(self, folder: Path, dataset: Dataset, experiment: Experiment) -> None:
        self.folder, self._dataset, self._experiment = folder, dataset, experiment
        self.faults: list[str] = []
        self.notes: list[str] = []
        own = OwnResults(folder, experiment)
        self.record = own.record()
        cuts_surplus = dataset.benchmark.rule == "lasot"  # as LaSOT's own scorer does
        self._source = (
            own
            if own.exists()
            else ForeignResults(folder, experiment, dataset.listing, cuts_surplus)
        )

    def has_results(self) -> bool:
        return bool(self._source.sequence_names())

    def read(self, sequences: list[Sequence]) -> Iterator[tuple[Sequence, list[Trajectory]]]:
        """The sequences that have usable runs, one at a time."""
        count = 0
        for sequence in sequences:
            try:
                runs = self._source.runs(sequence)
            except TrackbenchError as error:
                self.faults.append(str(error))
                continue
            if runs:
                count += 1
                yield sequence, runs
        odd = (
            list(self._source.odd_starts.values())
            if isinstance(self._source, ForeignResults)
            else []
        )
        if 2 * len(odd) > count:
            raise TrackbenchError(
                f"{odd[0]}, line 1: the first box is not the annotated one, in {len(odd)} of "
                f"{count} sequences; boxes must be x, y, width, height in pixels, from frame 1 on"
            )
        self.notes += [f"{path} does not start on the annotated box" for path in odd]

    def explain_absence(self) -> str:
        """Why there is nothing to score, and what there is instead."""
        others = [
            name
            for name, other in EXPERIMENTS.items()
            if name != self._experiment.name
            and ((self.folder / name).is_dir() or name == "ope")
            and ForeignResults(self.folder, other, self._dataset.listing).text_files()
        ]
        advice = "".join(
            f"; it has {'one-pass ' * (name == 'ope')}results for --experiment {name}"
            for name in others
        )
        return f"{self.folder} has no finished {self._experiment.name} results to score{advice}"
