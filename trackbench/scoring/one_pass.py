"""Success and precision, by the rules of OTB and LaSOT, and by plain ones."""

from typing import Any

import numpy as np

from trackbench.core.overlap import box_overlap
from trackbench.core.regions import Flags, Floats, Regions, enclosing_boxes, shifted
from trackbench.core.sequence import Sequence
from trackbench.core.trajectory import Code, Trajectory
from trackbench.experiment.starts import SRE_SCALES
from trackbench.scoring import curves
from trackbench.scoring.declarations import Metric, Plot
from trackbench.scoring.frame_scores import NOT_JUDGED, FrameScores
from trackbench.scoring.one_pass_metrics import ALL_PLOTS, PRECISION_PLOT, SUCCESS_PLOT, showing
from trackbench.scoring.scorer import Scorer
from trackbench.scoring.summary import Curve, Summary
from trackbench.scoring.unannotated import left_out_context, left_out_footnotes

AT_20 = 20  # the index of both 20 px and 0.20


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
    metrics: tuple[Metric, ...] = showing("auc", "precision")
    plots: tuple[Plot, ...] = (SUCCESS_PLOT, PRECISION_PLOT)
    repairs_empty_boxes = True
    overwrites_first_box = True
    absence_always_misses = True
    counts_overlap_on_threshold = False
    overlap_thresholds = curves.matlab_range(1, 21)
    distance_thresholds_px = np.arange(51.0)
    normalised_thresholds = np.arange(51) / 100

    def measure(self, sequence: Sequence, runs: list[Trajectory]) -> FrameScores:
        self._check(sequence, runs)
        return self._pooled([self._compare(sequence, run) for run in runs], sequence, runs)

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

    def measure_beside(
        self, other: "OtbScorer", sequence: Sequence, runs: list[Trajectory]
    ) -> tuple[FrameScores, FrameScores | None]:
        """Return `measure`, and another convention's too unless that must agree, ties apart."""
        if self.repairs_empty_boxes != other.repairs_empty_boxes:
            compared = [other._compare(sequence, run) for run in runs]
            return self.measure(sequence, runs), other._pooled(compared, sequence, runs)
        absent, (x, y, width, height) = absent_frames(sequence), sequence.boxes.T
        is_alike = (np.minimum(x, y) > -sequence.origin) & (np.minimum(width, height) > 0) & ~absent
        if self.absence_always_misses and other.absence_always_misses:
            is_alike |= absent
        if is_alike.all():
            return self.measure(sequence, runs), None
        self._check(sequence, runs)
        compared = [self._compare(sequence, run) for run in runs]
        ours = self._pooled([one.copy() for one in compared], sequence, runs)
        return ours, other._pooled(compared, sequence, runs)

    def _check(self, sequence: Sequence, runs: list[Trajectory]) -> None:
        """Refuse runs that these rules have no score for."""

    def _pooled(
        self, compared: list[FrameScores], sequence: Sequence, runs: list[Trajectory]
    ) -> FrameScores:
        pairs = zip(compared, runs, strict=True)
        return FrameScores.joined([self._counted(scores, sequence, run) for scores, run in pairs])

    def _compare(self, sequence: Sequence, run: Trajectory) -> FrameScores:
        """Compare a run with the truth on every frame, in the numbers that their files hold."""
        truth = shifted(sequence.boxes[run.frames], sequence.origin)
        boxes = shifted(self.regions(sequence, run), sequence.origin)
        if run.start.perturbation:
            boxes = curves.unscaled(boxes, SRE_SCALES.get(run.start.perturbation, 1.0))
        if self.overwrites_first_box or run.codes[0] != Code.REPORTED:
            boxes[0] = truth[0]
        boxes, truth = self._adjusted(boxes, sequence), self._adjusted(truth, sequence)
        overlap = np.fmax(box_overlap(boxes, truth), -1)  # fmax turns a missing box into a miss.
        tags = {tag: flags[run.frames] for tag, flags in sequence.tags.items()}
        return FrameScores(overlap, *curves.centre_distances(boxes, truth), tags)

    def _adjusted(self, boxes: Regions, sequence: Sequence) -> Regions:
        """Return boxes, or the truth, as the benchmark compares them."""
        return boxes

    def _tests_position(self, sequence: Sequence) -> bool:
        """Tell whether valid truth has a stored x and y above 0, as in OTB's one-based files."""
        return sequence.origin > 0

    def _valid(self, sequence: Sequence) -> Flags:
        x, y, width, height = sequence.boxes.T
        valid: Flags = np.minimum(width, height) > 0
        if self._tests_position(sequence):
            valid &= np.minimum(x, y) > -sequence.origin
        return valid

    def _absent(self, sequence: Sequence) -> Flags:
        return absent_frames(sequence)

    def _counted(self, scores: FrameScores, sequence: Sequence, run: Trajectory) -> FrameScores:
        """Make an invalid box miss for success but hit for precision; absence misses both."""
        invalid, absent = ~self._valid(sequence)[run.frames], self._absent(sequence)[run.frames]
        scores.overlap[invalid | absent] = NOT_JUDGED
        scores.distance_px[invalid] = scores.normalised_distance[invalid] = 0
        scores.distance_px[absent] = scores.normalised_distance[absent] = np.inf
        return scores

    def _curves(self, measures: list[FrameScores]) -> dict[str, Curve]:
        overlaps, pixels = self.overlap_thresholds, self.distance_thresholds_px
        or_equal = self.counts_overlap_on_threshold
        success = [curves.success_curve(m.overlap, overlaps, or_equal=or_equal) for m in measures]
        precision = [curves.precision_curve(m.distance_px, pixels) for m in measures]
        sizes = self.normalised_thresholds
        normalised = [curves.precision_curve(m.normalised_distance, sizes) for m in measures]
        return {
            "success": Curve(overlaps, np.mean(success, axis=0)),
            "precision": Curve(pixels, np.mean(precision, axis=0)),
            "normalised_precision": Curve(sizes, np.mean(normalised, axis=0)),
        }

    def _figures(self, found: dict[str, Curve], measures: list[FrameScores]) -> dict[str, Any]:
        success, normalised = found["success"].y, found["normalised_precision"].y
        steps = len(success) - 1
        return {
            "auc": success.mean(),
            "op50": success[steps // 2],
            "op75": success[steps * 3 // 4],
            "precision": found["precision"].y[AT_20],
            "normalised_precision": normalised[AT_20],
            "normalised_precision_auc": normalised.mean(),
            "mean_overlap": np.mean([one.mean_overlap() for one in measures]),
        }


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
        >>> [metric.name for metric in LasotScorer.metrics if metric.is_usual]
        ['auc', 'precision', 'normalised_precision']
    """

    rules = "LaSOT's rules"
    metrics = showing("auc", "precision", "normalised_precision")
    plots = ALL_PLOTS

    def _tests_position(self, sequence: Sequence) -> bool:
        return True


class ZeroRowScorer(LasotScorer):
    """LaSOT's rules as TNL2K and VastTrack use them, with a row of zeros for an absent target."""

    metrics = showing("auc", "precision", "normalised_precision", "normalised_precision_auc")

    def _absent(self, sequence: Sequence) -> Flags:
        (x, y, width, height), zero = sequence.boxes.T, -sequence.origin
        return np.asarray((width == 0) & (height == 0) & (x == zero) & (y == zero))


class NfsScorer(OtbScorer):
    """OTB's rules on files that count from zero, so that an x or y of 0 is invalid there too."""

    def _tests_position(self, sequence: Sequence) -> bool:
        return True


def absent_frames(sequence: Sequence) -> Flags:
    """Return the frames that the dataset flags as without a target; none if it has no flags."""
    return np.zeros(len(sequence), dtype=bool) if sequence.absent is None else sequence.absent
