"""How far salience maps are from their masks."""

from collections.abc import Iterable, Sequence

import numpy as np
from numpy.typing import NDArray

from trackbench import Image

BETA_SQUARED = 0.3  # salience benchmarks weigh precision above recall

Tally = NDArray[np.int64]
"""How many pixels of each region have each map value; (regions, 256). Region 0 is background."""


def tally(salience: Image, regions: Image) -> Tally:
    """Count a map of 0–255 against regions 0, 1, …; both are (height, width)."""
    cells = regions.astype(np.int64).ravel() * 256 + salience.ravel()
    return np.bincount(cells, minlength=(int(regions.max()) + 1) * 256).reshape(-1, 256)


def pooled(frames: Sequence[Tally]) -> Tally:
    total = np.zeros((max(map(len, frames)), 256), dtype=np.int64)
    for frame in frames:
        total[: len(frame)] += frame
    return total


def all_background(counts: Tally) -> Tally:
    """The tally that a black map would get."""
    return np.pad(counts.sum(axis=1, keepdims=True), ((0, 0), (0, 255)))


def video_errors(counts: Tally) -> dict[str, float]:
    """A pixel counts as salient from 128 on.

    The overall clustering error is the share of wrong pixels. The average one is that share in each
    region, averaged, so that a small object counts as much as the background.
    """
    sizes, salient = counts.sum(axis=1), counts[:, 128:].sum(axis=1)
    is_object = np.arange(len(counts)) > 0
    wrong = np.where(is_object, sizes - salient, salient)
    distances = np.abs(np.arange(256) / 255 - is_object[:, None])
    weighted_sizes = BETA_SQUARED * sizes[1:].sum() + salient.sum()
    f_measure = (1 + BETA_SQUARED) * salient[1:].sum() / weighted_sizes if weighted_sizes else 1
    return {
        "overall_error": float(wrong.sum() / sizes.sum()),
        "average_error": float(np.mean(wrong[sizes > 0] / sizes[sizes > 0])),
        "mae": float((counts * distances).sum() / sizes.sum()),
        "f_measure": float(f_measure),
    }


def mean_errors(videos: Iterable[Tally]) -> dict[str, float]:
    """The mean over videos, where a still is a video."""
    errors = [video_errors(counts) for counts in videos]
    return {name: float(np.mean([one[name] for one in errors])) for name in errors[0]}
