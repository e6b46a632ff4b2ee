"""Tracker objects written for got10k, pysot or pytracking. `fits` recognises each kind.

Under `--python` this file is run by the tracker's interpreter, which may have nothing but Python
3.8 and numpy.
"""

from __future__ import annotations

import inspect
import sys
import tempfile
import warnings
from collections import UserDict
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any, Callable, Mapping

import numpy as np

if TYPE_CHECKING:
    from trackbench import Box, Image, Reply

    _Dictionary = UserDict[str, Any]
else:
    _Dictionary = UserDict

CONFIDENCE_KEYS = ("object_presence_score", "conf_score", "best_score")
MASK_THRESHOLD = 0.5
PROBE_RGB = (200, 120, 40)
PROBE_SIDE_PX = 16


class Got10k:
    """`init` and `update` with boxes as arrays, on the images that the tracker's `track` reads.

    Those are PIL images in got10k's base class. siamfc-pytorch and its descendants override
    `track`, and read arrays.
    """

    def __init__(self, tracker: Any) -> None:
        self._tracker = tracker
        self.convert = _converter_like(_image_from_own_loop(tracker))
        self.deterministic = getattr(tracker, "is_deterministic", False)

    @staticmethod
    def fits(tracker: object) -> bool:
        """got10k's base class, or a stand-in for it, gives `name` and `is_deterministic`."""
        return _has(tracker, "name", "is_deterministic", "init", "update")

    def init(
        self, image: Any, box: Box, sequence_name: str = "", sentence: str | None = None
    ) -> None:
        asked = _named_by(self._tracker.init, sequence_name=sequence_name, sentence=sentence)
        self.used_language = asked.get("sentence") is not None
        self._tracker.init(image, np.array(box), **asked)

    def update(self, image: Any) -> Reply:
        reply: Reply = self._tracker.update(image)
        return reply


class Pysot:
    """`init` and `track` on BGR arrays.

    Mask models answer with a polygon and a mask too, each used where the annotations are such.
    """

    def __init__(self, tracker: Any) -> None:
        self._tracker, self._mask_threshold = tracker, MASK_THRESHOLD
        with suppress(KeyError, AttributeError):  # The misspelling is pysot's.
            self._mask_threshold = sys.modules[type(tracker).__module__].cfg.TRACK.MASK_THERSHOLD

    @staticmethod
    def fits(tracker: object) -> bool:
        return _has(tracker, "init", "track") and not _has(tracker, "update")

    def convert(self, image: Image) -> Image:
        return _as_bgr(image)

    def init(
        self,
        image: Image,
        box: Box,
        sequence_name: str = "",
        sentence: str | None = None,
        has_polygons: bool = False,
        has_masks: bool = False,
    ) -> None:
        self._has_polygons, self._has_masks = has_polygons, has_masks
        asked = _named_by(self._tracker.init, sequence_name=sequence_name, sentence=sentence)
        self.used_language = asked.get("sentence") is not None
        self._tracker.init(image, list(box), **asked)

    def update(self, image: Image) -> Reply:
        outputs = self._tracker.track(image)
        if self._has_masks and np.shape(outputs.get("mask")) == image.shape[:2]:
            return _reply(outputs["mask"] > self._mask_threshold, outputs)
        if self._has_polygons and "polygon" in outputs:
            return _reply(np.reshape(outputs["polygon"], (-1, 2)), outputs)
        return _reply(outputs["bbox"], outputs)


class Pytracking:
    """`initialize` and `track` on RGB arrays, with dictionaries in and out, as in OSTrack too."""

    single_use = True  # These toolkits build a tracker for each sequence, so few reset all state.

    def __init__(self, tracker: Any) -> None:
        self._tracker = tracker
        self.used_language = False
        self.wants_mask = getattr(tracker, "predicts_segmentation_mask", lambda: False)()
        # TransT and the first releases of pytracking have track(image).
        self._takes_info = _takes_two(tracker.track)

    @staticmethod
    def fits(tracker: object) -> bool:
        return _has(tracker, "initialize", "track") and not _has(tracker, "init", "update")

    def init(
        self,
        image: Image,
        region: Any,
        sequence_name: str = "",
        sentence: str | None = None,
        has_masks: bool = False,
    ) -> None:
        def on_read(key: str) -> None:
            self.used_language |= key == "init_nlp"

        self.used_language, self._has_masks = False, has_masks
        self._names = {"seq_name": sequence_name, "sequence_name": sequence_name}
        info = _WatchedInfo(self._names)
        if np.ndim(region) == 2:
            rows, columns = np.nonzero(region)
            info["init_mask"] = region.astype(np.uint8)
            region = columns.min(), rows.min(), np.ptp(columns) + 1, np.ptp(rows) + 1
        info["init_bbox"] = list(map(float, region))
        if sentence is not None:
            info["init_nlp"] = sentence
        info.on_read = on_read
        self._outputs = self._tracker.initialize(image, info) or {}

    def update(self, image: Image) -> Reply:
        info = {"previous_output": self._outputs, **self._names}
        arguments = (image, info) if self._takes_info else (image,)
        self._outputs = self._tracker.track(*arguments)
        if self._has_masks and np.shape(self._outputs.get("segmentation")) == image.shape[:2]:
            return _reply(self._outputs["segmentation"] > MASK_THRESHOLD, self._outputs)
        box = self._outputs["target_bbox"]
        is_not_found = isinstance(box, list) and box == [-1, -1, -1, -1]
        return _reply(None if is_not_found else box, self._outputs)


class _WatchedInfo(_Dictionary):
    """A dictionary that tells `on_read` each key whose value is read."""

    on_read: Callable[[str], None]

    def __getitem__(self, key: str) -> Any:
        value = super().__getitem__(key)
        self.on_read(key)
        return value


class _FirstImage(BaseException):
    """Carries an image out of a tracker's loop, past any `except Exception`."""


def _image_from_own_loop(tracker: Any) -> object:
    """Return what `tracker.track` hands to `init` for a file of one colour; None if it cannot."""

    def intercept(image: object, *arguments: object, **keywords: object) -> None:
        raise _FirstImage(image)

    if not hasattr(tracker, "track"):
        return None
    from unittest import mock

    with tempfile.TemporaryDirectory() as folder:
        file, side = Path(folder, "probe.ppm"), PROBE_SIDE_PX
        file.write_bytes(f"P6 {side} {side} 255\n".encode() + bytes(PROBE_RGB) * side**2)
        try:
            with mock.patch.object(tracker, "init", intercept):
                tracker.track([str(file)] * 2, np.array([4.0, 4, 8, 8]))
        except _FirstImage as first:
            return first.args[0]
        except Exception as error:
            warnings.warn(
                f"the tracker's track method raised {error!r} on a trial image, so it is given "
                "PIL images, as by got10k's base class; if it wants arrays, wrap it in a class "
                "whose init and update convert RGB",
                stacklevel=1,
            )
    return None


def _converter_like(probe: object) -> Callable[[Image], Any]:
    """Return a function that makes of an RGB array what the tracker's loop made of the probe."""
    if probe is None or type(probe).__module__.startswith("PIL."):
        from PIL import Image as Pillow

        return Pillow.fromarray
    if isinstance(probe, np.ndarray) and probe.shape == (PROBE_SIDE_PX, PROBE_SIDE_PX, 3):
        colour, number_type = tuple(probe[0, 0]), probe.dtype
        if colour == PROBE_RGB:
            return lambda image: image.astype(number_type, copy=False)
        if colour == PROBE_RGB[::-1]:
            return lambda image: _as_bgr(image).astype(number_type, copy=False)
    raise TypeError(
        f"the tracker's track method hands init a {type(probe).__name__} that is no PIL image and "
        "no RGB or BGR array from 0 to 255; wrap it in a class whose init and update convert RGB"
    )


def _as_bgr(image: Image) -> Image:
    return np.stack([image[..., 2], image[..., 1], image[..., 0]], axis=-1)  # quicker than ::-1


def _reply(region: object, outputs: Mapping[str, Any]) -> Reply:
    """Return a region with the first of the usual scores that is one number."""
    for key in CONFIDENCE_KEYS:
        with suppress(KeyError, TypeError, ValueError, RuntimeError):
            return {"region": region, "confidence": float(outputs[key])}
    return {"region": region}


def _named_by(function: Callable[..., Any], **offers: object) -> dict[str, object]:
    """Return those of the `offers` that a function has a parameter for."""
    with suppress(ValueError):  # Native code may not tell.
        names = inspect.signature(function).parameters
        return {name: value for name, value in offers.items() if name in names}
    return {}


def _takes_two(function: Callable[..., Any]) -> bool:
    try:
        inspect.signature(function).bind(None, None)
    except TypeError:
        return False
    return True


def _has(tracker: object, *names: str) -> bool:
    return all(hasattr(tracker, name) for name in names)
