"""Run a network's layers in 8-bit integers."""

import platform
from collections.abc import Callable
from dataclasses import replace
from functools import partial, reduce

import torch
from torch import Tensor, nn

from trackbench_trackers.inference.layers import Residual, Standardise
from trackbench_trackers.inference.onednn import checked, quantised
from trackbench_trackers.inference.quantisation import Calibration

# The peak is an outlier. Clipping at 0.7 of it gave the least error on fresh training images.
STEP_PER_PEAK = 0.7 / 255
ZERO = torch.zeros(1)

Operation = Callable[[Tensor], Tensor]


def is_x86() -> bool:
    """Return whether this CPU is of the kind that oneDNN's int8 kernels are for."""
    return platform.machine().lower() in ("x86_64", "amd64")


class Int8Layers:
    """Runs convolutions, ReLUs, max pools and residual blocks on integers, and returns float32.

    The input is uint8 pixels if the first layer is `Standardise`, and else what a ReLU gave. Every
    convolution but the last must be followed by a ReLU. Any other layer runs in float32, and so
    does a 1×1 convolution: it is little work, and would lose more accuracy than any other layer.

    Args:
        layers: The layers, without batch norms.
        calibration: What `calibrate` measured on them.
        shape: The input that the weights are arranged for. Any other size works too.
        skip_from: A layer whose input is put before the output, as further channels.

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
        self._calibration = calibration
        self._operations: list[Operation] = []
        self._skip: tuple[int, Tensor] | None = None
        # Noise goes through each operation as it is added, and is what convolutions are checked on.
        noise = torch.randint(256, shape, dtype=torch.uint8, generator=torch.Generator())
        self._probe = noise.contiguous(memory_format=torch.channels_last)
        named = list(layers.named_children())
        # An integer q in channel c stands for step[c] · q + offset[c].
        pixel_units = None
        if isinstance(standardise := layers[0], Standardise):
            pixel_units = 1 / standardise.std, -standardise.mean / standardise.std
            del named[0]
        else:
            self._probe = self._probe * self._step(named[0][0])

        for index, (name, layer) in enumerate(named):
            if convolution := _integer_convolution(name, layer):
                step, offset = pixel_units or (self._step(convolution), ZERO)
                pixel_units = None
                if self._probe.is_floating_point():
                    self._append(partial(_to_integers, step))
                if name == skip_from:
                    self._skip = len(self._operations), step
                reader = _integer_reader(named[index + 1 :])
                out_step = self._step(reader) if reader else None
                if isinstance(layer, Residual):
                    self._append_block(name, layer, out_step)
                else:
                    assert isinstance(layer, nn.Conv2d)
                    weights = quantised(layer, step, offset, calibration[f"{name}.mean"], out_step)
                    convolve, self._probe = checked(name, weights, self._probe)
                    self._operations.append(convolve)
            elif isinstance(layer, nn.MaxPool2d):
                self._append(partial(_max_pool, layer))
            elif self._probe.is_floating_point() or not isinstance(layer, nn.ReLU):
                self._append(layer)  # On integers, a ReLU is the clamp of an unsigned output.

    def __call__(self, pixels: Tensor) -> Tensor:
        features, skipped = pixels.contiguous(memory_format=torch.channels_last), []
        for index, operation in enumerate(self._operations):
            if self._skip and index == self._skip[0]:
                skipped.append(features * self._skip[1])
            features = operation(features)
        return torch.cat([*skipped, features], dim=1) if skipped else features

    def _step(self, convolution: str) -> Tensor:
        """Return the value that one integer step of a convolution's input stands for."""
        return self._calibration[f"{convolution}.peak"] * STEP_PER_PEAK

    def _append(self, operation: Operation) -> None:
        self._operations.append(operation)
        self._probe = operation(self._probe)

    def _append_block(self, name: str, block: Residual, out_step: Tensor | None) -> None:
        """Add a residual block. Its two paths are added in float32, in units of `out_step`."""

        def convert(part: str, probe: Tensor, unit: Tensor) -> tuple[Operation, Tensor]:
            path = f"{name}.{part}"
            layer, mean = getattr(block, part), self._calibration[f"{path}.mean"]
            weights = quantised(layer, self._step(path), ZERO, mean, unit)
            return checked(path, replace(weights, has_integer_output=part == "conv1"), probe)

        unit = torch.ones(1) if out_step is None else out_step
        first, inner = convert("conv1", self._probe, self._step(f"{name}.conv2"))
        second, _ = convert("conv2", inner, unit)
        shortcut = convert("shortcut", self._probe, unit)[0] if block.shortcut else None
        gain = (self._step(f"{name}.conv1") / unit).item()

        def run(features: Tensor) -> Tensor:
            total = second(first(features))
            if shortcut:
                total.add_(shortcut(features))
            else:
                total.add_(features, alpha=gain)
            return total.relu_() if out_step is None else _rounded(total)

        self._append(run)


def _integer_convolution(name: str, layer: nn.Module) -> str | None:
    """Return the name of the convolution with which a layer begins, if that takes integers."""
    if isinstance(layer, Residual):
        return f"{name}.conv1"
    return name if isinstance(layer, nn.Conv2d) and layer.kernel_size != (1, 1) else None


def _integer_reader(following: list[tuple[str, nn.Module]]) -> str | None:
    """Return the next convolution's name, if it and all layers before it can take integers."""
    for name, layer in following:
        if not isinstance(layer, nn.ReLU | nn.MaxPool2d):
            return _integer_convolution(name, layer)
    return None


def _to_integers(step: Tensor, features: Tensor) -> Tensor:
    return _rounded(features / step)


def _rounded(values: Tensor) -> Tensor:
    """Round to uint8, overwriting `values`. By way of int16, torch converts faster."""
    whole = values.round_().clamp_(0, 255).to(torch.int16, memory_format=torch.channels_last)
    return whole.to(torch.uint8)


def _max_pool(layer: nn.MaxPool2d, features: Tensor) -> Tensor:
    """Pool without padding, one axis at a time; torch refuses uint8 maps of over 255 cells."""
    size, stride = layer.kernel_size, layer.stride
    assert isinstance(size, int)
    assert isinstance(stride, int)
    for axis in (2, 3):
        features = reduce(torch.maximum, features.unfold(axis, size, stride).unbind(-1))
    return features
