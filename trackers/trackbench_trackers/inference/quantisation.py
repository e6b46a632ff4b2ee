"""Measure the ranges of activations, and round weights to whole numbers."""

from collections.abc import Sequence
from functools import partial

import torch
from torch import Tensor, nn

from trackbench_trackers.inference.layers import without_batch_norm

Calibration = dict[str, Tensor]
"""Of each convolution's input: `<layer>.peak` (1,) and `<layer>.mean` (channels,)."""


@torch.no_grad()
def calibrate(layers: nn.Sequential, batches: Sequence[Tensor]) -> tuple[Calibration, Tensor]:
    """Measure the input of each convolution on training images.

    Args:
        layers: They are moved to the images' device, and put in evaluation mode.
        batches: Each (n, 3, height, width).

    Returns:
        The calibration, and the layers' output for all the images. Both are computed with batch
        norms folded into their convolutions, as in tracking.
    """
    folded = without_batch_norm(layers.to(batches[0].device))
    peaks: dict[str, list[Tensor]] = {}
    means: dict[str, list[Tensor]] = {}

    def measure(name: str, _: nn.Module, inputs: tuple[Tensor]) -> None:
        peaks.setdefault(name, []).append(inputs[0].amax((1, 2, 3))[:, None])
        means.setdefault(name, []).append(inputs[0].mean((2, 3)))

    hooks = [
        layer.register_forward_pre_hook(partial(measure, name))
        for name, layer in folded.named_modules()
        if isinstance(layer, nn.Conv2d)
    ]
    outputs = [folded(batch) for batch in batches]
    for hook in hooks:
        hook.remove()
    calibration = {
        **{f"{name}.peak": torch.cat(seen).amax(0).cpu() for name, seen in peaks.items()},
        **{f"{name}.mean": torch.cat(seen).mean(0).cpu() for name, seen in means.items()},
    }
    return calibration, torch.cat(outputs)


def quantise(weight: Tensor, limit: int) -> tuple[Tensor, Tensor]:
    """Round a layer's weights to whole numbers, with a scale for each output.

    Neighbouring activations are alike, so roundings that cancel within a kernel cancel in the
    output. Each kernel is therefore rounded such that its sum is rounded too.

    Args:
        weight: (outputs, inputs, …).
        limit: The largest magnitude of a whole number.

    Returns:
        Whole numbers shaped like `weight`, and scales (outputs, 1, …). Their product is near it.

    >>> integers, scale = quantise(torch.tensor([[[4.0, 1.4, 1.3, 1.3]]]), limit=4)
    >>> integers.tolist(), scale.item()
    ([[[4.0, 2.0, 1.0, 1.0]]], 1.0)
    """
    taps = weight.reshape(*weight.shape[:2], -1)
    scale = taps.abs().amax((1, 2), keepdim=True).clamp(min=1e-12) / limit
    rounded = (taps / scale).round()
    error = taps / scale - rounded
    shortfall = error.sum(2, keepdim=True).round()
    direction = shortfall.sign()
    rank = (error * direction).argsort(dim=2, descending=True, stable=True).argsort(dim=2)
    adjusted = torch.where(rank < shortfall.abs(), rounded + direction, rounded).clamp(
        -limit, limit
    )
    return adjusted.view(weight.shape), scale.view(-1, *[1] * (weight.dim() - 1))
