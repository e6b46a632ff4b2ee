"""What VOT's scorers share: how overlap is measured, and which frames carry which tag."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from trackbench.core.overlap import exact_overlap, raster_overlap
from trackbench.core.regions import Flags, Floats, vertices
from trackbench.core.sequence import Sequence
from trackbench.core.trajectory import Trajectory
from trackbench.scoring.unannotated import left_out_context, left_out_footnotes

UNTAGGED = "empty"


@dataclass(frozen=True)
class VotRules:
    """The choices on which VOT's years, and other datasets, differ.

    Attributes:
        is_exact: Overlap is by polygon geometry, and not by counting pixels.
        has_old_raster: Pixels are counted as for VOT2013 to 2015, without rounding the vertices.
        has_unbounded_eao: For EAO, regions are not cut at the image's edge, as for VOT2015.
        leaves_out_unannotated: Frames without a box count for nothing. Otherwise they are zeros in
            EAO and in the unsupervised score.
    """

    is_exact: bool = False
    has_old_raster: bool = False
    has_unbounded_eao: bool = False
    leaves_out_unannotated: bool = False

    @property
    def name(self) -> str:
        return "VOT2013–2015's rules" if self.has_old_raster else "VOT's rules"

    def conditions(self) -> list[str]:
        return ["exact overlap"] if self.is_exact else []

    def context(self, sequences: list[Sequence]) -> dict[str, Any]:
        return left_out_context(sequences) if self.leaves_out_unannotated else {}

    def footnotes(self, sequences: list[Sequence]) -> list[str]:
        return left_out_footnotes(sequences) if self.leaves_out_unannotated else []

    def overlaps(self, sequence: Sequence, run: Trajectory) -> Floats:
        """Return the overlaps for accuracy; NaN on coded frames, and where there is no target."""
        truth = sequence.truth[run.frames]
        if self.is_exact:
            overlaps = exact_overlap(truth, run.regions, sequence.size)
        else:
            overlaps = raster_overlap(
                truth, run.regions, sequence.size, old_rule=self.has_old_raster
            )
        return np.where(sequence.visible[run.frames], overlaps, np.nan)

    def overlaps_for_eao(self, sequence: Sequence, run: Trajectory, overlaps: Floats) -> Floats:
        """Return `overlaps`, measured again on the frames where a region reaches the edge.

        The toolkit cuts regions a pixel further in for EAO than for accuracy.
        """
        if self.is_exact:
            return overlaps
        truth = sequence.truth[run.frames]
        points = np.hstack([vertices(truth), vertices(run.regions)])
        is_outside = (points.max(axis=1) > np.reshape(sequence.last_pixel, (2, 1))).any(axis=0)
        if self.has_unbounded_eao:
            is_outside |= points.min(axis=(0, 1)) < 0
        edge = is_outside & ~np.isnan(overlaps)
        overlaps = overlaps.copy()
        if edge.any():
            bounds = None if self.has_unbounded_eao else sequence.last_pixel
            overlaps[edge] = raster_overlap(
                truth[edge], run.regions[edge], bounds, old_rule=self.has_old_raster
            )
        return overlaps


def tags_and_rest(sequence: Sequence) -> dict[str, Flags]:
    """Return a sequence's tags, and `empty` for the frames that have none."""
    tagged = np.any([np.zeros(len(sequence), dtype=bool), *sequence.tags.values()], axis=0)
    return {**sequence.tags, UNTAGGED: ~tagged}
