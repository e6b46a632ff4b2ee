"""The score of VOT's unsupervised experiment from 2020 on."""

from dataclasses import dataclass

import numpy as np

from trackbench.core.regions import Flags, Floats, is_present
from trackbench.core.sequence import Sequence
from trackbench.core.trajectory import Code, Trajectory
from trackbench.scoring.curves import success_curve
from trackbench.scoring.declarations import CurvePlot, Metric
from trackbench.scoring.modern_vot import ModernScorer, overlap_with
from trackbench.scoring.summary import Curve, Summary
from trackbench.scoring.unsupervised import THRESHOLDS
from trackbench.scoring.vot_rules import tags_and_rest


@dataclass(frozen=True)
class RunOverlaps:
    """A sequence's overlaps, with NaN on the frames that do not count; (runs, frames)."""

    overlaps: Floats
    tags: dict[str, Flags]


class AverageOverlapScorer(ModernScorer[RunOverlaps]):
    """The mean overlap where truth and result both have a region, weighing sequences by length."""

    rules = "VOT2020's rules"
    metrics = (
        Metric(
            "average_overlap",
            "Average overlap",
            is_share=True,
            short_heading="AO",
            description="the mean overlap of one run without resets",
        ),
    )
    plots = (
        CurvePlot("success", "Success", "Overlap threshold", "Success rate", "average_overlap"),
    )

    def measure(self, sequence: Sequence, runs: list[Trajectory]) -> RunOverlaps:
        with_truth, is_annotated = overlap_with(sequence), is_present(sequence.truth)
        overlaps = [with_truth.of(self.shapes(sequence, run), run.frames) for run in runs]
        counts = [is_annotated & (run.codes == Code.REPORTED) for run in runs]
        return RunOverlaps(np.where(counts, overlaps, np.nan), tags_and_rest(sequence))

    def summarise(self, measures: list[RunOverlaps]) -> Summary:
        counted = [one.overlaps[~np.isnan(one.overlaps)] for one in measures]
        counted = [overlaps if len(overlaps) else np.zeros(1) for overlaps in counted]
        weights = list(map(self.weight, measures))
        mean = np.average([overlaps.mean() for overlaps in counted], weights=weights)
        success = np.average([success_curve(one, THRESHOLDS) for one in counted], 0, weights)
        return Summary({"average_overlap": float(mean)}, {"success": Curve(THRESHOLDS, success)})

    def by_tag(self, measures: list[RunOverlaps]) -> dict[str, Summary]:
        tagged: dict[str, list[RunOverlaps]] = {}
        for one in measures:
            for tag, flags in one.tags.items():
                if not np.isnan(one.overlaps[:, flags]).all():
                    tagged.setdefault(tag, []).append(RunOverlaps(one.overlaps[:, flags], {}))
        return {tag: self.summarise(tagged[tag]) for tag in sorted(tagged)}

    def weight(self, measure: RunOverlaps) -> float:
        return float(measure.overlaps.shape[1])
