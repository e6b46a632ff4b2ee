"""The salience paper's sample allocation: similar frames form groups, whose middles count most."""

import math

import numpy as np
from numpy.typing import NDArray

from trackbench_trackers.training.sources.track import Track

POSITIVES_PER_FRAME, NEGATIVES_PER_FRAME = 50, 200
SIZE_CHANGE = 1.3  # of either side, since the group's first frame
LONGEST_GROUP = 50


def groups(track: Track) -> list[range]:
    """Cut a track into groups of similar frames. The paper names no method.

    A group ends where the tags change or, without tags, where the target's size has. A long one is
    cut into equal parts.

    Args:
        track: Only its boxes and tag changes are used.

    Returns:
        Each group's indices in the track.

    >>> boxes = np.array([(0, 0, width, 20) for width in (20, 22, 40)])
    >>> groups(Track("video", np.arange(3), boxes, images=None))
    [range(0, 2), range(2, 3)]
    """
    cuts, sides = [0, *track.tag_changes], np.log(track.boxes[:, 2:])
    if not track.tag_changes:
        for index in range(len(track)):
            if np.abs(sides[index] - sides[cuts[-1]]).max() > np.log(SIZE_CHANGE):
                cuts.append(index)
    spans = np.split(np.arange(len(track)), cuts[1:])
    chunks = (
        part
        for span in spans
        for part in np.array_split(span, math.ceil(len(span) / LONGEST_GROUP))
    )
    return [range(chunk[0], chunk[-1] + 1) for chunk in chunks]


def allocate(
    frames: int, per_frame: int, peak: float = 0.5, spread: float = 0.1
) -> NDArray[np.int64]:
    """Share a group's samples among its frames by a Gaussian.

    The paper's formula has 0.1 for both μ and σ, but its text puts the peak in the middle.

    Args:
        frames: How many the group has.
        per_frame: The mean number of samples.
        peak: μ, as a share of the group.
        spread: σ, as a share of the group. Infinity gives each frame the same.

    Returns:
        Counts that add up to `frames · per_frame`; (frames,).

    >>> allocate(10, 50).tolist()
    [0, 0, 9, 65, 176, 176, 65, 9, 0, 0]
    """
    squares = (((np.arange(frames) + 0.5) / frames - peak) / spread) ** 2
    weights = np.exp((squares.min() - squares) / 2)
    shares = frames * per_frame * weights / weights.sum()
    counts: NDArray[np.int64] = shares.astype(np.int64)
    largest_remainders = np.argsort(counts - shares, kind="stable")
    counts[largest_remainders[: frames * per_frame - counts.sum()]] += 1
    return counts


def samples_per_frame(track: Track, peak: float, spread: float) -> NDArray[np.int64]:
    """Return how many samples, positive and negative, `allocate` gives each frame of a track."""
    return np.concatenate(
        [
            allocate(len(group), POSITIVES_PER_FRAME, peak, spread)
            + allocate(len(group), NEGATIVES_PER_FRAME, peak, spread)
            for group in groups(track)
        ]
    )
