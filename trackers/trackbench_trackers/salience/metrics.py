"""Score salience maps against masks."""

from collections.abc import Iterable, Sequence

import numpy as np
from numpy.typing import NDArray

from trackbench import Image

BETA_SQUARED = 0.3  # salience benchmarks weigh precision above recall

Histogram = NDArray[np.int64]
"""Pixels by segment and map value; (segments, 256). Segment 0 is the background."""


def histogram(salience: Image, segments: Image) -> Histogram:
    """Count how many pixels of each segment have each map value.

    Args:
        salience: A map from 0 to 255; (height, width).
        segments: 0 on the background and 1, 2, … on the objects; (height, width).

    Returns:
        The counts; (segments, 256).

    >>> counts = histogram(np.array([[0, 255, 255]]), segments=np.array([[0, 0, 1]]))
    >>> counts[:, [0, 255]].tolist()
    [[1, 1], [0, 1]]
    """
    cells = segments.astype(np.int64).ravel() * 256 + salience.ravel()
    return np.bincount(cells, minlength=(int(segments.max()) + 1) * 256).reshape(-1, 256)


def pooled(frames: Sequence[Histogram]) -> Histogram:
    """Add up the histograms of a video's frames.

    Args:
        frames: Their histograms, which need not have as many segments each.

    Returns:
        One histogram with the most segments of any.

    >>> pooled([np.ones((1, 256), int), np.ones((2, 256), int)])[:, 0].tolist()
    [2, 1]
    """
    total = np.zeros((max(map(len, frames)), 256), dtype=np.int64)
    for frame in frames:
        total[: len(frame)] += frame
    return total


def all_background(counts: Histogram) -> Histogram:
    """Return the histogram that a black map would get.

    Args:
        counts: The histogram of any map.

    Returns:
        One with the same segments, and all pixels at 0.

    >>> all_background(np.ones((2, 256), int))[:, :2].tolist()
    [[256, 0], [256, 0]]
    """
    return np.pad(counts.sum(axis=1, keepdims=True), ((0, 0), (0, 255)))


def video_scores(counts: Histogram) -> dict[str, float]:
    """Score one video or still. A pixel counts as salient from 128 on.

    Args:
        counts: Its histogram.

    Returns:
        `overall_error`, the share of wrong pixels. `average_error`, that share in each segment,
        averaged, so that a small object counts as much as the background. `mae`, the mean distance
        of the map from the mask, both from 0 to 1. `f_measure`, (1 + β²)·P·R / (β²·P + R) of the
        salient pixels' precision P and recall R, or 1 if there are neither those nor objects.

    >>> counts = histogram(np.array([[0, 0, 255, 0]]), segments=np.array([[0, 0, 1, 1]]))
    >>> {name: round(value, 4) for name, value in video_scores(counts).items()}
    {'overall_error': 0.25, 'average_error': 0.25, 'mae': 0.25, 'f_measure': 0.8125}
    """
    sizes, salient = counts.sum(axis=1), counts[:, 128:].sum(axis=1)
    is_object = np.arange(len(counts)) > 0
    wrong = np.where(is_object, sizes - salient, salient)
    distances = np.abs(np.arange(256) / 255 - np.where(is_object, 1.0, 0.0)[:, None])
    weighted_sizes = BETA_SQUARED * sizes[1:].sum() + salient.sum()
    f_measure = (1 + BETA_SQUARED) * salient[1:].sum() / weighted_sizes if weighted_sizes else 1
    return {
        "overall_error": float(wrong.sum() / sizes.sum()),
        "average_error": float(np.mean(wrong[sizes > 0] / sizes[sizes > 0])),
        "mae": float((counts * distances).sum() / sizes.sum()),
        "f_measure": float(f_measure),
    }


def mean_scores(videos: Iterable[Histogram]) -> dict[str, float]:
    """Average `video_scores` over videos, where a still is a video.

    Args:
        videos: The histogram of each.

    Returns:
        The same four scores.

    >>> segments = np.array([[0, 1]])
    >>> mean_scores(histogram(np.array([[0, value]]), segments) for value in (0, 255))["mae"]
    0.25
    """
    scores = [video_scores(counts) for counts in videos]
    return {name: float(np.mean([one[name] for one in scores])) for name in scores[0]}
