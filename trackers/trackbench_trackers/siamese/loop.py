"""What Siamese trackers share: crop around the last box, run one tensor program, move the box."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from trackbench import Box, Image, TrackbenchError
from trackbench_trackers.inference.graphs import replayed
from trackbench_trackers.inference.search_crops import cropper_for


@dataclass
class TargetState:
    """Where a video's target is thought to be; each (2,)."""

    centre: NDArray[np.float64]
    size: NDArray[np.float64]
    first_size: NDArray[np.float64] = field(init=False)

    def __post_init__(self) -> None:
        self.first_size = self.size

    @property
    def box(self) -> Box:
        (x, y), (width, height) = (self.centre - self.size / 2).tolist(), self.size.tolist()
        return x, y, width, height


def check_range(name: str, value: object, low: float, high: float) -> None:
    if not (isinstance(value, int | float) and low <= value <= high):
        raise TrackbenchError(f"{name} is a number from {low} to {high}, not {value!r}")


class SearchLoop(ABC):
    """Follows a target in each of `slots` videos, with one wait for the device per frame."""

    deterministic = True

    def __init__(self, slots: int, scales: int, search_px: int, device: torch.device) -> None:
        """Call this once `_search` can run."""
        self.device, self._targets = device, dict[int, TargetState]()
        self._cropper = cropper_for(slots, scales, search_px, device)
        self._record()
        # Kernels are built on first use, which must not fall inside a timed call.
        blank = np.zeros((search_px, search_px, 3), dtype=np.uint8)
        self.init(blank, (64.0, 64.0, 48.0, 48.0))
        self.update(blank)

    @torch.inference_mode()
    def init(self, image: Image, box: Box, slot: int = 0) -> None:
        size = np.array(box[2:], dtype=np.float64)
        self._targets[slot] = TargetState(box[:2] + size / 2, np.maximum(size, 1))
        self._start(slot, image, self._targets[slot])

    def update(self, image: Image) -> Box:
        return self.update_slots({0: image})[0]

    @torch.inference_mode()
    def update_slots(self, images: Mapping[int, Image]) -> dict[int, Box]:
        for slot, image in images.items():
            target = self._targets[slot]
            if self._cropper.load(slot, image, target.centre.tolist(), self._sides(target)):
                self._record()
        answers, self._maps = self._step()
        on_host = answers.cpu().numpy().astype(np.float64)
        self._move(images, on_host)
        return {slot: self._targets[slot].box for slot in images}

    @property
    def score_maps(self) -> NDArray[np.float32]:
        """The first slot's responses in the last frame; (maps, side, side)."""
        return self._maps[0].cpu().numpy()

    @torch.inference_mode()
    def _record(self) -> None:
        self._step = replayed(lambda: self._search(self._cropper.crops()), self.device)

    @abstractmethod
    def _start(self, slot: int, image: Image, target: TargetState) -> None:
        """Learn a new target."""

    @abstractmethod
    def _sides(self, target: TargetState) -> Sequence[float]:
        """The side of each search crop, in the frame's pixels."""

    @abstractmethod
    def _search(self, crops: Tensor) -> tuple[Tensor, Tensor]:
        """A few numbers for each slot, and its score maps, within the rules of `replayed`."""

    @abstractmethod
    def _move(self, images: Mapping[int, Image], answers: NDArray[np.float64]) -> None:
        """Update the targets of the slots that were given a frame."""
