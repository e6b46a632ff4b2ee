"""One tracker's scores on a dataset, overall and by sequence, attribute or tag."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from trackbench.core.regions import Floats
from trackbench.core.sequence import Sequence
from trackbench.core.trajectory import Trajectory
from trackbench.evaluation.tally import Tally, tally_of
from trackbench.scoring.scorer import Scorer
from trackbench.scoring.speed import speed_figures
from trackbench.scoring.summary import Ratio, Summary
from trackbench.scoring.vot_rules import tags_and_rest
from trackbench.store.record import Record

Parts = dict[str, tuple[int, Summary]]
"""By the name of a sequence, attribute or tag: how many sequences it covers, and their scores."""


@dataclass(frozen=True)
class Entry:
    """One row of a leaderboard.

    Attributes:
        missing: The sequences that it has no usable results on.
        disturbed: Those on which other programs spoiled a real-time run.
        speed: Its speed, and the frames that it dropped or left unanswered.
        measures: What the scorer made of each sequence. Only a detailed entry keeps these.
        seconds: The time of every call. Only a detailed entry keeps these.
        gaps_to_papers: By how much each metric differs under the convention of most papers.
        averaged_runs: How many folders of runs it is the mean of.
    """

    label: str
    scorer: Scorer[Any]
    summary: Summary
    sequences: int
    missing: list[str]
    disturbed: list[str]
    used_language: bool
    speed: dict[str, float | None]
    budget_ms: float | None
    record: Record | None
    measures: dict[Sequence, Any]
    seconds: Floats
    gaps_to_papers: dict[str, float] = field(default_factory=dict)
    averaged_runs: int = 1
    _parts: dict[str, Parts] = field(default_factory=dict)

    @property
    def is_complete(self) -> bool:
        return not self.missing

    @property
    def is_ranked(self) -> bool:
        return not (self.missing or self.disturbed)

    @property
    def name(self) -> str:
        """The label, with what sets its figures apart."""
        return marked(self.label, self.is_complete, bool(self.disturbed), self.used_language)

    @property
    def primary_score(self) -> float:
        """The value of the metric that trackers rank by."""
        return self.summary.metrics[self.scorer.metrics[0].name] or 0.0

    def ratios(self) -> dict[str, Ratio]:
        """Return its scores in the form that can be resampled."""
        return self.scorer.ratios(list(self.measures.values()))

    def parts(self, by: str) -> Parts:
        """Return its scores for each sequence, attribute or tag."""
        if by not in self._parts:
            self._parts[by] = self._by_tag() if by == "tag" else self._by_group(by)
        return self._parts[by]

    def _by_tag(self) -> Parts:
        tags = [tags_and_rest(sequence) for sequence in self.measures]
        return {
            tag: (sum(tag in one and bool(one[tag].any()) for one in tags), summary)
            for tag, summary in self.scorer.by_tag(list(self.measures.values())).items()
        }

    def _by_group(self, by: str) -> Parts:
        groups: dict[str, list[Any]] = {}
        for sequence, measure in self.measures.items():
            for name in [sequence.name] if by == "sequence" else sequence.attributes:
                groups.setdefault(name, []).append(measure)
        return {
            name: (len(groups[name]), self.scorer.summarise(groups[name]))
            for name in sorted(groups)
        }


def score_entry(
    label: str,
    runs: Iterable[tuple[Sequence, list[Trajectory]]],
    scorer: Scorer[Any],
    sequences: list[Sequence],
    budget_ms: float | None,
    record: Record | None = None,
    is_detailed: bool = True,
) -> Entry | None:
    """Score one tracker, a sequence at a time; None if it has no runs on these `sequences`."""
    tally = tally_of(label, runs, scorer)
    return entry_of(label, tally, scorer, sequences, budget_ms, record, is_detailed)


def entry_of(
    label: str,
    tally: Tally,
    scorer: Scorer[Any],
    sequences: list[Sequence],
    budget_ms: float | None,
    record: Record | None,
    is_detailed: bool,
) -> Entry | None:
    """Sum up a tracker's tally; None if it is empty."""
    measures = {one: tally.measures[one.name] for one in sequences if one.name in tally.measures}
    if not measures:
        return None
    return Entry(
        label,
        scorer,
        scorer.summarise(list(measures.values())),
        len(measures),
        [sequence.name for sequence in sequences if sequence not in measures],
        tally.disturbed,
        any(run.counters.used_language for run in tally.timings),
        speed_figures(tally.timings) | {"unanswered_frames": tally.unanswered},
        budget_ms,
        record,
        measures if is_detailed else {},
        np.concatenate([run.seconds for run in tally.timings]) if is_detailed else np.empty(0),
        {name: total / len(measures) for name, total in tally.gap_sums.items()},
    )


def marked(label: str, is_complete: bool, is_disturbed: bool, used_language: bool) -> str:
    marks = {"incomplete": not is_complete, "disturbed": is_disturbed, "language": used_language}
    words = ", ".join(word for word, applies in marks.items() if applies)
    return f"{label} ({words})" if words else label
