"""Layers that do not learn, and layers that start from statistics of the data."""

from collections.abc import Callable, Sequence

import torch
from torch import Tensor, nn

from trackbench_trackers.inference.layers import split_at
from trackbench_trackers.inference.precision import PreparedLayers, prepare
from trackbench_trackers.inference.quantisation import calibrate


def frozen(layers: nn.Sequential, images: Sequence[Tensor]) -> PreparedLayers:
    """Stop `layers` learning, and run them in a tracker's automatic precision.

    `images` are sample batches on the device to train on, each (n, 3, height, width).
    """
    calibration, _ = calibrate(layers.requires_grad_(False), images)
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
    """Make a 1×1 convolution that centres maps and projects them on their main components.

    Args:
        maps: (n, channels, height, width).
        count: How many components to keep.
        whitening: 0 keeps the components' variances, and 0.5 makes them all equal.

    Returns:
        The convolution's `weight` (count, channels, 1, 1) and `bias` (count,).

    >>> maps = torch.tensor([[[[-3.0, 3.0]], [[-4.0, 4.0]]]])
    >>> principal_components(maps, 1, whitening=0)["weight"].abs().flatten()
    tensor([0.6000, 0.8000])
    """
    cells = maps.transpose(0, 1).flatten(1).cpu().double()  # Apple's GPUs have no float64.
    variances, components = torch.linalg.eigh(torch.cov(cells))
    spread = (variances[-count:] / variances[-count:].mean()).clamp(min=1e-6)
    weight = (components[:, -count:] * spread**-whitening).T
    bias = -weight @ cells.mean(1)
    return {"weight": weight[..., None, None].to(maps), "bias": bias.to(maps)}
