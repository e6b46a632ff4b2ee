"""Run convolutions in 8-bit integers, on oneDNN.

This calls the oneDNN operators that torch's compiler emits, on plain integer tensors, because
torch's eager quantisation API is deprecated and compiling would need a C++ toolchain. Those
operators are private and can change, so each convolution is checked against float32 when built.
"""

import platform
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial, reduce
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from trackbench_trackers.inference.layers import Standardise, without_batch_norm

# Without VNNI, a CPU adds two products in a saturating 16-bit register: 2 · 255 · 64 still fits.
# Using 7-bit weights everywhere makes every x86 CPU compute the same sums.
WEIGHT_LIMIT = 64
# The peak is an outlier. Clipping at 0.7 of it gave the least error on fresh training images.
STEP_PER_PEAK = 0.7 / 255
CHECKED_CELLS = 4  # Side of the corner of each convolution's output that is compared with float32.

Calibration = dict[str, Tensor]
"""Of each convolution's input: `<layer>.peak` (1,) and `<layer>.mean` (channels,)."""


class Int8UnavailableError(Exception):
    """int8 cannot be used here. The message says why."""


def is_x86() -> bool:
    """Return whether this CPU is of the kind that oneDNN's int8 kernels are for."""
    return platform.machine().lower() in ("x86_64", "amd64")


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
    outputs = []
    for batch in batches:
        for name, layer in folded.named_children():
            if isinstance(layer, nn.Conv2d):
                peaks.setdefault(name, []).append(batch.amax((1, 2, 3))[:, None])
                means.setdefault(name, []).append(batch.mean((2, 3)))
            batch = layer(batch)
        outputs.append(batch)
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


class Int8Layers:
    """Runs `Standardise`, then convolutions, ReLUs and max pools: uint8 pixels in, float32 out.

    Every convolution but the last must be followed by a ReLU. Any other layer runs in float32, and
    so does a 1×1 convolution: it is little work, and would lose more accuracy than any other layer.

    Args:
        layers: The layers, without batch norms.
        calibration: What `calibrate` measured on them.
        shape: The input that the weights are arranged for. Any other size works too.
        skip_from: A convolution whose input is put before the output, as further channels.

    Raises:
        Int8UnavailableError: If oneDNN's operators are missing, raise or give wrong numbers.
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
        # Noise goes through each operation as it is added, and is what convolutions are checked on.
        noise = torch.randint(256, shape, dtype=torch.uint8, generator=torch.Generator())
        probe = noise.contiguous(memory_format=torch.channels_last)
        self._operations: list[Callable[[Tensor], Tensor]] = []
        self._skip: tuple[int, Tensor] | None = None

        def append(operation: Callable[[Tensor], Tensor]) -> None:
            nonlocal probe
            self._operations.append(operation)
            probe = operation(probe)

        for index, (name, layer) in enumerate(rest):
            if isinstance(layer, nn.Conv2d) and layer.kernel_size != (1, 1):
                if name != first:
                    step, offset = calibration[f"{name}.peak"] * STEP_PER_PEAK, torch.zeros(1)
                if probe.is_floating_point():
                    append(partial(_to_integers, step))
                if name == skip_from:
                    self._skip = len(self._operations), step
                reader = _integer_reader(rest[index + 1 :])
                out_step = calibration[f"{reader}.peak"] * STEP_PER_PEAK if reader else None
                weights = _quantised(layer, step, offset, calibration[f"{name}.mean"], out_step)
                convolve, probe = _checked_convolution(name, weights, probe)
                self._operations.append(convolve)
            elif isinstance(layer, nn.MaxPool2d):
                append(partial(_max_pool, layer))
            elif probe.is_floating_point() or not isinstance(layer, nn.ReLU):
                append(layer)  # On integers, a ReLU is the clamp of an unsigned output.

    def __call__(self, pixels: Tensor) -> Tensor:
        features, skipped = pixels.contiguous(memory_format=torch.channels_last), []
        for index, operation in enumerate(self._operations):
            if self._skip and index == self._skip[0]:
                skipped.append(features * self._skip[1])
            features = operation(features)
        return torch.cat([*skipped, features], dim=1) if skipped else features


def _integer_reader(following: list[tuple[str, nn.Module]]) -> str | None:
    """Return the next convolution's name, if it and all layers before it can take integers."""
    for name, layer in following:
        if not isinstance(layer, nn.ReLU | nn.MaxPool2d):
            return name if isinstance(layer, nn.Conv2d) and layer.kernel_size != (1, 1) else None
    return None


def _to_integers(step: Tensor, features: Tensor) -> Tensor:
    integers = (features / step).round_().clamp_(0, 255)
    return integers.to(torch.uint8, memory_format=torch.channels_last)


@dataclass(frozen=True)
class _QuantisedConvolution:
    """Stands for scale · convolve(input, integers) + bias, with the geometry of `layer`."""

    layer: nn.Conv2d
    integers: Tensor
    scale: Tensor
    bias: Tensor
    has_integer_output: bool

    @property
    def geometry(self) -> tuple[Any, ...]:
        layer = self.layer
        return list(layer.stride), list(layer.padding), list(layer.dilation), layer.groups

    def in_float32(self, features: Tensor) -> Tensor:
        """Compute the output with torch's public operators, and without rounding it."""
        sums = functional.conv2d(features.float(), self.integers, None, *self.geometry)
        output = sums * self.scale[:, None, None] + self.bias[:, None, None]
        return output.clamp(0, 255) if self.has_integer_output else output

    def on_onednn(self, shape: torch.Size) -> Callable[[Tensor], Tensor]:
        """Return the convolution as a function that is quickest on inputs of `shape`."""
        scale, bias, geometry = self.scale, self.bias, self.geometry
        packed = torch.ops.onednn.qconv_prepack(
            self.integers.to(torch.int8), scale, 1.0, 0, *geometry, list(shape)
        )
        zero_points = torch.zeros(len(scale), dtype=torch.int64)
        dtype = None if self.has_integer_output else torch.float32
        output: tuple[object, ...] = (1.0, 0, dtype, "none", [], "")

        def convolve(features: Tensor) -> Tensor:
            result: Tensor = torch.ops.onednn.qconv_pointwise(
                features, 1.0, 0, packed, scale, zero_points, bias, *geometry, *output
            )
            return result

        return convolve


def _quantised(
    layer: nn.Conv2d, step: Tensor, offset: Tensor, mean: Tensor, out_step: Tensor | None
) -> _QuantisedConvolution:
    """Convert a layer to go from integers to integers, or to float32 if there is no `out_step`."""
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
    return _QuantisedConvolution(layer, integers, scale, bias, out_step is not None)


def _checked_convolution(
    name: str, weights: _QuantisedConvolution, probe: Tensor
) -> tuple[Callable[[Tensor], Tensor], Tensor]:
    """Return oneDNN's convolution and its output for `probe`, if that agrees with float32.

    To be quick, only a corner of the last image is compared. That corner is also convolved alone,
    since trackers pass crops of more than one size.
    """
    layer = weights.layer
    reach = layer.dilation[0] * (layer.kernel_size[0] - 1) + 1
    side = reach + layer.stride[0] * (CHECKED_CELLS - 1)
    corner = probe[-1:, :, :side, :side].contiguous(memory_format=torch.channels_last)
    cells = np.s_[-1:, :, :CHECKED_CELLS, :CHECKED_CELLS]
    expected = weights.in_float32(corner)[cells]
    if weights.has_integer_output:
        dtype, tolerance = torch.uint8, 1.0
    else:
        dtype, tolerance = torch.float32, 1e-3 * expected.abs().max().item()
    try:
        convolve = weights.on_onednn(probe.shape)
        output = convolve(probe)
        is_right = all(
            found.dtype == dtype and torch.allclose(found.float(), expected, rtol=0, atol=tolerance)
            for found in (output[cells], convolve(corner)[cells])
        )
    except Exception as error:  # A private operator can fail in any way.
        cause = f"{type(error).__name__}: {error}".splitlines()[0]
        raise Int8UnavailableError(
            f"the int8 operators of torch {torch.__version__} fail ({cause})"
        ) from error
    if not is_right:
        raise Int8UnavailableError(
            f"the int8 operators of torch {torch.__version__} give wrong numbers in {name}"
        )
    return convolve, output


def _max_pool(layer: nn.MaxPool2d, features: Tensor) -> Tensor:
    """Pool without padding, one axis at a time; torch refuses uint8 maps of over 255 cells."""
    size, stride = layer.kernel_size, layer.stride
    assert isinstance(size, int)
    assert isinstance(stride, int)
    for axis in (2, 3):
        features = reduce(torch.maximum, features.unfold(axis, size, stride).unbind(-1))
    return features
