"""Train the salience network."""

from dataclasses import dataclass

import numpy as np
import torch
from numpy.random import Generator
from torch import Tensor
from torch.nn import functional

from trackbench import Image
from trackbench_trackers.inference.crops import crop, mean_colour
from trackbench_trackers.salience.network import SalienceNetwork
from trackbench_trackers.salience.recipes import Recipe
from trackbench_trackers.training.loop import Task
from trackbench_trackers.training.optimisers import at_rates, hold_then_decay, published_sgd
from trackbench_trackers.training.sources.masks import MaskedVideo
from trackbench_trackers.training.sources.mix import Mix, read_masked
from trackbench_trackers.training.trainer import TaskInputs, Trainer
from trackbench_trackers.weights.checkpoint import Checkpoint
from trackbench_trackers.weights.vgg16 import find_vgg16, start_from_imagenet

DECODER_RATE = 20  # times the encoder's, which starts trained


@dataclass(frozen=True)
class MaskSampler:
    """Draws most of an image (3, side, side), mirrored or not, and its mask (side, side)."""

    mix: Mix[MaskedVideo]
    side_px: int

    def __call__(self, number: int, rng: Generator) -> tuple[Image, Image]:
        video = self.mix.draw(rng)
        image, segments = video.frame(int(rng.integers(len(video.images))))
        size = np.array(image.shape[1::-1])
        extent = size * rng.uniform(0.75, 1, 2)
        x, y = rng.uniform(extent / 2, size - extent / 2)
        both = np.dstack([image, np.where(segments > 0, np.uint8(255), np.uint8(0))])
        mirrored = (extent[0] * rng.choice([1, -1]), extent[1])
        patch = crop(both, (x, y), mirrored, self.side_px, mean_colour(image)).transpose(2, 0, 1)
        return patch[:3].copy(), patch[3].copy()


def balancing_weights(truth: Tensor) -> Tensor:
    """Weigh pixels so that the objects of a batch count as much as its background.

    Args:
        truth: 1 on objects and 0 on the background, in any shape.

    Returns:
        Each pixel's weight. A class with under 1% of the pixels is weighed as if it had 1%.

    >>> balancing_weights(torch.tensor([1.0, 0.0, 0.0, 0.0, 0.0]))
    tensor([2.5000, 0.6250, 0.6250, 0.6250, 0.6250])
    """
    share = truth.mean().clamp(0.01, 0.99)
    return torch.lerp(1 / (1 - share), 1 / share, truth) / 2


class SalienceTask(Task):
    """The salience network with its loss: cross-entropy in each pixel."""

    def __init__(self, recipe: Recipe, inputs: TaskInputs) -> None:
        super().__init__()
        self.recipe, self.network = recipe, SalienceNetwork(recipe.side_px)
        self.starting_weights["VGG-16"] = find_vgg16(inputs.imagenet)
        start_from_imagenet(self.network.encoder, self.starting_weights["VGG-16"])

    def forward(self, images: Tensor, masks: Tensor) -> dict[str, Tensor]:
        logits = self.network(images.contiguous(memory_format=torch.channels_last)).float()
        truth = masks / 255
        weights = balancing_weights(truth) if self.recipe.is_published else None
        loss = functional.binary_cross_entropy_with_logits(logits, truth, weights)
        return {"loss": loss, "MAE": (logits.sigmoid() - truth).abs().mean()}

    def optimisers(self) -> list[torch.optim.Optimizer]:
        rate, (encoder, *decoder) = self.recipe.learning_rate, self.network.children()
        if self.recipe.is_published:
            return [published_sgd(at_rates({self: rate}))]
        rates = {encoder: rate} | dict.fromkeys(decoder, DECODER_RATE * rate)
        return [torch.optim.Adam(at_rates(rates), fused=True)]

    def rate_factor(self, progress: float) -> float:
        if self.recipe.is_published:
            return 1.0 if progress < 0.5 else 0.1
        return hold_then_decay(progress)

    def checkpoint(self) -> Checkpoint:
        design = {"side_px": self.recipe.side_px}
        return Checkpoint("salience", design, dict(self.network.state_dict()))


TRAINER: Trainer[Recipe, MaskedVideo] = Trainer(
    read_masked, lambda mix, recipe: MaskSampler(mix, recipe.side_px), SalienceTask
)
