"""Linear layers and attention in a chosen number format."""

import warnings
from collections.abc import Callable
from dataclasses import dataclass

import torch
from torch import Tensor, nn
from torch.nn import functional

from trackbench import TrackbenchError
from trackbench_trackers.inference import int8
from trackbench_trackers.inference.onednn import WEIGHT_LIMIT
from trackbench_trackers.inference.precision import FLOAT_FORMATS, learning_precision

ACTIVATIONS: dict[str, Callable[[Tensor], Tensor]] = {
    "none": lambda values: values,
    "relu": functional.relu,
    "gelu": functional.gelu,
}
QUERIES_AT_ONCE = 400  # This limits the memory that attention's weights take.


class FloatLinear(nn.Module):
    """A linear layer and its activation, with products in `dtype`."""

    def __init__(
        self, weight: Tensor, bias: Tensor, activation: str, dtype: torch.dtype, output: torch.dtype
    ) -> None:
        super().__init__()
        self.output = output
        self.weight, self.bias = weight.to(dtype), bias.to(dtype)
        self.activation = ACTIVATIONS[activation]

    def forward(self, inputs: Tensor) -> Tensor:
        outputs = functional.linear(inputs.to(self.weight.dtype), self.weight, self.bias)
        return self.activation(outputs).to(self.output)


class Int8Linear(nn.Module):
    """A linear layer and its activation, with products in 8-bit integers on oneDNN.

    Each input is scaled to its own range, so any model works without a calibration.
    """

    def __init__(self, weight: Tensor, bias: Tensor, activation: str, output: torch.dtype) -> None:
        super().__init__()
        scale = weight.abs().amax(1).clamp(min=1e-12) / WEIGHT_LIMIT
        integers = (weight / scale[:, None]).round_().to(torch.int8)
        packed = torch.ops.onednn.qlinear_prepack(integers, None)
        self._weights = packed, scale, torch.zeros(len(scale), dtype=torch.int64), bias
        algorithm = "none" if activation == "gelu" else ""
        self._output: tuple[object, ...] = (1.0, 0, output, activation, [], algorithm)

    def forward(self, inputs: Tensor) -> Tensor:
        inputs = inputs.float()
        least, most = inputs.aminmax()
        low, high = min(least.item(), 0), max(most.item(), 1e-6)
        step = (high - low) / 254
        zero = int(-low / step) + 1
        # The cast rounds down, and the half makes that round to the nearest.
        integers = torch.add(torch.tensor(zero + 0.5), inputs, alpha=1 / step).to(torch.uint8)
        outputs: Tensor = torch.ops.onednn.qlinear_pointwise(
            integers, step, zero, *self._weights, *self._output
        )
        return outputs


@dataclass(frozen=True)
class Arithmetic:
    """How the network multiplies matrices.

    Attributes:
        precision: The format of linear layers: `int8`, or one of `FLOAT_FORMATS`.
        dtype: The format of attention, and of the memories that it reads.
    """

    precision: str
    dtype: torch.dtype

    def linear(
        self,
        weight: Tensor,
        bias: Tensor,
        activation: str = "none",
        output: torch.dtype = torch.float32,
    ) -> nn.Module:
        """Return a linear layer that gives values of type `output`."""
        if self.precision == "int8":
            return Int8Linear(weight, bias, activation, output)
        return FloatLinear(weight, bias, activation, self.dtype, output)

    def hidden(self, layer: nn.Linear, activation: str) -> nn.Module:
        """Return a layer and one of `ACTIVATIONS`, whose output only another such layer reads."""
        output = torch.float32 if self.precision == "int8" else self.dtype
        return self.linear(layer.weight, layer.bias, activation, output)

    def attend(self, queries: Tensor, keys: Tensor, values: Tensor) -> Tensor:
        """Return softmax(queries · keysᵀ / √width) · values; each (n, heads, tokens, width)."""
        queries, keys, values = (part.to(self.dtype) for part in (queries, keys, values))
        if queries.is_cpu:  # Plain products need no padding of the memories' narrow values.
            parts = (queries * queries.shape[-1] ** -0.5).split(QUERIES_AT_ONCE, dim=2)
            attended = [(part @ keys.mT).softmax(-1) @ values for part in parts]
            return torch.cat(attended, dim=2) if len(parts) > 1 else attended[0]
        width = values.shape[-1]  # The fused kernels need values as wide as the keys.
        values = functional.pad(values, (0, keys.shape[-1] - width))
        return functional.scaled_dot_product_attention(queries, keys, values)[..., :width]


def choose_arithmetic(precision: str, device: torch.device) -> Arithmetic:
    """Return the arithmetic for the setting `precision`.

    `auto` is half precision on CUDA, int8 on x86 CPUs where that works, and float32 elsewhere.
    Beside int8, attention is in bfloat16 if the CPU has it.

    >>> choose_arithmetic("float32", torch.device("cpu"))
    Arithmetic(precision='float32', dtype=torch.float32)
    """
    choices = ["auto", *FLOAT_FORMATS, "int8"]
    if precision not in choices:
        raise TrackbenchError(f"precision is one of {', '.join(choices)}, not {precision!r}")
    if precision in FLOAT_FORMATS:
        return Arithmetic(precision, FLOAT_FORMATS[precision])
    native = learning_precision("auto", device)
    is_x86 = device.type == "cpu" and int8.is_x86()
    why_not = _int8_fault(FLOAT_FORMATS[native]) if is_x86 else "it runs only on x86 CPUs"
    if why_not is None:
        return Arithmetic("int8", FLOAT_FORMATS[native])
    if precision == "int8":
        raise TrackbenchError(f"cannot use int8: {why_not}; use --set precision=auto")
    if is_x86:
        warnings.warn(f"{why_not}; using {native}, which is slower", stacklevel=1)
    if device.type == "cuda" and native == "float32":
        native = "float16"
    return Arithmetic(native, FLOAT_FORMATS[native])


def _int8_fault(dtype: torch.dtype) -> str | None:
    """Compare oneDNN's operators, which are private to torch, with float32. Say what is wrong."""
    weight, inputs = torch.randn(2, 64, 64, generator=torch.Generator())
    operators = f"the int8 operators of torch {torch.__version__}"
    for activation in ACTIVATIONS:
        expected = FloatLinear(weight, weight[0], activation, torch.float32, torch.float32)(inputs)
        try:
            error = Int8Linear(weight, weight[0], activation, dtype)(inputs) - expected
        except Exception as failure:  # A private operator can fail in any way.
            return f"{operators} fail ({type(failure).__name__}: {failure})".splitlines()[0]
        if not error.norm() < 0.03 * expected.norm():
            return f"{operators} give wrong numbers"
    return None
