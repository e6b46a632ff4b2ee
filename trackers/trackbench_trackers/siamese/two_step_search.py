"""Our search for SiamVGG: locate the target in one crop, and then test its scale on small ones."""

from collections.abc import Mapping

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from trackbench import Image
from trackbench_trackers.inference.crops import crop, mean_colour
from trackbench_trackers.inference.geometry import EXEMPLAR_PX, SEARCH_PX, exemplar_side
from trackbench_trackers.inference.layers import as_batch, split_at
from trackbench_trackers.inference.precision import prepare
from trackbench_trackers.inference.quantisation import Calibration
from trackbench_trackers.inference.search_crops import CropSearch
from trackbench_trackers.siamese.network import SiameseNetwork, cell_weights, correlate
from trackbench_trackers.siamese.paper_search import SearchSettings
from trackbench_trackers.siamese.peaks import PeakFinder, shift_px
from trackbench_trackers.siamese.target import TargetState

# For the pooled conv7 and for conv11: the side of an exemplar's map, and the layer's share.
LAYERS = ((11, 0.4), (5, 0.6))
CONV7_SHAPE = (256, 27, 27)  # for a search crop
FOCUS = 0.4  # The deviation of the cells' Gaussian weights, as a share of that side.
SCALE_EVERY = 2  # frames
DECISIVE = 0.045  # A lead of this much in similarity gets the whole change of size.
RECENT_SHARE, RECENT_RATE = 0.4, 0.1


class TwoStepSearch:
    """Needs two fifths of the arithmetic of `PaperSearch`, and its size does not drift.

    Once a target has changed, conv11 finds any wider crop more like the exemplar, so the papers'
    test of scales lets the box grow. Here a wider crop is compared with a narrower exemplar, and a
    narrower crop with a wider exemplar. Both pairs gain alike, and their difference has no bias.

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
        early, late = split_at(network.backbone, "conv8")
        self._early = prepare(
            early, calibration, precision, device, (slots, 3, SEARCH_PX, SEARCH_PX)
        )
        self.precision = self._early.precision
        self._late = prepare(late, calibration, self.precision, device, (slots, *CONV7_SHAPE))
        self._conv7_mean = calibration["conv8.mean"][:, None, None].to(device)
        self._settings, self._finder = settings, PeakFinder(settings.window_weight, device)
        self._weights = [
            share * cell_weights(side, FOCUS * side).to(device) for side, share in LAYERS
        ]

        # By layer: the exemplar at the sizes of `start`, the target's recent look, and its newest.
        self._first = [torch.zeros(slots, 3, 256, side, side, device=device) for side, _ in LAYERS]
        self._recent = [first[:, 0].clone() for first in self._first]
        self._newest = [first[:, 0].clone() for first in self._first]
        self._frames: dict[int, int] = {}
        self.locator = CropSearch(self._find_peaks, slots, 1, SEARCH_PX, device)
        self._scale_test = CropSearch(self._compare_scales, slots, 2, EXEMPLAR_PX, device)

    def start(self, slot: int, image: Image, target: TargetState) -> None:
        """Embed the exemplar, and a narrower and a wider one."""
        (x, y), fill = target.centre, mean_colour(image)
        sides = exemplar_side(*target.size) * self._settings.scale_step ** np.array([0.0, -1, 1])
        crops = np.stack([crop(image, (x, y), (side, side), EXEMPLAR_PX, fill) for side in sides])
        for layer, maps in enumerate(self._embed(as_batch(crops))):
            self._first[layer][slot], self._recent[layer][slot] = maps, maps[0]
        self._frames[slot] = 0

    def follow(self, images: Mapping[int, Image], targets: Mapping[int, TargetState]) -> None:
        """Move and resize the targets of these slots to where they are in their next frames."""
        # 1. Crop around the last position, and move to the response's peak.
        zooms = {slot: exemplar_side(*targets[slot].size) / EXEMPLAR_PX for slot in images}
        for slot, image in images.items():
            self.locator.load(slot, image, targets[slot].centre.tolist(), [zooms[slot] * SEARCH_PX])
        peaks = self.locator.run().astype(int)
        for slot, image in images.items():
            moved = targets[slot].centre + shift_px(peaks[slot, 0]) * zooms[slot]
            targets[slot].centre = moved.clip(0, image.shape[1::-1])
            self._frames[slot] += 1

        due = [slot for slot in images if self._frames[slot] % SCALE_EVERY == 1]
        if not due:
            return
        # 2. On every second frame, crop the target a step wider and a step narrower.
        step, rate = self._settings.scale_step, self._settings.scale_rate
        for slot in due:
            side, centre = zooms[slot] * EXEMPLAR_PX, targets[slot].centre.tolist()
            self._scale_test.load(slot, images[slot], centre, [side * step, side / step])
        similarities = self._scale_test.run()
        for slot in due:
            # 3. Grow or shrink by the lead of one over the other.
            wider, narrower = similarities[slot]
            vote = np.clip((wider - narrower) / DECISIVE, -1, 1)
            targets[slot].grow(step ** (SCALE_EVERY * rate * vote))
            # 4. Remember how the target looks now. That helps to locate it; only the first frame
            # judges its size.
            for recent, newest in zip(self._recent, self._newest, strict=True):
                recent[slot].lerp_(newest[slot], RECENT_RATE)

    def _embed(self, crops: Tensor) -> list[Tensor]:
        """Return the maps of both `LAYERS`, with a vector of length one in each cell."""
        conv7 = self._early(crops)
        return [
            functional.normalize(maps) for maps in (conv7 - self._conv7_mean, self._late(conv7))
        ]

    def _find_peaks(self, crops: Tensor) -> tuple[Tensor, Tensor]:
        """Return each slot's peak (slots, 1), and its upsampled response (slots, 1, side, side)."""
        layers = zip(self._first, self._recent, self._weights, self._embed(crops), strict=True)
        maps = [
            correlate(first[:, 0].lerp(recent, RECENT_SHARE) * weights, search)
            for first, recent, weights, search in layers
        ]
        responses = self._finder.upsampled(torch.stack(maps).sum(0))
        return self._finder.peaks(responses)[:, None], responses[:, None]

    def _compare_scales(self, crops: Tensor) -> tuple[Tensor, Tensor]:
        """Return how like its exemplar each slot's wider and narrower crop is; (slots, 2)."""
        shares = []
        for layer, maps in enumerate(self._embed(crops)):
            pairs = maps.unflatten(0, (-1, 2))
            self._newest[layer].copy_(pairs.mean(1))
            shares.append((pairs * self._first[layer][:, 1:] * self._weights[layer]).sum((2, 3, 4)))
        similarities = torch.stack(shares).sum(0)
        return similarities, similarities
