"""Choose a device and a number format, and prepare a network for them."""

import copy
import re
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass

import torch
from torch import Tensor, nn

from trackbench import TrackbenchError
from trackbench_trackers.inference import int8
from trackbench_trackers.inference.layers import split_at, without_batch_norm
from trackbench_trackers.inference.onednn import Int8UnavailableError
from trackbench_trackers.inference.quantisation import Calibration

FLOAT_FORMATS = {"float32": torch.float32, "bfloat16": torch.bfloat16, "float16": torch.float16}


def choose_device(name: str) -> torch.device:
    """Return the device of that name. `auto` is CUDA, else Apple's GPU, else the CPU."""
    present = {
        "cuda": torch.cuda.is_available(),
        "mps": torch.backends.mps.is_available(),
        "cpu": True,
    }
    if name == "auto":
        name = next(kind for kind, is_present in present.items() if is_present)
    if not re.fullmatch(r"cpu|mps|cuda(:\d+)?", name):
        raise TrackbenchError(f"device is auto, cpu, cuda, cuda:N or mps, not {name!r}")
    device = torch.device(name)
    if not present[device.type]:
        raise TrackbenchError(
            f"device {name} was asked for, but torch finds no GPU; use --device cpu"
        )
    return device


def wait_for(device: torch.device) -> None:
    """Return once a device has done its queued work, so that the next call is not timed for it."""
    if device.type == "cuda":
        torch.cuda.synchronize(device)
    elif device.type == "mps":
        torch.mps.synchronize()


@contextmanager
def without_tf32() -> Iterator[None]:
    """Make float32 convolutions exact. By default, cuDNN keeps only 10 bits of their inputs."""
    settings = torch.backends.cudnn.conv  # type: ignore[attr-defined]
    before, settings.fp32_precision = settings.fp32_precision, "ieee"
    try:
        yield
    finally:
        settings.fp32_precision = before


def learning_precision(name: str, device: torch.device) -> str:
    """Return the format to learn in. `auto` is bfloat16 if `device` has it, else float32."""
    if name != "auto":
        return name
    if device.type == "cuda":
        has_bfloat16 = torch.cuda.is_bf16_supported(including_emulation=False)
    else:
        has_bfloat16 = device.type == "cpu" and bool(
            torch.cpu.get_capabilities().get("avx512_bf16")
        )
    return "bfloat16" if has_bfloat16 else "float32"


@dataclass(frozen=True)
class PreparedLayers:
    """Maps a batch to float32 features, and says in which `precision` it computes."""

    function: Callable[[Tensor], Tensor]
    precision: str

    def __call__(self, pixels: Tensor) -> Tensor:
        return self.function(pixels)


def prepare(
    layers: nn.Sequential,
    calibration: Calibration,
    precision: str,
    device: torch.device,
    shape: tuple[int, ...],
    skip_from: str | None = None,
) -> PreparedLayers:
    """Make a frozen copy of `layers` that runs on `device` in a number format.

    Args:
        layers: They begin with `Standardise`, or else take what a ReLU gave.
        calibration: The ranges of their activations. Other people's weights come without.
        precision: `int8`, one of `FLOAT_FORMATS`, or `auto`. That is float16 on CUDA and int8 on
            x86 CPUs. It is float32 elsewhere, without a calibration, and where int8 does not work.
        device: Where to compute.
        shape: The batch that the copy is tuned for; (n, channels, height, width).
        skip_from: A layer whose input is put before the output, as further channels.
    """
    choices = ["auto", *FLOAT_FORMATS, "int8"]
    if precision not in choices:
        raise TrackbenchError(f"precision is one of {', '.join(choices)}, not {precision!r}")
    frozen = without_batch_norm(copy.deepcopy(layers)).requires_grad_(False).to(device)
    why_not_int8 = _why_not_int8(calibration, device)
    if precision in ("auto", "int8") and not why_not_int8:
        try:
            return PreparedLayers(int8.Int8Layers(frozen, calibration, shape, skip_from), "int8")
        except Int8UnavailableError as error:
            why_not_int8 = str(error)
        if precision == "auto":
            warnings.warn(f"{why_not_int8}; using float32, which is slower", stacklevel=1)
    if precision == "int8":
        raise TrackbenchError(f"cannot use int8: {why_not_int8}; use --set precision=auto")
    if precision == "auto":
        precision = "float16" if device.type == "cuda" and calibration else "float32"
    return PreparedLayers(_in_floats(frozen, precision, device, skip_from), precision)


def _why_not_int8(calibration: Calibration, device: torch.device) -> str | None:
    if not calibration:
        return "these weights come without the ranges of their activations"
    if device.type != "cpu" or not int8.is_x86():
        return "it runs only on x86 CPUs"
    return None


def _in_floats(
    layers: nn.Sequential, precision: str, device: torch.device, skip_from: str | None
) -> Callable[[Tensor], Tensor]:
    """Convert `layers` in place. float32 is the reference, so it takes torch's plainest path."""
    dtype = FLOAT_FORMATS[precision]
    memory_format = torch.contiguous_format if precision == "float32" else torch.channels_last
    layers.to(dtype=dtype, memory_format=memory_format)  # type: ignore[call-overload]
    early, late = split_at(layers, skip_from) if skip_from else (layers, None)

    @without_tf32()
    def embed(pixels: Tensor) -> Tensor:
        features: Tensor = early(pixels.to(device).to(dtype, memory_format=memory_format))
        if late is not None:
            features = torch.cat([features, late(features)], dim=1)
        return features.float()

    return embed
