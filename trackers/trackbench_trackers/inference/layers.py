"""The first layer of every network, and functions that rearrange named layers."""

from collections import OrderedDict
from itertools import pairwise

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn
from torch.nn.utils import fuse_conv_bn_eval

IMAGENET_MEAN = (0.485, 0.456, 0.406)
IMAGENET_STD = (0.229, 0.224, 0.225)


def as_batch(images: NDArray[np.uint8]) -> Tensor:
    """View (n, height, width, 3) images as (n, 3, height, width), without a copy."""
    return torch.from_numpy(images).permute(0, 3, 1, 2)


class Standardise(nn.Module):
    """Subtracts a mean from 0–255 pixels, and divides by a deviation.

    It is a network's first layer, so that a checkpoint carries its own input scale.

    Args:
        mean, std: Of red, green and blue, for pixels from 0 to 1.

    >>> Standardise((0.5,) * 3, (0.25,) * 3)(torch.full((3, 1, 1), 255)).flatten()
    tensor([2., 2., 2.])
    """

    mean: Tensor
    std: Tensor

    def __init__(
        self, mean: tuple[float, ...] = IMAGENET_MEAN, std: tuple[float, ...] = IMAGENET_STD
    ) -> None:
        super().__init__()
        self.register_buffer("mean", 255 * torch.tensor(mean))
        self.register_buffer("std", 255 * torch.tensor(std))

    def forward(self, pixels: Tensor) -> Tensor:
        return (pixels - self.mean[:, None, None]) / self.std[:, None, None]


class Residual(nn.Module):
    """ResNet's basic block (He et al., 2016), with its batch norms folded into the convolutions.

    Args:
        inputs, outputs: Channels. If they differ, the shortcut is a 1×1 convolution.
        stride: Of the first convolution and the shortcut.
        dilations: Of the two convolutions.
    """

    def __init__(
        self, inputs: int, outputs: int, stride: int = 1, dilations: tuple[int, int] = (1, 1)
    ) -> None:
        super().__init__()
        first, second = dilations
        self.conv1 = nn.Conv2d(inputs, outputs, 3, stride, first, first)
        self.conv2 = nn.Conv2d(outputs, outputs, 3, 1, second, second)
        self.shortcut = nn.Conv2d(inputs, outputs, 1, stride) if inputs != outputs else None

    def forward(self, features: Tensor) -> Tensor:
        kept = self.shortcut(features) if self.shortcut else features
        total: Tensor = self.conv2(self.conv1(features).relu_()) + kept
        return total.relu_()


def split_at(layers: nn.Sequential, name: str) -> tuple[nn.Sequential, nn.Sequential]:
    """Return the layers before `name`, and the rest. They share their weights with the whole."""
    named = list(layers.named_children())
    index = list(dict(named)).index(name)
    return nn.Sequential(OrderedDict(named[:index])), nn.Sequential(OrderedDict(named[index:]))


def without_batch_norm(layers: nn.Sequential) -> nn.Sequential:
    """Return the layers in evaluation mode, with each batch norm folded into its convolution."""
    folded = OrderedDict(layers.eval().named_children())
    for (name, layer), (next_name, following) in pairwise(list(folded.items())):
        if isinstance(layer, nn.Conv2d) and isinstance(following, nn.BatchNorm2d):
            folded[name] = fuse_conv_bn_eval(layer, following)
            del folded[next_name]
    return nn.Sequential(folded)
