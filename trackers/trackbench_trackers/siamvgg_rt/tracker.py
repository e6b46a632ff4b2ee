"""The tracking loop of `siamvgg-rt`."""

from collections.abc import Mapping
from pathlib import Path

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from trackbench import Image
from trackbench_trackers.inference.crops import crop, mean_colour
from trackbench_trackers.inference.geometry import STRIDE_PX, exemplar_side
from trackbench_trackers.inference.layers import as_batch
from trackbench_trackers.inference.precision import choose_device, prepare
from trackbench_trackers.siamese.loop import SearchLoop, TargetState, check_range
from trackbench_trackers.siamvgg_rt.filters import KERNEL, OnlineFilters
from trackbench_trackers.siamvgg_rt.network import (
    GRID,
    LOADER,
    MATCHED_CHANNELS,
    SKIP_FROM,
    cell_centres,
)
from trackbench_trackers.siamvgg_rt.recipes import EXEMPLAR_PX, SEARCH_PX
from trackbench_trackers.weights.checkpoint import SHIPPED

SIDE = SEARCH_PX // STRIDE_PX
# The first frame is also learnt mirrored and turned: the sign of the crop's width, and degrees.
FIRST_AUGMENTATIONS = ((1, 0), (-1, 0), (1, 25), (1, -25))
LABEL_PX = 9.0
LEARN_CONFIDENCE, MOVE_CONFIDENCE = (
    0.25,
    0.125,
)  # The confidence that it takes to learn and resize, and to move.
SHAPE_PENALTY = 0.2
# The head learnt from masks, whose boxes take in every limb. People draw theirs tighter.
BOX_SHRINK = 0.95
SMALLEST_PX = 8


class SiamVGGRealTime(SearchLoop):
    """A trained head proposes a box in every cell, and an online filter helps to choose."""

    def __init__(
        self,
        weights: str | Path = SHIPPED / "siamvgg-rt.safetensors",
        precision: str = "auto",
        device: str = "auto",
        filter_weight: float = 0.6,
        window_weight: float = 0.4,
        size_rate: float = 0.5,
        slots: int = 1,
    ) -> None:
        check_range("filter_weight", filter_weight, 0, 1)
        check_range("window_weight", window_weight, 0, 1)
        check_range("size_rate", size_rate, 0, 1)
        self._filter_weight, self._size_rate = filter_weight, size_rate
        network, calibration = LOADER.load(Path(weights))
        network.freeze()
        where = choose_device(device)
        shape = (slots, 3, SEARCH_PX, SEARCH_PX)
        self._embed = prepare(network.backbone, calibration, precision, where, shape, SKIP_FROM)
        self.precision = self._embed.precision
        self.resolved_settings = {"device": where.type, "precision": self.precision}
        self.source_files = [Path(weights).absolute()]
        self._head, self._reduce = network.head.to(where), network.reduce.to(where)

        self._centres = cell_centres(SIDE, where).flatten(1).T
        hann = torch.cos((self._centres / SEARCH_PX - 0.5) * torch.pi).square().prod(1)
        self._window = 1 - window_weight + window_weight * hann
        self._templates = torch.zeros(slots, GRID**2, MATCHED_CHANNELS, device=where)
        self._first_sizes, self._sizes = torch.ones(2, slots, 2, device=where)  # in a crop
        self._filters = OnlineFilters(slots, SIDE, where)
        super().__init__(slots, 1, SEARCH_PX, where)

    def _start(self, slot: int, image: Image, target: TargetState) -> None:
        (x, y), side, fill = target.centre, exemplar_side(*target.size), mean_colour(image)
        exemplar = as_batch(crop(image, (x, y), (side, side), EXEMPLAR_PX, fill)[None])
        size = torch.tensor(target.size * EXEMPLAR_PX / side, dtype=torch.float32).to(self.device)
        self._first_sizes[slot] = self._sizes[slot] = size
        projected = self._head.project(self._embed(exemplar))
        self._templates[slot] = self._head.template(projected, size[None])[0]

        (side,) = self._sides(target)
        patches = [
            crop(image, (x, y), (sign * side, side), SEARCH_PX, fill, degrees)
            for sign, degrees in FIRST_AUGMENTATIONS
        ]
        maps = self._reduced(self._embed(as_batch(np.stack(patches))))
        self._filters.start(slot, maps, self._label(size.new_full((1, 2), SEARCH_PX / 2)))

    def _sides(self, target: TargetState) -> list[float]:
        return [exemplar_side(*target.size) * SEARCH_PX / EXEMPLAR_PX]

    def _reduced(self, features: Tensor) -> Tensor:
        """(n, cells, channels), scaled so that an average filter window has length one."""
        cells: Tensor = self._reduce(features).flatten(2).mT
        return cells * (KERNEL**2 * cells.square().sum(2).mean(1) + 1e-12).rsqrt()[:, None, None]

    def _label(self, centres: Tensor) -> Tensor:
        """A Gaussian around each centre; (n, 2) -> (n, cells)."""
        return (-(self._centres - centres[:, None]).square().sum(2) / (2 * LABEL_PX**2)).exp()

    def _search(self, crops: Tensor) -> tuple[Tensor, Tensor]:
        """The box's centre and size in the crop, and the confidence in it."""
        features = self._embed(crops)
        projected, maps = self._head.project(features), self._reduced(features)
        logits, corners = self._head(self._templates, self._first_sizes, projected)
        matched = logits.flatten(1).sigmoid()
        filtered = self._filters.scores(maps[:, None], self._filters.weights)[:, 0]
        scores = matched.lerp(filtered.clamp(min=0), self._filter_weight)

        near, far = corners.flatten(2).mT.chunk(2, dim=2)
        boxes = torch.cat([(near + far) / 2, BOX_SHRINK * (far - near)], dim=2)
        change = (boxes[..., 2:] / self._sizes[:, None]).log().abs().sum(2)
        best = (scores * (-SHAPE_PENALTY * change).exp() * self._window).argmax(1)
        votes = self._label(self._centres[best]) * scores.square() + 1e-20
        box = (votes[..., None] * boxes).sum(1) / votes.sum(1, keepdim=True)
        self._filters.offer(maps, self._label(box[:, :2]))
        shown = torch.stack([matched, filtered], dim=1).unflatten(2, (SIDE, SIDE))
        return torch.cat([box, scores.gather(1, best[:, None])], dim=1), shown

    def _move(self, images: Mapping[int, Image], answers: NDArray[np.float64]) -> None:
        found = [slot for slot in images if answers[slot, 4] > LEARN_CONFIDENCE]
        for slot, image in images.items():
            centre, size, (confidence,) = np.split(answers[slot], [2, 4])
            target, frame = self._targets[slot], image.shape[1::-1]
            unit = self._sides(target)[0] / SEARCH_PX
            if confidence > MOVE_CONFIDENCE:
                target.centre = np.clip(target.centre + (centre - SEARCH_PX / 2) * unit, 0, frame)
            if slot in found:
                growth = (size * unit / target.size) ** (self._size_rate * min(confidence, 1))
                smallest = np.minimum(SMALLEST_PX, target.first_size)
                largest = np.maximum(frame, target.first_size)
                target.size = np.clip(target.size * growth, smallest, largest)
            expected = target.size * SEARCH_PX / self._sides(target)[0]
            self._sizes[slot].copy_(torch.from_numpy(expected), non_blocking=True)
        self._filters.accept(found)
