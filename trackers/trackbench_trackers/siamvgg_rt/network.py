"""A frozen backbone, and a head that finds the exemplar's box in a search crop."""

from collections import OrderedDict
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import torch
from torch import Tensor, nn
from torch.nn import functional

from trackbench_trackers.inference.geometry import STRIDE_PX
from trackbench_trackers.inference.layers import split_at, without_batch_norm
from trackbench_trackers.inference.precision import prepare
from trackbench_trackers.inference.quantisation import Calibration
from trackbench_trackers.weights import resnet18, vgg16
from trackbench_trackers.weights.loading import NetworkLoader

MATCHED_CHANNELS, APPEARANCE_CHANNELS, TOWER_CHANNELS, FILTER_CHANNELS = 128, 46, 96, 128
GRID = 7
GRID_CONTEXT = 1.15
DILATIONS = (1, 2, 3, 2, 1)
TOWER = "tower."  # begins the names of the tower's int8 ranges


@dataclass(frozen=True)
class Backbone:
    """An ImageNet network whose maps have a stride of 8.

    Attributes:
        find: Returns the file of its ImageNet weights, given the user's if there is one.
        fill: Puts that file's weights into the layers.
        skip_from: The layer whose input joins the output.
        channels: Of that input, and of the output.
    """

    name: str
    build: Callable[[], nn.Sequential]
    find: Callable[[Path | None], Path]
    fill: Callable[[nn.Sequential, Path], None]
    skip_from: str
    channels: tuple[int, int]


BACKBONES = {
    "siamvgg-rt": Backbone(
        "VGG-16",
        partial(vgg16.vgg_blocks, 4, padded=True),
        vgg16.find_vgg16,
        vgg16.start_from_imagenet,
        skip_from="conv8",
        channels=(256, 512),
    ),
    "resnet-rt": Backbone(
        "ResNet-18",
        resnet18.resnet_layers,
        resnet18.find_resnet18,
        resnet18.start_from_imagenet,
        skip_from="layer3_0",
        channels=(128, 256),
    ),
}


def cell_centres(side: int, device: torch.device) -> Tensor:
    """Return where a map's cells lie in the crop that it was made from.

    Args:
        side: Of the map, in cells.
        device: Where to put the result.

    Returns:
        x and y in the crop's pixels; (2, side, side).

    >>> cell_centres(2, torch.device("cpu"))[0].tolist()
    [[4.0, 12.0], [4.0, 12.0]]
    """
    line = (torch.arange(side, device=device) + 0.5) * STRIDE_PX
    return torch.stack(torch.meshgrid(line, line, indexing="xy"))


class BoxHead(nn.Module):
    """Compares 7×7 points of the exemplar's box with every cell, and reads a box off that pattern.

    The points are spread over the box whatever its shape, so each always means the same part of it.
    """

    def __init__(self, channels: int) -> None:
        super().__init__()
        width = MATCHED_CHANNELS + APPEARANCE_CHANNELS
        self.project = nn.Sequential(nn.Conv2d(channels, width, 1), nn.BatchNorm2d(width))
        layers: OrderedDict[str, nn.Module] = OrderedDict()
        channels = GRID**2 + APPEARANCE_CHANNELS + 1
        for number, dilation in enumerate(DILATIONS, start=1):
            layers[f"conv{number}"] = nn.Conv2d(channels, TOWER_CHANNELS, 3, 1, dilation, dilation)
            layers[f"norm{number}"] = nn.BatchNorm2d(TOWER_CHANNELS)
            layers[f"relu{number}"] = nn.ReLU(inplace=True)
            channels = TOWER_CHANNELS
        self.tower = nn.Sequential(layers)
        self.output = nn.Conv2d(TOWER_CHANNELS, 5, 1)
        nn.init.normal_(self.output.weight, std=0.01)
        self.output.bias = nn.Parameter(torch.tensor([-3.0, 1, 1, 1, 1]))

    def template(self, projected: Tensor, sizes_px: Tensor) -> Tensor:
        """Sample unit vectors at the points of centred boxes of `sizes_px` (n, 2); (n, 49, 128)."""
        line = torch.linspace(-GRID_CONTEXT, GRID_CONTEXT, GRID, device=projected.device)
        grid = torch.stack(torch.meshgrid(line, line, indexing="xy"), dim=-1)
        side = projected.shape[-1]
        extents, outermost = sizes_px[:, None, None] / (side * STRIDE_PX), 1 - 1 / side
        points = functional.grid_sample(
            projected[:, :MATCHED_CHANNELS].float(),
            (grid * extents).clamp(-outermost, outermost),
            align_corners=False,
        )
        return functional.normalize(points.flatten(2).mT, dim=2)

    def forward(
        self, template: Tensor, sizes_px: Tensor, projected: Tensor
    ) -> tuple[Tensor, Tensor]:
        """Return each cell's logit (n, side, side) and its box's corners (n, 4, side, side)."""
        return self.read(self.tower(self.compare(template, sizes_px, projected)))

    def compare(self, template: Tensor, sizes_px: Tensor, projected: Tensor) -> Tensor:
        """Return the tower's input: each cell's cosines, its appearance, and the aspect ratio."""
        count, _, side, _ = projected.shape
        cells = projected.flatten(2).mT
        similarity = functional.normalize(cells[..., :MATCHED_CHANNELS], dim=2) @ template.mT.to(
            cells.dtype
        )
        aspect = (sizes_px[:, 0] / sizes_px[:, 1]).log()[:, None, None].expand(-1, side**2, -1)
        inputs = torch.cat(
            [3 * similarity, cells[..., MATCHED_CHANNELS:].relu(), aspect.to(cells.dtype)], 2
        )
        return inputs.view(count, side, side, -1).permute(0, 3, 1, 2)

    def fast_tower(
        self, calibration: Calibration, precision: str, shape: tuple[int, int, int]
    ) -> Callable[[Tensor], Tensor]:
        """Return the frozen tower, in int8 if the backbone is and the weights have its ranges.

        The first convolution stays in float32, since cosines can be negative. `shape` is the
        number of maps, and their height and width.
        """
        ranges = {k.removeprefix(TOWER): v for k, v in calibration.items() if k.startswith(TOWER)}
        if precision != "int8" or not ranges:
            return self.tower
        (count, *sides), (first, rest) = shape, split_at(self.tower, "conv2")
        on_integers = prepare(
            rest, ranges, "int8", torch.device("cpu"), (count, TOWER_CHANNELS, *sides)
        )
        return lambda compared: on_integers(first(compared))

    def read(self, hidden: Tensor) -> tuple[Tensor, Tensor]:
        """Turn the tower's output into what `forward` returns."""
        with torch.autocast(hidden.device.type, enabled=False):  # 16 bits are too few for an edge.
            outputs = self.output(hidden.float())
        distances = outputs[:, 1:].exp() * STRIDE_PX
        centres = cell_centres(outputs.shape[-1], outputs.device)
        return outputs[:, 0], torch.cat(
            [centres - distances[:, :2], centres + distances[:, 2:]], dim=1
        )


class RealTimeNetwork(nn.Module):
    """The backbone, the box head, and `reduce`, which makes the online filter's features."""

    def __init__(self, name: str) -> None:
        super().__init__()
        channels = sum(BACKBONES[name].channels)
        self.backbone = BACKBONES[name].build()
        self.head = BoxHead(channels)
        self.reduce = nn.Conv2d(channels, FILTER_CHANNELS, 1).requires_grad_(False)

    def freeze(self) -> None:
        """Fold the head's batch norms into its convolutions, and stop all learning."""
        head = self.head
        head.project, head.tower = without_batch_norm(head.project), without_batch_norm(head.tower)
        for part in (head, self.reduce):
            part.to(memory_format=torch.channels_last)  # type: ignore[call-overload]
        self.requires_grad_(False)


LOADERS = {name: NetworkLoader(name, partial(RealTimeNetwork, name)) for name in BACKBONES}
