"""Rearrange a sequence of named layers."""

from collections import OrderedDict
from itertools import pairwise

from torch import nn
from torch.nn.utils import fuse_conv_bn_eval


def split_at(layers: nn.Sequential, name: str) -> tuple[nn.Sequential, nn.Sequential]:
    """The layers before `name`, and the rest. They share their weights with the whole."""
    named = list(layers.named_children())
    index = list(dict(named)).index(name)
    return nn.Sequential(OrderedDict(named[:index])), nn.Sequential(OrderedDict(named[index:]))


def without_batch_norm(layers: nn.Sequential) -> nn.Sequential:
    """The same function in evaluation mode, with each batch norm folded into its convolution."""
    folded = OrderedDict(layers.eval().named_children())
    for (name, layer), (next_name, following) in pairwise(list(folded.items())):
        if isinstance(layer, nn.Conv2d) and isinstance(following, nn.BatchNorm2d):
            folded[name] = fuse_conv_bn_eval(layer, following)
            del folded[next_name]
    return nn.Sequential(folded)
