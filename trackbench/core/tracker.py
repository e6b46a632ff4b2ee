"""What a tracker is, for type annotations."""

from collections.abc import Mapping
from typing import Any, Protocol

import numpy as np
from numpy.typing import ArrayLike, NDArray

Image = NDArray[np.uint8]
"""RGB, (height, width, 3)."""

Box = tuple[float, float, float, float]
"""x, y, width and height in pixels, counted from zero."""

Reply = ArrayLike | Mapping[str, Any] | None
"""A box, a polygon, a boolean mask, `{"region": r, "confidence": c}`, or None for no answer."""


class Tracker(Protocol):
    """Any class with the methods `init` and `update`. It inherits nothing.

    The manual's page on plug-ins lists the optional attributes, such as `deterministic`.

    Example:
        >>> class Still:
        ...     def init(self, image, box):
        ...         self.box = box
        ...
        ...     def update(self, image):
        ...         return self.box
        >>> import trackbench
        >>> trackbench.evaluate(Still(), "demo")["sequences"].tolist()
        [6]
    """

    def init(self, image: Image, box: Box) -> object:
        """Forget any earlier target, and start on the one in `box`."""

    def update(self, image: Image) -> Reply:
        """Say where the target is in the next image."""


class BatchTracker(Protocol):
    """A tracker that follows several targets in one call, as `--batch` needs.

    It is deterministic, and its constructor names `slots`: the number of targets.

    Example:
        >>> class Many:
        ...     deterministic = True
        ...
        ...     def __init__(self, slots=1):
        ...         self.boxes = [None] * slots
        ...
        ...     def init(self, image, box, slot=0):
        ...         self.boxes[slot] = box
        ...
        ...     def update_slots(self, images):
        ...         return {slot: self.boxes[slot] for slot in images}
        >>> tracker = Many(slots=2)
        >>> tracker.init(None, (1, 2, 3, 4), slot=1)
        >>> tracker.update_slots({1: None})
        {1: (1, 2, 3, 4)}
    """

    def init(self, image: Image, box: Box, slot: int = 0) -> object:
        """Start on a new target in one slot, and leave the others as they are."""

    def update_slots(self, images: Mapping[int, Image]) -> Mapping[int, Reply]:
        """Answer the next image of some of the slots, and leave the others as they are."""
