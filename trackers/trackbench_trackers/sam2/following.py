"""Segment a target in a crop that follows it, and search the frame while it is absent."""

from collections.abc import Iterator
from dataclasses import dataclass

import cv2
import numpy as np
from torch import Tensor

from trackbench import Image
from trackbench_trackers.sam2.bank import MemoryBank
from trackbench_trackers.sam2.encoder import Features
from trackbench_trackers.sam2.first_mask import first_mask
from trackbench_trackers.sam2.network import Floats, Network, probabilities
from trackbench_trackers.sam2.regions import (
    Prompt,
    Sighting,
    Vector,
    centre_and_size,
    frame_size,
    overlap,
)
from trackbench_trackers.sam2.views import View, search_views

ZOOM_RATE = 0.15
INERTIA = 0.5  # The target is expected to move by this share of its recent velocity.
# A mask's overlap with the expected box adds to its quality, and to the logit that it is present.
MOTION_WEIGHT = 0.3
PRESENCE_WEIGHT = 6.0
SURE_QUALITY = 0.5
FOUND_CONFIDENCE = 0.6  # It takes this much to believe a mask that a search turns up.
RECENT_MEMORIES = 3
MEMORY_STRIDE = 3
LEAST_PART = 0.1  # Of the area of a mask's largest part.


def view_side(size: Vector) -> float:
    """Return the side of the view for a target of this width and height.

    >>> view_side(np.array([50.0, 50.0])), view_side(np.array([200.0, 2.0]))
    (200.0, 360.0)
    """
    return float(max(4 * np.sqrt(size.prod()), 1.8 * size.max(), 64))


def without_strays(logits: Floats, expected: Vector) -> tuple[Floats, Vector]:
    """Remove a mask's specks, and its parts that lie away from both the target and `expected`.

    Args:
        logits: Positive on the mask, which is not empty.
        expected: The edges of the box in which the target should be, in the logits' cells.

    Returns:
        The new logits, and the edges of the mask that is left.
    """
    _, labels, stats, _ = cv2.connectedComponentsWithStats((logits > 0).astype(np.uint8))
    corners, sizes, areas = stats[1:, :2], stats[1:, 2:4], stats[1:, 4]
    edges = np.c_[corners, corners + sizes].astype(np.float64)
    large = np.flatnonzero(areas > LEAST_PART * areas.max())
    main = max(large, key=lambda part: (overlap(edges[part], expected), areas[part]))
    zone = _enclosing(np.array([edges[main], expected]))
    kept = np.array([part for part in large if overlap(edges[part], zone) > 0])
    is_stray = ~np.isin(labels, [0, *(kept + 1)])
    return np.where(is_stray, -logits, logits), _enclosing(edges[kept])


def _enclosing(boxes: Vector) -> Vector:
    return np.concatenate([boxes[:, :2].min(axis=0), boxes[:, 2:].max(axis=0)])


@dataclass(frozen=True)
class _Candidate:
    """One of a view's `Proposals`, with its `edges` in the frame.

    `agreement` is its overlap with the box that was expected.
    """

    view: View
    features: Features
    logits: Floats
    pointer: Tensor
    edges: Vector
    quality: float
    presence: float
    confidence: float
    agreement: float


class CropSegmenter:
    """Segments one target, from its `first_mask` on."""

    def __init__(self, network: Network, image: Image, prompt: Prompt) -> None:
        self._network, size_px = network, network.size_px
        self._centre, self._size = centre_and_size(prompt.edges)
        self._velocity, self._side = np.zeros(2), view_side(self._size)
        self._search: Iterator[View] | None = None
        self.first_mask = prompt.pixels if prompt.is_mask else first_mask(network, image, prompt)

        view = View.around(self._centre, self._side, frame_size(image))
        features = network.encode(view.cut(image, size_px))
        mask = view.cut(self.first_mask * np.uint8(255), size_px, fill=(0,)) > 127
        # Departure from SAM 2: given a mask and no box, its pointer can say "no object".
        pointer = network.segment_box(features, view.within(prompt.edges, size_px)).pointers[0]
        memory = network.memorise(features, mask.astype(np.float32))
        self._bank = MemoryBank(network, memory, pointer, RECENT_MEMORIES, MEMORY_STRIDE)

    def step(self, image: Image) -> Sighting:
        """Find the target in the next frame. If it is not nearby, go on with the search."""
        frame, centre = frame_size(image), self._centre + INERTIA * self._velocity
        expected = np.r_[centre - self._size / 2, centre + self._size / 2]
        near = found = self._look(image, View.around(centre, self._side, frame), expected)
        if found is None or found.presence + PRESENCE_WEIGHT * found.agreement <= 0:
            self._search = self._search or search_views(self._centre, self._side, frame)
            found = self._look(image, next(self._search), expected)
            if found is not None and found.confidence < FOUND_CONFIDENCE:
                # SAM 2 doubts a target at an unusual size and place, so show it as usual.
                closer = View.around(centre_and_size(found.edges)[0], self._side, frame)
                found = self._look(image, closer, expected)
            if found is None or found.confidence < FOUND_CONFIDENCE:
                self._velocity /= 2
                return Sighting(None, near.confidence if near else 0.0)
        self._move_to(found.edges)
        if found.presence > 0 and found.quality > SURE_QUALITY:
            soft = probabilities(found.logits, self._network.size_px)
            self._bank.add(self._network.memorise(found.features, soft), found.pointer)
        mask = found.view.paste(found.logits, frame)
        return Sighting(mask if mask.any() else None, found.confidence)

    def _look(self, image: Image, view: View, expected: Vector) -> _Candidate | None:
        """Return the best of a view's masks, or None if they are all empty."""
        features = self._network.encode(view.cut(image, self._network.size_px))
        proposals, candidates = self._bank.propose(features), []
        for index in np.flatnonzero(proposals.logits.max(axis=(1, 2)) > 0).tolist():
            cells = proposals.logits.shape[1]
            logits, edges = without_strays(proposals.logits[index], view.within(expected, cells))
            edges = edges * view.side / cells + np.tile(view.corner, 2)
            candidates.append(
                _Candidate(
                    view,
                    features,
                    logits,
                    proposals.pointers[index],
                    edges,
                    quality=float(proposals.qualities[index]),
                    presence=proposals.presence,
                    confidence=proposals.confidence(index),
                    agreement=overlap(edges, expected),
                )
            )
        return max(candidates, key=lambda c: c.quality + MOTION_WEIGHT * c.agreement, default=None)

    def _move_to(self, edges: Vector) -> None:
        centre, size = centre_and_size(edges)
        if self._search is None:
            self._velocity = (self._velocity + centre - self._centre) / 2
        else:
            self._velocity, self._search = np.zeros(2), None
        self._centre, self._size = centre, np.sqrt(size * self._size)
        self._side *= (view_side(size) / self._side) ** ZOOM_RATE
