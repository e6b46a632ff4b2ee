"""The multi-scale search of fully convolutional Siamese networks."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import cv2
import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from trackbench import Box, Image
from trackbench_trackers.inference.crops import crop, mean_colour
from trackbench_trackers.inference.geometry import EXEMPLAR_PX, SEARCH_PX, STRIDE_PX, exemplar_side
from trackbench_trackers.inference.layers import as_batch
from trackbench_trackers.inference.precision import choose_device, prepare
from trackbench_trackers.inference.search_crops import CropSearch
from trackbench_trackers.siamese.released import LOADERS
from trackbench_trackers.siamese.target import TargetState, check_range, warm_up

CELLS, UPSAMPLING = 17, 16
RESPONSE_PX = CELLS * UPSAMPLING + 1  # odd, so that standing still is one of the answers
# SiamFC's limits on the size, relative to the first frame. SiamVGG's authors configure but never
# apply them; without them a lost tracker can shrink to nothing.
SCALE_LIMITS = (0.2, 5.0)
ROUNDING_NOISE = 1e-5


@dataclass(frozen=True)
class SearchSettings:
    """How response maps become a box.

    Attributes:
        scales: How many sizes of crop are searched.
        scale_step: The ratio between neighbouring sizes.
        scale_penalty: What multiplies the peak of every scale but the present one.
        scale_rate: The share of the way by which the size moves to the best scale.
        window_weight: The cosine window's share of the final map.
    """

    scales: int
    scale_step: float
    scale_penalty: float
    scale_rate: float
    window_weight: float

    def __post_init__(self) -> None:
        for name, value in vars(self).items():
            if name in ("scales", "scale_step"):
                check_range(name, value, 1, 9)
            else:
                check_range(name, value, 0, 1)


def hann_window(side: int) -> NDArray[np.float64]:
    """Return a square cosine window, which makes long jumps less likely.

    Args:
        side: Its width and height.

    Returns:
        Weights that peak in the middle and add up to 1; (side, side).

    >>> hann_window(5)[2].tolist()
    [0.0, 0.125, 0.25, 0.125, 0.0]
    """
    window = np.outer(np.hanning(side), np.hanning(side))
    return np.asarray(window / window.sum())


def normalised(responses: Tensor) -> Tensor:
    """Shift and scale each response map so that it starts at 0 and adds up to 1.

    The map of a featureless crop is only rounding noise, which must not move the box. Unlike in
    the authors' code, it becomes all zero.

    Args:
        responses: Flattened maps; (n, cells).

    Returns:
        Maps of the same shape.

    >>> normalised(torch.tensor([[2.0, 5.0, 3.0], [7.0, 7.0, 7.0]])).tolist()
    [[0.0, 0.75, 0.25], [0.0, 0.0, 0.0]]
    """
    shifted = responses - responses.amin(1, keepdim=True)
    noise = ROUNDING_NOISE * responses.abs().amax(1, keepdim=True).clamp(min=1)
    has_peak = shifted.amax(1, keepdim=True) > noise
    return torch.where(has_peak, shifted / shifted.sum(1, keepdim=True), 0)


class SiameseTracker:
    """Embeds the target once, then looks for it around its last position at several scales.

    It follows a target in each of `slots` videos. The numbered steps are those of one frame.
    """

    deterministic = True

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
        self.device = choose_device(device)
        shape = (slots * settings.scales, 3, SEARCH_PX, SEARCH_PX)
        self._embed = prepare(network.backbone, calibration, precision, self.device, shape)
        self._respond, self._settings = network.response.to(self.device), settings
        self.precision = self._embed.precision
        self.resolved_settings = {"device": self.device.type, "precision": self.precision}
        self.source_files = [weights.absolute()]

        exponents = np.arange(settings.scales) - settings.scales // 2
        self._scales = settings.scale_step ** exponents.astype(np.float64)
        on_device = partial(torch.tensor, dtype=torch.float32, device=self.device)
        self._penalties = on_device(np.where(exponents == 0, 1.0, settings.scale_penalty))
        self._window = on_device(hann_window(RESPONSE_PX).ravel())
        # Resizing is linear, so OpenCV's result for the identity is the matrix that does it.
        self._bicubic = on_device(
            cv2.resize(np.eye(CELLS), (CELLS, RESPONSE_PX), interpolation=cv2.INTER_CUBIC)
        )

        self._targets: dict[int, TargetState] = {}
        blank = torch.zeros(slots, 3, EXEMPLAR_PX, EXEMPLAR_PX, dtype=torch.uint8)
        self._exemplars = self._embed(blank)
        self._search = CropSearch(self._find_peaks, slots, settings.scales, SEARCH_PX, self.device)
        warm_up(self, SEARCH_PX)

    @torch.inference_mode()
    def init(self, image: Image, box: Box, slot: int = 0) -> None:
        """Embed the exemplar: a crop of the target with its context."""
        target = self._targets[slot] = TargetState.starting_at(box)
        (x, y), side = target.centre, exemplar_side(*target.size)
        exemplar = crop(image, (x, y), (side, side), EXEMPLAR_PX, mean_colour(image))
        self._exemplars[slot] = self._embed(as_batch(exemplar[None]))[0]

    def update(self, image: Image) -> Box:
        """Return the target's box in the next frame."""
        return self.update_slots({0: image})[0]

    @torch.inference_mode()
    def update_slots(self, images: Mapping[int, Image]) -> dict[int, Box]:
        """Return the box in the next frame of each of these slots."""
        # 1. Crop around the last position, at each scale.
        sides = {}
        for slot, image in images.items():
            target = self._targets[slot]
            sides[slot] = exemplar_side(*target.size) * SEARCH_PX / EXEMPLAR_PX * self._scales
            self._search.load(slot, image, target.centre.tolist(), sides[slot].tolist())

        # 2 to 5 are `_find_peaks`, which runs on the device for all slots at once.
        peaks = self._search.run().astype(int)

        for slot in images:
            target, (scale, peak) = self._targets[slot], peaks[slot]
            # 6. Move by the peak's distance from the map's middle, in the frame's pixels.
            row, column = divmod(peak, RESPONSE_PX)
            shift = np.array([column, row]) - RESPONSE_PX // 2
            zoom = sides[slot][scale] / SEARCH_PX
            target.centre = target.centre + shift * (STRIDE_PX / UPSAMPLING) * zoom
            # 7. Change the size part of the way to the best scale.
            rate = self._settings.scale_rate
            growth = (1 - rate) + rate * self._scales[scale]
            smallest, largest = np.outer(SCALE_LIMITS, target.first_size)
            target.size = np.clip(target.size * growth, smallest, largest)
        return {slot: self._targets[slot].box for slot in images}

    def _find_peaks(self, crops: Tensor) -> tuple[Tensor, Tensor]:
        """Return each slot's best scale and its peak's flat index (slots, 2), and all the maps."""
        # 2. Embed the crops, and compare each with its slot's exemplar; (slots, scales, 17, 17).
        searches = self._embed(crops).unflatten(0, (len(self._exemplars), -1))
        maps = self._respond(self._exemplars[:, None], searches)
        # 3. Upsample the maps, to locate the target more finely than the stride.
        responses = self._bicubic @ maps @ self._bicubic.T
        # 4. Take the scale with the highest peak, with a penalty for any change of scale.
        scale = (responses.amax((2, 3)) * self._penalties).argmax(1)
        response = responses.flatten(2).take_along_dim(scale[:, None, None], 1)[:, 0]
        # 5. Blend its map with the window, and find the peak.
        peak = normalised(response).lerp(self._window, self._settings.window_weight).argmax(1)
        return torch.stack([scale, peak], dim=1), responses

    @property
    def score_maps(self) -> NDArray[np.float32]:
        """The first slot's upsampled responses in the last frame; (scales, side, side)."""
        return self._search.score_maps
