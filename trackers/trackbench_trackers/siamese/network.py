"""The networks of SiamVGG (Li and Zhang, 2019) and SiamFC (Bertinetto et al., 2016)."""

import math
from collections import OrderedDict

import torch
from torch import Tensor, nn
from torch.nn import functional

from trackbench_trackers.inference.layers import Standardise
from trackbench_trackers.weights.vgg16 import vgg_blocks

EMBEDDING_CHANNELS = 256
COSINES = ("cosine", "cellwise")
# Channels, kernel, stride and groups (SiamFC, Table 1).
ALEXNET = ((96, 11, 2, 1), (256, 5, 1, 2), (384, 3, 1, 1), (384, 3, 1, 2), (256, 3, 1, 2))


def vgg(batch_norm: bool) -> nn.Sequential:
    """Build VGG-16's first ten convolutions without padding, then conv11.

    They map 127 pixels to 5 cells and 255 to 21. Table 1 prints conv11 as 3×3, but its sizes and
    the paper's text say 1×1.
    """
    layers = vgg_blocks(4, padded=False, batch_norm=batch_norm)
    layers.add_module("conv11", nn.Conv2d(512, EMBEDDING_CHANNELS, 1))
    return layers


def alexnet(batch_norm: bool) -> nn.Sequential:
    """Build five convolutions without padding. They map 127 pixels to 6 cells and 255 to 22."""
    layers: OrderedDict[str, nn.Module] = OrderedDict(standardise=Standardise())
    channels = 3
    for number, (width, kernel, stride, groups) in enumerate(ALEXNET, start=1):
        layers[f"conv{number}"] = nn.Conv2d(channels, width, kernel, stride, groups=groups)
        if number < 5 and batch_norm:
            layers[f"norm{number}"] = nn.BatchNorm2d(width, eps=1e-6, momentum=0.05)
        if number < 5:
            layers[f"relu{number}"] = nn.ReLU(inplace=True)
        if number < 3:
            layers[f"pool{number}"] = nn.MaxPool2d(3, 2)
        channels = width
    return nn.Sequential(layers)


BACKBONES = {"siamvgg": vgg, "siamfc": alexnet}
EXEMPLAR_CELLS = {"siamvgg": 5, "siamfc": 6}


def correlate(exemplars: Tensor, searches: Tensor) -> Tensor:
    """Take the dot product of each exemplar with every window of its search map.

    Args:
        exemplars: (…, channels, k, k).
        searches: (…, channels, s, s).

    Returns:
        A product for each window; (…, s − k + 1, s − k + 1).

    >>> correlate(torch.ones(1, 2, 2), torch.arange(9.0).view(1, 3, 3)).tolist()
    [[8.0, 12.0], [20.0, 24.0]]
    """
    side = exemplars.shape[-1]
    # One matrix product pairs every exemplar cell with every search cell; a window's dot product
    # is then a sum along a diagonal. That is much faster than a convolution with one output.
    cells = exemplars.flatten(-2).mT @ searches.flatten(-2)
    pairs = cells.view(*cells.shape[:-2], side, side, *searches.shape[-2:])
    return torch.einsum("...ijyxij->...yx", pairs.unfold(-2, side, 1).unfold(-2, side, 1))


def cosine(exemplars: Tensor, searches: Tensor) -> Tensor:
    """Take the cosine between each exemplar and every window of its search map.

    Unlike the dot product, it does not let strong texture outscore the target.

    Args:
        exemplars: (…, channels, k, k).
        searches: (…, channels, s, s).

    Returns:
        Cosines from −1 to 1; (…, s − k + 1, s − k + 1).

    >>> cosine(torch.ones(1, 2, 2), torch.tensor([[[[9.0, 0.0], [0.0, 0.0]]]]))
    tensor([[[0.5000]]])
    """
    units = functional.normalize(exemplars.flatten(-3), dim=-1).view(exemplars.shape)
    squares = searches.square().sum(-3)
    energy = functional.avg_pool2d(squares, exemplars.shape[-1], 1, divisor_override=1)
    return correlate(units, searches) * energy.clamp(min=1e-12).rsqrt()


def cell_weights(side: int, focus: float) -> Tensor:
    """Return Gaussian weights that count an exemplar's middle above its context.

    Args:
        side: Of the exemplar's map, in cells.
        focus: The Gaussian's deviation, in cells. Infinity weighs all cells alike.

    Returns:
        Weights that add up to 1; (side, side).

    >>> cell_weights(3, focus=1)[1]
    tensor([0.1238, 0.2042, 0.1238])
    """
    squares = (torch.arange(side) - (side - 1) / 2) ** 2
    weights = (-(squares[:, None] + squares) / (2 * focus**2)).exp()
    return weights / weights.sum()


def cellwise(exemplars: Tensor, searches: Tensor, weights: Tensor) -> Tensor:
    """Average the cosines between an exemplar's cells and those of every window of a search map.

    A few cells with a large norm can then not decide a match.

    Args:
        exemplars: (…, channels, k, k).
        searches: (…, channels, s, s).
        weights: Each exemplar cell's share of the mean; (k, k).

    Returns:
        Means from −1 to 1; (…, s − k + 1, s − k + 1).

    >>> search = torch.tensor([[[100.0, 1.0], [1.0, -1.0]]])
    >>> cellwise(torch.ones(1, 2, 2), search, cell_weights(2, math.inf))
    tensor([[0.5000]])
    """
    weighted = functional.normalize(exemplars, dim=-3) * weights
    return correlate(weighted, functional.normalize(searches, dim=-3))


class Response(nn.Module):
    """Compares embeddings: gain · similarity + bias.

    Args:
        kind: The similarity. `plain` is the papers' dot product, and the `COSINES` are ours.
            `standardised` is the dot product with mean 0 and variance 1 over a batch, or over a
            frame's scales: SiamVGG's authors end with a batch norm, and leave it in training mode
            while tracking.
        exemplar_cells: The side of an exemplar's map.
        focus: For `cellwise`, as in `cell_weights`. None weighs all cells alike.
    """

    weights: Tensor

    def __init__(self, kind: str, exemplar_cells: int, focus: float | None = None) -> None:
        super().__init__()
        self.kind = kind
        self.gain = nn.Parameter(torch.ones(1))
        self.bias = nn.Parameter(torch.zeros(1))
        weights = cell_weights(exemplar_cells, focus or math.inf)
        self.register_buffer("weights", weights, persistent=False)

    def forward(self, exemplars: Tensor, searches: Tensor) -> Tensor:
        if self.kind == "cellwise":
            maps = cellwise(exemplars, searches, self.weights)
        elif self.kind == "cosine":
            maps = cosine(exemplars, searches)
        else:
            maps = correlate(exemplars, searches)
        if self.kind == "standardised":
            maps = functional.layer_norm(maps, maps.shape[-3:])
        return self.gain * maps + self.bias


class SiameseNetwork(nn.Module):
    """A backbone that embeds both crops, and the response that compares them."""

    def __init__(
        self,
        name: str,
        batch_norm: bool = False,
        response: str = "cosine",
        focus: float | None = None,
    ) -> None:
        super().__init__()
        self.backbone = BACKBONES[name](batch_norm)
        self.response = Response(response, EXEMPLAR_CELLS[name], focus)
