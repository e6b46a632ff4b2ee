"""Train the box head of `siamvgg-rt` or `resnet-rt`. The backbone stays as ImageNet left it."""

import torch
from torch import Tensor
from torch.nn import functional

from trackbench_trackers.inference.precision import prepare
from trackbench_trackers.inference.quantisation import Calibration, calibrate
from trackbench_trackers.siamvgg_rt.network import (
    BACKBONES,
    FILTER_CHANNELS,
    TOWER,
    RealTimeNetwork,
    cell_centres,
)
from trackbench_trackers.siamvgg_rt.recipes import Recipe
from trackbench_trackers.training.frozen import principal_components
from trackbench_trackers.training.loop import Task
from trackbench_trackers.training.muon import muon_and_adam
from trackbench_trackers.training.optimisers import hold_then_decay
from trackbench_trackers.training.pairs import PairSampler
from trackbench_trackers.training.sources.mix import read_tracks
from trackbench_trackers.training.sources.track import Track
from trackbench_trackers.training.trainer import TaskInputs, Trainer
from trackbench_trackers.weights.checkpoint import Checkpoint

STATISTICS_BATCHES = 8
LABEL_SPREAD = 0.17  # of the box's side
MISMATCHED_SHARE = 0.25
BOX_WEIGHT = 3.0


def overlaps(corners: Tensor, truth: Tensor) -> Tensor:
    """Return the intersection over union of boxes, in a form that has gradients.

    Args:
        corners, truth: Boxes whose left, top, right and bottom lie along axis 1.

    Returns:
        Overlaps from 0 to 1, without that axis.

    >>> overlaps(torch.tensor([[0.0, 0.0, 2.0, 2.0]]), torch.tensor([[0.0, 0.0, 4.0, 2.0]]))
    tensor([0.5000])
    """
    near, far = corners.chunk(2, dim=1)
    true_near, true_far = truth.chunk(2, dim=1)
    shared = (far.minimum(true_far) - near.maximum(true_near)).clamp(min=0).prod(1)
    return shared / ((far - near).prod(1) + (true_far - true_near).prod(1) - shared)


def focal_loss(logits: Tensor, labels: Tensor) -> Tensor:
    """Add up cross-entropies, each times |probability − label|.

    The many cells that are nearly right already then count for little.

    Args:
        logits: In any shape.
        labels: From 0 to 1, in the same shape.

    Returns:
        The sum over all cells.

    >>> focal_loss(torch.tensor([0.0, -20.0]), torch.tensor([1.0, 0.0]))  # 0.5 · log 2
    tensor(0.3466)
    """
    losses = functional.binary_cross_entropy_with_logits(logits, labels, reduction="none")
    return (losses * (logits.sigmoid() - labels).abs()).sum()


def centre_labels(boxes: Tensor, side: int) -> Tensor:
    """Return the scores that the head should give: a Gaussian on each box's centre.

    Its deviation along each axis is `LABEL_SPREAD` of the box's side, and at least 5 pixels.

    Args:
        boxes: x, y, width and height in the crop's pixels; (n, 4).
        side: Of the map, in cells.

    Returns:
        Labels from 0 to 1; (n, side, side).

    >>> centre_labels(torch.tensor([[0.0, 0.0, 8.0, 8.0]]), 2)[0, 0]
    tensor([1.0000, 0.2780])
    """
    corner, size = boxes[:, :2, None, None], boxes[:, 2:, None, None]
    distances = cell_centres(side, boxes.device) - corner - size / 2
    spreads = (LABEL_SPREAD * size).clamp(min=5)
    return (-(distances / spreads).square().sum(1) / 2).exp()


def overlap_loss(found: Tensor, labels: Tensor) -> Tensor:
    """Average −log(overlap) over the cells with a label above 0.2, weighted by their labels.

    Args:
        found: The overlap of each cell's box with the true one; (n, side, side).
        labels: From `centre_labels`; (n, side, side).

    Returns:
        The mean over the n maps.

    >>> overlap_loss(torch.tensor([[[0.5, 0.01]]]), torch.tensor([[[1.0, 0.1]]]))
    tensor(0.6931)
    """
    weights = torch.where(labels > 0.2, labels, 0)
    sums = (weights * -found.clamp(min=1e-3).log()).sum((1, 2))
    return (sums / weights.sum((1, 2)).clamp(min=1e-6)).mean()


class BoxTask(Task):
    """A real-time network with its loss: a score and a box in every cell."""

    def __init__(self, recipe: Recipe, inputs: TaskInputs) -> None:
        super().__init__()
        count = min(STATISTICS_BATCHES, recipe.steps)
        batches = inputs.examples.first_batches(count, recipe.batch_size)
        searches = [batch[1].to(inputs.device) for batch in batches]
        self.recipe, self.network = recipe, RealTimeNetwork(recipe.network)
        self._sample, kind = batches, BACKBONES[recipe.network]
        self.starting_weights[kind.name] = kind.find(inputs.imagenet)
        kind.fill(self.network.backbone, self.starting_weights[kind.name])
        backbone = self.network.to(inputs.device).backbone.requires_grad_(False)
        self._calibration, _ = calibrate(backbone, searches)
        self._embed = prepare(
            backbone, self._calibration, "auto", inputs.device, searches[0].shape, kind.skip_from
        )
        self.frozen_precision = self._embed.precision

        maps = torch.cat([self._embed(batch) for batch in searches])
        # One layer's values can be far larger than the other's, so each gets a mean square of 1.
        parts = maps.split(list(kind.channels), 1)
        gains = [part.square().mean().rsqrt().expand(part.shape[1]) for part in parts]
        self._gains = torch.cat(gains)[:, None, None]
        components = principal_components(maps * self._gains, FILTER_CHANNELS, 0.25)
        self.network.reduce.load_state_dict(components)

    def forward(
        self, exemplars: Tensor, searches: Tensor, exemplar_boxes: Tensor, boxes: Tensor
    ) -> dict[str, Tensor]:
        head, sizes = self.network.head, exemplar_boxes[:, 2:]
        exemplar, search = self._project(exemplars, searches)
        template, count = head.template(exemplar, sizes), len(boxes)
        # Some searches also meet another pair's exemplar, and should find nothing.
        extra = int(count * MISMATCHED_SHARE)
        logits, corners = head(
            torch.cat([template, template[count - extra :]]),
            torch.cat([sizes, sizes[count - extra :]]),
            torch.cat([search, search[:extra]]),
        )
        labels = centre_labels(boxes, logits.shape[-1])
        corner, size = boxes[:, :2, None, None], boxes[:, 2:, None, None]
        found = overlaps(corners[:count], torch.cat([corner, corner + size], 1))
        box_loss = overlap_loss(found, labels)
        padded_labels = functional.pad(labels, (0, 0, 0, 0, 0, extra))
        score_loss = focal_loss(logits, padded_labels) / labels.sum()
        chosen = found.flatten(1).gather(1, logits[:count].flatten(1).argmax(1, keepdim=True))
        return {"loss": score_loss + BOX_WEIGHT * box_loss, "overlap": chosen.mean()}

    def _project(self, *batches: Tensor) -> list[Tensor]:
        """Project crops of several sizes in one pass, so that the batch norm sees them all."""
        maps = [(self._embed(images) * self._gains).permute(0, 2, 3, 1) for images in batches]
        cells = torch.cat([one.flatten(1, 2) for one in maps], 1)[:, :, None].permute(0, 3, 1, 2)
        projected = self.network.head.project(cells).flatten(2)
        parts = projected.split([one.shape[1] ** 2 for one in maps], 2)
        return [part.unflatten(2, one.shape[1:3]) for part, one in zip(parts, maps, strict=True)]

    def optimisers(self) -> list[torch.optim.Optimizer]:
        head, rate = self.network.head, self.recipe.learning_rate
        hidden = torch.nn.ModuleList([head.project, head.tower])
        return [*muon_and_adam(hidden, rate), torch.optim.Adam(head.output.parameters(), rate / 5)]

    def rate_factor(self, progress: float) -> float:
        return hold_then_decay(progress)

    @torch.no_grad()
    def checkpoint(self) -> Checkpoint:
        """Return the network, with the gains folded into the layers that read the backbone."""
        tensors = dict(self.network.state_dict())
        for name in ("head.project.0.weight", "reduce.weight"):
            tensors[name] = tensors[name] * self._gains
        calibration = self._calibration | self._tower_calibration()
        return Checkpoint(self.recipe.network, {}, tensors, calibration)

    def _tower_calibration(self) -> Calibration:
        head, inputs = self.network.head.eval(), []
        for batch in self._sample:
            exemplars, searches, boxes, _ = (part.to(self._gains.device) for part in batch)
            exemplar, search = self._project(exemplars, searches)
            inputs.append(head.compare(head.template(exemplar, boxes[:, 2:]), boxes[:, 2:], search))
        calibration, _ = calibrate(head.tower, inputs)
        return {TOWER + name: value for name, value in calibration.items()}


TRAINER: Trainer[Recipe, Track] = Trainer(
    read_tracks, lambda mix, recipe: PairSampler(mix, recipe.pair_settings), BoxTask
)
