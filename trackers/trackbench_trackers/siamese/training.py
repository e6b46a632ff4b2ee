"""Train SiamVGG and SiamFC."""

from bisect import bisect
from pathlib import Path

import torch
from torch import Tensor, nn
from torch.nn import functional

from trackbench_trackers.inference.precision import PreparedLayers, prepare
from trackbench_trackers.inference.quantisation import calibrate
from trackbench_trackers.siamese.network import COSINES, EMBEDDING_CHANNELS, SiameseNetwork
from trackbench_trackers.siamese.recipes import Recipe
from trackbench_trackers.siamese.released import LOADERS
from trackbench_trackers.training.frozen import partly_frozen, principal_components
from trackbench_trackers.training.loop import Task
from trackbench_trackers.training.muon import muon_and_adam
from trackbench_trackers.training.optimisers import at_rates, hold_then_decay, published_sgd
from trackbench_trackers.training.pairs import PairSampler
from trackbench_trackers.training.sources.mix import read_tracks
from trackbench_trackers.training.sources.track import Track
from trackbench_trackers.training.trainer import TaskInputs, Trainer
from trackbench_trackers.weights.checkpoint import SHIPPED, Checkpoint
from trackbench_trackers.weights.vgg16 import find_vgg16, start_from_imagenet

POSITIVE_RADIUS_CELLS = 2  # Manhattan distance, as in the SiamVGG paper
# From which of 200 epochs on the authors of SiamVGG multiply their rate by what.
RATE_STEPS = {0: 0.1, 1: 1.0, 20: 0.1, 40: 0.01, 80: 0.001}
PLAIN_GAINS = {"siamfc": 1e-3, "siamvgg": 1e-5}  # The first is published; the second is ours.
STATISTICS_PAIRS = 96
DISTILLATION_WEIGHT = 4.0
TEACHER = SHIPPED / "siamvgg.safetensors"  # whose features the short SiamFC imitates


def positive_cells(side: int, device: torch.device) -> Tensor:
    """Mark the 13 cells around the centre of a response map as positive.

    Args:
        side: Of the map.
        device: Where to put the result.

    Returns:
        True within `POSITIVE_RADIUS_CELLS` of the centre; (side, side).

    >>> positive_cells(7, torch.device("cpu")).sum(1).tolist()
    [0, 1, 3, 5, 3, 1, 0]
    """
    distance = (torch.arange(side, device=device) - side // 2).abs()
    return distance[:, None] + distance <= POSITIVE_RADIUS_CELLS


def soft_margin(logits: Tensor) -> Tensor:
    """Return log(1 + exp(−y·v)) for each score v, where y is 1 in positive cells and else −1.

    Args:
        logits: Maps that are centred on the target; (n, side, side).

    Returns:
        Each cell's loss; (n, side, side).

    >>> soft_margin(torch.ones(1, 5, 5))[0, 0]
    tensor([1.3133, 1.3133, 0.3133, 1.3133, 1.3133])
    """
    positive = positive_cells(logits.shape[-1], logits.device)
    return functional.softplus(torch.where(positive, -logits, logits))


def summed_loss(logits: Tensor) -> Tensor:
    """Add up `soft_margin` over each map's cells.

    Args:
        logits: Maps that are centred on the target; (n, side, side).

    Returns:
        The mean over the maps.

    >>> round(summed_loss(torch.zeros(1, 17, 17)).item(), 1)  # 289 · log 2
    200.3
    """
    return soft_margin(logits).sum((1, 2)).mean()


def balanced_loss(logits: Tensor) -> Tensor:
    """Average `soft_margin` so that the 13 positive cells weigh as much as all the rest.

    Args:
        logits: Maps that are centred on the target; (n, side, side).

    Returns:
        Half the positive cells' mean loss, plus half the others'.

    >>> balanced_loss(torch.ones(1, 17, 17))  # (0.3133 + 1.3133) / 2
    tensor(0.8133)
    """
    positive, losses = positive_cells(logits.shape[-1], logits.device), soft_margin(logits)
    return (losses[:, positive].mean() + losses[:, ~positive].mean()) / 2


LOSSES = {"summed": summed_loss, "balanced": balanced_loss}


class SiameseTask(Task):
    """A Siamese network with its loss. `searches` are sample batches, on the device to train on."""

    def __init__(self, recipe: Recipe, searches: list[Tensor], vgg16: Path | None) -> None:
        super().__init__()
        self.recipe, self._searches = recipe, searches
        self.network = SiameseNetwork(recipe.network, recipe.batch_norm, recipe.response)
        backbone, response = self.network.backbone, self.network.response
        is_short, is_vgg = recipe.schedule == "short", recipe.network == "siamvgg"
        for layer in backbone:
            if isinstance(layer, nn.Conv2d) and not is_short:
                nn.init.kaiming_normal_(layer.weight, mode="fan_out")
        if is_vgg:
            self.starting_weights["VGG-16"] = find_vgg16(vgg16)
            start_from_imagenet(backbone, self.starting_weights["VGG-16"])
        self.network.to(searches[0].device)
        # New batch norms have no statistics yet, so their layers cannot be frozen.
        is_fine_tuned = is_short and is_vgg and not recipe.batch_norm
        first_trained = "conv8" if is_fine_tuned else None
        self._embed, self.frozen_precision = partly_frozen(backbone, first_trained, searches)
        if is_fine_tuned:
            with torch.no_grad():
                maps = torch.cat([backbone[:-1](batch) for batch in searches])
            backbone[-1].load_state_dict(principal_components(maps, EMBEDDING_CHANNELS, 0.25))
        self._teacher: PreparedLayers | None = None
        if is_short and not is_vgg:
            self._teacher = _siamvgg_features(searches[0])
            self.starting_weights["the shipped siamvgg"] = TEACHER
            self.frozen_precision = self._teacher.precision

        gains = {"plain": PLAIN_GAINS[recipe.network], "standardised": 1.0}
        gain = gains.get(recipe.response, 12.0)
        nn.init.constant_(response.gain, gain).requires_grad_(recipe.response != "plain")
        bias = -3.0 if recipe.response in COSINES and recipe.response_bias else 0.0
        nn.init.constant_(response.bias, bias).requires_grad_(recipe.response_bias)

    def forward(self, exemplars: Tensor, searches: Tensor, *boxes: Tensor) -> dict[str, Tensor]:
        embedded = self._embed(exemplars).float(), self._embed(searches).float()
        logits = self._respond(*embedded)
        loss = LOSSES[self.recipe.loss](logits)
        if self.recipe.loss == "summed":  # Over the whole batch, however many processes share it.
            loss = loss * self.recipe.batch_size
        if self._teacher:
            # AlexNet's map has one more row and column; the others lie within 3 pixels of VGG's.
            similarity = functional.cosine_similarity(
                embedded[1][..., :-1, :-1], self._teacher(searches)
            )
            loss = loss + DISTILLATION_WEIGHT * (1 - similarity.mean())
        peaks = logits.flatten(1).argmax(1)
        is_hit = positive_cells(logits.shape[-1], logits.device).flatten()[peaks]
        return {"loss": loss, "hit rate": is_hit.float().mean()}

    def _respond(self, exemplars: Tensor, searches: Tensor) -> Tensor:
        with torch.autocast(searches.device.type, enabled=False):  # Dot products overflow float16.
            logits: Tensor = self.network.response(exemplars, searches)
        return logits

    def optimisers(self) -> list[torch.optim.Optimizer]:
        rate, network = self.recipe.learning_rate, self.network
        if self.recipe.schedule != "short":
            return [published_sgd(at_rates({network: rate}))]
        if self._teacher:
            return muon_and_adam(network, rate)
        rates = {network.backbone[:-1]: rate, network.backbone[-1]: 5 * rate}
        return [torch.optim.Adam(at_rates(rates | {network.response: 1e-2}))]

    def rate_factor(self, progress: float) -> float:
        if self.recipe.schedule == "steps":
            return list(RATE_STEPS.values())[bisect(list(RATE_STEPS), 200 * progress) - 1]
        if self.recipe.schedule == "geometric":
            return float(1e-3**progress)
        return hold_then_decay(progress)

    @torch.no_grad()
    def checkpoint(self) -> Checkpoint:
        recipe, tensors = self.recipe, dict(self.network.state_dict())
        backbone = self.network.backbone
        calibration, maps = calibrate(backbone, self._searches)
        if recipe.response in COSINES:  # The gain and bias serve only the loss.
            tensors |= {"response.gain": torch.ones(1), "response.bias": torch.zeros(1)}
        if recipe.response == "cellwise":  # What all cells have in common would blur every peak.
            if recipe.batch_norm:  # Folded norms round differently, which would change the bias.
                maps = torch.cat([backbone(batch) for batch in self._searches])
            name, last = list(backbone.named_children())[-1]
            tensors[f"backbone.{name}.bias"] = last.get_parameter("bias") - maps.mean((0, 2, 3))
        design = {
            "batch_norm": recipe.batch_norm,
            "response": recipe.response,
            "focus": recipe.focus,
        }
        return Checkpoint(recipe.network, design, tensors, calibration)


def _siamvgg_features(sample: Tensor) -> PreparedLayers:
    teacher, calibration = LOADERS["siamvgg"].load(TEACHER)
    return prepare(teacher.backbone, calibration, "auto", sample.device, sample.shape)


def _make_task(recipe: Recipe, inputs: TaskInputs) -> SiameseTask:
    count = max(min(STATISTICS_PAIRS, recipe.pairs) // recipe.batch_size, 1)
    batches = inputs.examples.first_batches(count, recipe.batch_size)
    return SiameseTask(recipe, [batch[1].to(inputs.device) for batch in batches], inputs.imagenet)


TRAINER: Trainer[Recipe, Track] = Trainer(
    read_tracks, lambda mix, recipe: PairSampler(mix, recipe.pair_settings), _make_task
)
