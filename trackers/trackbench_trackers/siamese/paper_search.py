"""The papers' search: a whole search crop at each of several scales."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor

from trackbench import Image
from trackbench_trackers.inference.crops import crop, mean_colour
from trackbench_trackers.inference.geometry import EXEMPLAR_PX, SEARCH_PX, exemplar_side
from trackbench_trackers.inference.layers import as_batch
from trackbench_trackers.inference.precision import prepare
from trackbench_trackers.inference.quantisation import Calibration
from trackbench_trackers.inference.search_crops import CropSearch
from trackbench_trackers.siamese.network import SiameseNetwork
from trackbench_trackers.siamese.peaks import PeakFinder, shift_px
from trackbench_trackers.siamese.target import TargetState, check_range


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


class PaperSearch:
    """Embeds the target once, then looks for it around its last position at several scales.

    The numbered steps are those of one frame.
    """

    def __init__(
        self,
        network: SiameseNetwork,
        calibration: Calibration,
        precision: str,
        device: torch.device,
        slots: int,
        settings: SearchSettings,
    ) -> None:
        shape = (slots * settings.scales, 3, SEARCH_PX, SEARCH_PX)
        self._embed = prepare(network.backbone, calibration, precision, device, shape)
        self._respond, self._scale_rate = network.response.to(device), settings.scale_rate
        self.precision = self._embed.precision

        exponents = np.arange(settings.scales) - settings.scales // 2
        self._scales = settings.scale_step ** exponents.astype(np.float64)
        penalties = np.where(exponents == 0, 1.0, settings.scale_penalty)
        self._penalties = torch.from_numpy(penalties).float().to(device)
        self._finder = PeakFinder(settings.window_weight, device)
        blank = torch.zeros(slots, 3, EXEMPLAR_PX, EXEMPLAR_PX, dtype=torch.uint8)
        self._exemplars = self._embed(blank)
        self.locator = CropSearch(self._find_peaks, slots, settings.scales, SEARCH_PX, device)

    def start(self, slot: int, image: Image, target: TargetState) -> None:
        """Embed the exemplar: a crop of the target with its context."""
        (x, y), side = target.centre, exemplar_side(*target.size)
        exemplar = crop(image, (x, y), (side, side), EXEMPLAR_PX, mean_colour(image))
        self._exemplars[slot] = self._embed(as_batch(exemplar[None]))[0]

    def follow(self, images: Mapping[int, Image], targets: Mapping[int, TargetState]) -> None:
        """Move and resize the targets of these slots to where they are in their next frames."""
        # 1. Crop around the last position, at each scale.
        sides = {}
        for slot, image in images.items():
            target = targets[slot]
            sides[slot] = exemplar_side(*target.size) * SEARCH_PX / EXEMPLAR_PX * self._scales
            self.locator.load(slot, image, target.centre.tolist(), sides[slot].tolist())

        # 2 to 5 are `_find_peaks`, which runs on the device for all slots at once.
        peaks = self.locator.run().astype(int)

        for slot in images:
            target, (scale, peak) = targets[slot], peaks[slot]
            # 6. Move by the peak's distance from the map's middle, in the frame's pixels.
            target.centre = target.centre + shift_px(peak) * (sides[slot][scale] / SEARCH_PX)
            # 7. Change the size part of the way to the best scale.
            target.grow((1 - self._scale_rate) + self._scale_rate * self._scales[scale])

    def _find_peaks(self, crops: Tensor) -> tuple[Tensor, Tensor]:
        """Return each slot's best scale and its peak's flat index (slots, 2), and all the maps."""
        # 2. Embed the crops, and compare each with its slot's exemplar; (slots, scales, 17, 17).
        searches = self._embed(crops).unflatten(0, (len(self._exemplars), -1))
        maps = self._respond(self._exemplars[:, None], searches)
        # 3. Upsample the maps, to locate the target more finely than the stride.
        responses = self._finder.upsampled(maps)
        # 4. Take the scale with the highest peak, with a penalty for any change of scale.
        scale = (responses.amax((2, 3)) * self._penalties).argmax(1)
        response = responses.take_along_dim(scale[:, None, None, None], 1)[:, 0]
        # 5. Blend its map with the window, and find the peak.
        return torch.stack([scale, self._finder.peaks(response)], dim=1), responses
