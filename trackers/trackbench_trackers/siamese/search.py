"""The multi-scale search of fully convolutional Siamese networks."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from trackbench import Image
from trackbench_trackers.inference.crops import crop, mean_colour
from trackbench_trackers.inference.geometry import EXEMPLAR_PX, SEARCH_PX, STRIDE_PX, exemplar_side
from trackbench_trackers.inference.layers import as_batch
from trackbench_trackers.inference.precision import choose_device, prepare
from trackbench_trackers.siamese.loop import SearchLoop, TargetState, check_range
from trackbench_trackers.siamese.released import LOADERS

CELLS, UPSAMPLING = 17, 16
RESPONSE_PX = CELLS * UPSAMPLING + 1  # odd, so that standing still is one of the answers
# SiamFC's limits on the size, relative to the first frame. SiamVGG's authors configure but never
# apply them; without them a lost tracker can shrink to nothing.
SCALE_LIMITS = (0.2, 5.0)
ROUNDING_NOISE = 1e-5


@dataclass(frozen=True)
class SearchSettings:
    """How response maps become a box."""

    scales: int
    scale_step: float
    scale_penalty: float
    scale_rate: float
    window_weight: float

    def __post_init__(self) -> None:
        for name, value in vars(self).items():
            check_range(name, value, *((1, 9) if name in ("scales", "scale_step") else (0, 1)))


class SiameseTracker(SearchLoop):
    """Embeds the target once, then looks for it around its last position at several scales."""

    def __init__(
        self,
        name: str,
        weights: Path,
        precision: str,
        device: str,
        slots: int,
        settings: SearchSettings,
    ) -> None:
        network, calibration = LOADERS[name].load(weights)
        where = choose_device(device)
        shape = (slots * settings.scales, 3, SEARCH_PX, SEARCH_PX)
        self._embed = prepare(network.backbone, calibration, precision, where, shape)
        self.precision = self._embed.precision
        self.resolved_settings = {"device": where.type, "precision": self.precision}
        self.source_files = [weights.absolute()]
        self._respond, self._settings = network.response.to(where), settings
        blank = torch.zeros(slots, 3, EXEMPLAR_PX, EXEMPLAR_PX, dtype=torch.uint8)
        self._exemplars = self._embed(blank)

        exponents = np.arange(settings.scales) - settings.scales // 2
        self._scales = settings.scale_step ** exponents.astype(np.float64)
        window = np.outer(np.hanning(RESPONSE_PX), np.hanning(RESPONSE_PX))
        self._penalties, self._window, self._bicubic = (
            torch.tensor(array, dtype=torch.float32, device=where)
            for array in (
                np.where(exponents == 0, 1.0, settings.scale_penalty),
                window.ravel() / window.sum(),
                cv2.resize(np.eye(CELLS), (CELLS, RESPONSE_PX), interpolation=cv2.INTER_CUBIC),
            )
        )
        super().__init__(slots, settings.scales, SEARCH_PX, where)

    def _start(self, slot: int, image: Image, target: TargetState) -> None:
        (x, y), side = target.centre, exemplar_side(*target.size)
        patch = crop(image, (x, y), (side, side), EXEMPLAR_PX, mean_colour(image))
        self._exemplars[slot] = self._embed(as_batch(patch[None]))[0]

    def _sides(self, target: TargetState) -> list[float]:
        return list(exemplar_side(*target.size) * SEARCH_PX / EXEMPLAR_PX * self._scales)

    def _search(self, crops: Tensor) -> tuple[Tensor, Tensor]:
        """The best scale, and the best place in its upsampled map."""
        searches = self._embed(crops).unflatten(0, (len(self._exemplars), -1))
        maps = self._respond(self._exemplars[:, None], searches)
        responses = self._bicubic @ maps @ self._bicubic.T
        best = (responses.amax((2, 3)) * self._penalties).argmax(1)
        response = responses.flatten(2).take_along_dim(best[:, None, None], 1)[:, 0]
        lifted = response - response.amin(1, keepdim=True)
        # In a featureless view the map is only rounding noise, which must not move the box.
        noise = ROUNDING_NOISE * response.abs().amax(1, keepdim=True).clamp(min=1)
        is_evidence = lifted.amax(1, keepdim=True) > noise
        evidence = torch.where(is_evidence, lifted / lifted.sum(1, keepdim=True), 0)
        # A Hann window discourages long jumps.
        peak = evidence.lerp(self._window, self._settings.window_weight).argmax(1)
        return torch.stack([best, peak], dim=1), responses

    def _move(self, images: Mapping[int, Image], answers: NDArray[np.float64]) -> None:
        for slot in images:
            target, (best, peak) = self._targets[slot], answers[slot].astype(int)
            cells = np.array(divmod(peak, RESPONSE_PX))[::-1] - RESPONSE_PX // 2
            zoom = self._sides(target)[best] / SEARCH_PX
            target.centre = target.centre + cells * (STRIDE_PX / UPSAMPLING) * zoom
            rate = self._settings.scale_rate
            growth = (1 - rate) + rate * self._scales[best]
            target.size = np.clip(target.size * growth, *np.outer(SCALE_LIMITS, target.first_size))
