"""VOT's accuracy, failures and EAO, for runs with resets (Kristan et al., 2016)."""

from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from trackbench.core.regions import Floats
from trackbench.core.sequence import Sequence
from trackbench.core.trajectory import Code, Trajectory
from trackbench.errors import TrackbenchError
from trackbench.scoring import eao
from trackbench.scoring.declarations import CurvePlot, Metric, PairedPlot, RankingPlot, ScatterPlot
from trackbench.scoring.scorer import Scorer
from trackbench.scoring.summary import Ratio, Summary
from trackbench.scoring.unannotated import bridged
from trackbench.scoring.vot_rules import VotRules, tags_and_rest

BURN_IN_FRAMES = 10
SENSITIVITY_FRAMES = 30
UNNOTICED_MISSES = 20  # A few can come from another toolkit's overlap, or revised annotations.
BY_TAG = "weighted by tag, as in VOT's reports"
EAO = Metric(
    "eao",
    "EAO",
    is_per_sequence=False,  # One sequence seldom spans its interval.
    is_share=True,
    description="expected average overlap",
)
ACCURACY = Metric(
    "accuracy",
    "Accuracy",
    is_share=True,
    short_heading="A",
    description="the mean overlap while the target is tracked",
)
ROBUSTNESS = Metric(
    "robustness",
    "Robustness",
    is_usual=False,
    is_share=True,
    short_heading="R",
    description=f"the chance of lasting {SENSITIVITY_FRAMES} frames without a failure",
)
AGAINST_REAL_TIME = PairedPlot(
    "against_realtime",
    "Baseline against real time",
    "Expected average overlap",
    ("baseline", "realtime"),
    ("Baseline", "Real time"),
)


@dataclass(frozen=True)
class FrameSums:
    """Sums over some frames, each averaged over repetitions."""

    frames: int = 0
    failures: float = 0
    overlap: float = 0
    frames_with_overlap: int = 0

    def __add__(self, other: "FrameSums") -> "FrameSums":
        return FrameSums(
            self.frames + other.frames,
            self.failures + other.failures,
            self.overlap + other.overlap,
            self.frames_with_overlap + other.frames_with_overlap,
        )

    @property
    def accuracy(self) -> float:
        return self.overlap / max(self.frames_with_overlap, 1)


def frame_sums(overlaps: Floats, codes: NDArray[np.int8]) -> FrameSums:
    """Sum the overlaps and failures of some frames. An initialisation hides ten entries.

    Args:
        overlaps: (repetitions, frames), with NaN on coded frames.
        codes: (repetitions, frames).

    Returns:
        The sums. A frame's overlap is the mean over the repetitions that have one there.

    Example:
        >>> codes = np.array([[Code.INITIALISED] + [Code.REPORTED] * 11 + [Code.FAILED]])
        >>> sums = frame_sums(np.array([[np.nan] + [0.1] * 9 + [0.5, 1.0, np.nan]]), codes)
        >>> sums.accuracy, sums.failures
        (0.75, 1.0)
    """
    position = np.arange(codes.shape[1])
    started = np.where(codes == Code.INITIALISED, position, -BURN_IN_FRAMES)
    is_past_burn_in = position - np.maximum.accumulate(started, axis=1) >= BURN_IN_FRAMES
    counts = is_past_burn_in & ~np.isnan(overlaps)
    per_frame = counts.sum(axis=0)
    return FrameSums(
        len(position),
        int(np.count_nonzero(codes == Code.FAILED)) / len(codes),
        float((np.where(counts, overlaps, 0).sum(axis=0) / np.maximum(per_frame, 1)).sum()),
        int(np.count_nonzero(per_frame)),
    )


def robustness(failures: float, frames: int) -> float:
    """Return the chance of lasting 30 frames without a failure: exp(−30 × failures per frame).

    Example:
        >>> round(robustness(failures=1, frames=30), 3)
        0.368
    """
    return float(np.exp(-SENSITIVITY_FRAMES * failures / frames))


@dataclass(frozen=True)
class ResetMeasure:
    """One sequence's sums over all frames and over each tag's, and its segments for EAO."""

    pooled: FrameSums
    tagged: dict[str, FrameSums]
    segments: list[eao.Segment]


@dataclass
class ResetScorer(Scorer[ResetMeasure]):
    """Scores VOT's baseline and real-time experiments.

    Attributes:
        official_interval: The sequence lengths that the challenge takes EAO over, ends included.
        expects_tags: The benchmark's tables are weighted by tag.
        interval: The lengths in use, which `prepared` sets.
        longest: The length of the longest sequence, which `prepared` sets.
    """

    vot_rules: VotRules = field(default_factory=VotRules)
    official_interval: tuple[int, int] | None = None
    expects_tags: bool = False
    interval: tuple[int, int] = (1, 1)
    longest: int = 1

    failure_text = "where the tracker is reset, pictured with its last region before that"
    metrics = (
        EAO,
        ACCURACY,
        Metric(
            "failures",
            "Failures",
            lower_is_better=True,
            decimals=1,
            description="how often the tracker lost the target and was reset",
        ),
        Metric(
            "weighted_accuracy",
            "Weighted acc.",
            is_per_sequence=False,
            paper_heading="Overlap",
            variant_of="accuracy",
            is_share=True,
            description=f"accuracy {BY_TAG}",
            meaning=BY_TAG,
        ),
        Metric(
            "weighted_failures",
            "Weighted fail.",
            lower_is_better=True,
            is_per_sequence=False,
            paper_heading="Failures",
            variant_of="failures",
            description=f"failures {BY_TAG}",
            meaning=BY_TAG,
        ),
        ROBUSTNESS,
    )

    def __post_init__(self) -> None:
        self.rules = self.vot_rules.name
        x_label, y_label = "Sequence length (frames)", "Expected overlap"
        self.plots = (
            CurvePlot("eao", "Expected overlap", x_label, y_label, "eao", shaded=self.interval),
            RankingPlot("eao_ranking", "EAO ranking", "Expected average overlap"),
            ScatterPlot(
                "accuracy_robustness",
                "Accuracy–robustness",
                f"Robustness (chance of lasting {SENSITIVITY_FRAMES} frames)",
                "Accuracy",
                "robustness",
                "accuracy",
            ),
            AGAINST_REAL_TIME,
        )

    def measure(self, sequence: Sequence, runs: list[Trajectory]) -> ResetMeasure:
        per_run: list[Floats] = []
        segments: list[eao.Segment] = []
        for previous, run in zip([None, *runs], runs, strict=False):
            # A deterministic tracker's repetitions need not be measured again.
            if previous is None or previous.regions.tobytes() != run.regions.tobytes():
                overlaps = self.overlaps(sequence, run)
                for_eao = self._overlaps_for_eao(sequence, run, overlaps)
            per_run.append(overlaps)
            segments += eao.segments(for_eao, self.failures(run, overlaps), 1 / len(runs))
        stacked, codes = np.array(per_run), np.array([run.codes for run in runs])
        # Frames are picked by tag before the burn-in, so an untagged initialisation hides nothing.
        tagged = {
            tag: frame_sums(stacked[:, flags], codes[:, flags])
            for tag, flags in tags_and_rest(sequence).items()
            if flags.any()
        }
        return ResetMeasure(frame_sums(stacked, codes), tagged, segments)

    def summarise(self, measures: list[ResetMeasure]) -> Summary:
        pooled = sum((one.pooled for one in measures), FrameSums())
        tags = list(_sums_by_tag(measures).values())
        weights = [tag.frames for tag in tags]
        segments = (segment for one in measures for segment in one.segments)
        curve = eao.expected_overlap_curve(segments, self.longest)
        metrics: dict[str, float | None] = {
            "eao": eao.expected_average_overlap(curve, self.interval),
            "accuracy": pooled.accuracy,
            "failures": pooled.failures,
            "weighted_accuracy": float(np.average([t.accuracy for t in tags], weights=weights)),
            "weighted_failures": float(np.average([t.failures for t in tags], weights=weights)),
            "robustness": robustness(pooled.failures, pooled.frames),
        }
        return Summary(metrics, {"eao": curve})

    def by_tag(self, measures: list[ResetMeasure]) -> dict[str, Summary]:
        return {
            tag: Summary({"accuracy": one.accuracy, "failures": one.failures, "frames": one.frames})
            for tag, one in _sums_by_tag(measures).items()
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

    def overlaps(self, sequence: Sequence, run: Trajectory) -> Floats:
        return self.vot_rules.overlaps(sequence, run)

    def failures(self, run: Trajectory, overlaps: Floats) -> list[int]:
        return list(np.flatnonzero(run.codes == Code.FAILED).tolist())

    def prepared(self, sequences: list[Sequence], is_exact: bool) -> "ResetScorer":
        lengths, interval = [len(sequence) for sequence in sequences], self.official_interval
        # An interval that no sequence reaches would give every tracker an EAO of 0.
        if interval is None or interval[0] > max(lengths):
            interval = eao.typical_lengths(lengths)
        vot_rules = replace(self.vot_rules, is_exact=is_exact)
        return replace(self, vot_rules=vot_rules, interval=interval, longest=max(lengths))

    def conditions(self) -> list[str]:
        interval = "EAO over {}–{} frames".format(*self.interval)
        if self.interval != self.official_interval:
            interval += " (estimated)"
        return [interval, *self.vot_rules.conditions()]

    def context(self, sequences: list[Sequence]) -> dict[str, Any]:
        low, high = self.interval
        return {"eao_low": low, "eao_high": high} | self.vot_rules.context(sequences)

    def footnotes(self, sequences: list[Sequence]) -> list[str]:
        return self.vot_rules.footnotes(sequences)

    def notes(self, sequences: list[Sequence]) -> list[str]:
        notes = []
        if self.expects_tags and not any(sequence.tags for sequence in sequences):
            notes.append("there are no tag files, so the weighted figures are not the papers'")
        if self.interval[1] > self.longest:
            notes.append(
                f"the longest sequence here has {self.longest} frames, and the lengths from there "
                f"to {self.interval[1]} count as 0 in EAO; do not compare it with published figures"
            )
        return notes

    def why_not_published(self, sequences: list[Sequence]) -> str | None:
        if self.vot_rules.is_exact:
            return "they count pixels, and the others use exact overlap"
        if not any(sequence.tags for sequence in sequences):
            return "they are weighted by tags, which this copy of the dataset lacks"
        return None

    def _overlaps_for_eao(self, sequence: Sequence, run: Trajectory, overlaps: Floats) -> Floats:
        overlaps = self.vot_rules.overlaps_for_eao(sequence, run, overlaps)
        if np.count_nonzero(overlaps == 0) >= UNNOTICED_MISSES:
            _refuse_without_resets(sequence, run)
        if self.vot_rules.leaves_out_unannotated:
            return bridged(overlaps, (run.codes == Code.REPORTED) & ~sequence.visible[run.frames])
        return overlaps


def _refuse_without_resets(sequence: Sequence, run: Trajectory) -> None:
    """Refuse a run that is long off the target and never reset, by the rule that finds failures."""
    if Code.FAILED in run.codes:
        return
    usual = VotRules()
    overlaps = usual.overlaps_for_eao(sequence, run, usual.overlaps(sequence, run))
    if (misses := np.count_nonzero(overlaps == 0)) >= UNNOTICED_MISSES:
        raise TrackbenchError(
            f"its run on {sequence.name} is off the target in {misses} frames but records no "
            "failure, so it was made without resets; score it as unsupervised"
        )


def _sums_by_tag(measures: list[ResetMeasure]) -> dict[str, FrameSums]:
    tags = sorted({tag for one in measures for tag in one.tagged})
    nothing = FrameSums()
    return {tag: sum((one.tagged.get(tag, nothing) for one in measures), nothing) for tag in tags}
