"""Frames without a box, which plain rules leave out of every score."""

import numpy as np

from trackbench.core.regions import Flags, Floats
from trackbench.core.sequence import Sequence


def left_out_context(sequences: list[Sequence]) -> dict[str, int]:
    return {"unannotated_frames": _count(sequences)}


def left_out_footnotes(sequences: list[Sequence]) -> list[str]:
    if not (count := _count(sequences)):
        return []
    return [f"{count:,} of {sum(map(len, sequences)):,} frames have no box, and are left out."]


def bridged(overlaps: Floats, is_missing: Flags) -> Floats:
    """Fill in the overlap on frames without a box from the frames around them.

    EAO is a mean over runs of a given length, so a frame cannot simply be dropped from it.

    Args:
        overlaps: (frames,), with NaN on coded frames.
        is_missing: The frames on which the tracker reported but the truth has no box.

    Returns:
        (frames,).

    Example:
        >>> overlaps = np.array([np.nan, 0.8, np.nan, 0.4])
        >>> bridged(overlaps, np.array([False, False, True, False])).round(3).tolist()
        [nan, 0.8, 0.6, 0.4]
    """
    known = np.flatnonzero(~np.isnan(overlaps))
    if len(known) == 0:
        return overlaps
    filled = np.interp(np.arange(len(overlaps)), known, overlaps[known])
    return np.where(is_missing, filled, overlaps)


def _count(sequences: list[Sequence]) -> int:
    return sum(int(np.count_nonzero(~sequence.visible)) for sequence in sequences)
