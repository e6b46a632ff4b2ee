"""The tracking loop of `siamvgg-rt` and `resnet-rt`."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import TypedDict

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from trackbench import Box, Image
from trackbench_trackers.inference.crops import crop, mean_colour
from trackbench_trackers.inference.geometry import STRIDE_PX, exemplar_side
from trackbench_trackers.inference.layers import as_batch
from trackbench_trackers.inference.precision import choose_device, prepare, wait_for, without_tf32
from trackbench_trackers.inference.search_crops import CropSearch
from trackbench_trackers.siamese.target import TargetState, check_range, warm_up
from trackbench_trackers.siamvgg_rt import priors
from trackbench_trackers.siamvgg_rt.filters import KERNEL, OnlineFilters
from trackbench_trackers.siamvgg_rt.network import (
    BACKBONES,
    GRID,
    LOADERS,
    MATCHED_CHANNELS,
    cell_centres,
)
from trackbench_trackers.siamvgg_rt.recipes import EXEMPLAR_PX, SEARCH_PX
from trackbench_trackers.weights.checkpoint import SHIPPED

SIDE = SEARCH_PX // STRIDE_PX
# The first frame is also learnt mirrored and turned: the sign of the crop's width, and degrees.
FIRST_AUGMENTATIONS = ((1, 0), (-1, 0), (1, 25), (1, -25))
MOVE_CONFIDENCE = 0.125
LEARN_CONFIDENCE = 0.25  # It takes this much to resize, too.
# The head learnt from masks, whose boxes are wider than those that people draw.
BOX_SHRINK = 0.97
# Its error of size in the first frame, within these limits, is undone to this power ever after.
FIRST_ERROR_LIMITS, FIRST_ERROR_POWER = (0.7, 1.4), 0.6
SMALLEST_PX = 8


class Answer(TypedDict):
    """A box, and a confidence from 0 to 1."""

    region: Box
    confidence: float


@dataclass
class Target(TargetState):
    """A target, and the look-alike that was last seen beside it.

    Attributes:
        look_alike: Its x and y in the frame.
        likeness: Its score as a share of the target's.
    """

    look_alike: NDArray[np.float64] = field(default_factory=lambda: np.zeros(2))
    likeness: float = 0.0

    @property
    def zoom(self) -> float:
        """The frame's pixels per pixel of a crop."""
        return exemplar_side(*self.size) / EXEMPLAR_PX


class RealTimeTracker:
    """Tracks with a head that proposes a box in every cell, and an online filter to help choose.

    It follows a target in each of `slots` videos. The numbered steps are those of one frame.
    Without `weights`, it takes the shipped ones of its `network`.
    """

    deterministic = True
    network: str

    @without_tf32()
    def __init__(
        self,
        weights: str | Path | None = None,
        precision: str = "auto",
        device: str = "auto",
        filter_weight: float = 0.6,
        window_weight: float = 0.4,
        size_rate: float = 0.5,
        slots: int = 1,
        look_alike_weight: float = 0.5,
    ) -> None:
        check_range("filter_weight", filter_weight, 0, 1)
        check_range("window_weight", window_weight, 0, 1)
        check_range("size_rate", size_rate, 0, 1)
        check_range("look_alike_weight", look_alike_weight, 0, 1)
        self._filter_weight, self._size_rate = filter_weight, size_rate
        self._look_alike_weight = look_alike_weight
        name = self.network
        path = SHIPPED / f"{name}.safetensors" if weights is None else Path(weights)
        network, calibration = LOADERS[name].load(path)
        network.freeze()
        self.device = where = choose_device(device)
        shape, skip_from = (slots, 3, SEARCH_PX, SEARCH_PX), BACKBONES[name].skip_from
        self._embed = prepare(network.backbone, calibration, precision, where, shape, skip_from)
        self._head, self._reduce = network.head.to(where), network.reduce.to(where)
        self.precision = self._embed.precision
        self._tower = self._head.fast_tower(calibration, self.precision, (slots, SIDE, SIDE))
        self.resolved_settings = {"device": where.type, "precision": self.precision}
        self.source_files = [path.absolute()]

        self._cells = cell_centres(SIDE, where).flatten(1).T
        self._window = priors.jump_penalty(self._cells, window_weight)
        self._targets: dict[int, Target] = {}
        self._templates = torch.zeros(slots, GRID**2, MATCHED_CHANNELS, device=where)
        self._first_sizes = torch.ones(slots, 2, device=where)  # in a crop
        self._corrections = torch.ones(slots, 2, device=where)
        # The target's size in the next crop, and the look-alike's place and penalty.
        self._expected = torch.ones(slots, 5, device=where)
        self._filters = OnlineFilters(slots, SIDE, where)
        self._confident: set[int] = set()
        self._search = CropSearch(self._find_boxes, slots, 1, SEARCH_PX, where)
        warm_up(self, SEARCH_PX)

    @torch.inference_mode()
    @without_tf32()
    def init(self, image: Image, box: Box, slot: int = 0) -> None:
        """Take the head's template from the first frame, and learn the filter on it."""
        target = self._targets[slot] = Target.starting_at(box)
        (x, y), side, fill = target.centre, target.zoom * EXEMPLAR_PX, mean_colour(image)
        exemplar = as_batch(crop(image, (x, y), (side, side), EXEMPLAR_PX, fill)[None])
        size = torch.tensor(target.size / target.zoom, dtype=torch.float32).to(self.device)
        self._first_sizes[slot] = size
        projected = self._head.project(self._embed(exemplar))
        self._templates[slot] = self._head.template(projected, size[None])[0]

        side = target.zoom * SEARCH_PX
        crops = [
            crop(image, (x, y), (sign * side, side), SEARCH_PX, fill, degrees)
            for sign, degrees in FIRST_AUGMENTATIONS
        ]
        features = self._embed(as_batch(np.stack(crops)))
        labels = priors.gaussian_labels(self._cells, size.new_full((1, 2), SEARCH_PX / 2))
        self._filters.start(slot, self._filter_features(features), labels)
        _, boxes = self._propose(self._templates[slot, None], size[None], features[:1])
        found = (labels @ boxes[0, :, 2:])[0] / labels.sum()
        error = (size / found).clamp(*FIRST_ERROR_LIMITS)
        self._corrections[slot] = BOX_SHRINK * error**FIRST_ERROR_POWER
        self._confident.discard(slot)
        wait_for(self.device)

    def update(self, image: Image) -> Answer:
        """Return the target's box in the next frame, with a confidence."""
        return self.update_slots({0: image})[0]

    @torch.inference_mode()
    @without_tf32()
    def update_slots(self, images: Mapping[int, Image]) -> dict[int, Answer]:
        """Return the box in the next frame of each of these slots, with a confidence."""
        # 1. Let the filters learn from the last frames that were confident. Doing that first
        # leaves no work queued on a GPU when the call returns.
        self._filters.accept(sorted(self._confident))
        self._confident.clear()

        # 2. Crop around the last position.
        for slot, image in images.items():
            target = self._targets[slot]
            self._search.load(slot, image, target.centre.tolist(), [target.zoom * SEARCH_PX])
            beside = (target.look_alike - target.centre) / target.zoom + SEARCH_PX / 2
            penalty = self._look_alike_weight * target.likeness
            expected = np.array([*target.size / target.zoom, *beside, penalty], dtype=np.float32)
            self._expected[slot].copy_(torch.from_numpy(expected), non_blocking=True)

        # 3 to 6 are `_find_boxes`, which runs on the device for all slots at once.
        found = self._search.run()
        return {slot: self._move(slot, found[slot], image) for slot, image in images.items()}

    def _move(self, slot: int, found: NDArray[np.float64], image: Image) -> Answer:
        # 7. Move if there is some confidence, and resize if there is more.
        centre, size, (score,), look_alike, (its_score,) = np.split(found, [2, 4, 5, 7])
        target, frame = self._targets[slot], image.shape[1::-1]
        confidence, zoom = min(float(score), 1.0), target.zoom
        if confidence > MOVE_CONFIDENCE:
            target.look_alike = target.centre + (look_alike - SEARCH_PX / 2) * zoom
            target.likeness = min(its_score / score, 1)
            target.centre = np.clip(target.centre + (centre - SEARCH_PX / 2) * zoom, 0, frame)
        if confidence > LEARN_CONFIDENCE:
            growth = (size * zoom / target.size) ** (self._size_rate * confidence)
            smallest = np.minimum(SMALLEST_PX, target.first_size)
            largest = np.maximum(frame, target.first_size)
            target.size = np.clip(target.size * growth, smallest, largest)
            self._confident.add(slot)
        return {"region": target.box, "confidence": confidence}

    def _find_boxes(self, crops: Tensor) -> tuple[Tensor, Tensor]:
        """Return what `_move` reads, in each crop's pixels (slots, 8), and the score maps."""
        # 3. The head proposes a score and a box in every cell.
        features = self._embed(crops)
        head_scores, boxes = self._propose(self._templates, self._first_sizes, features)
        boxes[..., 2:] *= self._corrections[:, None]
        # 4. The filter scores every cell too.
        maps = self._filter_features(features)
        filter_scores = self._filters.scores(maps[:, None], self._filters.weights)[:, 0]
        scores = head_scores.lerp(filter_scores.clamp(min=0), self._filter_weight)
        # 5. Take the best cell, with penalties for a change of shape, a long jump and a look-alike.
        sizes, look_alikes = self._expected.split([2, 3], dim=1)
        prior = priors.shape_penalty(boxes[..., 2:], sizes) * self._window
        best = (scores * prior * priors.look_alike_penalty(self._cells, look_alikes)).argmax(1)
        # 6. Average the boxes of the cells around it, and hold the frame for learning.
        weights = priors.gaussian_labels(self._cells, self._cells[best]) * scores.square() + 1e-20
        box = (weights[..., None] * boxes).sum(1) / weights.sum(1, keepdim=True)
        self._filters.hold(maps, priors.gaussian_labels(self._cells, box[:, :2]))
        elsewhere = priors.best_elsewhere(self._cells, scores, box[:, :2])
        score_maps = torch.stack([head_scores, filter_scores], dim=1).unflatten(2, (SIDE, SIDE))
        return torch.cat([box, scores.gather(1, best[:, None]), elsewhere], dim=1), score_maps

    def _propose(self, templates: Tensor, sizes: Tensor, features: Tensor) -> tuple[Tensor, Tensor]:
        """Return the head's score (n, cells), and its box's centre and size (n, cells, 4)."""
        compared = self._head.compare(templates, sizes, self._head.project(features))
        logits, corners = self._head.read(self._tower(compared))
        near, far = corners.flatten(2).mT.chunk(2, dim=2)
        return logits.flatten(1).sigmoid(), torch.cat([(near + far) / 2, far - near], dim=2)

    def _filter_features(self, features: Tensor) -> Tensor:
        """Return (n, cells, channels), scaled so that an average filter window has length one."""
        cells: Tensor = self._reduce(features).flatten(2).mT
        return cells * (KERNEL**2 * cells.square().sum(2).mean(1) + 1e-12).rsqrt()[:, None, None]

    @property
    def score_maps(self) -> NDArray[np.float32]:
        """The head's and the filter's scores for the first slot's last frame; (2, side, side)."""
        return self._search.score_maps


class SiamVGGRealTime(RealTimeTracker):
    """A box head and an online filter on VGG-16."""

    network = "siamvgg-rt"


class ResNetRealTime(RealTimeTracker):
    """A box head and an online filter on ResNet-18, for real time on any CPU."""

    network = "resnet-rt"
