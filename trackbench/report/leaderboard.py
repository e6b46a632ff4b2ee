"""Score every label of one experiment on one dataset."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

from trackbench.catalogue import Dataset
from trackbench.core.regions import Floats
from trackbench.core.sequence import Sequence
from trackbench.core.trajectory import Trajectory
from trackbench.errors import TrackbenchError
from trackbench.experiment.protocols import Experiment
from trackbench.scoring import eao, one_pass, vot
from trackbench.scoring.summary import Ratio, Scorer, Summary, call_seconds, effort
from trackbench.store.labels import find_labels
from trackbench.store.record import Record

BREAKDOWNS = ("sequence", "attribute", "tag")
Parts = dict[str, tuple[int, Summary]]
"""By the name of a sequence, attribute or tag: how many sequences it covers, and their scores."""

Observer = Callable[[str, Sequence, list[Trajectory]], None]
"""Is shown each label's runs on each sequence, which a leaderboard does not keep."""


@dataclass(frozen=True)
class Entry:
    """One tracker's scores. Only a detailed leaderboard keeps `measures` and the calls' times."""

    label: str
    sequences: int
    is_complete: bool
    summary: Summary
    effort: dict[str, float | None]
    budget_ms: float | None
    record: Record | None
    measures: dict[Sequence, Any]
    seconds: Floats

    @property
    def name(self) -> str:
        return marked(self.label, self.is_complete)

    @property
    def headline(self) -> float:
        return next(iter(self.summary.metrics.values())) or 0.0


@dataclass
class Leaderboard:
    """Entries, best first and incomplete ones last.

    `faults` are results that could not be used, and `notes` things that a reader should know.
    Breakdowns, intervals and plots need it to be detailed, which costs memory for every frame.
    """

    dataset: Dataset
    experiment: Experiment
    overlap: str = "raster"
    is_detailed: bool = False
    observer: Observer | None = None
    entries: list[Entry] = field(default_factory=list)
    faults: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)

    def __post_init__(self) -> None:
        if self.overlap not in ("raster", "exact"):
            raise TrackbenchError(f"the overlap is raster or exact, not {self.overlap!r}")
        self.sequences = [one for one in self.dataset.sequences if not one.is_withheld]
        if not self.sequences:
            raise TrackbenchError(
                f"the truth of these {self.dataset.name} sequences is withheld, so only its server "
                f"can score them; `trackbench pack {self.dataset.name}` makes the submission"
            )
        self._parts: dict[tuple[str, str], Parts] = {}
        self.interval: tuple[int, int] | None = None
        self.rule = vot.OverlapRule(self.overlap == "exact", self.dataset.benchmark.vot2015_overlap)
        self._scorer = self._choose_scorer()

    def add_stored(self, results: Path, labels: Iterable[str] = ()) -> "Leaderboard":
        """Score the labels asked for, or all that have results for this experiment."""
        labels, absent = list(labels), []
        for stored in find_labels(self.dataset, self.experiment, results, labels):
            runs, record = stored.read(self.sequences), stored.record
            budget_ms = record.budget_ms if record else None
            try:
                has_runs = self.add(stored.folder.name, runs, budget_ms, record)
                if not (has_runs or stored.faults):
                    absent.append(stored.explain_absence())
            except TrackbenchError as error:
                stored.faults.append(str(error))
            self.faults += stored.faults
            self.notes += stored.notes
        if labels or not self.entries:
            self.faults += absent
        else:
            self.notes += absent
        if not self.entries:
            raise TrackbenchError(
                "\n".join(dict.fromkeys(self.faults))
                or f"no results in {self.dataset.result_folders(results)[0]}; run a tracker, or "
                "put a folder of another toolkit's results there"
            )
        return self

    def add(
        self,
        label: str,
        runs: Iterator[tuple[Sequence, list[Trajectory]]],
        budget_ms: float | None,
        record: Record | None = None,
    ) -> bool:
        """Score one tracker, a sequence at a time; False if it has no runs."""
        measures: dict[Sequence, Any] = {}
        made: list[Trajectory] = []
        empty = 0
        for sequence, trajectories in runs:
            try:
                measures[sequence] = self._scorer.measure(sequence, trajectories)
            except vot.NoResetsError as error:
                raise TrackbenchError(f"{label}: {error}") from None
            made += trajectories
            if self.observer:
                self.observer(label, sequence, trajectories)
            if self.experiment.is_one_pass:
                empty += sum(int(one_pass.is_empty(run, sequence).sum()) for run in trajectories)
        if not measures:
            return False
        is_complete = len(measures) == len(self.sequences)
        summary = self._scorer.summarise(list(measures.values()))
        self.entries.append(
            Entry(
                label,
                len(measures),
                is_complete,
                summary,
                effort(made, empty),
                budget_ms,
                record,
                measures if self.is_detailed else {},
                call_seconds(made) if self.is_detailed else np.empty(0),
            )
        )
        self.entries.sort(key=lambda entry: (not entry.is_complete, -entry.headline, entry.label))
        if not is_complete:
            missing = [one.name for one in self.sequences if one not in measures]
            self.notes.append(
                f"{label} is incomplete and so not ranked: it lacks {len(missing)} of "
                f"{len(self.sequences)} sequences ({', '.join(missing[:5])}"
                f"{', …' * (len(missing) > 5)}); --sequences scores everyone on the same subset"
            )
        return True

    @property
    def title(self) -> str:
        """What was scored, with everything that makes figures incomparable."""
        dataset, count = self.dataset, len(self.sequences)
        full = dataset.full_size - (len(dataset.sequences) - count)
        parts = [
            dataset.title,
            self.experiment.name,
            f"{count} of {full} sequences"
            if count < full
            else f"{count} sequence{'s' * (count > 1)}",
        ]
        if self.experiment.budget_ms is not None:
            budgets = sorted({budget_text(entry.budget_ms) for entry in self.entries})
            parts.append(f"budget {' and '.join(budgets)}")
        if self.interval:
            estimated = self.interval != dataset.benchmark.eao_interval
            parts.append(
                "EAO over {}–{} frames".format(*self.interval) + " (estimated)" * estimated
            )
        if self.overlap == "exact" and not self.experiment.is_one_pass:
            parts.append("exact overlap")
        return ", ".join(parts)

    @property
    def grouping(self) -> str | None:
        """How the dataset labels its difficulties: by `attribute`, by `tag` or not at all."""
        return next(filter(self.has, ("attribute", "tag")), None)

    def has(self, by: str) -> bool:
        """Whether the scores can be broken down by sequence, attribute or tag."""
        if by not in BREAKDOWNS:
            raise TrackbenchError(f"scores go by {', '.join(BREAKDOWNS)}, not by {by!r}")
        return by == "sequence" or any(
            one.attributes if by == "attribute" else one.tags for one in self.sequences
        )

    def require(self, by: str | None) -> None:
        if by and not self.has(by):
            raise TrackbenchError(f"{self.dataset.name} has no {by}s; try --by sequence")

    def parts(self, entry: Entry, by: str) -> Parts:
        """An entry's scores per sequence, attribute or tag."""
        if (entry.label, by) not in self._parts:
            self._parts[entry.label, by] = self._broken_down(entry.measures, by)
        return self._parts[entry.label, by]

    def ratios(self, entry: Entry) -> dict[str, Ratio]:
        """An entry's scores in the form that can be resampled."""
        return self._scorer.ratios(list(entry.measures.values()))

    def _broken_down(self, measures: dict[Sequence, Any], by: str) -> Parts:
        if by == "tag":
            tags = [vot.tags_and_rest(sequence) for sequence in measures]
            return {
                tag: (sum(tag in one and bool(one[tag].any()) for one in tags), summary)
                for tag, summary in self._scorer.by_tag(list(measures.values())).items()
            }
        groups: dict[str, list[Any]] = {}
        for sequence, measure in measures.items():
            for name in [sequence.name] if by == "sequence" else sequence.attributes:
                groups.setdefault(name, []).append(measure)
        return {
            name: (len(groups[name]), self._scorer.summarise(groups[name]))
            for name in sorted(groups)
        }

    def _choose_scorer(self) -> Scorer[Any]:
        benchmark = self.dataset.benchmark
        if self.experiment.is_one_pass:
            return one_pass.RULES[benchmark.rule](is_spatial=self.experiment.name == "sre")
        if not self.experiment.resets:
            return vot.Unsupervised(self.rule)
        if benchmark.fetched_as == "vot" and not any(one.tags for one in self.sequences):
            self.notes.append("there are no tag files, so the weighted figures are not the papers'")
        lengths = [len(sequence) for sequence in self.sequences]
        official, longest = benchmark.eao_interval, max(lengths)
        # An interval that no sequence reaches would give every tracker an EAO of 0.
        self.interval = (
            official if official and official[0] <= longest else eao.typical_lengths(lengths)
        )
        if self.interval[1] > longest:
            self.notes.append(
                f"the longest sequence here has {longest} frames, and the lengths from there to "
                f"{self.interval[1]} count as 0 in EAO; do not compare it with published figures"
            )
        return vot.Resets(self.interval, longest, self.rule)


def budget_text(budget_ms: float | None) -> str:
    return "not recorded" if budget_ms is None else f"{budget_ms:g} ms"


def marked(label: str, is_complete: bool) -> str:
    return label + " (incomplete)" * (not is_complete)
