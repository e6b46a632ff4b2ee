"""ImageNet's VGG-16, from which most of the networks start."""

from collections import OrderedDict
from pathlib import Path

from safetensors import SafetensorError
from safetensors.torch import load_file
from torch import nn

from trackbench import TrackbenchError
from trackbench_trackers.inference.layers import Standardise

REPOSITORY = "timm/vgg16.tv_in1k"
BLOCKS = ((64, 64), (128, 128), (256, 256, 256), (512, 512, 512), (512, 512, 512))
TORCHVISION_INDICES = (0, 2, 5, 7, 10, 12, 14, 17, 19, 21, 24, 26, 28)


def vgg_blocks(count: int, padded: bool, batch_norm: bool = False) -> nn.Sequential:
    """Build VGG-16's first blocks, as `conv1`, `relu1`, …, with `pool1`, … between blocks."""
    layers: OrderedDict[str, nn.Module] = OrderedDict(standardise=Standardise())
    if padded:  # Zeros would mean black to the int8 path and grey to the others.
        layers["pad"] = nn.ReplicationPad2d(1)
    number, channels = 0, 3
    for block, widths in enumerate(BLOCKS[:count]):
        if block:
            layers[f"pool{block}"] = nn.MaxPool2d(2)
        for width in widths:
            number += 1
            padding = 1 if padded and number > 1 else 0
            layers[f"conv{number}"] = nn.Conv2d(channels, width, 3, padding=padding)
            if batch_norm:
                layers[f"norm{number}"] = nn.BatchNorm2d(width)
            layers[f"relu{number}"] = nn.ReLU(inplace=True)
            channels = width
    return nn.Sequential(layers)


def find_vgg16(path: Path | None) -> Path:
    """Return the user's file of VGG-16 or, without one, a download that is cached."""
    from huggingface_hub import hf_hub_download

    return path or Path(hf_hub_download(REPOSITORY, "model.safetensors"))


def start_from_imagenet(layers: nn.Sequential, path: Path) -> None:
    """Fill `vgg_blocks` from a safetensors file of torchvision's VGG-16."""
    convolutions = [m for m in layers if isinstance(m, nn.Conv2d) and m.kernel_size == (3, 3)]
    try:
        vgg = load_file(path)
        for layer, index in zip(convolutions, TORCHVISION_INDICES, strict=False):
            layer.load_state_dict({k: vgg[f"features.{index}.{k}"] for k in ("weight", "bias")})
    except (SafetensorError, KeyError, RuntimeError) as error:
        raise TrackbenchError(f"{path} is not VGG-16 as in {REPOSITORY}: {error}") from None
