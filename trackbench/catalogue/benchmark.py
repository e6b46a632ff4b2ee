"""What a benchmark is: a way to read a dataset, and the ways to run and score it."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, Literal

from trackbench.datasets.attributes import Attributes
from trackbench.datasets.listing import Listing, Reader
from trackbench.experiment.conventions import OFFICIAL, convention_named
from trackbench.experiment.experiment import Experiment
from trackbench.scoring.scorer import Scorer
from trackbench.store.foreign import EXACT_LENGTHS, LengthRules
from trackbench.store.pack import Packer

DownloadFormat = Literal["zip files", "zip per class", "one zip", "description.json"]


@dataclass(frozen=True)
class Evaluation:
    """An experiment, with the scorer for its results.

    Attributes:
        lengths: What the scorer does with another toolkit's results of the wrong length.
        conventions: By a toolkit's name, its own scorer and length rules for this experiment.
        papers_convention: The convention that most papers report.
        convention: The one that `scorer` and `lengths` belong to.

    Example:
        >>> import trackbench
        >>> evaluation = trackbench.BENCHMARKS["vot2017"].evaluations[0]
        >>> evaluation.experiment.name, evaluation.scorer.metrics[0].name
        ('baseline', 'eao')
    """

    experiment: Experiment
    scorer: Scorer[Any]
    lengths: LengthRules = EXACT_LENGTHS
    conventions: Mapping[str, tuple[Scorer[Any], LengthRules]] = field(default_factory=dict)
    papers_convention: str = OFFICIAL
    convention: str = OFFICIAL

    def under(self, convention: str) -> "Evaluation":
        """Return the evaluation by a toolkit's rules, or as it is if that has none for it."""
        convention_named(convention)
        if convention not in self.conventions:
            return self
        scorer, lengths = self.conventions[convention]
        return replace(self, scorer=scorer, lengths=lengths, convention=convention)


@dataclass(frozen=True)
class Benchmark:
    """A dataset's layout, and the rules of those who published it.

    The first group of attributes comes along with `--like`. The rest hold only under its own name.

    Attributes:
        reader: Lists the sequences in a folder.
        evaluations: The experiments that it can be run under. The first is the default.
        layout: What its folder holds, in words.
        result_prefix: What pytracking puts before the sequences' names in its result files.
        submission: Writes the files that its evaluation server takes.
        copies: Writers for other toolkits that are particular to it, by the toolkit's name.
        archive: The experiments that go into the archive for VOT's server, if it takes one.
        usual_metrics: The names of the metrics that a paper's main table shows for its default
            experiment. Without them, those are all that the scorer shows.

        title: Its name as papers write it.
        is_scored_by_server: Papers report it from a server, since its truth is withheld.
        has_withheld_test_set: Its name covers several splits, and what can be scored here is not
            the one that papers report.
        size: How many sequences it has in full.
        source: Where to get it.
        download_format: How `source` serves it, if it can be downloaded from there: a zip file
            for each video, for each of LaSOT's classes or for all, or VOT's `description.json`.
        select: Takes a folder's listing, and keeps the sequences that belong.
        attributes: Its attributes, if they are published apart from its sequences.
        data_from: Another folder, such as a benchmark's, that holds this one's data too.
        results_from: A benchmark that has all of this one's sequences, so that its results count.
        is_synthetic: It is generated, and its scores say nothing of real video.

    Example:
        >>> import trackbench
        >>> one_pass = Evaluation(Experiment("ope", trackbench.OPE_FILES), trackbench.OtbScorer())
        >>> drones = Benchmark(trackbench.FolderReader(frames="{name}/img"), (one_pass,), size=70)
        >>> drones.experiment
        'ope'
    """

    reader: Reader
    evaluations: tuple[Evaluation, ...]
    layout: str = "its sequences"
    result_prefix: str = ""
    submission: Packer | None = None
    copies: Mapping[str, Packer] = field(default_factory=dict)
    archive: tuple[str, ...] = ()
    usual_metrics: tuple[str, ...] = ()

    title: str = ""
    is_scored_by_server: bool = False
    size: int | None = None
    source: str = ""
    download_format: DownloadFormat | None = None
    select: Callable[[Listing, Path], Listing] | None = None
    attributes: Attributes | None = None
    data_from: str | None = None
    results_from: str | None = None
    is_synthetic: bool = False
    has_withheld_test_set: bool = False

    @property
    def experiment(self) -> str:
        """The name of its default experiment."""
        return self.evaluations[0].experiment.name

    @property
    def eao_interval(self) -> tuple[int, int] | None:
        """The official range of sequence lengths for EAO, ends included, if it has one."""
        return getattr(self.evaluations[0].scorer, "official_interval", None)

    def rules_only(self) -> "Benchmark":
        """Return the benchmark without what it knows of its own sequences."""
        return Benchmark(
            self.reader,
            self.evaluations,
            self.layout,
            self.result_prefix,
            self.submission,
            self.copies,
            self.archive,
            self.usual_metrics,
        )
