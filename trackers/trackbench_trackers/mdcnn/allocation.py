"""The salience paper's sample allocation: similar frames form groups, whose middles count most."""

import numpy as np
from numpy.typing import NDArray

from trackbench_trackers.training.sources.track import Track

POSITIVES_PER_FRAME, NEGATIVES_PER_FRAME = 50, 200
SIZE_CHANGE = 1.3  # of either side, since the group's first frame
LONGEST_GROUP = 50


def groups(track: Track) -> list[range]:
    """Runs of frames, cut where the tags change or, without tags, where the target's size has.

    The paper names no method. Long spans are cut into equal chunks.
    """
    cuts, sides = [0, *track.tag_changes], np.log(track.boxes[:, 2:])
    for index in range(0 if track.tag_changes else len(track)):
        if np.abs(sides[index] - sides[cuts[-1]]).max() > np.log(SIZE_CHANGE):
            cuts.append(index)
    spans = np.split(np.arange(len(track)), cuts[1:])
    chunks = (
        part for span in spans for part in np.array_split(span, -(-len(span) // LONGEST_GROUP))
    )
    return [range(chunk[0], chunk[-1] + 1) for chunk in chunks]


def allocate(
    frames: int, per_frame: int, peak: float = 0.5, spread: float = 0.1
) -> NDArray[np.int64]:
    """Share `frames · per_frame` samples among a group's frames by a Gaussian; (frames,).

    `peak` and `spread` are μ and σ as shares of the group. The paper's formula has 0.1 for both,
    but its text puts the peak in the middle. An infinite spread gives each frame the same.
    """
    squares = (((np.arange(frames) + 0.5) / frames - peak) / spread) ** 2
    weights = np.exp((squares.min() - squares) / 2)
    shares = frames * per_frame * weights / weights.sum()
    counts: NDArray[np.int64] = shares.astype(np.int64)
    largest_remainders = np.argsort(counts - shares, kind="stable")
    counts[largest_remainders[: frames * per_frame - counts.sum()]] += 1
    return counts


def samples_per_frame(track: Track, peak: float, spread: float) -> NDArray[np.int64]:
    """How many samples, positive and negative, each frame of a track is allotted."""
    return np.concatenate(
        [
            allocate(len(group), POSITIVES_PER_FRAME, peak, spread)
            + allocate(len(group), NEGATIVES_PER_FRAME, peak, spread)
            for group in groups(track)
        ]
    )
