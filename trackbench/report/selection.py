"""Which stored results to read: what the commands and the Python functions have in common."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Protocol

from trackbench.catalogue import Dataset, open_dataset
from trackbench.errors import TrackbenchError
from trackbench.report.leaderboard import Leaderboard
from trackbench.report.standings import Standings
from trackbench.store.labels import labels_of


class Remarks(Protocol):
    """What comes of reading results: those that could not be used, and what else to know."""

    faults: list[str]
    notes: list[str]


@dataclass(frozen=True)
class Selection:
    """With no `labels`, all that have results."""

    results: Path
    data: str | Path | None = None
    sequences: Iterable[str] | None = None
    experiment: str | None = None
    labels: tuple[str, ...] = ()
    overlap: str = "raster"

    def dataset(self, name: str) -> Dataset:
        return open_dataset(name, self.data, self.sequences)

    def board(self, dataset: Dataset, is_detailed: bool = True) -> Leaderboard:
        board = Leaderboard(dataset, dataset.experiment(self.experiment), self.overlap, is_detailed)
        return board.add_stored(self.results, self.labels)

    def standings(
        self, names: Iterable[str], by: str | None, published: bool, intervals: bool, seed: int
    ) -> list[Standings]:
        """For each dataset. A label need have results on only one of them."""
        datasets = [self.dataset(name) for name in dict.fromkeys(names)]
        if not datasets:
            raise TrackbenchError("the list of datasets is empty; name at least one")
        present = [labels_of(dataset, self.results) for dataset in datasets]
        unknown = set(self.labels).difference(*present)
        found = []
        for dataset, there in zip(datasets, present, strict=True):
            labels = tuple(one for one in self.labels if one in there or one in unknown)
            here = replace(self, labels=labels or self.labels)
            board = here.board(dataset, is_detailed=bool(by or intervals))
            found.append(Standings(board, by, published, intervals, seed))
        return found
