"""Layers that a run does not train."""

from collections.abc import Callable, Sequence

import torch
from torch import Tensor, nn

from trackbench_trackers.inference import int8
from trackbench_trackers.inference.layers import split_at, without_batch_norm
from trackbench_trackers.inference.precision import prepare


def frozen(
    layers: nn.Sequential, images: Sequence[Tensor], skip_from: str | None = None
) -> Callable[[Tensor], Tensor]:
    """Run `layers` as a tracker would, in int8 or float16. `images` are sample batches."""
    device = images[0].device
    calibration = calibrated(layers.requires_grad_(False), images)
    return prepare(layers, calibration, "auto", device, images[0].shape, skip_from)


def partly_frozen(
    layers: nn.Sequential, first_trained: str | None, images: Sequence[Tensor]
) -> Callable[[Tensor], Tensor]:
    """`layers` as a function of pixels, in which only those from `first_trained` on learn."""
    if first_trained is None:
        return lambda pixels: layers(pixels.contiguous(memory_format=torch.channels_last))
    early, late = split_at(layers, first_trained)
    fixed = frozen(early, images)
    return lambda pixels: late(fixed(pixels))


def calibrated(layers: nn.Sequential, images: Sequence[Tensor]) -> int8.Calibration:
    """The int8 ranges of `layers` as they are now."""
    return int8.calibrate(without_batch_norm(layers.to(images[0].device)), images)


def principal_components(maps: Tensor, count: int, whitening: float) -> dict[str, Tensor]:
    """The state of a 1×1 convolution that projects `maps` (n, c, h, w) on their main components.

    A `whitening` of 0 keeps the components' variances, and 0.5 makes them all equal.
    """
    cells = maps.transpose(0, 1).flatten(1).double()
    variances, components = torch.linalg.eigh(torch.cov(cells))
    spread = (variances[-count:] / variances[-count:].mean()).clamp(min=1e-6)
    weight = (components[:, -count:] * spread**-whitening).T
    return {"weight": weight[..., None, None], "bias": -weight @ cells.mean(1)}
