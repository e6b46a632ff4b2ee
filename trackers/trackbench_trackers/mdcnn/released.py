"""Load a multi-domain network from our checkpoints, or from the files of MDNet's authors.

Those files' formats are known from the code that reads them; the files themselves are untested.
"""

from collections.abc import Mapping
from dataclasses import replace
from functools import partial
from pathlib import Path

from torch import Tensor

from trackbench_trackers.inference.layers import Standardise
from trackbench_trackers.mdcnn.features import flattened
from trackbench_trackers.mdcnn.network import GRID, HIDDEN, PYTORCH_CONTEXT, MultiDomainNetwork
from trackbench_trackers.weights import loading
from trackbench_trackers.weights.checkpoint import Checkpoint
from trackbench_trackers.weights.loading import NetworkLoader

PYTORCH_NAMES = {"conv1": "conv1.0", "conv2": "conv2.0", "conv3": "conv3.0"}
PYTORCH_NAMES |= {"fc4": "fc4.0", "fc5": "fc5.1"}
MINUS_128 = Standardise((128 / 255,) * 3, (1 / 255,) * 3)


def load_convolutions(path: Path) -> MultiDomainNetwork:
    """Make a new MDNet with the convolutions of another, or of MatConvNet's imagenet-vgg-m.mat."""
    loader = LOADERS["mdnet"]
    if "vgg" in path.name.lower():
        loader = replace(loader, importers={**loader.importers, ".mat": _vgg_m})
    checkpoint = loader.read(path)
    network = loader.build(**checkpoint.design)
    fresh = network.shared.state_dict(prefix="shared.")
    replace(checkpoint, tensors=checkpoint.tensors | fresh).fill(network)
    return network


def _vgg_m(path: Path) -> Checkpoint:
    listed = loading.read_matlab(path)["layers"]
    layers = {
        f"conv{number}": tuple(map(loading.from_matconvnet, listed[index]["weights"]))
        for number, index in enumerate((0, 4, 8), start=1)
    }
    return _mdnet(layers, "pytorch", PYTORCH_CONTEXT)


def _pytorch(path: Path) -> Checkpoint:
    state = loading.read_pytorch(path)["shared_layers"]
    layers = {
        name: (state[f"{key}.weight"], state[f"{key}.bias"]) for name, key in PYTORCH_NAMES.items()
    }
    return _mdnet(layers, "pytorch", PYTORCH_CONTEXT)


def _matlab(path: Path) -> Checkpoint:
    weighted = [layer for layer in loading.read_matlab(path)["layers"] if "filters" in layer]
    layers = {
        name: (loading.from_matconvnet(layer["filters"]), loading.from_matconvnet(layer["biases"]))
        for name, layer in zip(PYTORCH_NAMES, weighted, strict=False)
    }
    weight, bias = layers["fc5"]  # a 1×1 convolution, which was read as (in, out)
    return _mdnet(layers | {"fc5": (weight.T, bias)}, "matconvnet", 107 / 75)


def _mdnet(layers: Mapping[str, tuple[Tensor, ...]], norm: str, context: float) -> Checkpoint:
    tensors = MINUS_128.state_dict(prefix="trunk.standardise.")
    for name, (weight, bias) in layers.items():
        prefix = f"shared.{name}" if name.startswith("fc") else f"trunk.{name}"
        reordered = flattened(weight.reshape(HIDDEN, -1, GRID, GRID)) if name == "fc4" else weight
        tensors |= {f"{prefix}.weight": reordered, f"{prefix}.bias": bias}
    return Checkpoint("mdnet", {"response_norm": norm, "context": context}, tensors)


LOADERS = {
    name: NetworkLoader(name, partial(MultiDomainNetwork, name), importers)
    for name, importers in (("mdnet", {".pth": _pytorch, ".mat": _matlab}), ("salience-mdcnn", {}))
}
