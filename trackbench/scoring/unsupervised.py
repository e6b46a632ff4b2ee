"""VOT's score for runs without resets."""

from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from trackbench.core.regions import Flags, Floats
from trackbench.core.sequence import Sequence
from trackbench.core.trajectory import Trajectory
from trackbench.scoring.curves import success_curve
from trackbench.scoring.one_pass_metrics import AUC, SUCCESS_PLOT
from trackbench.scoring.scorer import Scorer
from trackbench.scoring.summary import Curve, Summary
from trackbench.scoring.vot_rules import VotRules, tags_and_rest

THRESHOLDS = np.linspace(0, 1, 100)


@dataclass(frozen=True)
class MeanOverlaps:
    """Each frame's overlap, as the mean over a sequence's runs, and the frames of each tag."""

    per_frame: Floats
    tags: dict[str, Flags]


@dataclass
class UnsupervisedScorer(Scorer[MeanOverlaps]):
    """Gives what VOT calls AUC: the mean overlap of all frames pooled, with the first as 0."""

    vot_rules: VotRules = field(default_factory=VotRules)

    metrics = (replace(AUC, description="the mean overlap of all frames, without resets"),)
    plots = (SUCCESS_PLOT,)

    def __post_init__(self) -> None:
        self.rules = self.vot_rules.name

    def measure(self, sequence: Sequence, runs: list[Trajectory]) -> MeanOverlaps:
        overlaps = np.nan_to_num([self.overlaps(sequence, run) for run in runs]).mean(axis=0)
        counted = sequence.visible if self.vot_rules.leaves_out_unannotated else slice(None)
        tags = {tag: flags[counted] for tag, flags in tags_and_rest(sequence).items()}
        return MeanOverlaps(overlaps[counted], tags)

    def summarise(self, measures: list[MeanOverlaps]) -> Summary:
        overlaps = np.concatenate([one.per_frame for one in measures])
        if len(overlaps) == 0:
            return Summary({"auc": None})
        success = Curve(THRESHOLDS, success_curve(overlaps, THRESHOLDS))
        return Summary({"auc": float(overlaps.mean())}, {"success": success})

    def by_tag(self, measures: list[MeanOverlaps]) -> dict[str, Summary]:
        tags = sorted({tag for one in measures for tag, flags in one.tags.items() if flags.any()})
        return {
            tag: self.summarise(
                [MeanOverlaps(m.per_frame[m.tags[tag]], {}) for m in measures if tag in m.tags]
            )
            for tag in tags
        }

    def weight(self, measure: MeanOverlaps) -> float:
        return len(measure.per_frame)

    def overlaps(self, sequence: Sequence, run: Trajectory) -> Floats:
        return self.vot_rules.overlaps(sequence, run)

    def prepared(self, sequences: list[Sequence], is_exact: bool) -> "UnsupervisedScorer":
        return UnsupervisedScorer(replace(self.vot_rules, is_exact=is_exact))

    def conditions(self) -> list[str]:
        return self.vot_rules.conditions()

    def context(self, sequences: list[Sequence]) -> dict[str, Any]:
        return self.vot_rules.context(sequences)

    def footnotes(self, sequences: list[Sequence]) -> list[str]:
        return self.vot_rules.footnotes(sequences)
