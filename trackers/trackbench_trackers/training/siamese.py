"""Fine-tune SiamVGG's last four convolutions: a recipe small enough for a CPU."""

from collections import OrderedDict
from dataclasses import asdict, dataclass
from pathlib import Path

import numpy as np
import torch
from safetensors.torch import load_file
from torch import Tensor, nn
from torch.nn import functional

from trackbench import TrackbenchError, replacing
from trackbench_trackers.inference import int8
from trackbench_trackers.inference.pixels import as_batch
from trackbench_trackers.inference.precision import choose_precision, prepare
from trackbench_trackers.siamese import network
from trackbench_trackers.siamese.crops import SEARCH_PX
from trackbench_trackers.training.pairs import PairSampler

VGG16_CONVOLUTIONS = (0, 2, 5, 7, 10, 12, 14, 17, 19, 21)
FIRST_TRAINED_LAYER = "conv8"
POSITIVE_RADIUS_CELLS = 2  # Manhattan distance, as in the paper
WHITENING = 0.25  # 0 keeps the components' variances, 0.5 makes them all equal
TRAINING_STREAM, STATISTICS_STREAM = 0, 1


@dataclass(frozen=True)
class Recipe:
    """Everything that decides the weights, given the data."""

    pairs: int = 5600
    batch_size: int = 8
    learning_rate: float = 2e-5
    statistics_batches: int = 12
    seed: int = 0

    @property
    def steps(self) -> int:
        return -(-self.pairs // self.batch_size)


def from_vgg16(path: Path) -> nn.Sequential:
    """The backbone, with conv1–10 from a safetensors file of torchvision's VGG-16."""
    layers, vgg = network.backbone(), load_file(path)
    for number, index in enumerate(VGG16_CONVOLUTIONS, start=1):
        state = {part: vgg[f"features.{index}.{part}"] for part in ("weight", "bias")}
        layers.get_submodule(f"conv{number}").load_state_dict(state)
    return layers


def balanced_loss(logits: Tensor) -> Tensor:
    """log(1 + exp(−y·v)) on maps (n, side, side) centred on the target; each class weighs half."""
    distance = (torch.arange(logits.shape[-1], device=logits.device) - logits.shape[-1] // 2).abs()
    positive = distance[:, None] + distance <= POSITIVE_RADIUS_CELLS
    losses = functional.softplus(torch.where(positive, -logits, logits))
    return (losses[:, positive].mean() + losses[:, ~positive].mean()) / 2


class Training:
    """One run of a recipe. Batches depend only on the seed and the step, so it resumes exactly."""

    def __init__(
        self, layers: nn.Sequential, sampler: PairSampler, recipe: Recipe, device: torch.device
    ) -> None:
        self.step = 0
        self._layers, self._sampler, self._recipe = layers.to(device), sampler, recipe
        self._device = device
        split = list(dict(layers.named_children())).index(FIRST_TRAINED_LAYER)
        named = list(layers.named_children())
        frozen = nn.Sequential(OrderedDict(named[:split]))
        self._trained = nn.Sequential(OrderedDict(named[split:]))
        # The frozen layers run as they will in the tracker, which on a CPU is also 3x as fast.
        self._frozen = prepare(
            frozen,
            int8.calibrate(frozen, self._statistics_images()),
            choose_precision("auto", device),
            device,
            (recipe.batch_size, 3, SEARCH_PX, SEARCH_PX),
        )
        self._start_conv11_as_pca()
        # Gain and bias turn a cosine into a logit. Only the loss needs them.
        self._logit = nn.Parameter(torch.tensor([12.0, -3.0], device=device))
        self._optimiser = torch.optim.Adam(self._trained.parameters())
        self._optimiser.add_param_group({"params": [self._logit], "lr": 1e-2})

    def advance(self) -> float:
        """Train on the next batch and return its loss."""
        # The rate holds for half of the run and then falls linearly to zero.
        decay = min(1.0, 2 * (1 - self.step / self._recipe.steps))
        self._optimiser.param_groups[0]["lr"] = self._recipe.learning_rate * decay
        exemplars, searches = (
            self._trained(self._frozen(crops)) for crops in self._batch(TRAINING_STREAM, self.step)
        )
        gain, bias = self._logit
        loss = balanced_loss(gain * network.correlate(exemplars, searches) + bias)
        self._optimiser.zero_grad()
        torch.autograd.backward(loss)
        self._optimiser.step()
        self.step += 1
        return loss.item()

    def save_progress(self, path: Path) -> None:
        state = {
            "recipe": asdict(self._recipe),
            "step": self.step,
            "layers": self._trained.state_dict(),
            "logit": self._logit.detach(),
            "optimiser": self._optimiser.state_dict(),
        }
        with replacing(path) as draft:
            torch.save(state, draft)

    def resume(self, path: Path) -> None:
        state = torch.load(path, map_location=self._device, weights_only=True)
        if state["recipe"] != asdict(self._recipe):
            raise TrackbenchError(
                f"{path} is an unfinished run of another recipe, {state['recipe']}; "
                "repeat those options, or choose another --out"
            )
        self.step = state["step"]
        self._trained.load_state_dict(state["layers"])
        self._logit.data.copy_(state["logit"])
        self._optimiser.load_state_dict(state["optimiser"])

    def save_weights(self, path: Path) -> None:
        """Calibrate int8 on training images and write a checkpoint for the tracker."""
        calibration = int8.calibrate(self._layers, self._statistics_images())
        with replacing(path) as draft:
            network.save_checkpoint(draft, self._layers, calibration, repr(self._recipe))

    def _batch(self, stream: int, index: int) -> tuple[Tensor, Tensor]:
        rng = np.random.default_rng([self._recipe.seed, stream, index])
        pairs = [self._sampler.draw(rng) for _ in range(self._recipe.batch_size)]
        exemplars, searches = (as_batch(np.stack(crops)) for crops in zip(*pairs, strict=True))
        return exemplars, searches

    def _statistics_images(self) -> list[Tensor]:
        indices = range(self._recipe.statistics_batches)
        return [self._batch(STATISTICS_STREAM, index)[1].to(self._device) for index in indices]

    @torch.no_grad()
    def _start_conv11_as_pca(self) -> None:
        """Project conv10 on its main components, partly whitened; the paper starts at random."""
        *earlier, conv11 = self._trained
        maps = [nn.Sequential(*earlier)(self._frozen(batch)) for batch in self._statistics_images()]
        cells = torch.cat(maps).transpose(0, 1).flatten(1).double()
        variances, components = torch.linalg.eigh(torch.cov(cells))
        kept = slice(-network.EMBEDDING_CHANNELS, None)
        spread = (variances[kept] / variances[kept].mean()).clamp(min=1e-6)
        weight = (components[:, kept] * spread**-WHITENING).T
        state = {"weight": weight[..., None, None], "bias": -weight @ cells.mean(1)}
        conv11.load_state_dict(state)
