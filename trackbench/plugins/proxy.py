"""Stand in for a tracker that runs in its own interpreter."""

import math
import time
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np

from trackbench.core.masks import Mask
from trackbench.core.prediction import Prediction
from trackbench.core.tracker import Image
from trackbench.errors import TrackbenchError, TrackerError
from trackbench.plugins.child_process import LOADING_SECONDS, ChildProcess
from trackbench.plugins.interpreter import activated
from trackbench.plugins.portable.factory import BuildPlan

START_SCRIPT = Path(__file__).with_name("portable") / "start.py"


class ProxyTracker:
    """Has the methods of `portable.loaded.LoadedTracker`, and passes each call on to one.

    Frames go through shared memory. Calls are timed at the far end, so that costs the tracker
    nothing.
    """

    def __init__(self, plan: BuildPlan, python: Path, timeout_seconds: float = math.inf) -> None:
        self._plan, self._python, self._timeout_seconds = plan, python, timeout_seconds
        self._folder = Path.cwd()
        self._start()

    def seed(self, seed: int) -> None:
        self._ask("seed", seed, is_loading=True)

    def init(self, image: Image, region: Any, offers: dict[str, Any], slot: int | None) -> float:
        place, is_mask = self._share(image), isinstance(region, Mask)
        return float(self._ask("init", place, tuple(region), is_mask, offers, slot))

    def update(self, image: Image, image_file: str | None) -> tuple[Prediction, float]:
        place = self._share(image)
        prediction, seconds, self._reserved_bytes = self._ask("update", place, image_file)
        return _prediction(*prediction), seconds

    def update_slots(self, images: Mapping[int, Image]) -> tuple[dict[int, Prediction], float]:
        places, offset = {}, 0
        for slot, image in images.items():
            places[slot] = self._share(image, offset)
            offset += image.nbytes
        predictions, seconds = self._ask("update_slots", places)
        return {slot: _prediction(*values) for slot, values in predictions.items()}, seconds

    def used_language(self, slot: int | None) -> bool:
        return bool(self._ask("used_language", slot))

    def score_maps(self) -> Any:
        maps = self._ask("score_maps")
        if isinstance(maps, str):
            raise TrackerError(f"score_maps is a {maps}, and must be a numpy array")
        return maps

    def describe(self) -> dict[str, Any]:
        description: dict[str, Any] = self._ask("describe")
        return description

    def close(self) -> None:
        with suppress(TrackerError):
            if self._is_alive:
                self._ask("close")
                self._process.close()

    def _start(self) -> None:
        python = self._python
        command, variables = activated(python, [str(python), "-u", str(START_SCRIPT)])
        try:
            self._process = ChildProcess(command, variables, self._folder, leads_group=False)
        except OSError as error:
            raise TrackbenchError(f"cannot start {python}: {error.strerror}") from None
        self._is_alive, self._reserved_bytes = True, 0
        try:
            self._ask("load", tuple(self._plan), is_loading=True)
        except TrackbenchError:
            self._process.kill()
            raise
        self.wants_polygon, self.wants_mask, self.wants_files = self._ask("wants")

    def _share(self, image: Image, offset: int = 0) -> tuple[int, tuple[int, ...]]:
        """Copy an image into the shared memory, and return its place there."""
        if not self._is_alive:  # The last job ended in a crash or a hang.
            self._start()
        offset += self._reserved_bytes
        memory = self._process.shared.at_least(offset + image.nbytes)
        np.ndarray(image.shape, np.uint8, memory, offset)[...] = image
        return offset, image.shape

    def _ask(self, method: str, *arguments: object, is_loading: bool = False) -> Any:
        limit = max(self._timeout_seconds, LOADING_SECONDS if is_loading else 0)
        deadline = time.monotonic() + limit

        def check_time() -> None:
            if time.monotonic() > deadline:
                raise self._process.time_out(limit)

        if not self._is_alive:
            self._start()
        try:
            error, result = self._process.ask((method, arguments), check_time)
        except BaseException:
            self._is_alive = False
            self._process.kill()
            raise
        if error:
            raise TrackerError(result) if error == "tracker" else TrackbenchError(result)
        return result


def _prediction(region: Any, confidence: float, mask: Any, is_absent: bool) -> Prediction:
    return Prediction(region, confidence, mask and Mask(*mask), is_absent)
