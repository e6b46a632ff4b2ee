"""Success and precision, by the rules of OTB, LaSOT, GOT-10k and TrackingNet, and by plain ones."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from trackbench.core.overlap import box_overlap
from trackbench.core.regions import Flags, Floats, Regions, enclosing_boxes, shifted
from trackbench.core.sequence import Sequence
from trackbench.core.trajectory import Trajectory
from trackbench.experiment.starts import SRE_SCALES
from trackbench.scoring import curves
from trackbench.scoring.declarations import CurvePlot, Metric, Plot
from trackbench.scoring.scorer import Scorer
from trackbench.scoring.summary import Curve, Summary
from trackbench.scoring.unannotated import left_out_context, left_out_footnotes

AUC = Metric("auc", "AUC")
PRECISION = Metric("precision", "Precision")
NORMALISED_PRECISION = Metric("normalised_precision", "Norm. precision")
SUCCESS_PLOT = CurvePlot("success", "Success", "Overlap threshold", "Success rate", "auc")
PRECISION_PLOT = CurvePlot(
    "precision", "Precision", "Location error threshold (px)", "Precision", "precision"
)
NORMALISED_PRECISION_PLOT = CurvePlot(
    "normalised_precision",
    "Normalised precision",
    "Normalised location error threshold",
    "Precision",
    "normalised_precision",
)
AT_20 = 20  # the index of both 20 px and 0.20


@dataclass(frozen=True)
class FrameScores:
    """A sequence's runs, pooled frame by frame. A miss has overlap −1 and infinite distances."""

    overlap: Floats
    distance_px: Floats
    normalised_distance: Floats
    tags: dict[str, Flags]

    def __len__(self) -> int:
        return len(self.overlap)

    def only(self, frames: Flags) -> "FrameScores":
        tags = {tag: flags[frames] for tag, flags in self.tags.items()}
        columns = self.overlap, self.distance_px, self.normalised_distance
        overlap, distance_px, normalised = (column[frames] for column in columns)
        return FrameScores(overlap, distance_px, normalised, tags)

    @classmethod
    def joined(cls, parts: list["FrameScores"]) -> "FrameScores":
        """Return several as one, with the tags of the first."""
        if len(parts) == 1:
            return parts[0]
        return cls(
            np.concatenate([part.overlap for part in parts]),
            np.concatenate([part.distance_px for part in parts]),
            np.concatenate([part.normalised_distance for part in parts]),
            {tag: np.concatenate([part.tags[tag] for part in parts]) for tag in parts[0].tags},
        )


class OtbScorer(Scorer[FrameScores]):
    """OTB's rules (Wu, Lim and Yang, 2013): a curve per sequence, and then their plain mean.

    The other one-pass scorers are subclasses that say where their benchmark departs from these.

    Example:
        >>> import trackbench
        >>> blur = trackbench.open_dataset("demo", sequences=["blur"]).sequences[0]
        >>> scorer, perfect = OtbScorer(), Trajectory.of_regions(blur.boxes)
        >>> metrics = scorer.summarise([scorer.measure(blur, [perfect])]).metrics
        >>> round(21 * metrics["auc"], 6), metrics["precision"]
        (20.0, 1.0)
    """

    rules = "OTB's rules"
    metrics: tuple[Metric, ...] = (AUC, PRECISION)
    plots: tuple[Plot, ...] = (SUCCESS_PLOT, PRECISION_PLOT)
    repairs_empty_boxes = True
    counts_overlap_on_threshold = False
    overlap_thresholds = curves.matlab_range(1, 21)
    distance_thresholds_px = np.arange(51.0)
    normalised_thresholds = np.arange(51) / 100

    def measure(self, sequence: Sequence, runs: list[Trajectory]) -> FrameScores:
        return FrameScores.joined(
            [self._counted(self._compare(sequence, run), sequence, run) for run in runs]
        )

    def summarise(self, measures: list[FrameScores]) -> Summary:
        measures = [one for one in measures if len(one)]
        if not measures:
            return Summary({metric.name: None for metric in self.metrics})
        found = self._curves(measures)
        figures = self._figures(found, measures)
        return Summary({metric.name: float(figures[metric.name]) for metric in self.metrics}, found)

    def by_tag(self, measures: list[FrameScores]) -> dict[str, Summary]:
        tagged: dict[str, list[FrameScores]] = {}
        for measure in measures:
            for tag, flags in measure.tags.items():
                if flags.any():
                    tagged.setdefault(tag, []).append(measure.only(flags))
        return {tag: self.summarise(tagged[tag]) for tag in sorted(tagged)}

    def weight(self, measure: FrameScores) -> float:
        return 1.0 if len(measure) else 0.0

    def regions(self, sequence: Sequence, run: Trajectory) -> Regions:
        boxes = enclosing_boxes(run.regions)
        if self.repairs_empty_boxes:
            return curves.repaired(boxes, sequence.boxes[run.frames])
        return boxes

    def overlaps(self, sequence: Sequence, run: Trajectory) -> Floats:
        overlaps = np.maximum(self._compare(sequence, run).overlap, 0)
        return np.where(sequence.visible[run.frames], overlaps, np.nan)

    def unanswered(self, sequence: Sequence, run: Trajectory) -> int:
        empty = curves.is_empty(run.regions, sequence.boxes[run.frames])
        return run.counters.unanswered + int(empty.sum())

    def _compare(self, sequence: Sequence, run: Trajectory) -> FrameScores:
        """Compare a run with the truth on every frame, in the numbers that their files hold."""
        truth = shifted(sequence.boxes[run.frames], sequence.origin)
        boxes = shifted(self.regions(sequence, run), sequence.origin)
        if run.start.perturbation:
            boxes = curves.unscaled(boxes, SRE_SCALES.get(run.start.perturbation, 1.0))
        boxes[0] = truth[0]
        boxes, truth = self._adjusted(boxes, sequence), self._adjusted(truth, sequence)
        overlap = np.fmax(box_overlap(boxes, truth), -1)  # fmax turns a missing box into a miss.
        tags = {tag: flags[run.frames] for tag, flags in sequence.tags.items()}
        return FrameScores(overlap, *curves.centre_distances(boxes, truth), tags)

    def _adjusted(self, boxes: Regions, sequence: Sequence) -> Regions:
        """Return boxes, or the truth, as the benchmark compares them."""
        return boxes

    def _counted(self, scores: FrameScores, sequence: Sequence, run: Trajectory) -> FrameScores:
        """Make an invalid box miss for success but hit for precision; absence misses both."""
        invalid = ~sequence.valid[run.frames]
        scores.overlap[invalid] = -1
        scores.distance_px[invalid] = scores.normalised_distance[invalid] = 0
        if sequence.absent is not None:
            absent = sequence.absent[run.frames]
            scores.overlap[absent] = -1
            scores.distance_px[absent] = scores.normalised_distance[absent] = np.inf
        return scores

    def _curves(self, measures: list[FrameScores]) -> dict[str, Curve]:
        overlaps, pixels = self.overlap_thresholds, self.distance_thresholds_px
        or_equal = self.counts_overlap_on_threshold
        success = [curves.success_curve(m.overlap, overlaps, or_equal=or_equal) for m in measures]
        precision = [curves.precision_curve(m.distance_px, pixels) for m in measures]
        found = {
            "success": Curve(overlaps, np.mean(success, axis=0)),
            "precision": Curve(pixels, np.mean(precision, axis=0)),
        }
        if NORMALISED_PRECISION in self.metrics:
            sizes = self.normalised_thresholds
            normalised = [curves.precision_curve(m.normalised_distance, sizes) for m in measures]
            found["normalised_precision"] = Curve(sizes, np.mean(normalised, axis=0))
        return found

    def _figures(self, found: dict[str, Curve], measures: list[FrameScores]) -> dict[str, Any]:
        """Return the mean of the success curve, and each precision curve's value at 20."""
        precisions = {name: curve.y[AT_20] for name, curve in found.items() if name != "success"}
        return {"auc": found["success"].y.mean(), **precisions}


class PlainScorer(OtbScorer):
    """OTB's curves without its oddities: every frame with a target counts, and no other.

    These are the rules for a dataset that is not a known benchmark.

    Example:
        >>> from trackbench.core.frames import ImageFolder
        >>> truth = np.array([[0.0, 0, 9, 9], [np.nan] * 4, [0, 0, 9, 9]])
        >>> clip = Sequence("clip", truth, ImageFolder(None))
        >>> lost = Trajectory.of_regions(np.array([[0.0, 0, 9, 9], [50, 0, 9, 9], [50, 0, 9, 9]]))
        >>> PlainScorer().summarise([PlainScorer().measure(clip, [lost])]).metrics["precision"]
        0.5
    """

    rules = "plain rules"

    def context(self, sequences: list[Sequence]) -> dict[str, Any]:
        return left_out_context(sequences)

    def footnotes(self, sequences: list[Sequence]) -> list[str]:
        return left_out_footnotes(sequences)

    def _counted(self, scores: FrameScores, sequence: Sequence, run: Trajectory) -> FrameScores:
        return scores.only(sequence.visible[run.frames])


class LasotScorer(OtbScorer):
    """OTB's scores, and precision with the distance in units of the target's size.

    Example:
        >>> [metric.name for metric in LasotScorer.metrics]
        ['auc', 'precision', 'normalised_precision']
    """

    rules = "LaSOT's rules"
    metrics = (AUC, PRECISION, NORMALISED_PRECISION)
    plots = (SUCCESS_PLOT, PRECISION_PLOT, NORMALISED_PRECISION_PLOT)


class Got10kScorer(OtbScorer):
    """All visible frames but the first, pooled over sequences, with boxes cut to the image."""

    rules = "GOT-10k's rules"
    metrics = (
        Metric("ao", "AO"),
        Metric("sr50", "SR 0.50"),
        Metric("sr75", "SR 0.75"),
        AUC,
        PRECISION,
    )
    repairs_empty_boxes = False
    overlap_thresholds = np.linspace(0, 1, 101)

    def summarise(self, measures: list[FrameScores]) -> Summary:
        untagged = [
            FrameScores(m.overlap, m.distance_px, m.normalised_distance, {}) for m in measures
        ]
        return super().summarise([FrameScores.joined(untagged)])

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
        success = found["success"].y
        pooled = {"ao": np.maximum(measures[0].overlap, 0).mean()}
        return (
            super()._figures(found, measures) | pooled | {"sr50": success[50], "sr75": success[75]}
        )


class TrackingNetScorer(LasotScorer):
    """Rounded boxes, 21 thresholds on every curve, and areas by the trapezoid rule."""

    rules = "TrackingNet's rules"
    repairs_empty_boxes = False
    counts_overlap_on_threshold = True
    overlap_thresholds = np.linspace(0, 1, 21)
    distance_thresholds_px = np.linspace(0, 50, 21)
    normalised_thresholds = np.linspace(0, 0.5, 21)

    def _adjusted(self, boxes: Regions, sequence: Sequence) -> Regions:
        return boxes.round()

    def _figures(self, found: dict[str, Curve], measures: list[FrameScores]) -> dict[str, Any]:
        areas = {
            name: np.trapezoid(curve.y, curve.x) / curve.x[-1] for name, curve in found.items()
        }
        return {"auc": areas.pop("success"), **areas}
