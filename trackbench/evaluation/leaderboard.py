"""The trackers that were scored under one experiment on one dataset, in order."""

from dataclasses import dataclass, field
from typing import Any

from trackbench.catalogue.benchmark import Evaluation
from trackbench.catalogue.dataset import Dataset
from trackbench.core.names import some
from trackbench.core.sequence import Sequence
from trackbench.errors import TrackbenchError
from trackbench.evaluation.diagnostics import Diagnostics
from trackbench.evaluation.entry import Entry
from trackbench.experiment.conventions import OFFICIAL
from trackbench.experiment.experiment import Experiment
from trackbench.scoring.declarations import Metric
from trackbench.scoring.scorer import Scorer

BREAKDOWNS = ("sequence", "attribute", "tag")
LEAST_GAP = 0.0001  # Papers print hundredths of a percent.


@dataclass(frozen=True)
class Leaderboard:
    """Entries, with the best first and the unranked last. `sequences` are those with truth."""

    dataset: Dataset
    experiment: Experiment
    scorer: Scorer[Any]
    sequences: list[Sequence]
    diagnostics: Diagnostics
    entries: list[Entry] = field(default_factory=list)
    convention: str = OFFICIAL
    papers_convention: str = OFFICIAL

    @classmethod
    def empty(
        cls, dataset: Dataset, evaluation: Evaluation, overlap: str = "raster"
    ) -> "Leaderboard":
        """Return a leaderboard without entries, whose scorer is ready for the dataset."""
        if overlap not in ("raster", "exact"):
            raise TrackbenchError(f"the overlap is raster or exact, not {overlap!r}")
        sequences = [sequence for sequence in dataset.sequences if not sequence.is_withheld]
        if not sequences:
            raise TrackbenchError(
                f"the truth of these {dataset.name} sequences is withheld, so only its server "
                f"can score them; `trackbench pack {dataset.name}` makes the submission"
            )
        scorer = evaluation.scorer.prepared(sequences, is_exact=overlap == "exact")
        diagnostics = Diagnostics(notes=[*dataset.notes, *scorer.notes(sequences)])
        conventions = evaluation.convention, evaluation.papers_convention
        return cls(dataset, evaluation.experiment, scorer, sequences, diagnostics, [], *conventions)

    def add(self, entry: Entry) -> None:
        """Put an entry in its place, and say why if it is not ranked."""
        rank_key = self.primary_metric.rank_key
        self.entries.append(entry)
        self.entries.sort(key=lambda e: (not e.is_ranked, rank_key(e.primary_score), e.label))
        if entry.missing:
            self.diagnostics.notes.append(
                f"{entry.label} is incomplete and so not ranked: it lacks {len(entry.missing)} of "
                f"{len(self.sequences)} sequences ({some(entry.missing)}); --sequences scores "
                "everyone on the same subset"
            )
        if entry.disturbed:
            self.diagnostics.notes.append(
                f"{entry.label} is disturbed and so not ranked: the machine was busy, and other "
                f"programs made it drop frames on {some(entry.disturbed)}; a rerun on a quiet "
                "machine redoes just those"
            )

    @property
    def primary_metric(self) -> Metric:
        return self.scorer.metrics[0]

    @property
    def title(self) -> str:
        """What was scored, with everything that makes figures incomparable."""
        return ", ".join([self.dataset.title, self.experiment.name, *self.conditions])

    @property
    def conditions(self) -> list[str]:
        """The parts of the title after the dataset and the experiment."""
        count, dataset = len(self.sequences), self.dataset
        full = dataset.full_size - (len(dataset.sequences) - count)
        how_many = "1 sequence" if count == 1 else f"{count} sequences"
        parts = [f"{count} of {full} sequences" if count < full else how_many]
        if self.experiment.is_real_time:
            budgets = sorted({budget_text(entry.budget_ms) for entry in self.entries})
            parts.append(f"budget {' and '.join(budgets)}")
        rules, benchmark = self.scorer.rules, dataset.benchmark
        is_benchmark = dataset.like or (benchmark.title and not benchmark.is_synthetic)
        if is_benchmark and self.convention == OFFICIAL:  # Other conventions name their rules.
            rules += " (official)"
        return [*parts, *self.scorer.conditions(), rules]

    @property
    def papers_scorer(self) -> Scorer[Any] | None:
        """The scorer of the convention that most papers report, unless that is in use."""
        if self.papers_convention == self.convention:
            return None
        return self.dataset.evaluation(
            self.experiment.name, convention=self.papers_convention
        ).scorer

    @property
    def gaps_to_papers(self) -> dict[Metric, float]:
        """The most that each usual figure would change by under the papers' convention."""
        gaps = {
            metric: max(
                (abs(e.gaps_to_papers.get(metric.name, 0)) for e in self.entries), default=0
            )
            for metric in self.scorer.metrics
        }
        return {metric: gap for metric, gap in gaps.items() if metric.is_usual and gap >= LEAST_GAP}

    @property
    def differs_from_papers(self) -> bool:
        return bool(self.gaps_to_papers)

    @property
    def footnotes(self) -> list[str]:
        """The sentences that must stay with a table of these entries."""
        notes = list(self.scorer.footnotes(self.sequences))
        if self.dataset.benchmark.has_withheld_test_set:
            notes.append(
                "These are sequences with public truth. Papers report the test set of "
                f"{self.dataset.benchmark.title}, which its server scores."
            )
        if gaps := self.gaps_to_papers:
            metric = max(gaps, key=gaps.__getitem__)
            notes.append(
                f"Most papers score {self.dataset.benchmark.title or self.dataset.like} as "
                f"--convention {self.papers_convention} does, which gives other figures "
                f"({metric.heading} differs by up to {gaps[metric]:.4f})."
            )
        averaged = (entry for entry in self.entries if entry.averaged_runs > 1)
        return notes + [f"{one.label} is the mean of {one.averaged_runs} runs." for one in averaged]

    @property
    def grouping(self) -> str | None:
        """How the dataset labels its difficulties: by `attribute`, by `tag` or not at all."""
        return next(filter(self.has, ("attribute", "tag")), None)

    def has(self, by: str) -> bool:
        """Tell whether the scores can be broken down by sequence, attribute or tag."""
        if by not in BREAKDOWNS:
            raise TrackbenchError(f"scores go by {', '.join(BREAKDOWNS)}, not by {by!r}")
        if by == "tag":
            has_tag_scores = type(self.scorer).by_tag is not Scorer.by_tag
            return has_tag_scores and any(sequence.tags for sequence in self.sequences)
        has_attributes = any(sequence.attributes for sequence in self.sequences)
        return by == "sequence" or (has_attributes and not self.lacking_attributes)

    @property
    def lacking_attributes(self) -> list[str]:
        """The sequences whose attributes this copy lacks, if it has those of others."""
        if not any(sequence.attributes for sequence in self.sequences):
            return []
        return [sequence.name for sequence in self.sequences if sequence.lacks_attributes]

    def why_not_by(self, by: str) -> str:
        """Say that the dataset has no attributes or tags, and how to get any that it could have."""
        name, attributes = self.dataset.name, self.dataset.benchmark.attributes
        if by == "attribute" and (lacking := self.lacking_attributes):
            advice = attributes.how_to_get(name) if attributes else "copy their files again"
            return (
                f"this copy of {name} lacks the attributes of {some(lacking)}, so scores by "
                f"attribute would be wrong: {advice}"
            )
        if by == "attribute" and attributes:
            return f"this copy of {name} has no attributes: {attributes.how_to_get(name)}"
        return f"{name} has no {by}s; break the scores down by sequence"


def budget_text(budget_ms: float | None) -> str:
    return "not recorded" if budget_ms is None else f"{budget_ms:g} ms"
