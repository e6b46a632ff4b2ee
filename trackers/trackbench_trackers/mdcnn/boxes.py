"""Random boxes around a target, as MDNet's code draws them."""

from dataclasses import dataclass
from typing import Literal

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

from trackbench import Box

Boxes = NDArray[np.float64]
"""Centre x, centre y, width and height; (4,) or (n, 4)."""

SMALLEST_SIDE_PX = 10


def centred(box: Box) -> Boxes:
    """Convert a box to its centre and size. A side is at least one pixel."""
    x, y, width, height = box
    return np.array(
        [x + width / 2, y + height / 2, max(width, 1), max(height, 1)], dtype=np.float64
    )


def cornered(box: Boxes) -> Box:
    """Convert a centre and size to a box."""
    x, y, width, height = box.tolist()
    return x - width / 2, y - height / 2, width, height


def overlaps(boxes: Boxes, target: Boxes) -> NDArray[np.float64]:
    """Return each box's intersection over union with the target.

    Args:
        boxes: Centres and sizes; (n, 4).
        target: The same; (4,).

    Returns:
        Overlaps from 0 to 1; (n,).

    >>> overlaps(np.array([[5.0, 5, 10, 5], [50, 5, 10, 10]]), np.array([5.0, 5, 10, 10])).tolist()
    [0.5, 0.0]
    """
    sizes, size = boxes[:, 2:], target[2:]
    shared = ((sizes + size) / 2 - np.abs(boxes[:, :2] - target[:2])).clip(
        0, np.minimum(sizes, size)
    )
    intersections = shared.prod(axis=1)
    return np.asarray(intersections / (sizes.prod(axis=1) + size.prod() - intersections))


@dataclass(frozen=True)
class BoxSampler:
    """A distribution of boxes.

    Attributes:
        kind: `whole` spreads boxes of the target's size over the image.
        shift: The most by which a centre moves, in units of the target's mean side.
        scale: The most by which the size is multiplied or divided.
        aspect: The same for each side alone.
        overlap: The range that a box's overlap with the target must lie in.
    """

    kind: Literal["gaussian", "uniform", "whole"]
    shift: float = 0
    scale: float = 1
    aspect: float = 1
    overlap: tuple[float, float] = (0, 1)

    def draw(self, target: Boxes, count: int, image_size: tuple[int, ...], rng: Generator) -> Boxes:
        """Draw `count` boxes, or fewer if the image (width, height) has little room for them."""
        boxes = np.empty((0, 4))
        for surplus in (2, 4, 8):
            more = self._propose(target, surplus * (count - len(boxes)), np.array(image_size), rng)
            found = overlaps(more, target)
            fitting = more[(self.overlap[0] <= found) & (found <= self.overlap[1])]
            boxes = np.concatenate([boxes, fitting])[:count]
        return boxes

    def _propose(
        self, target: Boxes, count: int, image: NDArray[np.int64], rng: Generator
    ) -> Boxes:
        if self.kind == "gaussian":
            draws = rng.normal(0, 0.5, (count, 5)).clip(-1, 1)
        else:
            draws = rng.uniform(-1, 1, (count, 5))
        centres = target[:2] + self.shift * target[2:].mean() * draws[:, :2]
        if self.kind == "whole":
            centres = image * (draws[:, :2] + 1) / 2
        sizes = target[2:] * self.scale ** draws[:, 2:3] * self.aspect ** draws[:, 3:]
        # The authors' limits alone would leave a tiny or a frame-filling target without positives.
        smallest = np.minimum(SMALLEST_SIDE_PX, target[2:])
        largest = np.maximum(image - SMALLEST_SIDE_PX, target[2:])
        return np.hstack([centres.clip(0, image), sizes.clip(smallest, largest)])
