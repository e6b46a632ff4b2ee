"""Tracker objects written for got10k, pysot or pytracking. `fits` recognises each kind."""

from typing import Any

import numpy as np
from PIL import Image as Pillow

from trackbench import Box, Image, Reply


class Got10k:
    """`init` and `update` on PIL images, with boxes as arrays."""

    def __init__(self, tracker: Any) -> None:
        self._tracker = tracker
        self.deterministic = getattr(tracker, "is_deterministic", False)

    @staticmethod
    def fits(tracker: object) -> bool:
        """got10k's base class, or a stand-in for it, gives `name` and `is_deterministic`."""
        return _has(tracker, "name", "is_deterministic", "init", "update")

    def init(self, image: Image, box: Box) -> None:
        self._tracker.init(Pillow.fromarray(image), np.array(box))

    def update(self, image: Image) -> Reply:
        reply: Reply = self._tracker.update(Pillow.fromarray(image))
        return reply


class Pysot:
    """`init` and `track` on BGR arrays.

    Mask models answer with a polygon too, which is used where the annotations are polygons.
    """

    wants_polygon = True

    def __init__(self, tracker: Any) -> None:
        self._tracker = tracker

    @staticmethod
    def fits(tracker: object) -> bool:
        return _has(tracker, "init", "track") and not _has(tracker, "update")

    def init(self, image: Image, region: tuple[float, ...]) -> None:
        self._is_rotated = len(region) > 4
        points = np.reshape(region, (-1, 2))
        box = [*points.min(0), *np.ptp(points, axis=0)] if self._is_rotated else list(region)
        self._tracker.init(image[..., ::-1].copy(), box)

    def update(self, image: Image) -> Reply:
        outputs: dict[str, Reply] = self._tracker.track(image[..., ::-1].copy())
        return outputs.get("polygon", outputs["bbox"]) if self._is_rotated else outputs["bbox"]


class Pytracking:
    """`initialize` and `track` on RGB arrays, with dictionaries in and out."""

    def __init__(self, tracker: Any) -> None:
        self._tracker = tracker

    @staticmethod
    def fits(tracker: object) -> bool:
        return _has(tracker, "initialize", "track") and not _has(tracker, "init", "update")

    def init(self, image: Image, box: Box) -> None:
        self._outputs = self._tracker.initialize(image, {"init_bbox": list(box)}) or {}

    def update(self, image: Image) -> Reply:
        self._outputs = self._tracker.track(image, {"previous_output": self._outputs})
        reply: Reply = self._outputs["target_bbox"]
        return reply


def _has(tracker: object, *names: str) -> bool:
    return all(hasattr(tracker, name) for name in names)
