"""The one-pass rules of GOT-10k and TrackingNet, as their evaluation servers apply them."""

from dataclasses import replace
from typing import Any

import numpy as np

from trackbench.core.regions import Regions, enclosing_boxes, shifted
from trackbench.core.sequence import Sequence
from trackbench.core.trajectory import Trajectory
from trackbench.scoring.frame_scores import FrameScores
from trackbench.scoring.one_pass import OtbScorer
from trackbench.scoring.one_pass_metrics import ALL_PLOTS, share, showing
from trackbench.scoring.summary import Curve, Summary

AREAS = {
    "precision": "the area under the precision curve, up to 50 px",
    "normalised_precision": "the area under the curve of normalised precision",
}


class Got10kScorer(OtbScorer):
    """All visible frames but the first, pooled over sequences, with boxes cut to the image."""

    rules = "GOT-10k's rules"
    metrics = (
        share("ao", "AO", "the average overlap of all frames"),
        share("sr50", "SR 0.50", "the share of frames with an overlap above 0.5", "SR0.5"),
        share("sr75", "SR 0.75", "the share of frames with an overlap above 0.75", "SR0.75"),
        *OtbScorer.metrics,
    )
    repairs_empty_boxes = False
    overlap_thresholds = np.linspace(0, 1, 101)

    def summarise(self, measures: list[FrameScores]) -> Summary:
        return super().summarise([FrameScores.joined([replace(one, tags={}) for one in measures])])

    def weight(self, measure: FrameScores) -> float:
        return len(measure)

    def _adjusted(self, boxes: Regions, sequence: Sequence) -> Regions:
        corner = np.clip(boxes[:, :2], 0, sequence.size)
        return np.hstack([corner, np.clip(boxes[:, 2:], 0, sequence.size - corner)])

    def _counted(self, scores: FrameScores, sequence: Sequence, run: Trajectory) -> FrameScores:
        counts = np.arange(len(run)) > 0
        if sequence.absent is not None:
            counts &= ~sequence.absent[run.frames]
        return scores.only(counts)

    def _figures(self, found: dict[str, Curve], measures: list[FrameScores]) -> dict[str, Any]:
        figures = super()._figures(found, measures)
        same = {"ao": "mean_overlap", "sr50": "op50", "sr75": "op75"}
        return figures | {name: figures[other] for name, other in same.items()}


class TrackingNetScorer(OtbScorer):
    """Rounded boxes, 21 thresholds on every curve, and areas by the trapezoid rule."""

    rules = "TrackingNet's rules"
    metrics = (
        *(
            replace(metric, description=AREAS.get(metric.name, metric.description))
            for metric in showing("auc", "precision", "normalised_precision")
        ),
        replace(
            share("coverage", "Coverage", "the share of all frames with a box"), is_usual=False
        ),
    )
    plots = ALL_PLOTS
    repairs_empty_boxes = False
    counts_overlap_on_threshold = True
    overlap_thresholds = np.linspace(0, 1, 21)
    distance_thresholds_px = np.linspace(0, 50, 21)
    normalised_thresholds = np.linspace(0, 0.5, 21)

    def measure(self, sequence: Sequence, runs: list[Trajectory]) -> FrameScores:
        later = np.vstack([enclosing_boxes(run.regions[1:]) for run in runs])
        answered = np.count_nonzero(shifted(later, sequence.origin).sum(axis=1) > 0)
        coverage = (len(runs) + answered) / (len(runs) + len(later))  # The first box is the truth.
        return replace(super().measure(sequence, runs), coverage=float(coverage))

    def _adjusted(self, boxes: Regions, sequence: Sequence) -> Regions:
        return boxes.round()

    def _figures(self, found: dict[str, Curve], measures: list[FrameScores]) -> dict[str, Any]:
        areas = {name: np.trapezoid(one.y, one.x) / one.x[-1] for name, one in found.items()}
        return super()._figures(found, measures) | {
            "auc": areas["success"],
            "precision": areas["precision"],
            "normalised_precision": areas["normalised_precision"],
            "normalised_precision_auc": areas["normalised_precision"],
            "coverage": np.average([m.coverage for m in measures], weights=[*map(len, measures)]),
        }
