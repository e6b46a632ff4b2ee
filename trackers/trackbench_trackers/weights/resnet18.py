"""ImageNet's ResNet-18, the backbone of `resnet-rt`."""

from collections import OrderedDict
from pathlib import Path

from safetensors import SafetensorError
from safetensors.torch import load_file
from torch import nn
from torch.nn.utils import fuse_conv_bn_weights

from trackbench import TrackbenchError
from trackbench_trackers.inference.layers import Residual, Standardise

REPOSITORY = "timm/resnet18.tv_in1k"
NORM_PARTS = ("running_mean", "running_var", "weight", "bias")
NORM_EPSILON = 1e-5


def resnet_layers() -> nn.Sequential:
    """Build ResNet-18 up to `layer3`, which is dilated so that the stride stays 8.

    `layer2_1` is torchvision's `layer2.1`. The padding puts each cell within half a pixel of
    VGG-16's, and repeats the edge since zeros would mean black to the int8 path.
    """
    return nn.Sequential(
        OrderedDict(
            standardise=Standardise(),
            pad=nn.ReplicationPad2d((2, 1, 2, 1)),
            conv1=nn.Conv2d(3, 64, 7, 2),
            relu1=nn.ReLU(inplace=True),
            pool1=nn.MaxPool2d(3, 2),
            layer1_0=Residual(64, 64),
            layer1_1=Residual(64, 64),
            layer2_0=Residual(64, 128, stride=2),
            layer2_1=Residual(128, 128),
            layer3_0=Residual(128, 256, dilations=(1, 2)),
            layer3_1=Residual(256, 256, dilations=(2, 2)),
        )
    )


def find_resnet18(path: Path | None) -> Path:
    """Return the user's file of ResNet-18 or, without one, a download that is cached."""
    from huggingface_hub import hf_hub_download

    return path or Path(hf_hub_download(REPOSITORY, "model.safetensors"))


def start_from_imagenet(layers: nn.Sequential, path: Path) -> None:
    """Fill `resnet_layers` from a safetensors file of torchvision's ResNet-18."""
    try:
        resnet = load_file(path)
        for name, layer in layers.named_modules():
            if isinstance(layer, nn.Conv2d):
                convolution = name.replace("_", ".").replace("shortcut", "downsample.0")
                norm = convolution.replace("conv", "bn").replace("downsample.0", "downsample.1")
                mean, variance, gain, shift = (resnet[f"{norm}.{part}"] for part in NORM_PARTS)
                weight, bias = fuse_conv_bn_weights(
                    resnet[f"{convolution}.weight"], None, mean, variance, NORM_EPSILON, gain, shift
                )
                layer.load_state_dict({"weight": weight, "bias": bias})
    except (SafetensorError, KeyError, RuntimeError) as error:
        raise TrackbenchError(f"{path} is not ResNet-18 as in {REPOSITORY}: {error}") from None
