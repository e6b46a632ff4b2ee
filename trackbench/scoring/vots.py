"""Quality and its five companions (Kristan et al., VOTS2023), which DiDi uses too."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from trackbench.core.overlap.modern import Shapes
from trackbench.core.regions import Flags, Floats, Regions, is_present
from trackbench.core.sequence import Sequence
from trackbench.core.trajectory import Code, Trajectory
from trackbench.errors import TrackbenchError
from trackbench.scoring.curves import success_curve
from trackbench.scoring.declarations import CurvePlot, Metric, RankingPlot, ScatterPlot
from trackbench.scoring.modern_vot import ModernScorer, mean_or_none, overlap_with
from trackbench.scoring.summary import Curve, Ratio, Summary
from trackbench.scoring.unsupervised import THRESHOLDS

FEWEST_ABSENT_FRAMES = 11  # for an object to count in ADQ


@dataclass(frozen=True)
class ObjectFrames:
    """The frames on which one object is judged. Each array is (frames,)."""

    overlaps: Floats
    codes: Any
    is_visible: Flags
    is_reported: Flags
    tags: dict[str, Flags]

    def only(self, frames: Flags) -> "ObjectFrames":
        tags = {tag: flags[frames] for tag, flags in self.tags.items()}
        flags = self.is_visible[frames], self.is_reported[frames]
        return ObjectFrames(self.overlaps[frames], self.codes[frames], *flags, tags)


def object_figures(frames: ObjectFrames) -> dict[str, float | None]:
    """Return one object's six figures; None for those in which it does not count.

    The frame on which the tracker was started counts, with overlap 0 and as not reported.

    Example:
        >>> overlaps, codes = np.array([0, 0.75, 0, 1]), np.array([1, -1, -1, -1])
        >>> is_visible, is_reported = np.array([[1, 1, 1, 0], [0, 1, 1, 0]], dtype=bool)
        >>> figures = object_figures(ObjectFrames(overlaps, codes, is_visible, is_reported, {}))
        >>> figures["quality"], figures["accuracy"], round(figures["dre"], 3), figures["adq"]
        (0.4375, 0.375, 0.333, None)
    """
    overlaps, visible, reported = frames.overlaps, frames.is_visible, frames.is_reported
    is_tracked, is_counted = visible & (overlaps > 0), frames.codes != Code.FAILED
    is_accurate = (is_tracked | (frames.codes == Code.INITIALISED)) & is_counted
    has_absence = np.count_nonzero(~visible) >= FEWEST_ABSENT_FRAMES
    return {
        "quality": _mean(overlaps[is_counted]) or 0.0,
        "accuracy": _mean(overlaps[is_accurate]) or 0.0,
        "robustness": _mean(is_tracked[visible]),
        "nre": _mean((~is_tracked & ~reported)[visible]),
        "dre": _mean((~is_tracked & reported)[visible]),
        "adq": _mean(~reported[~visible]) if has_absence else None,
    }


def quality_curve(frames: ObjectFrames) -> Floats:
    """Return the share of frames with an overlap above each threshold, or at it for the last."""
    overlaps = frames.overlaps[frames.codes != Code.FAILED]
    if len(overlaps) == 0:
        return np.zeros(len(THRESHOLDS))
    return np.append(success_curve(overlaps, THRESHOLDS[:-1]), np.mean(overlaps >= 1))


@dataclass
class VotsScorer(ModernScorer[list[ObjectFrames]]):
    """Takes each figure's mean over a sequence's objects, and then over the sequences.

    Attributes:
        tag: Only the frames with this tag count, as on the VOTSt validation set.
        scores_boxes: A mask counts as its box less a pixel, as on DiDi.
    """

    tag: str | None = None
    scores_boxes: bool = False

    metrics = tuple(
        Metric(
            name,
            heading,
            lower_is_better=name in ("nre", "dre"),
            is_share=True,
            short_heading=short,
            description=description,
        )
        for name, heading, short, description in (
            ("quality", "Quality", "Q", "the mean overlap, with 1 for an absence that is reported"),
            ("accuracy", "Accuracy", "A", "the mean overlap while the target is tracked"),
            ("robustness", "Robustness", "R", "the share of visible frames that are tracked"),
            ("nre", "NRE", None, "not-reported error, the share of visible frames called absent"),
            ("dre", "DRE", None, "drift-rate error, the share of visible frames off the target"),
            ("adq", "ADQ", None, "absence-detection quality, the share of absences reported"),
        )
    )
    plots = (
        CurvePlot("quality", "Quality", "Overlap threshold", "Share of frames", "quality"),
        RankingPlot("quality_ranking", "Quality ranking", "Quality"),
        ScatterPlot(
            "accuracy_robustness",
            "Accuracy–robustness",
            "Robustness (share of visible frames tracked)",
            "Accuracy",
            "robustness",
            "accuracy",
        ),
    )

    def __post_init__(self) -> None:
        self.rules = "DiDi's rules" if self.scores_boxes else "VOTS' rules"

    def measure(self, sequence: Sequence, runs: list[Trajectory]) -> list[ObjectFrames]:
        objects = []
        for run in runs:
            with_truth = overlap_with(sequence.with_target(run.start.target))
            truth, reported = with_truth.truth, self.shapes(sequence, run)
            overlaps, tags = with_truth.of(reported, run.frames), dict(sequence.tags)
            frames = ObjectFrames(overlaps, run.codes, ~truth.is_empty, ~reported.is_empty, tags)
            counts = is_present(truth.regions)
            objects.append(frames.only(counts & tags[self.tag] if self.tag else counts))
        return objects

    def summarise(self, measures: list[list[ObjectFrames]]) -> Summary:
        figures = list(map(_sequence_figures, measures))
        curves = [np.mean(list(map(quality_curve, objects)), axis=0) for objects in measures]
        return Summary(
            {name: mean_or_none([one[name] for one in figures]) for name in figures[0]},
            {"quality": Curve(THRESHOLDS, np.mean(curves, axis=0))},
        )

    def ratios(self, measures: list[list[ObjectFrames]]) -> dict[str, Ratio]:
        figures = list(map(_sequence_figures, measures))
        by_name = {name: [one[name] for one in figures] for name in figures[0]}
        return {
            name: Ratio.mean_of([v or 0.0 for v in values], [v is not None for v in values])
            for name, values in by_name.items()
            if None not in values  # A resample could have no sequence with the figure.
        }

    def by_tag(self, measures: list[list[ObjectFrames]]) -> dict[str, Summary]:
        tagged: dict[str, list[list[ObjectFrames]]] = {}
        for objects in measures:
            for tag in objects[0].tags:
                if parts := [one.only(one.tags[tag]) for one in objects if one.tags[tag].any()]:
                    tagged.setdefault(tag, []).append(parts)
        return {tag: self.summarise(tagged[tag]) for tag in sorted(tagged)}

    def regions(self, sequence: Sequence, run: Trajectory) -> Regions:
        if not (self.scores_boxes and run.masks):
            return run.regions
        regions, rows = run.regions.copy(), run.masks.rows
        regions[rows, 2:4] = np.maximum(regions[rows, 2:4] - 1, 0)
        return regions

    def shapes(self, sequence: Sequence, run: Trajectory) -> Shapes:
        if self.scores_boxes and run.masks:
            run = Trajectory(self.regions(sequence, run), run.codes)
        return super().shapes(sequence, run)

    def prepared(self, sequences: list[Sequence], is_exact: bool) -> Self:
        for sequence in sequences:
            if self.tag and self.tag not in sequence.tags:
                raise TrackbenchError(
                    f"{sequence.name} has no {self.tag}.tag, which says which frames count here; "
                    "to score all frames, use --like vots2023"
                )
        return super().prepared(sequences, is_exact)

    def conditions(self) -> list[str]:
        return [f"frames tagged {self.tag}"] if self.tag else []

    def footnotes(self, sequences: list[Sequence]) -> list[str]:
        targets = [one.with_target(target) for one in sequences for target in one.objects or [None]]
        missing = sum(np.count_nonzero(~is_present(target.truth)) for target in targets)
        total = sum(map(len, targets))
        note = f"{missing:,} of the objects' {total:,} frames are not annotated, and are left out."
        return [note] if missing else []


def _sequence_figures(objects: list[ObjectFrames]) -> dict[str, float | None]:
    figures = list(map(object_figures, objects))
    return {name: mean_or_none([one[name] for one in figures]) for name in figures[0]}


def _mean(values: Floats | Flags) -> float | None:
    return float(values.mean()) if len(values) else None
