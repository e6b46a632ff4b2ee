"""Choose stored results, and read them into a leaderboard."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from pathlib import Path

from trackbench.catalogue.dataset import Dataset
from trackbench.catalogue.finding import open_dataset
from trackbench.errors import TrackbenchError
from trackbench.evaluation.label_folders import loose_files
from trackbench.evaluation.labels import find_labels, labels_of
from trackbench.evaluation.leaderboard import Leaderboard
from trackbench.evaluation.scoring_labels import OnRuns, scored
from trackbench.experiment.conventions import OFFICIAL


@dataclass(frozen=True)
class Selection:
    """Which results to read. With no `labels`, it is all that there are."""

    results: Path
    data: str | Path | None = None
    sequences: Iterable[str] | None = None
    experiment: str | None = None
    labels: tuple[str, ...] = ()
    overlap: str = "raster"
    like: str | None = None
    convention: str = OFFICIAL

    def dataset(self, name: str) -> Dataset:
        return open_dataset(name, self.data, self.sequences, like=self.like)

    def leaderboard(
        self, dataset: Dataset, is_detailed: bool = True, on_runs: OnRuns | None = None
    ) -> Leaderboard:
        """Score the labels. Breakdowns, intervals and plots need details, which cost memory."""
        evaluation = dataset.evaluation(self.experiment, convention=self.convention)
        board = Leaderboard.empty(dataset, evaluation, self.overlap)
        diagnostics, absent = board.diagnostics, []
        if evaluation.convention != self.convention:
            diagnostics.notes.append(
                f"--convention {self.convention} has no way to score {board.experiment.name} on "
                f"{dataset.name}, so the scores are by {board.scorer.rules}"
            )
        labels = find_labels(
            dataset, board.experiment, self.results, self.labels, evaluation.lengths
        )
        for stored, entry in scored(board, labels, evaluation.lengths, is_detailed, on_runs):
            if entry:
                board.add(entry)
            elif not stored.diagnostics.faults:
                absent.append(stored.explain_absence())
            diagnostics.add(stored.diagnostics)
        diagnostics.notes += (loose := loose_files(dataset, self.results))
        # A label that was not asked for may well have results for other experiments only.
        (diagnostics.notes if board.entries and not self.labels else diagnostics.faults).extend(
            absent
        )
        if not board.entries:
            raise TrackbenchError(
                "\n".join(diagnostics.faults + loose)
                or f"no results in {dataset.result_folders(self.results)[0]}; run a tracker, or "
                "put another toolkit's results there, in a folder or zip file for each tracker"
            )
        return board

    def leaderboards(self, names: Iterable[str], is_detailed: bool) -> list[Leaderboard]:
        """Score several datasets. A label need have results on only one of them."""
        datasets = [self.dataset(name) for name in dict.fromkeys(names)]
        if not datasets:
            raise TrackbenchError("the list of datasets is empty; name at least one")
        present = [
            labels_of(one, self.results, self.labels) if self.labels else set() for one in datasets
        ]
        unknown = set(self.labels).difference(*present)
        boards = []
        for dataset, there in zip(datasets, present, strict=True):
            labels = tuple(label for label in self.labels if label in there or label in unknown)
            here = replace(self, labels=labels or self.labels)
            boards.append(here.leaderboard(dataset, is_detailed))
        return boards

    def counterpart(self, board: Leaderboard, experiment: str) -> Leaderboard | None:
        """Score a leaderboard's trackers under another experiment, if they have results there."""
        dataset, diagnostics = board.dataset, board.diagnostics
        try:
            other = dataset.evaluation(experiment).experiment
            stored = find_labels(dataset, other, self.results, [e.label for e in board.entries])
            if not (labels := tuple(one.label for one in stored if one.has_results())):
                return None
            found = replace(self, experiment=experiment, labels=labels).leaderboard(dataset, False)
        except TrackbenchError as error:
            diagnostics.notes.append(f"there is no plot against {experiment}: {error}")
            return None
        for message in found.diagnostics.faults + found.diagnostics.notes:
            if message not in diagnostics.notes:
                diagnostics.notes.append(f"in {experiment}, {message}")
        return found
