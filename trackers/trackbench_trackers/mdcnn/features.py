"""Two ways to extract boxes: convolve a crop of each, or pool them all from one search region."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor
from torch.nn import functional

from trackbench import Image
from trackbench_trackers.inference.crops import crop
from trackbench_trackers.inference.geometry import STRIDE_PX
from trackbench_trackers.inference.layers import as_batch
from trackbench_trackers.mdcnn.boxes import Boxes
from trackbench_trackers.mdcnn.network import GRID, TrunkGeometry

Trunk = Callable[[Tensor], Tensor]

GREY = (128.0,) * 3
CROP_PIXELS_AT_ONCE = 1_500_000
NEAR_REGION_PX = 203  # holds every candidate while tracking succeeds
_STEPS = np.arange(GRID) - GRID // 2
GRID_POINTS = np.stack(np.meshgrid(_STEPS, _STEPS), axis=-1).reshape(-1, 2)


def crops(image: Image, boxes: Boxes, geometry: TrunkGeometry) -> Tensor:
    """Each box with its context, warped to a square; (n, 3, side, side)."""
    patches = np.empty((len(boxes), geometry.crop_px, geometry.crop_px, 3), dtype=np.uint8)
    for patch, (x, y, width, height) in zip(patches, boxes, strict=True):
        extent = (width * geometry.context, height * geometry.context)
        patch[:] = crop(image, (x, y), extent, geometry.crop_px, GREY)
    return as_batch(patches)


def flattened(cells: Tensor) -> Tensor:
    """(n, channels, 3, 3) as fc4 reads it: cell by cell, the order in which `pool` gathers."""
    return cells.permute(0, 2, 3, 1).flatten(1)


@dataclass(frozen=True)
class SearchRegion:
    """A square of `side_px` around `target`, in which that has the geometry's size."""

    target: Boxes
    geometry: TrunkGeometry
    side_px: int

    @cached_property
    def _unit(self) -> NDArray[np.float64]:
        size = self.target[2:]
        sides = size if self.geometry.is_warped else np.full(2, np.sqrt(size.prod()))
        return np.asarray(sides / self.geometry.target_px)

    def pixels(self, image: Image) -> Tensor:
        (x, y), (width, height) = self.target[:2], self._unit * self.side_px
        return as_batch(crop(image, (x, y), (width, height), self.side_px, GREY)[None])

    def cells(self, boxes: Boxes) -> NDArray[np.float32]:
        """Column and row in the region's map of each box's 3×3 points; (n, 9, 2)."""
        points = boxes[:, None, :2] + GRID_POINTS * self.geometry.spacing * boxes[:, None, 2:]
        inside = (points - self.target[:2]) / self._unit + self.side_px / 2
        return ((inside - self.geometry.first_cell_px) / STRIDE_PX).astype(np.float32)

    def covers(self, boxes: Boxes) -> NDArray[np.bool_]:
        """Whether the map has a box's points. Of a box larger than the map, the centre will do."""
        room = self.side_px / 2 - self.geometry.first_cell_px
        margins = np.minimum(self.geometry.spacing * boxes[:, 2:] / self._unit, room / 2)
        reach = np.abs(boxes[:, :2] - self.target[:2]) / self._unit + margins
        return np.asarray((reach <= room).all(axis=1))


def pool(maps: Tensor, cells: Tensor) -> Tensor:
    """Interpolate maps (m, c, side, side) at cells (m, n, 9, 2); -> (m · n, 9 · c)."""
    count, channels, side, _ = maps.shape
    cells = cells.clamp(0, side - 1.001)
    corner = cells.floor()
    right, down = (cells - corner).unbind(-1)
    weights = (
        torch.stack([1 - down, down], -1)[..., None]
        * torch.stack([1 - right, right], -1)[..., None, :]
    )
    rows = corner[..., 1] + side * torch.arange(count, device=maps.device)[:, None, None]
    first = (rows * side + corner[..., 0]).long().reshape(-1, 1)
    neighbours = first + first.new_tensor([0, 1, side, side + 1])
    # A weighted sum of four rows of a table; several times as fast as grid_sample.
    table = maps.permute(0, 2, 3, 1).reshape(-1, channels).float()
    sums = functional.embedding_bag(
        neighbours, table, mode="sum", per_sample_weights=weights.reshape(-1, 4)
    )
    return sums.view(-1, GRID**2 * channels)


class CropFeatures:
    """The published way. It can extract any box of the image."""

    def __init__(self, trunk: Trunk, geometry: TrunkGeometry, image: Image, *_: Any) -> None:
        self._trunk, self._geometry, self._image = trunk, geometry, image

    def covers(self, boxes: Boxes) -> NDArray[np.bool_]:
        return np.ones(len(boxes), dtype=np.bool_)

    def extract(self, boxes: Boxes) -> Tensor:
        """(n, 4) -> (n, features), for n > 0"""
        chunks = np.array_split(
            boxes, 1 + len(boxes) * self._geometry.crop_px**2 // CROP_PIXELS_AT_ONCE
        )
        cells = [self._trunk(crops(self._image, chunk, self._geometry)) for chunk in chunks]
        return flattened(torch.cat(cells))


class PooledFeatures:
    """Convolves the region around `target` once. It can extract the boxes that it `covers`.

    A geometry with a scale step also gets a small map for each power of that step in `levels`.
    """

    def __init__(
        self,
        trunk: Trunk,
        geometry: TrunkGeometry,
        image: Image,
        target: Boxes,
        levels: tuple[int, ...],
    ) -> None:
        self._regions = [SearchRegion(target, geometry, geometry.region_px)]
        self._maps = [trunk(self._regions[0].pixels(image))]
        if geometry.scale_step and levels:
            zooms = geometry.scale_step ** np.array(levels, dtype=np.float64)
            near = [
                SearchRegion(target * (1, 1, zoom, zoom), geometry, NEAR_REGION_PX)
                for zoom in zooms
            ]
            self._regions += near
            self._maps += trunk(torch.cat([region.pixels(image) for region in near])).split(1)

    def covers(self, boxes: Boxes) -> NDArray[np.bool_]:
        return self._regions[0].covers(boxes)

    def extract(self, boxes: Boxes) -> Tensor:
        """(n, 4) -> (n, features), each from the map that is nearest to it in scale."""
        areas = boxes[:, 2:].prod(axis=1)
        mismatches = [
            np.where(region.covers(boxes), np.abs(np.log(areas / region.target[2:].prod())), np.inf)
            for region in self._regions
        ]
        nearest, first = np.argmin(mismatches, axis=0), self._maps[0]
        features = first.new_empty(len(boxes), GRID**2 * first.shape[1])
        for index, (region, maps) in enumerate(zip(self._regions, self._maps, strict=True)):
            chosen = np.flatnonzero(nearest == index)
            cells = torch.from_numpy(region.cells(boxes[chosen])).to(maps.device)
            features[chosen] = pool(maps, cells[None])
        return features
