"""One convolution in 8-bit integers, on oneDNN.

This calls the oneDNN operators that torch's compiler emits, on plain integer tensors, because
torch's eager quantisation API is deprecated and compiling would need a C++ toolchain. Those
operators are private and can change, so each convolution is checked against float32 when built.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from trackbench_trackers.inference.quantisation import quantise

# Without VNNI, a CPU adds two products in a saturating 16-bit register: 2 · 255 · 64 still fits.
# Using 7-bit weights everywhere makes every x86 CPU compute the same sums.
WEIGHT_LIMIT = 64
CHECKED_CELLS = 4  # Side of the corner of each convolution's output that is compared with float32.


class Int8UnavailableError(Exception):
    """int8 cannot be used here. The message says why."""


@dataclass(frozen=True)
class QuantisedConvolution:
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


def quantised(
    layer: nn.Conv2d, step: Tensor, offset: Tensor, mean: Tensor, out_step: Tensor | None
) -> QuantisedConvolution:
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
    return QuantisedConvolution(layer, integers, scale, bias, out_step is not None)


def checked(
    name: str, weights: QuantisedConvolution, probe: Tensor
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
