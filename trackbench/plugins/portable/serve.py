"""Hold a tracker in its own interpreter, and answer the calls of `plugins.proxy`."""

from __future__ import annotations

import gc
import weakref
from contextlib import suppress
from typing import Any

import numpy as np

from ...core.masks import Mask
from ...core.prediction import Prediction
from ...errors import TrackbenchError, TrackerError
from .channel import SharedBytes, begin_as_child
from .factory import BuildPlan
from .loaded import LoadedTracker


class Server:
    """A `LoadedTracker` whose arguments and results are plain values, with images in `frames`.

    `update` lends the tracker the shared memory itself, which saves a copy. If the tracker keeps
    that image, its bytes are reserved for good, and it is given copies from then on.
    """

    def __init__(self, frames: SharedBytes) -> None:
        self._frames = frames
        self._reserved_bytes = 0

    def load(self, plan: tuple[Any, ...]) -> None:
        self._tracker = LoadedTracker(BuildPlan(*plan))

    def wants(self) -> tuple[bool, bool, bool]:
        return self._tracker.wants_polygon, self._tracker.wants_mask, self._tracker.wants_files

    def init(self, place: Any, values: Any, is_mask: bool, *arguments: Any) -> float:
        region = Mask(*values) if is_mask else values
        return self._tracker.init(self._image(*place).copy(), region, *arguments)

    def update(self, place: Any, image_file: str | None) -> Any:
        """Return the prediction, the seconds, and how many bytes the far end must leave alone."""
        image = self._image(*place)
        if self._reserved_bytes:
            image = image.copy()
        lent, size = weakref.ref(image), image.nbytes
        prediction, seconds = self._tracker.update(image, image_file)
        del image
        if not self._reserved_bytes and lent() is not None:
            self._reserved_bytes = size
        return _as_values(prediction), seconds, self._reserved_bytes

    def update_slots(self, places: dict[int, Any]) -> Any:
        images = {slot: self._image(*place).copy() for slot, place in places.items()}
        predictions, seconds = self._tracker.update_slots(images)
        return {slot: _as_values(one) for slot, one in predictions.items()}, seconds

    def score_maps(self) -> Any:
        """Return the maps or, since the far end may not know its class, the name of that."""
        maps = self._tracker.score_maps()
        if isinstance(maps, np.ndarray):
            return np.asarray(maps, dtype=np.float64)
        return None if maps is None else type(maps).__name__

    def __getattr__(self, name: str) -> Any:
        return getattr(self._tracker, name)

    def _image(self, offset: int, shape: tuple[int, int, int]) -> Any:
        memory = self._frames.at_least(offset + shape[0] * shape[1] * shape[2])
        return np.ndarray(shape, np.uint8, memory, offset)


def _as_values(prediction: Prediction) -> tuple[Any, ...]:
    """Return a prediction without its classes, which have other names at the far end."""
    region, confidence, mask, is_absent = prediction
    return region, confidence, mask and tuple(mask), is_absent


def serve(descriptors: list[int]) -> None:
    """Answer each (method, arguments) with (kind of error or None, result), until sent None."""
    channel, frames = begin_as_child(descriptors)
    server = Server(frames)
    gc.freeze()  # Collections in timed calls then pass over the modules loaded so far.
    with suppress(EOFError, ConnectionError):  # The parent is gone.
        while channel.wait() and (request := channel.receive()):
            try:
                channel.send((None, getattr(server, request[0])(*request[1])))
            except TrackbenchError as error:
                channel.send(("tracker" if isinstance(error, TrackerError) else "user", str(error)))
