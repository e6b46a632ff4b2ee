"""Convolution stacks in 8-bit integers, on oneDNN.

This calls the oneDNN operators that torch's compiler emits, on plain integer tensors, because
torch's eager quantisation API is deprecated and compiling would need a C++ toolchain.
"""

import platform
from collections.abc import Callable, Iterable
from functools import partial, reduce

import torch
from torch import Tensor, nn
from torch.nn import functional

from trackbench_trackers.inference.layers import Standardise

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


def quantise(weight: Tensor, limit: int) -> tuple[Tensor, Tensor]:
    """Whole numbers within ±`limit`, and each output's scale, whose product is near `weight`.

    Neighbouring activations are alike, so errors that cancel within a kernel cancel in the output.
    Each kernel is therefore rounded such that its sum is rounded too.
    """
    taps = weight.reshape(*weight.shape[:2], -1)
    scale = taps.abs().amax((1, 2), keepdim=True).clamp(min=1e-12) / limit
    rounded = (taps / scale).round()
    error = taps / scale - rounded
    shortfall = error.sum(2, keepdim=True).round()
    direction = shortfall.sign()
    rank = (error * direction).argsort(dim=2, descending=True, stable=True).argsort(dim=2)
    adjusted = (rounded + direction * (rank < shortfall.abs())).clamp(-limit, limit)
    return adjusted.view(weight.shape), scale.view(-1, *[1] * (weight.dim() - 1))


class Int8Layers:
    """`Standardise`, then convolutions, ReLUs and max pools: uint8 pixels in, float32 out.

    Every convolution but the last must be followed by a ReLU. Any other layer runs in float32, and
    so does a 1×1 convolution: it is little work, and would add the largest error of any layer.
    Any input size works, and `shape` is the one that the weights are laid out for. The input of
    the convolution named `skip_from` is put before the output, as further channels.
    """

    @torch.no_grad()
    def __init__(
        self,
        layers: nn.Sequential,
        calibration: Calibration,
        shape: tuple[int, ...],
        skip_from: str | None = None,
    ) -> None:
        (_, standardise), *rest = layers.named_children()
        assert isinstance(standardise, Standardise)
        # An integer q in channel c stands for step[c] · q + offset[c].
        step, offset = 1 / standardise.std, -standardise.mean / standardise.std
        first = next(name for name, layer in rest if isinstance(layer, nn.Conv2d))
        probe = torch.zeros(shape, dtype=torch.uint8).contiguous(memory_format=torch.channels_last)
        self._steps: list[Callable[[Tensor], Tensor]] = []
        self._skip: tuple[int, Tensor] | None = None

        def append(operation: Callable[[Tensor], Tensor]) -> None:
            nonlocal probe
            self._steps.append(operation)
            probe = operation(probe)

        for index, (name, layer) in enumerate(rest):
            if isinstance(layer, nn.Conv2d) and layer.kernel_size != (1, 1):
                if name != first:
                    step, offset = calibration[f"{name}.peak"] * STEP_PER_PEAK, torch.zeros(1)
                if probe.is_floating_point():
                    append(partial(_to_integers, step))
                if name == skip_from:
                    self._skip = len(self._steps), step
                reader = _integer_reader(rest[index + 1 :])
                out_step = calibration[f"{reader}.peak"] * STEP_PER_PEAK if reader else None
                mean = calibration[f"{name}.mean"]
                append(_convolution(layer, step, offset, mean, out_step, probe.shape))
            elif isinstance(layer, nn.MaxPool2d):
                append(partial(_max_pool, layer))
            elif probe.is_floating_point() or not isinstance(layer, nn.ReLU):
                append(layer)  # On integers, a ReLU is the clamp of an unsigned output.

    def __call__(self, pixels: Tensor) -> Tensor:
        features, skipped = pixels.contiguous(memory_format=torch.channels_last), []
        for index, operation in enumerate(self._steps):
            if self._skip and index == self._skip[0]:
                skipped.append(features * self._skip[1])
            features = operation(features)
        return torch.cat([*skipped, features], dim=1) if skipped else features


def _integer_reader(following: list[tuple[str, nn.Module]]) -> str | None:
    """The next convolution, if it and all layers before it can take integers."""
    for name, layer in following:
        if not isinstance(layer, nn.ReLU | nn.MaxPool2d):
            return name if isinstance(layer, nn.Conv2d) and layer.kernel_size != (1, 1) else None
    return None


def _to_integers(step: Tensor, features: Tensor) -> Tensor:
    integers = (features / step).round_().clamp_(0, 255)
    return integers.to(torch.uint8, memory_format=torch.channels_last)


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
    integers, scale = quantise(layer.weight * step[:, None, None], WEIGHT_LIMIT)
    scale = scale.flatten()

    def on_flat_input(weight: Tensor, value: Tensor) -> Tensor:
        sums = weight.sum((2, 3), keepdim=True)
        return functional.conv2d(value[:, None, None], sums, groups=layer.groups).flatten()

    # Choose the bias that makes the output exact for the average input.
    exact = on_flat_input(layer.weight, mean) + layer.bias
    bias = exact - scale * on_flat_input(integers, (mean - offset) / step)
    if out_step is not None:
        scale, bias = scale / out_step, bias / out_step
    geometry = (list(layer.stride), list(layer.padding), list(layer.dilation), layer.groups)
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


def _max_pool(layer: nn.MaxPool2d, features: Tensor) -> Tensor:
    """Unpadded pooling, one axis at a time; torch's own refuses uint8 maps of over 255 cells."""
    size, stride = layer.kernel_size, layer.stride
    assert isinstance(size, int)
    assert isinstance(stride, int)
    for axis in (2, 3):
        features = reduce(torch.maximum, features.unfold(axis, size, stride).unbind(-1))
    return features
