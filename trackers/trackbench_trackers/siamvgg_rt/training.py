"""Train the box head of `siamvgg-rt`. The backbone stays as ImageNet left it."""

import torch
from torch import Tensor
from torch.nn import functional

from trackbench_trackers.inference.int8 import calibrate
from trackbench_trackers.inference.precision import prepare
from trackbench_trackers.siamvgg_rt.network import (
    FILTER_CHANNELS,
    SKIP_FROM,
    RealTimeNetwork,
    cell_centres,
)
from trackbench_trackers.siamvgg_rt.recipes import Recipe
from trackbench_trackers.training.frozen import principal_components
from trackbench_trackers.training.loop import (
    Task,
)
from trackbench_trackers.training.muon import muon_and_adam
from trackbench_trackers.training.optimisers import hold_then_decay
from trackbench_trackers.training.pairs import PairSampler
from trackbench_trackers.training.sources.mix import read_tracks
from trackbench_trackers.training.sources.track import Track
from trackbench_trackers.training.trainer import TaskInputs, Trainer
from trackbench_trackers.weights.checkpoint import Checkpoint
from trackbench_trackers.weights.vgg16 import find_vgg16, start_from_imagenet

STATISTICS_BATCHES = 8
LABEL_SPREAD = 0.17  # of the box's side
MISMATCHED_SHARE = 0.25
BOX_WEIGHT = 3.0


def overlaps(corners: Tensor, truth: Tensor) -> Tensor:
    """Intersection over union of boxes whose left, top, right and bottom lie along axis 1."""
    near, far = corners.chunk(2, dim=1)
    true_near, true_far = truth.chunk(2, dim=1)
    shared = (far.minimum(true_far) - near.maximum(true_near)).clamp(min=0).prod(1)
    return shared / ((far - near).prod(1) + (true_far - true_near).prod(1) - shared)


def focal_loss(logits: Tensor, labels: Tensor) -> Tensor:
    """Cross-entropy that ignores the cells that are nearly right already; summed."""
    losses = functional.binary_cross_entropy_with_logits(logits, labels, reduction="none")
    return (losses * (logits.sigmoid() - labels).abs()).sum()


class BoxTask(Task):
    """The network as training starts it. `searches` are sample batches, on the right device."""

    def __init__(self, recipe: Recipe, inputs: TaskInputs) -> None:
        super().__init__()
        count = min(STATISTICS_BATCHES, recipe.steps)
        batches = inputs.examples.first_batches(count, recipe.batch_size)
        searches = [batch[1].to(inputs.device) for batch in batches]
        self.recipe, self.network = recipe, RealTimeNetwork()
        self.starting_weights["VGG-16"] = find_vgg16(inputs.vgg16)
        start_from_imagenet(self.network.backbone, self.starting_weights["VGG-16"])
        backbone = self.network.to(inputs.device).backbone.requires_grad_(False)
        self._calibration, _ = calibrate(backbone, searches)
        self._embed = prepare(
            backbone, self._calibration, "auto", inputs.device, searches[0].shape, SKIP_FROM
        )
        self.frozen_precision = self._embed.precision

        maps = torch.cat([self._embed(batch) for batch in searches])
        # conv7's values are far larger than conv10's, so each is scaled to a mean square of 1.
        parts = maps.split([256, 512], 1)
        gains = [part.square().mean().rsqrt().expand(part.shape[1]) for part in parts]
        self._gains = torch.cat(gains)[:, None, None]
        components = principal_components(maps * self._gains, FILTER_CHANNELS, 0.25)
        self.network.reduce.load_state_dict(components)

    def forward(
        self, exemplars: Tensor, searches: Tensor, exemplar_boxes: Tensor, boxes: Tensor
    ) -> dict[str, Tensor]:
        head, sizes = self.network.head, exemplar_boxes[:, 2:]
        maps = [self._embed(images) * self._gains for images in (exemplars, searches)]
        # One pass, so that the batch norm sees both kinds of crop as it will when tracking.
        cells = head.project(torch.cat([one.flatten(2) for one in maps], 2)[..., None])
        exemplar, search = (
            part.reshape(len(one), -1, *one.shape[2:])
            for part, one in zip(
                cells.split([one[0, 0].numel() for one in maps], 2), maps, strict=True
            )
        )
        template, count = head.template(exemplar, sizes), len(boxes)
        # Some searches also meet another pair's exemplar, and should find nothing.
        extra = int(count * MISMATCHED_SHARE)
        logits, corners = head(
            torch.cat([template, template[count - extra :]]),
            torch.cat([sizes, sizes[count - extra :]]),
            torch.cat([search, search[:extra]]),
        )
        corner, size = boxes[:, :2, None, None], boxes[:, 2:, None, None]
        distances = cell_centres(logits.shape[-1], logits.device) - corner - size / 2
        spreads = (LABEL_SPREAD * size).clamp(min=5)
        labels = (-(distances / spreads).square().sum(1) / 2).exp()
        found = overlaps(corners[:count], torch.cat([corner, corner + size], 1))
        weights = labels * (labels > 0.2)
        misfit = (weights * -found.clamp(min=1e-3).log()).sum((1, 2)) / weights.sum((1, 2)).clamp(
            min=1e-6
        )
        located = focal_loss(logits, functional.pad(labels, (0, 0, 0, 0, 0, extra))) / labels.sum()
        chosen = found.flatten(1).gather(1, logits[:count].flatten(1).argmax(1, keepdim=True))
        return {"loss": located + BOX_WEIGHT * misfit.mean(), "overlap": chosen.mean()}

    def optimisers(self) -> list[torch.optim.Optimizer]:
        head, rate = self.network.head, self.recipe.learning_rate
        hidden = torch.nn.ModuleList([head.project, head.tower])
        return [*muon_and_adam(hidden, rate), torch.optim.Adam(head.output.parameters(), rate / 5)]

    def rate_factor(self, progress: float) -> float:
        return hold_then_decay(progress)

    def checkpoint(self) -> Checkpoint:
        """Return the network, with the gains folded into the layers that read the backbone."""
        tensors = dict(self.network.state_dict())
        for name in ("head.project.0.weight", "reduce.weight"):
            tensors[name] = tensors[name] * self._gains
        return Checkpoint("siamvgg-rt", {}, tensors, self._calibration)


TRAINER: Trainer[Recipe, Track] = Trainer(
    read_tracks, lambda mix, recipe: PairSampler(mix, recipe.pair_settings), BoxTask
)
