"""The tracking loop of `siamvgg-rt`."""

from collections.abc import Mapping
from functools import partial
from pathlib import Path

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor
from torch.nn import functional

from trackbench import Image
from trackbench_trackers.inference.crops import crop, mean_colour
from trackbench_trackers.inference.geometry import STRIDE_PX, exemplar_side
from trackbench_trackers.inference.graphs import replayed
from trackbench_trackers.inference.pixels import as_batch
from trackbench_trackers.inference.precision import choose_device, choose_precision, prepare
from trackbench_trackers.inference.stacks import without_batch_norm
from trackbench_trackers.realtime.filters import OnlineFilters
from trackbench_trackers.realtime.network import TAP, RealTimeNetwork, cell_centres
from trackbench_trackers.realtime.recipes import EXEMPLAR_PX, SEARCH_PX
from trackbench_trackers.siamese.loop import SearchLoop, Target, check_range
from trackbench_trackers.weights.checkpoint import SHIPPED, load_checkpoint

SIDE = SEARCH_PX // STRIDE_PX
# The first frame is also learnt mirrored and turned: the sign of the crop's width, and degrees.
FIRST_VIEWS = ((1, 0), (-1, 0), (1, 25), (1, -25))
MEMORY = 24
FIRST_STEPS, STEPS, LEARN_EVERY = 10, 2, 3
MEMORY_RATE = 0.04
FIRST_SHARE = 0.25  # The first frame never weighs less.
LABEL_PX = 9.0
FOUND = 0.25
SHAPE_PENALTY = 0.2
WIDEST, WIDENING = 1.0, 1.05
SMALLEST_PX = 8
NORM = 0


class SiamVGGRealTime(SearchLoop):
    """A trained head proposes a box in every cell, and an online filter helps to choose."""

    def __init__(
        self,
        weights: str | Path = SHIPPED / "siamvgg-rt.safetensors",
        precision: str = "auto",
        device: str = "auto",
        slots: int = 1,
        filter_weight: float = 0.6,
        window_weight: float = 0.2,
        size_rate: float = 0.5,
    ) -> None:
        check_range("filter_weight", filter_weight, 0, 1)
        check_range("window_weight", window_weight, 0, 1)
        check_range("size_rate", size_rate, 0, 1)
        self._filter_weight, self._size_rate = filter_weight, size_rate
        checkpoint, network = load_checkpoint(Path(weights), "siamvgg-rt"), RealTimeNetwork()
        checkpoint.fill(network)
        where = choose_device(device)
        self.precision = choose_precision(precision, where)
        shape = (slots, 3, SEARCH_PX, SEARCH_PX)
        self._embed = prepare(
            network.backbone, checkpoint.calibration, self.precision, where, shape, TAP
        )
        head = self._head = network.head
        head.project, head.tower = without_batch_norm(head.project), without_batch_norm(head.tower)
        self._reduce = network.reduce
        for part in (head, self._reduce):
            part.requires_grad_(False).to(where, memory_format=torch.channels_last)  # type: ignore[call-overload]

        self._centres = cell_centres(SIDE, where).flatten(1).T
        hann = torch.cos((self._centres / SEARCH_PX - 0.5) * torch.pi).square().prod(1)
        self._window = 1 - window_weight + window_weight * hann
        self._templates = torch.zeros(slots, 49, 128, device=where)
        self._first_sizes, self._sizes = torch.ones(2, slots, 2, device=where)
        self._filters = OnlineFilters(slots, MEMORY, SIDE, where)
        self._learn = replayed(partial(self._filters.learn, STEPS), where)
        self._shares = np.zeros((slots, MEMORY), dtype=np.float32)
        self._found, self._zooms = np.zeros(slots, dtype=np.int64), np.ones(slots)
        super().__init__(slots, 1, SEARCH_PX, where)

    def _start(self, slot: int, image: Image, target: Target) -> None:
        (x, y), side, fill = target.centre, exemplar_side(*target.size), mean_colour(image)
        exemplar = as_batch(crop(image, (x, y), (side, side), EXEMPLAR_PX, fill)[None])
        size = torch.tensor(target.size * EXEMPLAR_PX / side, dtype=torch.float32).to(self.device)
        self._first_sizes[slot] = self._sizes[slot] = size
        self._templates[slot] = self._head.template(
            self._head.project(self._embed(exemplar)), size[None]
        )[0]

        side *= SEARCH_PX / EXEMPLAR_PX
        views = [
            crop(image, (x, y), (sign * side, side), SEARCH_PX, fill, turn)
            for sign, turn in FIRST_VIEWS
        ]
        filters, count = self._filters, len(views)
        filters.maps[slot, :count] = self._reduced(self._embed(as_batch(np.stack(views))))
        filters.labels[slot, :count] = self._label(size.new_full((1, 2), SEARCH_PX / 2))
        filters.weights[slot] = 0
        self._shares[slot] = (np.arange(MEMORY) < count) / count
        self._found[slot], self._zooms[slot] = 0, 1
        self._allow([slot])
        for _ in range(FIRST_STEPS // STEPS):
            self._learn()

    def _sides(self, slot: int, target: Target) -> list[float]:
        return [exemplar_side(*target.size) * SEARCH_PX / EXEMPLAR_PX * self._zooms[slot]]

    def _reduced(self, features: Tensor) -> Tensor:
        """(n, cells, channels), with a mean square of one over a filter's window."""
        cells = self._reduce(features).flatten(2).mT
        if NORM:
            return functional.normalize(cells, dim=2) / 5
        return cells * (25 * cells.square().sum(2).mean(1) + 1e-12).rsqrt()[:, None, None]

    def _label(self, centres: Tensor) -> Tensor:
        return (-(self._centres - centres[:, None]).square().sum(2) / (2 * LABEL_PX**2)).exp()

    def _search(self, crops: Tensor) -> tuple[Tensor, Tensor]:
        """The box's centre and size in the crop, and the confidence in it."""
        features = self._embed(crops)
        logits, corners = self._head(
            self._templates, self._first_sizes, self._head.project(features)
        )
        maps = self._reduced(features)
        filtered = self._filters.scores(maps[:, None], self._filters.weights)[:, 0]
        matched = logits.flatten(1).sigmoid()
        scores = matched.lerp(filtered.clamp(min=0), self._filter_weight)

        near, far = corners.flatten(2).mT.chunk(2, dim=2)
        boxes = torch.cat([(near + far) / 2, far - near], dim=2)
        change = (boxes[..., 2:] / self._sizes[:, None]).log().abs().sum(2)
        best = (scores * (-SHAPE_PENALTY * change).exp() * self._window).argmax(1)
        votes = self._label(self._centres[best]) * scores.square() + 1e-20
        box = (votes[..., None] * boxes).sum(1) / votes.sum(1, keepdim=True)
        confidence = scores.gather(1, best[:, None])
        self._seen = maps, self._label(box[:, :2])
        shown = torch.stack([matched, filtered], dim=1).unflatten(2, (SIDE, SIDE))
        return torch.cat([box, confidence], dim=1), shown

    def _move(self, images: Mapping[int, Image], answers: NDArray[np.float64]) -> None:
        due = []
        for slot, image in images.items():
            target, (centre, size, (confidence,)) = (
                self._targets[slot],
                np.split(answers[slot], [2, 4]),
            )
            unit, frame = self._sides(slot, target)[0] / SEARCH_PX, image.shape[1::-1]
            is_found = confidence > FOUND
            if is_found or confidence > FOUND * LOST:
                target.centre = np.clip(target.centre + (centre - SEARCH_PX / 2) * unit, 0, frame)
            if is_found:
                rate = self._size_rate * min(confidence, 1)
                grown = target.size * (size * unit / target.size) ** rate
                target.size = np.clip(
                    grown,
                    np.minimum(SMALLEST_PX, target.first_size),
                    np.maximum(frame, target.first_size),
                )
                self._remember(slot)
                due += [slot] * bool(self._found[slot] % LEARN_EVERY == 0)
            self._zooms[slot] = 1 if is_found else min(self._zooms[slot] * WIDENING, WIDEST)
            expected = target.size * SEARCH_PX / self._sides(slot, target)[0]
            self._sizes[slot].copy_(torch.from_numpy(expected), non_blocking=True)
        if due:
            self._allow(due)
            self._learn()

    def _remember(self, slot: int) -> None:
        shares, first = self._shares[slot], len(FIRST_VIEWS)
        place = first + self._found[slot] // LEARN_EVERY % (MEMORY - first)
        self._found[slot] += 1
        if self._found[slot] % LEARN_EVERY:
            return
        self._filters.maps[slot, place], self._filters.labels[slot, place] = (
            one[slot] for one in self._seen
        )
        shares *= 1 - MEMORY_RATE
        shares[place] = MEMORY_RATE
        shares[:first] = np.maximum(shares[:first], FIRST_SHARE / first)
        shares /= shares.sum()

    def _allow(self, slots: list[int]) -> None:
        is_learning = np.isin(np.arange(len(self._shares)), slots)
        self._filters.is_learning.copy_(torch.from_numpy(is_learning), non_blocking=True)
        self._filters.shares.copy_(torch.from_numpy(self._shares), non_blocking=True)


LOST = 0.5
