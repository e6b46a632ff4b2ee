"""How much a tracker's one-pass figures would change under the convention of most papers."""

from contextlib import suppress
from typing import Any

from trackbench.core.sequence import Sequence
from trackbench.core.trajectory import Trajectory
from trackbench.errors import TrackbenchError
from trackbench.scoring.one_pass import OtbScorer
from trackbench.scoring.scorer import Scorer


class ConventionGaps:
    """Scores again, by `other`, only the sequences on which two one-pass scorers can disagree."""

    def __init__(self, scorer: Scorer[Any], other: Scorer[Any] | None) -> None:
        self._scorer, self._other = scorer, other
        self._ours: list[Any] = []
        self._theirs: list[Any] = []

    def add(self, sequence: Sequence, runs: list[Trajectory], measure: Any) -> None:
        """Take a sequence's runs, with what the first scorer made of them."""
        scorer, other = self._scorer, self._other
        if not (isinstance(scorer, OtbScorer) and isinstance(other, OtbScorer)):
            return
        if not scorer.agrees_with(other, sequence):
            with suppress(TrackbenchError):  # Then those rules give no figure to compare with.
                self._theirs.append(other.measure(sequence, runs))
                self._ours.append(measure)

    def means(self, sequences: int) -> dict[str, float]:
        """Return the change in each metric, which is a mean over this many sequences."""
        if not (self._other and self._ours):
            return {}
        ours = self._scorer.summarise(self._ours).metrics
        theirs = self._other.summarise(self._theirs).metrics
        share = len(self._ours) / sequences
        both = ours.keys() & theirs.keys()
        return {name: share * ((theirs[name] or 0) - (ours[name] or 0)) for name in both}
