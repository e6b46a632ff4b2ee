"""Layers that a run does not train."""

from collections.abc import Callable, Sequence

import torch
from torch import Tensor, nn

from trackbench_trackers.inference import int8
from trackbench_trackers.inference.layers import split_at
from trackbench_trackers.inference.precision import PreparedLayers, prepare


def frozen(layers: nn.Sequential, images: Sequence[Tensor]) -> PreparedLayers:
    """Stop `layers` learning, and run them in a tracker's automatic precision.

    `images` are sample batches on the device to train on, each (n, 3, height, width).
    """
    calibration, _ = int8.calibrate(layers.requires_grad_(False), images)
    return prepare(layers, calibration, "auto", images[0].device, images[0].shape)


def partly_frozen(
    layers: nn.Sequential, first_trained: str | None, images: Sequence[Tensor]
) -> tuple[Callable[[Tensor], Tensor], str | None]:
    """Make `layers` a function of pixels, in which only those from `first_trained` on learn.

    Returns that function and the precision of its frozen layers. With None, all layers learn.
    """
    if first_trained is None:
        return lambda pixels: layers(pixels.contiguous(memory_format=torch.channels_last)), None
    early, late = split_at(layers, first_trained)
    fixed = frozen(early, images)
    return lambda pixels: late(fixed(pixels)), fixed.precision


def principal_components(maps: Tensor, count: int, whitening: float) -> dict[str, Tensor]:
    """The state of a 1×1 convolution that projects `maps` (n, c, h, w) on their main components.

    A `whitening` of 0 keeps the components' variances, and 0.5 makes them all equal.
    """
    cells = maps.transpose(0, 1).flatten(1).double()
    variances, components = torch.linalg.eigh(torch.cov(cells))
    spread = (variances[-count:] / variances[-count:].mean()).clamp(min=1e-6)
    weight = (components[:, -count:] * spread**-whitening).T
    return {"weight": weight[..., None, None], "bias": -weight @ cells.mean(1)}
