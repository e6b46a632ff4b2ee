"""The shared layers of MDNet (Nam and Han, 2016) and of the salience multi-domain CNN."""

import copy
from collections import OrderedDict
from dataclasses import dataclass
from functools import partial

from torch import Tensor, nn

from trackbench_trackers.inference.layers import Standardise
from trackbench_trackers.weights.vgg16 import vgg_blocks

GRID = 3
HIDDEN = 512
PYTORCH_CONTEXT = 1 + 32 / 107
# Channels, kernel and stride of VGG-M's first three convolutions.
VGG_M = ((96, 7, 2), (256, 5, 2), (512, 3, 1))


class ResponseNorm(nn.LocalResponseNorm):
    """Normalises in float32, since the square of an activation above 255 overflows float16."""

    def forward(self, input: Tensor) -> Tensor:
        return super().forward(input.float()).to(input.dtype)


RESPONSE_NORMS = {
    "pytorch": partial(ResponseNorm, 2),
    "matconvnet": partial(ResponseNorm, 5, alpha=5e-4, k=2),
}


@dataclass(frozen=True)
class TrunkGeometry:
    """How boxes relate to a trunk's input and output. Its maps have a stride of 8.

    Attributes:
        crop_px: Side of the crop of one box.
        context: By how much that box is enlarged first.
        target_px: Size of the target in a search region.
        is_warped: Whether it is stretched to a square there, as in a crop.
        region_px: Side of the search region.
        first_cell_px: Where in the region the centre of the map's first cell lies.
        spacing: Between a box's 3×3 points, in units of its size.
        scale_step: If those points lie too close to tell a box's size, further maps are made at
            scales this far apart.
    """

    crop_px: int
    context: float
    target_px: float
    is_warped: bool
    region_px: int
    first_cell_px: float
    spacing: float
    scale_step: float | None


class MultiDomainNetwork(nn.Module):
    """`trunk` takes a crop to 3×3 cells, and `shared` (fc4, fc5) takes those to 512 numbers."""

    def __init__(
        self, name: str, response_norm: str | None = None, context: float = PYTORCH_CONTEXT
    ) -> None:
        super().__init__()
        self.design = {"response_norm": response_norm, "context": context}
        if name == "mdnet":
            self.trunk, channels, side = _vgg_m(response_norm), VGG_M[-1][0], 107 / context
            # A crop's cells lie 16 pixels apart and see 75, so a map holds exactly the same cells.
            self.geometry = TrunkGeometry(107, context, side, True, 411, 37.5, 16 / side, 1.05)
        else:
            self.trunk, channels = vgg_blocks(4, padded=True), 256
            self.trunk.add_module("conv11", nn.Conv2d(512, channels, 1))
            self.trunk.add_module("grid", nn.AdaptiveAvgPool2d(GRID))
            self.geometry = TrunkGeometry(224, context, 60, False, 256, 4, context / GRID, None)
        self.shared = nn.Sequential(
            OrderedDict(
                fc4=linear(channels * GRID**2, HIDDEN, 0.1),
                relu4=nn.ReLU(),
                dropout4=nn.Dropout(),
                fc5=linear(HIDDEN, HIDDEN, 0.1),
                relu5=nn.ReLU(),
                dropout5=nn.Dropout(),
            )
        )

    def dense_trunk(self) -> nn.Sequential:
        """Return the trunk for a whole search region, with the same weights."""
        layers = OrderedDict(self.trunk.named_children())
        if "grid" in layers:
            layers["grid"] = nn.AvgPool2d(3, stride=1, padding=1)
        else:
            layers["pool2"] = nn.MaxPool2d(3, stride=1)
            layers["conv3"] = dilated = copy.copy(layers["conv3"])
            dilated.dilation = (2, 2)  # type: ignore[assignment]
        return nn.Sequential(layers)


def linear(inputs: int, outputs: int, bias: float = 0) -> nn.Linear:
    """Make a fully connected layer with MDNet's starting weights."""
    layer = nn.Linear(inputs, outputs)
    nn.init.normal_(layer.weight, std=0.01)
    nn.init.constant_(layer.bias, bias)
    return layer


def _vgg_m(response_norm: str | None) -> nn.Sequential:
    layers: OrderedDict[str, nn.Module] = OrderedDict(standardise=Standardise())
    channels = 3
    for number, (width, kernel, stride) in enumerate(VGG_M, start=1):
        layers[f"conv{number}"] = nn.Conv2d(channels, width, kernel, stride)
        layers[f"relu{number}"] = nn.ReLU(inplace=True)
        if number < 3 and response_norm:
            layers[f"norm{number}"] = RESPONSE_NORMS[response_norm]()
        if number < 3:
            layers[f"pool{number}"] = nn.MaxPool2d(3, 2)
        channels = width
    return nn.Sequential(layers)
