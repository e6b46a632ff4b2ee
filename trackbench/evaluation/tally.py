"""What a scorer makes of one tracker's runs, on some of the sequences at a time."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any

from trackbench.core.sequence import Sequence
from trackbench.core.trajectory import Trajectory
from trackbench.errors import TrackbenchError
from trackbench.scoring.one_pass import OtbScorer
from trackbench.scoring.scorer import Scorer
from trackbench.scoring.speed import Timing


@dataclass
class Tally:
    """All that an entry needs of its runs. It holds no sequence and no run, so it pickles small.

    Attributes:
        measures: By the sequence's name.
        disturbed: The sequences on which other programs spoiled a real-time run.
        gap_sums: Each metric's change under the convention of most papers, summed over sequences.
    """

    measures: dict[str, Any] = field(default_factory=dict)
    timings: list[Timing] = field(default_factory=list)
    unanswered: int = 0
    disturbed: list[str] = field(default_factory=list)
    gap_sums: dict[str, float] = field(default_factory=dict)

    def add(self, other: "Tally") -> None:
        """Take over the tally of further sequences."""
        self.measures |= other.measures
        self.timings += other.timings
        self.unanswered += other.unanswered
        self.disturbed += other.disturbed
        for name, gap in other.gap_sums.items():
            self.gap_sums[name] = self.gap_sums.get(name, 0) + gap


def tally_of(
    label: str,
    runs: Iterable[tuple[Sequence, list[Trajectory]]],
    scorer: Scorer[Any],
    papers_scorer: Scorer[Any] | None = None,
) -> Tally:
    """Measure a label's runs, a sequence at a time."""
    tally, ours, theirs = Tally(), [], []
    for sequence, trajectories in runs:
        try:
            if isinstance(scorer, OtbScorer) and isinstance(papers_scorer, OtbScorer):
                measure, other = scorer.measure_beside(papers_scorer, sequence, trajectories)
            else:
                measure, other = scorer.measure(sequence, trajectories), None
        except TrackbenchError as error:
            raise TrackbenchError(f"{label}: {error}") from None
        if other is not None:
            ours.append(measure)
            theirs.append(other)
        tally.measures[sequence.name] = measure
        tally.timings += map(Timing.of, trajectories)
        tally.unanswered += sum(scorer.unanswered(sequence, run) for run in trajectories)
        if any(run.counters.is_disturbed for run in trajectories):
            tally.disturbed.append(sequence.name)
    if papers_scorer and theirs:  # Each metric is a mean over sequences.
        here, there = scorer.summarise(ours).metrics, papers_scorer.summarise(theirs).metrics
        tally.gap_sums = {k: len(ours) * ((there[k] or 0) - (here[k] or 0)) for k in there}
    return tally
