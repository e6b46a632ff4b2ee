"""The trackers that were scored under one experiment on one dataset, in order."""

from dataclasses import dataclass, field
from typing import Any

from trackbench.catalogue.benchmark import Evaluation
from trackbench.catalogue.dataset import Dataset
from trackbench.core.sequence import Sequence
from trackbench.errors import TrackbenchError
from trackbench.evaluation.diagnostics import Diagnostics
from trackbench.evaluation.entry import Entry
from trackbench.experiment.experiment import Experiment
from trackbench.scoring.declarations import Metric
from trackbench.scoring.scorer import Scorer

BREAKDOWNS = ("sequence", "attribute", "tag")
MOST_NAMED = 5


@dataclass(frozen=True)
class Leaderboard:
    """Entries, with the best first and the unranked last. `sequences` are those with truth."""

    dataset: Dataset
    experiment: Experiment
    scorer: Scorer[Any]
    sequences: list[Sequence]
    diagnostics: Diagnostics
    entries: list[Entry] = field(default_factory=list)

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
        return cls(dataset, evaluation.experiment, scorer, sequences, diagnostics)

    def add(self, entry: Entry) -> None:
        """Put an entry in its place, and say why if it is not ranked."""
        rank_key = self.primary_metric.rank_key
        self.entries.append(entry)
        self.entries.sort(key=lambda e: (not e.is_ranked, rank_key(e.primary_score), e.label))
        if entry.missing:
            self.diagnostics.notes.append(
                f"{entry.label} is incomplete and so not ranked: it lacks {len(entry.missing)} of "
                f"{len(self.sequences)} sequences ({_some(entry.missing)}); --sequences scores "
                "everyone on the same subset"
            )
        if entry.disturbed:
            self.diagnostics.notes.append(
                f"{entry.label} is disturbed and so not ranked: the machine was busy, and other "
                f"programs made it drop frames on {_some(entry.disturbed)}; a rerun on a quiet "
                "machine redoes just those"
            )

    @property
    def primary_metric(self) -> Metric:
        return self.scorer.metrics[0]

    @property
    def title(self) -> str:
        """What was scored, with everything that makes figures incomparable."""
        count = len(self.sequences)
        full = self.dataset.full_size - (len(self.dataset.sequences) - count)
        how_many = "1 sequence" if count == 1 else f"{count} sequences"
        parts = [
            self.dataset.title,
            self.experiment.name,
            f"{count} of {full} sequences" if count < full else how_many,
        ]
        if self.experiment.is_real_time:
            budgets = sorted({budget_text(entry.budget_ms) for entry in self.entries})
            parts.append(f"budget {' and '.join(budgets)}")
        return ", ".join([*parts, *self.scorer.conditions(), self.scorer.rules])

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
        return by == "sequence" or any(sequence.attributes for sequence in self.sequences)


def budget_text(budget_ms: float | None) -> str:
    return "not recorded" if budget_ms is None else f"{budget_ms:g} ms"


def _some(names: list[str]) -> str:
    return ", ".join(names if len(names) <= MOST_NAMED else [*names[:MOST_NAMED], "…"])
