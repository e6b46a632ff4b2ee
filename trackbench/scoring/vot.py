"""VOT's accuracy, failures and EAO, and its score for runs without resets."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from trackbench.core.overlap import exact_overlap, raster_overlap
from trackbench.core.regions import Flags, Floats, vertices
from trackbench.core.sequence import Sequence
from trackbench.core.trajectory import Code, Trajectory
from trackbench.scoring import eao
from trackbench.scoring.one_pass import share_above
from trackbench.scoring.summary import Curve, Ratio, Summary, means_of

BURN_IN_FRAMES = 10
SENSITIVITY_FRAMES = 30
UNTAGGED = "empty"
UNNOTICED_MISSES = 20  # A few can come from another toolkit's overlap, or revised annotations.


class NoResetsError(ValueError):
    """A run that was never reset is being scored as if it had been."""


@dataclass(frozen=True)
class OverlapRule:
    """Which overlap to use. The toolkit cuts regions a pixel further out for accuracy than EAO."""

    is_exact: bool = False
    vot2015: bool = False

    def for_accuracy(self, sequence: Sequence, run: Trajectory) -> Floats:
        """Overlap per frame; NaN on coded frames, and where there is no target."""
        if self.is_exact:
            overlaps = exact_overlap(sequence.truth, run.regions, sequence.size)
        else:
            overlaps = raster_overlap(
                sequence.truth, run.regions, sequence.size, vot2015=self.vot2015
            )
        return np.where(sequence.visible, overlaps, np.nan)

    def for_eao(self, sequence: Sequence, run: Trajectory, for_accuracy: Floats) -> Floats:
        """The same, measured again on only those frames where a region reaches the edge."""
        if self.is_exact:
            return for_accuracy
        points = np.hstack([vertices(sequence.truth), vertices(run.regions)])
        is_outside = (points.max(axis=1) > np.reshape(sequence.last_pixel, (2, 1))).any(axis=0)
        if self.vot2015:
            is_outside |= points.min(axis=(0, 1)) < 0
        edge = is_outside & ~np.isnan(for_accuracy)
        overlaps = for_accuracy.copy()
        if edge.any():
            bounds = None if self.vot2015 else sequence.last_pixel
            overlaps[edge] = raster_overlap(
                sequence.truth[edge], run.regions[edge], bounds, vot2015=self.vot2015
            )
        return overlaps


@dataclass(frozen=True)
class Tally:
    """Sums over some frames, each averaged over repetitions."""

    frames: int = 0
    failures: float = 0
    overlap: float = 0
    frames_with_overlap: int = 0

    def __add__(self, other: "Tally") -> "Tally":
        return Tally(
            *(a + b for a, b in zip(vars(self).values(), vars(other).values(), strict=True))
        )

    @property
    def accuracy(self) -> float:
        return self.overlap / max(self.frames_with_overlap, 1)


def tally(overlaps: Floats, codes: NDArray[np.int8]) -> Tally:
    """Both are (repetitions, frames). An initialisation hides itself and the next nine entries."""
    position = np.arange(codes.shape[1])
    started = np.where(codes == Code.INITIALISED, position, -BURN_IN_FRAMES)
    counts = (position - np.maximum.accumulate(started, axis=1) >= BURN_IN_FRAMES) & ~np.isnan(
        overlaps
    )
    per_frame = counts.sum(axis=0)
    return Tally(
        len(position),
        np.count_nonzero(codes == Code.FAILED) / len(codes),
        float((np.where(counts, overlaps, 0).sum(axis=0) / np.maximum(per_frame, 1)).sum()),
        int(np.count_nonzero(per_frame)),
    )


def tags_and_rest(sequence: Sequence) -> dict[str, Flags]:
    """A sequence's tags, and `empty` for the frames that have none."""
    tagged = np.any([np.zeros(len(sequence), dtype=bool), *sequence.tags.values()], axis=0)
    return {**sequence.tags, UNTAGGED: ~tagged}


@dataclass(frozen=True)
class ResetMeasure:
    pooled: Tally
    tagged: dict[str, Tally]
    segments: list[eao.Segment]


@dataclass(frozen=True)
class Resets:
    """The baseline and real-time experiments. `longest` is the dataset's longest sequence."""

    interval: tuple[int, int]
    longest: int
    rule: OverlapRule

    def measure(self, sequence: Sequence, runs: list[Trajectory]) -> ResetMeasure:
        overlaps: list[Floats] = []
        pieces: list[eao.Segment] = []
        for previous, run in zip([None, *runs], runs, strict=False):
            # A deterministic tracker's repetitions need not be measured again.
            if previous is None or previous.regions.tobytes() != run.regions.tobytes():
                for_accuracy = self.rule.for_accuracy(sequence, run)
                for_eao = self.rule.for_eao(sequence, run, for_accuracy)
            overlaps.append(for_accuracy)
            failures = np.flatnonzero(run.codes == Code.FAILED).tolist()
            misses = np.count_nonzero(for_eao == 0)
            if not failures and misses >= UNNOTICED_MISSES and self.rule == OverlapRule():
                raise NoResetsError(
                    f"its run on {sequence.name} is off the target in {misses} frames but records "
                    "no failure, so it was made without resets; score it as unsupervised"
                )
            pieces += eao.segments(for_eao, failures, 1 / len(runs))
        stacked, codes = np.array(overlaps), np.array([run.codes for run in runs])
        # Frames are picked by tag before the burn-in, so an untagged initialisation hides nothing.
        tagged = {
            tag: tally(stacked[:, flags], codes[:, flags])
            for tag, flags in tags_and_rest(sequence).items()
            if flags.any()
        }
        return ResetMeasure(tally(stacked, codes), tagged, pieces)

    def summarise(self, measures: list[ResetMeasure]) -> Summary:
        pooled = sum((one.pooled for one in measures), Tally())
        tags = list(self._tag_tallies(measures).values())
        weights = [tag.frames for tag in tags]
        pieces = (piece for one in measures for piece in one.segments)
        curve = eao.expected_overlap_curve(pieces, self.longest)
        metrics: dict[str, float | None] = {
            "eao": eao.expected_average_overlap(curve, self.interval),
            "accuracy": pooled.accuracy,
            "failures": pooled.failures,
            "weighted_accuracy": float(np.average([t.accuracy for t in tags], weights=weights)),
            "weighted_failures": float(np.average([t.failures for t in tags], weights=weights)),
            "robustness": float(np.exp(-SENSITIVITY_FRAMES * pooled.failures / pooled.frames)),
        }
        return Summary(metrics, {"eao": curve})

    def by_tag(self, measures: list[ResetMeasure]) -> dict[str, Summary]:
        return {
            tag: Summary({"accuracy": one.accuracy, "failures": one.failures, "frames": one.frames})
            for tag, one in self._tag_tallies(measures).items()
        }

    def ratios(self, measures: list[ResetMeasure]) -> dict[str, Ratio]:
        pooled, count = [one.pooled for one in measures], len(measures)
        return {
            "eao": eao.as_ratio([one.segments for one in measures], self.longest, self.interval),
            "accuracy": Ratio.mean_of(
                [one.accuracy for one in pooled], [one.frames_with_overlap for one in pooled]
            ),
            "failures": Ratio.mean_of([count * one.failures for one in pooled], np.ones(count)),
        }

    @staticmethod
    def _tag_tallies(measures: list[ResetMeasure]) -> dict[str, Tally]:
        tags = sorted({tag for one in measures for tag in one.tagged})
        return {tag: sum((m.tagged.get(tag, Tally()) for m in measures), Tally()) for tag in tags}


@dataclass(frozen=True)
class Overlaps:
    per_frame: Floats
    tags: dict[str, Flags]


@dataclass(frozen=True)
class Unsupervised:
    """VOT calls it AUC: the mean overlap of all frames pooled, with the first counted as 0."""

    rule: OverlapRule

    def measure(self, sequence: Sequence, runs: list[Trajectory]) -> Overlaps:
        overlaps = np.nan_to_num([self.rule.for_accuracy(sequence, run) for run in runs])
        return Overlaps(overlaps.mean(axis=0), tags_and_rest(sequence))

    def summarise(self, measures: list[Overlaps]) -> Summary:
        overlaps, thresholds = (
            np.concatenate([m.per_frame for m in measures]),
            np.linspace(0, 1, 100),
        )
        success = Curve(thresholds, share_above(overlaps, thresholds))
        return Summary({"auc": float(overlaps.mean())}, {"success": success})

    def by_tag(self, measures: list[Overlaps]) -> dict[str, Summary]:
        tags = sorted({tag for one in measures for tag, flags in one.tags.items() if flags.any()})
        return {
            tag: self.summarise(
                [Overlaps(m.per_frame[m.tags[tag]], {}) for m in measures if tag in m.tags]
            )
            for tag in tags
        }

    def ratios(self, measures: list[Overlaps]) -> dict[str, Ratio]:
        weights = [len(one.per_frame) for one in measures]
        return means_of([self.summarise([one]) for one in measures], weights)
