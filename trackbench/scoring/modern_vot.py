"""What VOT's scorers from 2020 on share: the overlap, and what counts as an absent target."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from trackbench.core.overlap.modern import ModernOverlap, Shapes
from trackbench.core.regions import Flags, Floats
from trackbench.core.sequence import Sequence
from trackbench.core.trajectory import Trajectory
from trackbench.errors import TrackbenchError
from trackbench.scoring.scorer import Measure, Scorer


@dataclass
class ModernScorer(Scorer[Measure]):
    """Compares regions of any kind as they are, by counting pixels."""

    def overlaps(self, sequence: Sequence, run: Trajectory) -> Floats:
        overlap = overlap_with(sequence.with_target(run.start.target))
        overlaps = overlap.of(self.shapes(sequence, run), run.frames)
        is_unjudged = overlap.truth.is_empty[run.frames] | np.isnan(run.regions[:, 0])
        return np.where(is_unjudged, np.nan, overlaps)

    def shapes(self, sequence: Sequence, run: Trajectory) -> Shapes:
        """Return a run's regions as they are compared."""
        return Shapes(_without_stray_origin(run.regions, sequence), run.masks)

    def prepared(self, sequences: list[Sequence], is_exact: bool) -> Self:
        if is_exact:
            raise TrackbenchError(f"{self.rules} count pixels; drop --overlap exact")
        return self


def overlap_with(sequence: Sequence) -> ModernOverlap:
    """Return the overlap with a sequence's truth. Where it flags absence, the truth is empty."""
    regions = _without_stray_origin(sequence.truth, sequence)
    if sequence.absent is not None:
        regions = _emptied(regions, sequence.absent)
    ignored = Shapes(sequence.ignored.regions, sequence.ignored.masks) if sequence.ignored else None
    return ModernOverlap(Shapes(regions, sequence.masks), sequence.size, ignored)


def mean_or_none(values: list[Any]) -> float | None:
    """Return the mean of the values that are defined, if any is.

    Example:
        >>> mean_or_none([0.5, None, 1.0]), mean_or_none([None])
        (0.75, None)
    """
    known = [value for value in values if value is not None]
    return float(np.mean(known)) if known else None


def _without_stray_origin(regions: Floats, sequence: Sequence) -> Floats:
    """Return regions in which 0,0,0,0 is still that, after files that count from one were read."""
    return (
        _emptied(regions, (regions[:, 2] == 0) & (regions[:, 3] == 0))
        if sequence.origin
        else regions
    )


def _emptied(regions: Floats, is_absent: Flags) -> Floats:
    regions = regions.copy()
    regions[is_absent, :4], regions[is_absent, 4:] = 0, np.nan
    return regions
