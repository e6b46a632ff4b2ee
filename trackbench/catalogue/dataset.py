"""A dataset that has been found on disk."""

from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

from trackbench.catalogue.benchmark import Benchmark, Evaluation
from trackbench.catalogue.benchmarks import BENCHMARKS, OTHER_DATASETS
from trackbench.core.names import NameIndex, folded, safe_name
from trackbench.core.parallel import in_parallel, in_parts
from trackbench.core.sequence import Sequence
from trackbench.datasets.listing import Listing
from trackbench.errors import TrackbenchError
from trackbench.experiment.conventions import OFFICIAL

PARTS = 24  # in which the sequences are shared among the cores


@dataclass(frozen=True)
class Dataset:
    """A benchmark's sequences on disk, or a user's own.

    Attributes:
        name: The benchmark's name, or the folder's.
        benchmark: How it is read, run and scored.
        listing: How to load each sequence that it has.
        chosen: The names of the sequences that were asked for.
        like: The benchmark whose rules it borrows, if any.
        notes: What the user should know of how it was read.

    Example:
        >>> import trackbench
        >>> demo = trackbench.open_dataset("demo", sequences=["blur", "rotation"])
        >>> demo.chosen, demo.full_size
        (('rotation', 'blur'), 6)
    """

    name: str
    benchmark: Benchmark
    listing: Listing
    chosen: tuple[str, ...]
    like: str | None = None
    notes: tuple[str, ...] = ()

    @cached_property
    def sequences(self) -> list[Sequence]:
        """The chosen sequences, loaded."""
        loaders = [load for name in self.chosen if (load := self.listing[name])]
        is_built_in = (self.like or self.name) in BENCHMARKS or self.benchmark in OTHER_DATASETS
        each = in_parallel if is_built_in else map  # What a plug-in loads may not pickle.
        parts = each(lambda part: [load() for load in part], in_parts(loaders, PARTS))
        return [sequence for part in parts for sequence in part]

    @cached_property
    def names(self) -> NameIndex:
        """Finds the sequence that a result file is named after."""
        return NameIndex(self.listing, self.benchmark.result_prefix)

    @property
    def title(self) -> str:
        if self.like:
            return f"{self.name} (like {self.like})"
        return f"{self.name} (synthetic)" if self.benchmark.is_synthetic else self.name

    @property
    def full_size(self) -> int:
        return max(self.benchmark.size or 0, len(self.listing))

    def evaluation(
        self,
        name: str | None,
        budget_ms: float | None = None,
        repetitions: int | None = None,
        convention: str = OFFICIAL,
    ) -> Evaluation:
        """Return the named experiment, or else the default one, with a convention's scorer."""
        by_name = {one.experiment.name: one for one in self.benchmark.evaluations}
        if (found := by_name.get(name or self.benchmark.experiment)) is None:
            raise TrackbenchError(
                f"{self.name} has no experiment {name!r}; choose from {', '.join(by_name)}"
            )
        experiment = found.experiment.configured(budget_ms, repetitions)
        return replace(found, experiment=experiment).under(convention)

    def result_folders(self, results: Path) -> list[Path]:
        """Return where its results are written, and then where else they are read."""
        names = (self.name, self.benchmark.results_from)
        return [subfolder(results, name) for name in names if name]

    def label_folder(self, results: Path, label: str) -> Path:
        """Return where a label's results are written."""
        return subfolder(results, self.name) / safe_name(label, "label")

    def related_folders(self, results: Path) -> list[Path]:
        """Return the result folders of the other benchmarks that share sequences with this one."""
        if BENCHMARKS.get(self.name) is not self.benchmark:
            return self.result_folders(results)[1:]
        whole = self.benchmark.results_from or self.name
        family = [name for name, one in BENCHMARKS.items() if whole in (name, one.results_from)]
        return [subfolder(results, name) for name in family if name != self.name]


def subfolder(folder: Path, name: str) -> Path:
    """Return `folder/name`, in whatever letter case it exists."""
    alike = (path for path in folder.glob("*") if folded(path.name) == folded(name))
    return folder / name if (folder / name).exists() else next(alike, folder / name)
