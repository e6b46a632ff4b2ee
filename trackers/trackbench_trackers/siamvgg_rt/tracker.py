"""The tracking loop of `siamvgg-rt`."""

from collections.abc import Mapping
from pathlib import Path

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from trackbench import Box, Image
from trackbench_trackers.inference.crops import crop, mean_colour
from trackbench_trackers.inference.geometry import STRIDE_PX, exemplar_side
from trackbench_trackers.inference.layers import as_batch
from trackbench_trackers.inference.precision import choose_device, prepare
from trackbench_trackers.inference.search_crops import CropSearch
from trackbench_trackers.siamese.target import TargetState, check_range, warm_up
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
MOVE_CONFIDENCE = 0.125
LEARN_CONFIDENCE = 0.25  # It takes this much to resize, too.
SHAPE_PENALTY = 0.2
# The head learnt from masks, whose boxes are wider than those that people draw.
BOX_SHRINK = 0.95
SMALLEST_PX = 8


def gaussian_labels(cells: Tensor, centres: Tensor) -> Tensor:
    """Return the scores that the filter should give: a Gaussian of `LABEL_PX` on the target.

    Args:
        cells: x and y of each cell, in the crop's pixels; (cells, 2).
        centres: x and y of the target in each crop; (n, 2).

    Returns:
        Labels from 0 to 1; (n, cells).

    >>> gaussian_labels(torch.tensor([[4.0, 4.0], [13.0, 4.0]]), torch.tensor([[4.0, 4.0]]))
    tensor([[1.0000, 0.6065]])
    """
    return (-(cells - centres[:, None]).square().sum(2) / (2 * LABEL_PX**2)).exp()


def jump_penalty(cells: Tensor, weight: float) -> Tensor:
    """Return what multiplies each cell's score: a Hann window, blended with a flat one.

    Args:
        cells: x and y of each cell, in the crop's pixels; (cells, 2).
        weight: The Hann window's share.

    Returns:
        1 in the crop's middle, and 1 − `weight` at its edge; (cells,).

    >>> jump_penalty(torch.tensor([[88.0, 88.0], [44.0, 88.0], [0.0, 88.0]]), 0.4)
    tensor([1.0000, 0.8000, 0.6000])
    """
    hann = torch.cos((cells / SEARCH_PX - 0.5) * torch.pi).square().prod(1)
    return 1 - weight + weight * hann


def shape_penalty(sizes: Tensor, expected: Tensor) -> Tensor:
    """Return what multiplies a box's score, so that sudden changes of size count against it.

    Args:
        sizes: Width and height of each cell's box; (n, cells, 2).
        expected: Those of the target so far; (n, 2).

    Returns:
        exp(−`SHAPE_PENALTY` · (|log of the widths' ratio| + |log of the heights'|)); (n, cells).

    >>> shape_penalty(torch.tensor([[[40.0, 20.0], [80.0, 10.0]]]), torch.tensor([[40.0, 20.0]]))
    tensor([[1.0000, 0.7579]])
    """
    change = (sizes / expected[:, None]).log().abs().sum(2)
    return (-SHAPE_PENALTY * change).exp()


def _search_side(target: TargetState) -> float:
    """Return the side of the search crop, in the frame's pixels."""
    return exemplar_side(*target.size) * SEARCH_PX / EXEMPLAR_PX


class SiamVGGRealTime:
    """Tracks with a head that proposes a box in every cell, and an online filter to help choose.

    It follows a target in each of `slots` videos. The numbered steps are those of one frame.
    """

    deterministic = True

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
        self.device = where = choose_device(device)
        shape = (slots, 3, SEARCH_PX, SEARCH_PX)
        self._embed = prepare(network.backbone, calibration, precision, where, shape, SKIP_FROM)
        self._head, self._reduce = network.head.to(where), network.reduce.to(where)
        self.precision = self._embed.precision
        self.resolved_settings = {"device": where.type, "precision": self.precision}
        self.source_files = [Path(weights).absolute()]

        self._cells = cell_centres(SIDE, where).flatten(1).T
        self._window = jump_penalty(self._cells, window_weight)
        self._targets: dict[int, TargetState] = {}
        self._templates = torch.zeros(slots, GRID**2, MATCHED_CHANNELS, device=where)
        self._first_sizes, self._sizes = torch.ones(2, slots, 2, device=where)  # in a crop
        self._filters = OnlineFilters(slots, SIDE, where)
        self._search = CropSearch(self._find_boxes, slots, 1, SEARCH_PX, where)
        warm_up(self, SEARCH_PX)

    @torch.inference_mode()
    def init(self, image: Image, box: Box, slot: int = 0) -> None:
        """Take the head's template from the first frame, and learn the filter on it."""
        target = self._targets[slot] = TargetState.starting_at(box)
        (x, y), side, fill = target.centre, exemplar_side(*target.size), mean_colour(image)
        exemplar = as_batch(crop(image, (x, y), (side, side), EXEMPLAR_PX, fill)[None])
        size = torch.tensor(target.size * EXEMPLAR_PX / side, dtype=torch.float32).to(self.device)
        self._first_sizes[slot] = self._sizes[slot] = size
        projected = self._head.project(self._embed(exemplar))
        self._templates[slot] = self._head.template(projected, size[None])[0]

        side = _search_side(target)
        crops = [
            crop(image, (x, y), (sign * side, side), SEARCH_PX, fill, degrees)
            for sign, degrees in FIRST_AUGMENTATIONS
        ]
        maps = self._filter_features(self._embed(as_batch(np.stack(crops))))
        middle = size.new_full((1, 2), SEARCH_PX / 2)
        self._filters.start(slot, maps, gaussian_labels(self._cells, middle))

    def update(self, image: Image) -> Box:
        """Return the target's box in the next frame."""
        return self.update_slots({0: image})[0]

    @torch.inference_mode()
    def update_slots(self, images: Mapping[int, Image]) -> dict[int, Box]:
        """Return the box in the next frame of each of these slots."""
        # 1. Crop around the last position.
        for slot, image in images.items():
            target = self._targets[slot]
            self._search.load(slot, image, target.centre.tolist(), [_search_side(target)])

        # 2 to 5 are `_find_boxes`, which runs on the device for all slots at once.
        found = self._search.run()

        # 6. Move if there is some confidence, and resize if there is more.
        confident = []
        for slot, image in images.items():
            centre, size, (confidence,) = np.split(found[slot], [2, 4])
            target, frame = self._targets[slot], image.shape[1::-1]
            zoom = _search_side(target) / SEARCH_PX
            if confidence > MOVE_CONFIDENCE:
                target.centre = np.clip(target.centre + (centre - SEARCH_PX / 2) * zoom, 0, frame)
            if confidence > LEARN_CONFIDENCE:
                growth = (size * zoom / target.size) ** (self._size_rate * min(confidence, 1))
                smallest = np.minimum(SMALLEST_PX, target.first_size)
                largest = np.maximum(frame, target.first_size)
                target.size = np.clip(target.size * growth, smallest, largest)
                confident.append(slot)
            expected = target.size * SEARCH_PX / _search_side(target)
            self._sizes[slot].copy_(torch.from_numpy(expected), non_blocking=True)

        # 7. Let the filters learn from the confident frames.
        self._filters.accept(confident)
        return {slot: self._targets[slot].box for slot in images}

    def _find_boxes(self, crops: Tensor) -> tuple[Tensor, Tensor]:
        """Return each box's centre, size and confidence in its crop (slots, 5), and the maps."""
        # 2. The head proposes a score and a box in every cell.
        features = self._embed(crops)
        projected = self._head.project(features)
        logits, corners = self._head(self._templates, self._first_sizes, projected)
        head_scores = logits.flatten(1).sigmoid()
        near, far = corners.flatten(2).mT.chunk(2, dim=2)
        boxes = torch.cat([(near + far) / 2, BOX_SHRINK * (far - near)], dim=2)
        # 3. The filter scores every cell too.
        maps = self._filter_features(features)
        filter_scores = self._filters.scores(maps[:, None], self._filters.weights)[:, 0]
        scores = head_scores.lerp(filter_scores.clamp(min=0), self._filter_weight)
        # 4. Take the best cell, with penalties for a change of shape and for a long jump.
        best = (scores * shape_penalty(boxes[..., 2:], self._sizes) * self._window).argmax(1)
        # 5. Average the boxes of the cells around it, and hold the frame for learning.
        weights = gaussian_labels(self._cells, self._cells[best]) * scores.square() + 1e-20
        box = (weights[..., None] * boxes).sum(1) / weights.sum(1, keepdim=True)
        self._filters.hold(maps, gaussian_labels(self._cells, box[:, :2]))
        score_maps = torch.stack([head_scores, filter_scores], dim=1).unflatten(2, (SIDE, SIDE))
        return torch.cat([box, scores.gather(1, best[:, None])], dim=1), score_maps

    def _filter_features(self, features: Tensor) -> Tensor:
        """Return (n, cells, channels), scaled so that an average filter window has length one."""
        cells: Tensor = self._reduce(features).flatten(2).mT
        return cells * (KERNEL**2 * cells.square().sum(2).mean(1) + 1e-12).rsqrt()[:, None, None]

    @property
    def score_maps(self) -> NDArray[np.float32]:
        """The head's and the filter's scores for the first slot's last frame; (2, side, side)."""
        return self._search.score_maps
