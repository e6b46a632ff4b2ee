"""Tracking precision, recall and F-score (Lukežič et al., 2018), as in vot-toolkit 0.9.0."""

from dataclasses import dataclass

import numpy as np

from trackbench.core.regions import Flags, Floats
from trackbench.core.sequence import Sequence
from trackbench.core.trajectory import Trajectory
from trackbench.scoring.declarations import CurvePlot, Metric, RankingPlot
from trackbench.scoring.modern_vot import ModernScorer, overlap_with
from trackbench.scoring.summary import Curve, Ratio, Summary, quotient

FINITE_THRESHOLDS = 98


def confidence_thresholds(confidences: Floats) -> Floats:
    """Return up to 100 thresholds from +∞ down to −∞, spread evenly over a tracker's confidences.

    Args:
        confidences: Those of all frames of all sequences.

    Example:
        >>> thresholds = confidence_thresholds(np.arange(1000.0))
        >>> len(thresholds), thresholds[:3].tolist(), thresholds[-3:].tolist()
        (100, [inf, 989.0, 979.0], [19.0, 9.0, -inf])
    """
    ranked = np.sort(confidences)[::-1]
    if len(ranked) > FINITE_THRESHOLDS:
        margin = len(ranked) // FINITE_THRESHOLDS
        places = np.linspace(margin, len(ranked) - margin, FINITE_THRESHOLDS)
        ranked = ranked[np.rint(places).astype(int)]
    return np.concatenate([[np.inf], ranked, [-np.inf]])


def precision_and_recall(
    overlaps: Floats, confidences: Floats, visible: int, thresholds: Floats
) -> tuple[Floats, Floats]:
    """Return one run's precision and recall over the frames at or above each threshold.

    Args:
        overlaps: (frames,).
        confidences: (frames,).
        visible: On how many frames the target is there.
        thresholds: (thresholds,).

    Returns:
        Those frames' mean overlap, or 1 if there are none; and their summed overlap over `visible`.

    Example:
        >>> overlaps, confidences = np.array([0.75, 0.25, 0]), np.array([0.9, 0.5, 0.1])
        >>> found = precision_and_recall(overlaps, confidences, 2, np.array([1, 0.9, 0.5]))
        >>> [one.tolist() for one in found]
        [[1.0, 0.75, 0.5], [0.0, 0.375, 0.5]]
    """
    order = np.argsort(-confidences)
    chosen = np.searchsorted(-confidences[order], -thresholds, side="right")
    sums = np.append(0, np.cumsum(overlaps[order]))[chosen]
    return np.where(chosen > 0, sums / np.maximum(chosen, 1), 1), sums / max(visible, 1)


@dataclass(frozen=True)
class LongTermMeasure:
    """One sequence's overlaps and confidences, (runs, frames), and where its target is visible.

    A confidence of −∞ is a NaN in another toolkit's file, which no threshold takes.
    """

    overlaps: Floats
    confidences: Floats
    visible: Flags
    tags: dict[str, Flags]


class LongTermScorer(ModernScorer[LongTermMeasure]):
    """Gives the best F-score over the thresholds on confidence, with its precision and recall."""

    rules = "VOT's long-term rules"
    metrics = tuple(
        Metric(name, heading, is_share=True, short_heading=short, description=description)
        for name, heading, short, description in (
            (
                "f_score",
                "F-score",
                "F",
                "precision and recall's harmonic mean, at its best threshold",
            ),
            ("precision", "Precision", "Pr", "the mean overlap where the tracker is sure enough"),
            ("recall", "Recall", "Re", "that overlap as a share of all frames with a target"),
        )
    )
    plots = (
        CurvePlot(
            "precision_recall",
            "Precision–recall",
            "Recall",
            "Precision",
            "f_score",
            x_limits=(0, 1),
        ),
        CurvePlot(
            "f_score",
            "F-score",
            "Confidence threshold, by rank from the highest",
            "F-score",
            "f_score",
        ),
        RankingPlot("f_score_ranking", "F-score ranking", "F-score"),
    )

    def measure(self, sequence: Sequence, runs: list[Trajectory]) -> LongTermMeasure:
        with_truth = overlap_with(sequence)
        overlaps = np.array([with_truth.of(self.shapes(sequence, run), run.frames) for run in runs])
        confidences = np.zeros(overlaps.shape)  # As in VOT's files, no confidence counts as 0.
        for row, run in zip(confidences, runs, strict=True):
            given = run.confidences[: len(run)]
            row[: len(given)] = np.where(np.isnan(given), 0, given)
        return LongTermMeasure(overlaps, confidences, sequence.visible, dict(sequence.tags))

    def summarise(self, measures: list[LongTermMeasure]) -> Summary:
        precision, recall = (one.mean(axis=0) for one in _curves(measures))
        f_scores = quotient(2 * precision * recall, precision + recall)
        best = f_scores.argmax()  # On a tie, the highest threshold.
        figures = {"f_score": f_scores[best], "precision": precision[best], "recall": recall[best]}
        return Summary(
            {name: float(value) for name, value in figures.items()},
            {
                "precision_recall": Curve(recall, precision),
                "f_score": Curve(np.linspace(0, 1, len(f_scores)), f_scores),
            },
        )

    def ratios(self, measures: list[LongTermMeasure]) -> dict[str, Ratio]:
        """Return the figures with the threshold held where it is best for all the sequences.

        F is no mean over sequences. But F = 2(R²·P + P²·R) / (P + R)², and with those two weights
        held too, it is a mean: exact on the whole set, and right to first order on a resample.
        """
        precisions, recalls = _curves(measures)
        p, r = precisions.mean(axis=0), recalls.mean(axis=0)
        best, each_once = quotient(2 * p * r, p + r).argmax(), np.ones(len(measures))
        parts = quotient(2 * (r**2 * precisions + p**2 * recalls), (p + r) ** 2)
        found = {"f_score": parts, "precision": precisions, "recall": recalls}
        return {name: Ratio.mean_of(values[:, best], each_once) for name, values in found.items()}

    def by_tag(self, measures: list[LongTermMeasure]) -> dict[str, Summary]:
        tagged: dict[str, list[LongTermMeasure]] = {}
        for one in measures:
            for tag, flags in one.tags.items():
                if one.visible[flags].any():
                    frames = one.overlaps[:, flags], one.confidences[:, flags], one.visible[flags]
                    tagged.setdefault(tag, []).append(LongTermMeasure(*frames, {}))
        return {tag: self.summarise(tagged[tag]) for tag in sorted(tagged)}


def _curves(measures: list[LongTermMeasure]) -> tuple[Floats, Floats]:
    """Return each sequence's mean precision and recall; two of (sequences, thresholds)."""
    pooled = np.concatenate([one.confidences.ravel() for one in measures])
    thresholds, found = confidence_thresholds(pooled[pooled > -np.inf]), []
    for one in measures:
        visible, runs = int(one.visible.sum()), zip(one.overlaps, one.confidences, strict=True)
        curves = [
            precision_and_recall(
                overlaps[sure > -np.inf], sure[sure > -np.inf], visible, thresholds
            )
            for overlaps, sure in runs
        ]
        found.append(np.mean(curves, axis=0))
    precisions, recalls = np.swapaxes(found, 0, 1)
    return precisions, recalls
