"""Load a Siamese network from our checkpoints, or from the files that the papers' authors released.

Those files' formats are known from the code that writes them; the files themselves are untested.
"""

from collections.abc import Callable, Mapping
from functools import partial
from pathlib import Path

import torch
from torch import Tensor

from trackbench_trackers.inference.layers import Standardise
from trackbench_trackers.siamese.network import SiameseNetwork
from trackbench_trackers.weights import loading
from trackbench_trackers.weights.checkpoint import Checkpoint
from trackbench_trackers.weights.loading import NetworkLoader
from trackbench_trackers.weights.vgg16 import TORCHVISION_INDICES

RAW_PIXELS = Standardise((0.0,) * 3, (1 / 255,) * 3)
PARTS = ("weight", "bias")
NORM_PARTS = (*PARTS, "running_mean", "running_var")


def _siamvgg(state: Mapping[str, Tensor], standardise: Standardise) -> Checkpoint:
    backbone = {
        f"conv{number}.{part}": state[f"model.{index}.{part}"]
        for number, index in enumerate((*TORCHVISION_INDICES[:10], 23), start=1)
        for part in PARTS
    }
    tensors = _assemble(backbone, standardise, *(state[f"bn_adjust.{part}"] for part in PARTS))
    return Checkpoint("siamvgg", {"response": "standardised"}, tensors)


def _siamvgg_vot_entry(path: Path) -> Checkpoint:
    """Read the VOT2018 entry, which scales its input differently from the training script."""
    return _siamvgg(loading.read_hdf5(path), Standardise((0.5,) * 3, (0.25,) * 3))


def _siamvgg_training_script(path: Path) -> Checkpoint:
    return _siamvgg(loading.read_pytorch(path)["state_dict"], Standardise())


def _siamfc(backbone: Mapping[str, Tensor], gain: Tensor, bias: Tensor) -> Checkpoint:
    tensors = _assemble(backbone, RAW_PIXELS, gain, bias)
    return Checkpoint("siamfc", {"batch_norm": True, "response": "plain"}, tensors)


def _siamfc_pytorch(path: Path) -> Checkpoint:
    state = loading.read_pytorch(path)
    backbone = {
        f"conv{n}.{p}": state[f"backbone.conv{n}.0.{p}"] for n in range(1, 6) for p in PARTS
    }
    for n in range(1, 5):
        backbone |= {f"norm{n}.{p}": state[f"backbone.conv{n}.1.{p}"] for p in NORM_PARTS}
    return _siamfc(backbone, torch.tensor([0.001]), torch.zeros(1))


def _siamfc_matlab(path: Path) -> Checkpoint:
    listed = loading.read_matlab(path)["net"]["params"]
    state = {one["name"]: loading.from_matconvnet(one["value"]) for one in listed}
    backbone: dict[str, Tensor] = {}
    for n in range(1, 6):
        backbone |= {f"conv{n}.weight": state[f"conv{n}f"], f"conv{n}.bias": state[f"conv{n}b"]}
    for n in range(1, 5):
        mean, deviation = state[f"bn{n}x"].T
        values = (state[f"bn{n}m"], state[f"bn{n}b"], mean, deviation**2)
        backbone |= {f"norm{n}.{p}": value for p, value in zip(NORM_PARTS, values, strict=True)}
    return _siamfc(backbone, state["adjust_f"], state["adjust_b"])


def _assemble(
    backbone: Mapping[str, Tensor], standardise: Standardise, gain: Tensor, bias: Tensor
) -> dict[str, Tensor]:
    layers = {**backbone, **standardise.state_dict(prefix="standardise.")}
    tensors = {f"backbone.{name}": value for name, value in layers.items()}
    return tensors | {"response.gain": gain, "response.bias": bias}


_IMPORTERS: dict[str, dict[str, Callable[[Path], Checkpoint]]] = {
    "siamvgg": {
        **dict.fromkeys((".weights", ".h5", ".hdf5"), _siamvgg_vot_entry),
        **dict.fromkeys((".tar", ".pth"), _siamvgg_training_script),
    },
    "siamfc": {".pth": _siamfc_pytorch, ".mat": _siamfc_matlab},
}
LOADERS = {
    name: NetworkLoader(name, partial(SiameseNetwork, name), importers)
    for name, importers in _IMPORTERS.items()
}
