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
        """got10k's base class gives every tracker `is_deterministic`."""
        is_subclass = any(base.__module__.startswith("got10k.") for base in type(tracker).__mro__)
        return is_subclass or (hasattr(tracker, "is_deterministic") and hasattr(tracker, "update"))

    def init(self, image: Image, box: Box) -> None:
        self._tracker.init(Pillow.fromarray(image), np.array(box))

    def update(self, image: Image) -> Reply:
        reply: Reply = self._tracker.update(Pillow.fromarray(image))
        return reply


class Pysot:
    """`init` and `track` on BGR arrays. Mask models answer with a polygon too, which is used."""

    def __init__(self, tracker: Any) -> None:
        self._tracker = tracker

    @staticmethod
    def fits(tracker: object) -> bool:
        return (
            hasattr(tracker, "init")
            and hasattr(tracker, "track")
            and not hasattr(tracker, "update")
        )

    def init(self, image: Image, box: Box) -> None:
        self._tracker.init(image[..., ::-1].copy(), list(box))

    def update(self, image: Image) -> Reply:
        outputs: dict[str, Reply] = self._tracker.track(image[..., ::-1].copy())
        return outputs["bbox"] if outputs.get("polygon") is None else outputs["polygon"]


class Pytracking:
    """`initialize` and `track` on RGB arrays, with dictionaries in and out."""

    def __init__(self, tracker: Any) -> None:
        self._tracker = tracker

    @staticmethod
    def fits(tracker: object) -> bool:
        return hasattr(tracker, "initialize") and hasattr(tracker, "track")

    def init(self, image: Image, box: Box) -> None:
        self._outputs = self._tracker.initialize(image, {"init_bbox": list(box)}) or {}

    def update(self, image: Image) -> Reply:
        self._outputs = self._tracker.track(image, {"previous_output": self._outputs})
        reply: Reply = self._outputs["target_bbox"]
        return reply
