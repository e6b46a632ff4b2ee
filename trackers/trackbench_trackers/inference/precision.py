"""Choose a device and a number format, and prepare a network for them."""

import copy
from collections.abc import Callable

import torch
from torch import Tensor, nn

from trackbench import TrackbenchError
from trackbench_trackers.inference import int8
from trackbench_trackers.inference.layers import split_at, without_batch_norm

FLOAT_FORMATS = {"float32": torch.float32, "bfloat16": torch.bfloat16, "float16": torch.float16}


def choose_device(name: str) -> torch.device:
    """`auto` is CUDA where there is one, else the CPU."""
    if name == "auto":
        name = "cuda" if torch.cuda.is_available() else "cpu"
    device = torch.device(name)
    if device.type == "cuda" and not torch.cuda.is_available():
        raise TrackbenchError(
            f"device {name} was asked for, but torch finds no GPU; use --device cpu"
        )
    return device


def choose_precision(name: str, device: torch.device, is_calibrated: bool = True) -> str:
    """`auto` is float16 on CUDA, int8 on x86 CPUs and float32 elsewhere.

    Weights that came without their activations' ranges get float32.
    """
    has_int8 = device.type == "cpu" and int8.available() and is_calibrated
    if name == "auto" and not is_calibrated:
        return "float32"
    if name == "auto":
        return "float16" if device.type == "cuda" else "int8" if has_int8 else "float32"
    choices = ["auto", *FLOAT_FORMATS, *(["int8"] if has_int8 else [])]
    if name not in choices:
        raise TrackbenchError(
            f"precision for these weights on {device} is one of {', '.join(choices)}, not {name!r}"
        )
    return name


def learning_format(device: torch.device) -> torch.dtype:
    """bfloat16 where the hardware has it, and else float32."""
    if device.type == "cuda":
        has_it = torch.cuda.is_bf16_supported(including_emulation=False)
    else:
        has_it = bool(torch.cpu.get_capabilities().get("avx512_bf16"))
    return torch.bfloat16 if has_it else torch.float32


def prepare(
    layers: nn.Sequential,
    calibration: int8.Calibration,
    precision: str,
    device: torch.device,
    shape: tuple[int, ...],
    skip_from: str | None = None,
) -> Callable[[Tensor], Tensor]:
    """A frozen copy of `layers`, from uint8 pixels to float32 features on `device`.

    It is tuned for batches of `shape`. float32 is the reference: torch's plain eager path.
    The input of the convolution named `skip_from` is put before the output, as further channels.
    """
    frozen = without_batch_norm(copy.deepcopy(layers)).requires_grad_(False).to(device)
    if precision == "int8":
        return int8.Int8Layers(frozen, calibration, shape, skip_from)
    dtype = FLOAT_FORMATS[precision]
    memory_format = torch.contiguous_format if precision == "float32" else torch.channels_last
    frozen.to(dtype=dtype, memory_format=memory_format)  # type: ignore[call-overload]
    early, late = split_at(frozen, skip_from) if skip_from else (frozen, None)

    def embed(pixels: Tensor) -> Tensor:
        features: Tensor = early(pixels.to(device).to(dtype, memory_format=memory_format))
        return (features if late is None else torch.cat([features, late(features)], dim=1)).float()

    return embed
