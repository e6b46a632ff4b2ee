"""Offline multi-domain training: shared layers, and a last layer of its own for each video."""

from collections.abc import Mapping
from pathlib import Path

import torch
from torch import Tensor, nn
from torch.nn import functional
from torch.utils.checkpoint import checkpoint

from trackbench_trackers.inference.geometry import STRIDE_PX
from trackbench_trackers.inference.layers import split_at
from trackbench_trackers.inference.precision import PreparedLayers
from trackbench_trackers.inference.quantisation import calibrate
from trackbench_trackers.mdcnn.classifier import (
    GRADIENT_LIMIT,
    NEGATIVES,
    POSITIVES,
    classification_loss,
)
from trackbench_trackers.mdcnn.domains import DomainSampler
from trackbench_trackers.mdcnn.features import CROP_PIXELS_AT_ONCE, flattened, pool
from trackbench_trackers.mdcnn.network import HIDDEN, MultiDomainNetwork, linear
from trackbench_trackers.mdcnn.recipes import Recipe
from trackbench_trackers.mdcnn.released import load_convolutions
from trackbench_trackers.salience.network import LOADER as SALIENCE_LOADER
from trackbench_trackers.training.frozen import frozen, partly_frozen, principal_components
from trackbench_trackers.training.loop import Task
from trackbench_trackers.training.muon import muon_and_adam
from trackbench_trackers.training.optimisers import at_rates, hold_then_decay, published_sgd
from trackbench_trackers.training.sources.mix import Mix, read_tracks
from trackbench_trackers.training.sources.track import Track
from trackbench_trackers.training.trainer import TaskInputs, Trainer
from trackbench_trackers.weights.checkpoint import SHIPPED, Checkpoint
from trackbench_trackers.weights.vgg16 import find_vgg16, start_from_imagenet, vgg_blocks

STATISTICS_EXAMPLES, STATISTICS_IMAGES = 16, 4
HEAD_RATE = 3e-4
DISTILLATION_WEIGHT = 4.0
TEACHER_ZOOM = 0.75  # gives the target about the size at which `salience-mdcnn` sees it
# The online rates and the ridge are made for VGG-M's features, which are large.
FEATURE_RMS = 4.0


class MultiDomainTask(Task):
    """A multi-domain network with its loss, and a last layer (a branch) for each track."""

    gradient_limit = GRADIENT_LIMIT
    examples_at_once = 1

    def __init__(self, recipe: Recipe, inputs: TaskInputs) -> None:
        super().__init__()
        count = min(STATISTICS_EXAMPLES, recipe.steps)
        images = [inputs.examples[n][1][:STATISTICS_IMAGES].to(inputs.device) for n in range(count)]
        self.recipe, self._images = recipe, images
        self.starting_weights = files = starting_weights(recipe, inputs.imagenet)
        self._teacher: PreparedLayers | None = None
        first_trained = None
        if recipe.network == "salience-mdcnn":
            self.network = _from_salience(recipe, images, files)
            first_trained = None if recipe.is_published else "conv8"
        elif recipe.is_published:
            self.network = load_convolutions(files["the starting network"])
        else:
            self.network = MultiDomainNetwork("mdnet")
            self._teacher = _teacher(images, files["VGG-16"])
        self.network.to(inputs.device)
        trunk = self.network.dense_trunk() if recipe.region_px else self.network.trunk
        if self._teacher:  # Compare with it before the last ReLU, where every cell has a gradient.
            self._convolve, _ = partly_frozen(split_at(trunk, "relu3")[0], None, images)
            self.frozen_precision = self._teacher.precision
        else:
            self._convolve, self.frozen_precision = partly_frozen(trunk, first_trained, images)
        # The branches start alike, so that a video that is seen only once still teaches something.
        # Their two rows start and stay opposite. Otherwise the shared layers learn to put the
        # answer in the background logit, where mining by the target logit cannot see it.
        row, domains = linear(HIDDEN, 1).weight.detach(), inputs.item_count
        self.branch_weights = nn.Parameter(torch.cat([-row, row]).repeat(domains, 1, 1))
        self.branch_biases = nn.Parameter(torch.zeros(domains, 2))

    def forward(self, domains: Tensor, images: Tensor, cells: Tensor) -> dict[str, Tensor]:
        videos = [self._one_video(*video) for video in zip(domains, images, cells, strict=True)]
        return {key: torch.stack([video[key] for video in videos]).mean() for key in videos[0]}

    def _maps(self, images: Tensor) -> Tensor:
        if self.recipe.region_px:
            return self._convolve(images)
        # The activations of a video's 320 crops take up to 19 GiB, so they are not kept. The
        # backward pass computes them again, a few crops at a time.
        chunks = images.split(CROP_PIXELS_AT_ONCE // images.shape[-1] ** 2)
        return torch.cat([checkpoint(self._convolve, one, use_reentrant=False) for one in chunks])

    def _one_video(self, domain: Tensor, images: Tensor, cells: Tensor) -> dict[str, Tensor]:
        maps, imitation = self._maps(images), cells.new_zeros(())
        if self._teacher:
            wanted = self._teacher(images)[..., : maps.shape[2], : maps.shape[3]]
            # Where the teacher gives zero, any negative output is right.
            residuals = torch.where(wanted > 0, maps - wanted, maps.relu())
            maps, imitation = maps.relu(), DISTILLATION_WEIGHT * residuals.square().mean()
        features = pool(maps, cells) if self.recipe.region_px else flattened(maps)
        weight, bias = self.branch_weights[domain], self.branch_biases[domain]
        if not self.training:  # A held-out video has no branch.
            weight, bias = self.branch_weights.mean(0), self.branch_biases.mean(0)
        logits = functional.linear(self.network.shared(features), weight, bias)
        by_frame, each = logits.view(len(cells), -1, 2), POSITIVES // len(cells)
        positives, negatives = by_frame[:, :each].flatten(0, 1), by_frame[:, each:].flatten(0, 1)
        hardest = negatives[negatives[:, 1].topk(NEGATIVES).indices]
        best = torch.cat([positives, negatives])[:, 1].topk(POSITIVES).indices
        return {
            "loss": classification_loss(positives, hardest) + imitation,
            "precision": (best < POSITIVES).float().mean(),
        }

    def optimisers(self) -> list[torch.optim.Optimizer]:
        rate, trunk = self.recipe.learning_rate, self.network.trunk
        head = nn.ParameterList(
            [*self.network.shared.parameters(), self.branch_weights, self.branch_biases]
        )
        if self.recipe.is_published:
            head_rate = 10 * rate if self.recipe.network == "mdnet" else rate
            return [published_sgd(at_rates({trunk: rate, head: head_rate}))]
        for_head = torch.optim.Adam(head, HEAD_RATE, fused=True)
        if self._teacher:
            return [*muon_and_adam(trunk, rate), for_head]
        return [torch.optim.Adam(trunk.parameters(), rate, fused=True), for_head]

    def rate_factor(self, progress: float) -> float:
        if not self.recipe.is_published:
            return hold_then_decay(progress)
        return 0.1 if self.recipe.network == "salience-mdcnn" and progress >= 0.5 else 1.0

    @torch.no_grad()
    def checkpoint(self) -> Checkpoint:
        """Return the shared layers, without the branches."""
        network, tensors = self.network, dict(self.network.state_dict())
        if not self.recipe.is_published:
            gain = FEATURE_RMS / _rms(network.dense_trunk(), self._images)
            last = "trunk.conv3" if self._teacher else "trunk.conv11"
            changes = {f"{last}.weight": gain, f"{last}.bias": gain, "shared.fc4.weight": 1 / gain}
            tensors |= {name: tensors[name] * factor for name, factor in changes.items()}
        calibration, _ = calibrate(network.dense_trunk(), self._images)
        return Checkpoint(self.recipe.network, network.design, tensors, calibration)


def starting_weights(recipe: Recipe, vgg16: Path | None) -> dict[str, Path]:
    """Return the files that a recipe's network starts from or imitates, by name."""
    if recipe.network == "mdnet" and recipe.is_published:
        return {"the starting network": recipe.start or SHIPPED / "mdnet.safetensors"}
    files = {"VGG-16": find_vgg16(vgg16)}
    if recipe.network == "salience-mdcnn" and recipe.transferred:
        files["the salience network"] = recipe.start or SHIPPED / "salience.safetensors"
    return files


@torch.no_grad()
def _from_salience(
    recipe: Recipe, images: list[Tensor], files: Mapping[str, Path]
) -> MultiDomainNetwork:
    network = MultiDomainNetwork(recipe.network)
    start_from_imagenet(network.trunk, files["VGG-16"])
    if recipe.transferred:
        salience, _ = SALIENCE_LOADER.load(files["the salience network"])
        blocks, _ = split_at(salience.encoder, f"pool{recipe.transferred}")
        network.trunk.load_state_dict(blocks.state_dict(), strict=False)
    vgg, rest = split_at(network.trunk.to(images[0].device), "conv11")
    components = principal_components(torch.cat([vgg(batch) for batch in images]), 256, 0.25)
    rest[0].load_state_dict(components)
    scale = _rms(network.dense_trunk(), images)
    rest[0].load_state_dict({name: value / scale for name, value in components.items()})
    return network


def _teacher(images: list[Tensor], vgg16: Path) -> PreparedLayers:
    """Make VGG-16's conv9 a function on the cells of `mdnet`'s dense map, with evened channels."""
    layers, _ = split_at(vgg_blocks(4, padded=True), "conv10")
    start_from_imagenet(layers, vgg16)
    side_px = images[0].shape[-1]
    small_px = round(side_px * TEACHER_ZOOM / STRIDE_PX) * STRIDE_PX

    def shrunk(pixels: Tensor) -> Tensor:
        return functional.interpolate(pixels.float(), small_px, mode="bilinear").round().byte()

    vgg = frozen(layers, [shrunk(batch) for batch in images])
    sizes = torch.cat([vgg(shrunk(batch)) for batch in images]).square().mean((0, 2, 3)).sqrt()
    sizes = (sizes * sizes.mean()).sqrt().clamp(min=1e-6)[:, None, None]
    centres = torch.arange(MultiDomainNetwork("mdnet").geometry.first_cell_px, side_px, STRIDE_PX)
    line = (2 * centres / side_px - 1).to(sizes.device)
    grid = torch.stack(torch.meshgrid(line, line, indexing="xy"), dim=-1)

    def teach(pixels: Tensor) -> Tensor:
        maps = vgg(shrunk(pixels)) / sizes
        return functional.grid_sample(maps, grid.expand(len(maps), -1, -1, -1), align_corners=False)

    return PreparedLayers(teach, vgg.precision)


def _rms(trunk: nn.Sequential, images: list[Tensor]) -> Tensor:
    return torch.stack([trunk(batch).square().mean() for batch in images]).mean().sqrt()


def _make_sampler(mix: Mix[Track], recipe: Recipe) -> DomainSampler:
    # Building a network draws random numbers. Without this one, a seed would give other weights.
    return DomainSampler(mix, recipe, MultiDomainNetwork(recipe.network).geometry)


TRAINER: Trainer[Recipe, Track] = Trainer(read_tracks, _make_sampler, MultiDomainTask)
