"""Unpadded convolution stacks in 8-bit integers, on oneDNN.

This calls the oneDNN operators that torch's compiler emits, on plain integer tensors, because
torch's eager quantisation API is deprecated and compiling would need a C++ toolchain.
"""

import platform
from collections.abc import Callable, Iterable
from functools import reduce
from itertools import pairwise

import torch
from torch import Tensor, nn

from trackbench_trackers.inference.pixels import Standardise

# Without VNNI, a CPU adds two products in a saturating 16-bit register: 2 · 255 · 64 still fits.
# Using 7-bit weights everywhere makes every x86 CPU compute the same sums.
WEIGHT_LIMIT = 64
# The peak is an outlier. Clipping at 0.7 of it gave the least error on fresh training images.
STEP_PER_PEAK = 0.7 / 255

Calibration = dict[str, Tensor]
"""Of each convolution's input: `<layer>.peak` (1,) and `<layer>.mean` (channels,)."""


def available() -> bool:
    """Whether this build of torch has oneDNN's x86 kernels."""
    is_x86 = platform.machine().lower() in ("x86_64", "amd64")
    return is_x86 and "onednn" in torch.backends.quantized.supported_engines


@torch.no_grad()
def calibrate(layers: nn.Sequential, batches: Iterable[Tensor]) -> Calibration:
    """Record what each convolution sees on batches of training images, (n, 3, height, width)."""
    peaks: dict[str, list[Tensor]] = {}
    means: dict[str, list[Tensor]] = {}
    for batch in batches:
        for name, layer in layers.named_children():
            if isinstance(layer, nn.Conv2d):
                peaks.setdefault(name, []).append(batch.amax((1, 2, 3))[:, None])
                means.setdefault(name, []).append(batch.mean((2, 3)))
            batch = layer(batch)
    return {
        **{f"{name}.peak": torch.cat(seen).amax(0).cpu() for name, seen in peaks.items()},
        **{f"{name}.mean": torch.cat(seen).mean(0).cpu() for name, seen in means.items()},
    }


class Int8Stack:
    """`Standardise`, then convolutions, ReLUs and 2×2 pools: uint8 pixels in, float32 out.

    Every convolution but the last must be followed by a ReLU. A closing 1×1 convolution stays in
    float32: it is under 1% of the work, and would add the largest error of any layer. Any input
    size works, and `shape` is the one that the weights are laid out for.
    """

    @torch.no_grad()
    def __init__(
        self, layers: nn.Sequential, calibration: Calibration, shape: tuple[int, ...]
    ) -> None:
        (_, standardise), *rest = layers.named_children()
        assert isinstance(standardise, Standardise)
        # An integer q in channel c stands for step[c] · q + offset[c].
        step, offset = 1 / standardise.std, -standardise.mean / standardise.std
        convolutions = [
            name
            for name, layer in rest
            if isinstance(layer, nn.Conv2d) and layer.kernel_size != (1, 1)
        ]
        next_convolution = dict(pairwise(convolutions))
        last = [name for name, _ in rest].index(convolutions[-1])
        probe = torch.zeros(shape, dtype=torch.uint8).contiguous(memory_format=torch.channels_last)
        self._steps: list[Callable[[Tensor], Tensor]] = []
        for name, layer in rest[: last + 1]:
            if isinstance(layer, nn.Conv2d):
                reader = next_convolution.get(name)
                out_step = calibration[f"{reader}.peak"] * STEP_PER_PEAK if reader else None
                mean = calibration[f"{name}.mean"]
                self._steps.append(_convolution(layer, step, offset, mean, out_step, probe.shape))
                if out_step is not None:
                    step, offset = out_step, torch.zeros_like(out_step)
            elif isinstance(layer, nn.MaxPool2d):
                self._steps.append(_max_pool)
            else:
                continue  # An inner ReLU is the clamp of an unsigned output.
            probe = self._steps[-1](probe)
        self._steps += [layer for _, layer in rest[last + 1 :]]

    def __call__(self, pixels: Tensor) -> Tensor:
        pixels = pixels.contiguous(memory_format=torch.channels_last)
        return reduce(lambda features, step: step(features), self._steps, pixels)


def _convolution(
    layer: nn.Conv2d,
    step: Tensor,
    offset: Tensor,
    mean: Tensor,
    out_step: Tensor | None,
    shape: torch.Size,
) -> Callable[[Tensor], Tensor]:
    """One convolution from integers to integers, or to float32 if there is no `out_step`."""
    assert layer.bias is not None
    weight = layer.weight * step[:, None, None]
    scale = weight.abs().amax((1, 2, 3)).clamp(min=1e-12) / WEIGHT_LIMIT
    integers = _round_keeping_sums(weight / scale[:, None, None, None])
    # Choose the bias that makes the output exact for the average input.
    exact = layer.weight.sum((2, 3)) @ mean + layer.bias
    bias = exact - scale * (integers.sum((2, 3)) @ ((mean - offset) / step))
    if out_step is not None:
        scale, bias = scale / out_step, bias / out_step
    geometry = (list(layer.stride), [0, 0], [1, 1], layer.groups)
    packed = torch.ops.onednn.qconv_prepack(
        integers.to(torch.int8), scale, 1.0, 0, *geometry, list(shape)
    )
    zero_points = torch.zeros(len(scale), dtype=torch.int64)
    output: tuple[object, ...] = (
        1.0,
        0,
        torch.float32 if out_step is None else None,
        "none",
        [],
        "",
    )

    def convolve(features: Tensor) -> Tensor:
        result: Tensor = torch.ops.onednn.qconv_pointwise(
            features, 1.0, 0, packed, scale, zero_points, bias, *geometry, *output
        )
        return result

    return convolve


def _round_keeping_sums(weight: Tensor) -> Tensor:
    """Round each kernel so that its sum is rounded too; (out, in, height, width).

    Neighbouring activations are alike, so errors that cancel within a kernel cancel in the output.
    """
    taps = weight.flatten(2)
    rounded = taps.round()
    error = taps - rounded
    shortfall = error.sum(2, keepdim=True).round()
    direction = shortfall.sign()
    rank = (error * direction).argsort(dim=2, descending=True, stable=True).argsort(dim=2)
    adjusted = rounded + direction * (rank < shortfall.abs())
    return adjusted.clamp(-WEIGHT_LIMIT, WEIGHT_LIMIT).view_as(weight)


def _max_pool(features: Tensor) -> Tensor:
    """2×2 pooling; torch's own refuses uint8 maps of more than 255 cells."""
    height, width = (side // 2 * 2 for side in features.shape[2:])
    rows = torch.maximum(features[:, :, 0:height:2, :width], features[:, :, 1:height:2, :width])
    return torch.maximum(rows[..., 0::2], rows[..., 1::2])
