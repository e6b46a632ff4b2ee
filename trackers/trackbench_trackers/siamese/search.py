"""The tracking loop of fully convolutional Siamese networks."""

from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np
import torch
from numpy.typing import NDArray

from trackbench import Box, Image, TrackbenchError
from trackbench_trackers.inference.crops import crop, mean_colour
from trackbench_trackers.inference.pixels import as_batch
from trackbench_trackers.inference.precision import choose_device, choose_precision, prepare
from trackbench_trackers.siamese.geometry import EXEMPLAR_PX, SEARCH_PX, STRIDE_PX, exemplar_side
from trackbench_trackers.siamese.released import load_network

UPSAMPLING = 16
RESPONSE_PX = 17 * UPSAMPLING + 1  # odd, so that standing still is one of the answers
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
            low, high = (1, 9) if name in ("scales", "scale_step") else (0, 1)
            if not (isinstance(value, int | float) and low <= value <= high):
                raise TrackbenchError(f"{name} is a number from {low} to {high}, not {value!r}")


class SiameseSearch:
    """Embeds the target once, then looks for it around its last position at several scales.

    Attributes:
        score_maps: The last frame's responses, smallest scale first; (scales, 273, 273).
    """

    deterministic = True

    def __init__(
        self, name: str, weights: Path, precision: str, device: str, settings: SearchSettings
    ) -> None:
        network, calibration = load_network(weights, name)
        self.device = choose_device(device)
        self.precision = choose_precision(precision, self.device, bool(calibration))
        shape = (settings.scales, 3, SEARCH_PX, SEARCH_PX)
        self._embed = prepare(network.backbone, calibration, self.precision, self.device, shape)
        self._respond = network.response.to(self.device)
        self._settings = settings
        exponents = np.arange(settings.scales) - settings.scales // 2
        self._scales = settings.scale_step ** exponents.astype(np.float64)
        self._penalties = np.where(exponents == 0, 1.0, settings.scale_penalty)
        window = np.outer(np.hanning(RESPONSE_PX), np.hanning(RESPONSE_PX))
        self._window = (window / window.sum()).astype(np.float32)
        # Kernels are built on first use, which must not fall inside a timed call.
        blank = np.zeros((SEARCH_PX, SEARCH_PX, 3), dtype=np.uint8)
        self.init(blank, (96.0, 96.0, 64.0, 64.0))
        self.update(blank)

    @torch.inference_mode()
    def init(self, image: Image, box: Box) -> None:
        x, y, width, height = box
        self._centre = (x + width / 2, y + height / 2)
        self._first_size = (max(width, 1.0), max(height, 1.0))
        self._scale = 1.0
        side = exemplar_side(*self._first_size)
        self._first_search_side = side * SEARCH_PX / EXEMPLAR_PX
        patch = crop(image, self._centre, (side, side), EXEMPLAR_PX, mean_colour(image))
        self._exemplar = self._embed(as_batch(patch[None]))

    @torch.inference_mode()
    def update(self, image: Image) -> Box:
        sides = self._first_search_side * self._scale * self._scales
        responses = self.score_maps = self._responses(image, sides)
        best = int(np.argmax(responses.max(axis=(1, 2)) * self._penalties))
        cells = self._peak(responses[best]) - RESPONSE_PX // 2
        down, right = cells * (STRIDE_PX / UPSAMPLING) * (sides[best] / SEARCH_PX)
        self._centre = (self._centre[0] + float(right), self._centre[1] + float(down))

        rate = self._settings.scale_rate
        growth = (1 - rate) + rate * self._scales[best]
        self._scale = float(np.clip(self._scale * growth, *SCALE_LIMITS))
        width, height = (side * self._scale for side in self._first_size)
        return self._centre[0] - width / 2, self._centre[1] - height / 2, width, height

    def _responses(self, image: Image, sides: NDArray[np.float64]) -> NDArray[np.float32]:
        """Bicubically upsampled similarity for each search side; (scales, 273, 273)."""
        fill = mean_colour(image)
        crops = np.stack([crop(image, self._centre, (s, s), SEARCH_PX, fill) for s in sides])
        maps = self._respond(self._exemplar, self._embed(as_batch(crops))).cpu().numpy()
        size = (RESPONSE_PX, RESPONSE_PX)
        upsampled = [cv2.resize(one, size, interpolation=cv2.INTER_CUBIC) for one in maps]
        return np.array(upsampled, dtype=np.float32)

    def _peak(self, response: NDArray[np.float32]) -> NDArray[np.int64]:
        """Row and column of the best position, once a Hann window has discouraged long jumps."""
        lifted = response - response.min()
        weight = self._settings.window_weight
        # In a featureless view the map is only rounding noise, which must not move the box.
        noise = ROUNDING_NOISE * max(1, np.abs(response).max())
        evidence = lifted / lifted.sum() if lifted.max() > noise else 0
        blended = (1 - weight) * evidence + weight * self._window
        return np.array(np.unravel_index(np.argmax(blended), blended.shape), dtype=np.int64)
