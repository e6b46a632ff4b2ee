"""Accuracy, robustness and EAO from anchors, as in VOT2020 to 2022 (Kristan et al., 2020)."""

from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np

from trackbench.core.regions import Flags, Floats
from trackbench.core.sequence import Sequence
from trackbench.core.trajectory import Trajectory
from trackbench.experiment.vot_starts import ANCHOR_GAP_FRAMES, anchor_starts
from trackbench.scoring import eao
from trackbench.scoring.declarations import CurvePlot, RankingPlot, ScatterPlot
from trackbench.scoring.modern_vot import ModernScorer, overlap_with
from trackbench.scoring.resets import ACCURACY, AGAINST_REAL_TIME, EAO, ROBUSTNESS
from trackbench.scoring.summary import Curve, Ratio, Summary, quotient
from trackbench.scoring.vot_rules import tags_and_rest

FAILURE_OVERLAP, FAILURE_FRAMES = 0.1, 10
USUAL_FPS = 30


def frames_before_failure(is_lost: Flags) -> int:
    """Return where the first ten lost frames in a row begin, or else the run's length.

    Args:
        is_lost: The frames with a target and an overlap of 0.1 or less, in running order.

    Example:
        >>> frames_before_failure(np.array([0, 1, 0] + [1] * 10 + [0], dtype=bool))
        3
        >>> frames_before_failure(np.array([0] + [1] * 9, dtype=bool))
        10
    """
    lost_so_far = np.append(0, np.cumsum(is_lost))
    in_window = lost_so_far[FAILURE_FRAMES:] - lost_so_far[:-FAILURE_FRAMES]
    failures = np.flatnonzero(in_window == FAILURE_FRAMES)
    return int(failures[0]) if len(failures) else len(is_lost)


def expected_overlaps(overlaps: Floats, tracked: int, count: int) -> tuple[Floats, Flags]:
    """Return one run's part in Φ(j) for j = 0…count − 1, and where it has a part.

    Its part is its mean overlap on frames 1…j, with zeros from its failure on. A run that failed
    counts past its end too, where the toolkit divides by j − 1 and not by j.

    Args:
        overlaps: (frames,), from the anchor on.
        tracked: Its `frames_before_failure`.
        count: How many lengths are wanted.

    Example:
        >>> parts, counts = expected_overlaps(np.array([0, 0.8, 0.4, 0.1]), tracked=3, count=6)
        >>> parts.round(2).tolist(), counts.all().item()
        ([0.0, 0.8, 0.6, 0.4, 0.4, 0.3], True)
    """
    j, kept = np.arange(count), np.zeros(count)
    last = min(tracked, count)
    kept[1:last] = overlaps[1:last]
    is_inside = j < len(overlaps)
    counts = is_inside | (tracked < len(overlaps))
    return np.cumsum(kept) / np.maximum(np.where(is_inside, j, j - 1), 1) * counts, counts


@dataclass(frozen=True)
class AnchorMeasure:
    """One sequence's runs, summed.

    Attributes:
        overlap: For each frame, its overlaps in the runs that had not failed by then.
        tracked: For each frame, how many such runs there are.
        shown: For each frame, how many runs have it.
        expected: For each length, the runs' parts in Φ, and then how many have one; (2, lengths).
    """

    overlap: Floats
    tracked: Floats
    shown: Floats
    expected: Floats
    tags: dict[str, Flags]


@dataclass
class AnchorScorer(ModernScorer[AnchorMeasure]):
    """Scores runs from anchors, which nothing stops: a failure is found only here.

    Attributes:
        official_interval: The lengths that the challenge takes EAO over, as its toolkit names them.
            The last is not included.
        is_real_time: The runs were held to each sequence's frame rate.
        interval: The lengths in use, which `prepared` sets.
        has_placed_anchors: Some sequences had no anchors of their own, as `prepared` finds.
    """

    official_interval: tuple[int, int] | None = None
    is_real_time: bool = False
    interval: tuple[int, int] = (1, 2)
    has_placed_anchors: bool = False

    rules = "VOT2020's rules"
    failure_text = "where ten frames in a row begin whose overlap is 0.1 or less"
    metrics = (
        EAO,
        ACCURACY,
        replace(ROBUSTNESS, is_usual=True, description="the share of frames before a failure"),
    )

    def __post_init__(self) -> None:
        x_label, y_label = "Run length (frames)", "Expected overlap"
        self.plots = (
            CurvePlot("eao", "Expected overlap", x_label, y_label, "eao", shaded=self.interval),
            RankingPlot("eao_ranking", "EAO ranking", "Expected average overlap"),
            ScatterPlot(
                "accuracy_robustness",
                "Accuracy–robustness",
                "Robustness (share of frames before a failure)",
                "Accuracy",
                "robustness",
                "accuracy",
            ),
            AGAINST_REAL_TIME,
        )

    def measure(self, sequence: Sequence, runs: list[Trajectory]) -> AnchorMeasure:
        with_truth, expected = overlap_with(sequence), np.zeros((2, self.interval[1]))
        overlap, tracked, shown = np.zeros((3, len(sequence)))
        for run in runs:
            overlaps = with_truth.of(self.shapes(sequence, run), run.frames)
            has_target = ~with_truth.truth.is_empty[run.frames]
            count = frames_before_failure((overlaps <= FAILURE_OVERLAP) & has_target)
            overlap[run.frames][:count] += overlaps[:count]
            tracked[run.frames][:count] += 1
            shown[run.frames] += 1
            expected += expected_overlaps(overlaps, count, self.interval[1])
        return AnchorMeasure(overlap, tracked, shown, expected, tags_and_rest(sequence))

    def summarise(self, measures: list[AnchorMeasure]) -> Summary:
        metrics = _figures(self.ratios(measures))
        curve = quotient(*np.sum([one.expected for one in measures], axis=0))
        return Summary(metrics, {"eao": Curve(np.arange(1.0, len(curve)), curve[1:])})

    def ratios(self, measures: list[AnchorMeasure]) -> dict[str, Ratio]:
        within = np.array([one.expected[:, self.interval[0] :] for one in measures])
        return {"eao": Ratio(within[:, 0], within[:, 1]), **_accuracy_and_robustness(measures)}

    def by_tag(self, measures: list[AnchorMeasure]) -> dict[str, Summary]:
        """Return accuracy and robustness with each tag's frames in place of the whole sequence."""
        tagged: dict[str, list[AnchorMeasure]] = {}
        for one in measures:
            for tag, flags in one.tags.items():
                if flags.any():
                    sums = one.overlap[flags], one.tracked[flags], one.shown[flags]
                    tagged.setdefault(tag, []).append(AnchorMeasure(*sums, one.expected, {}))
        return {
            tag: Summary(_figures(_accuracy_and_robustness(tagged[tag]))) for tag in sorted(tagged)
        }

    def overlaps(self, sequence: Sequence, run: Trajectory) -> Floats:
        overlaps = super().overlaps(sequence, run)
        return np.where(np.isnan(run.regions[:, 0]) & sequence.visible[run.frames], 0, overlaps)

    def failures(self, run: Trajectory, overlaps: Floats) -> list[int]:
        count = frames_before_failure(overlaps <= FAILURE_OVERLAP)
        return [max(count, 1)] if count < len(run) else []  # The anchor has no region to show.

    def prepared(self, sequences: list[Sequence], is_exact: bool) -> Self:
        super().prepared(sequences, is_exact)
        interval = self.official_interval
        if interval is None:
            low, high = eao.typical_lengths(_run_lengths(sequences))
            interval = max(low - 1, 1), max(high, 2)  # A run of n frames reaches j = n − 1.
        has_placed = any(sequence.anchors is None for sequence in sequences)
        return replace(self, interval=interval, has_placed_anchors=has_placed)

    def conditions(self) -> list[str]:
        interval = "EAO over {}–{} frames".format(*self.interval)
        found = [interval if self.official_interval else f"{interval} (estimated)"]
        if self.has_placed_anchors:
            found.append(f"anchors placed every {ANCHOR_GAP_FRAMES} frames")
        return found

    def context(self, sequences: list[Sequence]) -> dict[str, Any]:
        return {"eao_low": self.interval[0], "eao_high": self.interval[1]}

    def footnotes(self, sequences: list[Sequence]) -> list[str]:
        rates = sorted({sequence.fps or USUAL_FPS for sequence in sequences})
        if not self.is_real_time or rates == [USUAL_FPS]:
            return []
        return [
            f"A budget of {1000 / USUAL_FPS:g} ms stands for each sequence's own frame rate, "
            f"here {' and '.join(map(str, rates))} FPS."
        ]

    def notes(self, sequences: list[Sequence]) -> list[str]:
        if (longest := max(_run_lengths(sequences), default=0)) >= self.interval[1]:
            return []
        return [
            f"the longest run here has {longest} frames, and from there to {self.interval[1]} only "
            "runs that failed count in EAO; do not rank by it, or compare it with published figures"
        ]


def _accuracy_and_robustness(measures: list[AnchorMeasure]) -> dict[str, Ratio]:
    """Weigh accuracy by the frames that were tracked, and robustness by the sequences' lengths."""
    overlap, tracked, shown = np.transpose(
        [(one.overlap.sum(), one.tracked.sum(), one.shown.sum()) for one in measures]
    )
    lengths = [len(one.shown) for one in measures]
    return {
        "accuracy": Ratio.mean_of(quotient(overlap, tracked), tracked),
        "robustness": Ratio.mean_of(quotient(tracked, shown), lengths),
    }


def _figures(ratios: dict[str, Ratio]) -> dict[str, float | None]:
    return {name: ratio.weighted(np.ones(len(ratio))).item() for name, ratio in ratios.items()}


def _run_lengths(sequences: list[Sequence]) -> list[int]:
    return [len(start.frames(len(one))) for one in sequences for start in anchor_starts(one)]
