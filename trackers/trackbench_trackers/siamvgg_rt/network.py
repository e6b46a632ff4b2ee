"""VGG-16's first four blocks, and a head that finds the exemplar's box in a search crop."""

from collections import OrderedDict

import torch
from torch import Tensor, nn
from torch.nn import functional

from trackbench_trackers.inference.geometry import STRIDE_PX
from trackbench_trackers.inference.layers import without_batch_norm
from trackbench_trackers.weights.loading import NetworkLoader
from trackbench_trackers.weights.vgg16 import vgg_blocks

SKIP_FROM = "conv8"  # Its input, the pooled conv7, joins conv10's output.
CHANNELS = 256 + 512
MATCHED_CHANNELS, APPEARANCE_CHANNELS, TOWER_CHANNELS, FILTER_CHANNELS = 128, 46, 96, 128
GRID = 7
GRID_CONTEXT = 1.15
DILATIONS = (1, 2, 3, 2, 1)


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

    def __init__(self) -> None:
        super().__init__()
        width = MATCHED_CHANNELS + APPEARANCE_CHANNELS
        self.project = nn.Sequential(nn.Conv2d(CHANNELS, width, 1), nn.BatchNorm2d(width))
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
        extents = sizes_px[:, None, None] / (projected.shape[-1] * STRIDE_PX)
        points = functional.grid_sample(
            projected[:, :MATCHED_CHANNELS].float(),
            grid * extents,
            padding_mode="border",
            align_corners=False,
        )
        return functional.normalize(points.flatten(2).mT, dim=2)

    def forward(
        self, template: Tensor, sizes_px: Tensor, projected: Tensor
    ) -> tuple[Tensor, Tensor]:
        """Return each cell's logit (n, side, side) and its box's corners (n, 4, side, side)."""
        count, _, side, _ = projected.shape
        cells = projected.flatten(2).mT
        similarity = functional.normalize(cells[..., :MATCHED_CHANNELS], dim=2) @ template.mT.to(
            cells.dtype
        )
        aspect = (sizes_px[:, 0] / sizes_px[:, 1]).log()[:, None, None].expand(-1, side**2, -1)
        inputs = torch.cat(
            [3 * similarity, cells[..., MATCHED_CHANNELS:].relu(), aspect.to(cells.dtype)], 2
        )
        hidden = self.tower(inputs.view(count, side, side, -1).permute(0, 3, 1, 2))
        with torch.autocast(hidden.device.type, enabled=False):  # 16 bits are too few for an edge.
            outputs = self.output(hidden.float())
        distances, centres = outputs[:, 1:].exp() * STRIDE_PX, cell_centres(side, outputs.device)
        return outputs[:, 0], torch.cat(
            [centres - distances[:, :2], centres + distances[:, 2:]], dim=1
        )


class RealTimeNetwork(nn.Module):
    """The backbone, the box head, and `reduce`, which makes the online filter's features."""

    def __init__(self) -> None:
        super().__init__()
        self.backbone = vgg_blocks(4, padded=True)
        self.head = BoxHead()
        self.reduce = nn.Conv2d(CHANNELS, FILTER_CHANNELS, 1).requires_grad_(False)

    def freeze(self) -> None:
        """Fold the head's batch norms into its convolutions, and stop all learning."""
        head = self.head
        head.project, head.tower = without_batch_norm(head.project), without_batch_norm(head.tower)
        for part in (head, self.reduce):
            part.to(memory_format=torch.channels_last)  # type: ignore[call-overload]
        self.requires_grad_(False)


LOADER = NetworkLoader("siamvgg-rt", RealTimeNetwork)
