"""Success and precision, by the official rules of OTB, LaSOT, GOT-10k and TrackingNet."""

from dataclasses import dataclass
from typing import ClassVar

import numpy as np
from numpy.typing import NDArray

from trackbench.core.overlap import box_overlap
from trackbench.core.regions import Flags, Floats, Regions, is_present, round_half_away, shifted
from trackbench.core.sequence import Sequence
from trackbench.core.trajectory import Trajectory
from trackbench.experiment.starts import SRE_RUNS, SRE_SCALES
from trackbench.scoring.summary import Curve, Ratio, Summary, means_of


def matlab_range(stop: float, count: int) -> Floats:
    """MATLAB builds `0:step:stop` from both ends, and integer boxes land exactly on thresholds."""
    steps, last = np.arange(count), count - 1
    return np.where(2 * steps <= last, steps * (stop / last), stop - (last - steps) * (stop / last))


OVERLAPS = matlab_range(1, 21)
DISTANCES_PX = np.arange(51.0)
NORMALISED_DISTANCES = np.arange(51) / 100
HEADLINE = 20  # the index of both 20 px and 0.20


def share_above(values: Floats, thresholds: Floats, *, or_equal: bool = False) -> Floats:
    """Share of values above each threshold; (frames,) -> (thresholds,).

    OTB's comparison is strict, so a perfect tracker's mean over its 21 thresholds is 20/21.
    """
    below = np.searchsorted(np.sort(values), thresholds, side="left" if or_equal else "right")
    return (len(values) - below) / len(values)


def share_within(errors: Floats, thresholds: Floats) -> Floats:
    return share_above(-errors, -thresholds, or_equal=True)


def is_empty(run: Trajectory, sequence: Sequence) -> Flags:
    """Frames after the first that have truth, but a box that is missing or has no size."""
    boxes, truth = run.regions, sequence.boxes[-len(run) :]
    empty = (~is_present(boxes) | (boxes[:, 2] <= 0) | (boxes[:, 3] <= 0)) & is_present(truth)
    empty[:1] = False
    return empty


def repaired(run: Trajectory, sequence: Sequence) -> Regions:
    """The run's boxes, with the previous one in place of each that is empty."""
    source = np.where(is_empty(run, sequence), 0, np.arange(len(run)))
    return run.regions.take(np.maximum.accumulate(source), axis=0)


def centres(boxes: Regions) -> Floats:
    """x and y, (2, frames). In OTB's terms a box covers the pixels x to x + width − 1."""
    x, y, width, height = boxes.T
    return np.array([x + (width - 1) / 2, y + (height - 1) / 2])


def unscaled(boxes: Regions, ratio: float) -> Regions:
    """SRE takes its scale perturbation out again, about the centre, and rounds."""
    size = boxes[:, 2:] / ratio
    return round_half_away(np.hstack([boxes[:, :2] + boxes[:, 2:] / 2 - size / 2, size]))


@dataclass(frozen=True)
class Errors:
    """A sequence's runs, pooled frame by frame. A miss has overlap −1 and infinite distances."""

    overlap: Floats
    distance_px: Floats
    normalised: Floats
    tags: dict[str, Flags]

    def only(self, frames: Flags) -> "Errors":
        tags = {tag: flags[frames] for tag, flags in self.tags.items()}
        return Errors(self.overlap[frames], self.distance_px[frames], self.normalised[frames], tags)


@dataclass(frozen=True)
class Otb:
    """A curve per sequence, and then their plain mean."""

    repairs: ClassVar[bool] = True
    pools_frames: ClassVar[bool] = False
    is_spatial: bool = False

    def measure(self, sequence: Sequence, runs: list[Trajectory]) -> Errors:
        frames = np.concatenate([np.arange(len(sequence))[-len(run) :] for run in runs])
        annotated = shifted(sequence.boxes, sequence.origin)
        pooled = []
        for number, run in enumerate(runs):
            boxes = shifted(
                repaired(run, sequence) if self.repairs else run.regions, sequence.origin
            )
            if self.is_spatial:
                boxes = unscaled(boxes, SRE_SCALES.get(SRE_RUNS[number], 1.0))
            boxes[0] = annotated[-len(run)]
            pooled.append(boxes)
        boxes, truth = self._as_compared(np.vstack(pooled), annotated[frames], sequence)

        offset = centres(boxes) - centres(truth)
        relative = offset / np.where(truth.T[2:] > 0, truth.T[2:], np.nan)
        # fmax and fmin turn the NaN of a missing box into a miss.
        overlap = np.fmax(box_overlap(boxes, truth), -1)
        distance, normalised = (
            np.fmin(np.sqrt(x**2 + y**2), np.inf) for x, y in (offset, relative)
        )
        tags = {tag: flags[frames] for tag, flags in sequence.tags.items()}
        return self._counted(Errors(overlap, distance, normalised, tags), sequence, frames)

    def summarise(self, measures: list[Errors]) -> Summary:
        curves = self._curves(measures)
        auc, precision = curves["success"].y.mean(), curves["precision"].y[HEADLINE]
        del curves["normalised_precision"]
        return Summary({"auc": float(auc), "precision": float(precision)}, curves)

    def by_tag(self, measures: list[Errors]) -> dict[str, Summary]:
        tagged: dict[str, list[Errors]] = {}
        for errors in measures:
            for tag, flags in errors.tags.items():
                if flags.any():
                    tagged.setdefault(tag, []).append(errors.only(flags))
        return {tag: self.summarise(tagged[tag]) for tag in sorted(tagged)}

    def ratios(self, measures: list[Errors]) -> dict[str, Ratio]:
        weights = [len(one.overlap) if self.pools_frames else 1 for one in measures]
        return means_of([self.summarise([one]) for one in measures], weights)

    def _as_compared(
        self, boxes: Regions, truth: Regions, sequence: Sequence
    ) -> tuple[Regions, Regions]:
        return boxes, truth

    def _counted(self, errors: Errors, sequence: Sequence, frames: NDArray[np.int64]) -> Errors:
        """An invalid annotation misses for success but hits for precision; absence misses both."""
        invalid = ~sequence.valid[frames]
        errors.overlap[invalid] = errors.distance_px[invalid] = errors.normalised[invalid] = -1
        if sequence.absent is not None:
            absent = sequence.absent[frames]
            errors.overlap[absent] = -1
            errors.distance_px[absent] = errors.normalised[absent] = np.inf
        return errors

    def _curves(
        self, measures: list[Errors], overlaps: Floats = OVERLAPS, or_equal: bool = False
    ) -> dict[str, Curve]:
        success = [share_above(one.overlap, overlaps, or_equal=or_equal) for one in measures]
        precision = [share_within(one.distance_px, DISTANCES_PX) for one in measures]
        normalised = [share_within(one.normalised, NORMALISED_DISTANCES) for one in measures]
        return {
            "success": Curve(overlaps, np.mean(success, axis=0)),
            "precision": Curve(DISTANCES_PX, np.mean(precision, axis=0)),
            "normalised_precision": Curve(NORMALISED_DISTANCES, np.mean(normalised, axis=0)),
        }


class Lasot(Otb):
    """OTB's scores, and precision with the error in units of the target's size."""

    def summarise(self, measures: list[Errors]) -> Summary:
        curves = self._curves(measures)
        metrics: dict[str, float | None] = {"auc": float(curves["success"].y.mean())}
        for name in ("precision", "normalised_precision"):
            metrics[name] = float(curves[name].y[HEADLINE])
        return Summary(metrics, curves)


class Got10k(Otb):
    """All visible frames but the first, pooled over sequences, with boxes cut to the image."""

    repairs = False
    pools_frames = True

    def summarise(self, measures: list[Errors]) -> Summary:
        columns = zip(*((m.overlap, m.distance_px, m.normalised) for m in measures), strict=True)
        overlap, distance, normalised = map(np.concatenate, columns)
        if len(overlap) == 0:
            return Summary(dict.fromkeys(("ao", "sr50", "sr75", "auc", "precision")))
        curves = self._curves([Errors(overlap, distance, normalised, {})], np.linspace(0, 1, 101))
        del curves["normalised_precision"]
        success = curves["success"].y
        figures = {
            "ao": np.maximum(overlap, 0).mean(),
            "sr50": success[50],
            "sr75": success[75],
            "auc": success.mean(),
            "precision": curves["precision"].y[HEADLINE],
        }
        return Summary({name: float(value) for name, value in figures.items()}, curves)

    def _as_compared(
        self, boxes: Regions, truth: Regions, sequence: Sequence
    ) -> tuple[Regions, Regions]:
        def clipped(regions: Regions) -> Regions:
            corner = np.clip(regions[:, :2], 0, sequence.size)
            return np.hstack([corner, np.clip(regions[:, 2:], 0, sequence.size - corner)])

        return clipped(boxes), clipped(truth)

    def _counted(self, errors: Errors, sequence: Sequence, frames: NDArray[np.int64]) -> Errors:
        is_later = np.diff(frames, prepend=len(sequence)) > 0
        return errors.only(
            is_later if sequence.absent is None else is_later & ~sequence.absent[frames]
        )


class TrackingNet(Otb):
    """Rounded boxes, overlap at or above each threshold, and areas by the trapezoid rule."""

    repairs = False

    def summarise(self, measures: list[Errors]) -> Summary:
        curves = self._curves(measures, np.linspace(0, 1, 21), or_equal=True)
        areas = [float(np.trapezoid(c.y, c.x) / c.x[-1]) for c in curves.values()]
        return Summary(dict(zip(("auc", *list(curves)[1:]), areas, strict=True)), curves)

    def _as_compared(
        self, boxes: Regions, truth: Regions, sequence: Sequence
    ) -> tuple[Regions, Regions]:
        return boxes.round(), truth.round()


RULES = {"otb": Otb, "lasot": Lasot, "got10k": Got10k, "trackingnet": TrackingNet}
