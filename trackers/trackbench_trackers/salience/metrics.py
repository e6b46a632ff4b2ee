"""How far salience maps are from their masks."""

from collections.abc import Iterable, Sequence

import numpy as np
from numpy.typing import NDArray

from trackbench import Image

BETA_SQUARED = 0.3  # salience benchmarks weigh precision above recall

Histogram = NDArray[np.int64]
"""Pixels by segment and map value; (segments, 256). Segment 0 is the background."""


def histogram(salience: Image, segments: Image) -> Histogram:
    """Count a map of 0–255 against segments 0, 1, …; both are (height, width)."""
    cells = segments.astype(np.int64).ravel() * 256 + salience.ravel()
    return np.bincount(cells, minlength=(int(segments.max()) + 1) * 256).reshape(-1, 256)


def pooled(frames: Sequence[Histogram]) -> Histogram:
    total = np.zeros((max(map(len, frames)), 256), dtype=np.int64)
    for frame in frames:
        total[: len(frame)] += frame
    return total


def all_background(counts: Histogram) -> Histogram:
    """The histogram that a black map would get."""
    return np.pad(counts.sum(axis=1, keepdims=True), ((0, 0), (0, 255)))


def video_scores(counts: Histogram) -> dict[str, float]:
    """A pixel counts as salient from 128 on.

    The overall clustering error is the share of wrong pixels. The average one is that share in each
    segment, averaged, so that a small object counts as much as the background.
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


def mean_scores(videos: Iterable[Histogram]) -> dict[str, float]:
    """The mean over videos, where a still is a video."""
    scores = [video_scores(counts) for counts in videos]
    return {name: float(np.mean([one[name] for one in scores])) for name in scores[0]}
