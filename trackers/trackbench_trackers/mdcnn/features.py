"""Two ways to get boxes' features: convolve a crop of each, or pool them all from one map."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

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
    """Cut out each box with its context, warped to a square; (n, 3, side, side)."""
    patches = np.empty((len(boxes), geometry.crop_px, geometry.crop_px, 3), dtype=np.uint8)
    for patch, (x, y, width, height) in zip(patches, boxes, strict=True):
        extent = (width * geometry.context, height * geometry.context)
        patch[:] = crop(image, (x, y), extent, geometry.crop_px, GREY)
    return as_batch(patches)


def flattened(cells: Tensor) -> Tensor:
    """Flatten (n, channels, 3, 3) for fc4: cell by cell, the order in which `pool` gathers."""
    return cells.permute(0, 2, 3, 1).flatten(1)


@dataclass(frozen=True)
class SearchRegion:
    """A square crop of `side_px` around `target`, scaled so that this has `geometry.target_px`."""

    target: Boxes
    geometry: TrunkGeometry
    side_px: int

    @cached_property
    def _unit(self) -> NDArray[np.float64]:
        size = self.target[2:]
        sides = size if self.geometry.is_warped else np.full(2, np.sqrt(size.prod()))
        return np.asarray(sides / self.geometry.target_px)

    def pixels(self, image: Image) -> Tensor:
        """Cut the search region out of an image; (1, 3, side, side)."""
        (x, y), (width, height) = self.target[:2], self._unit * self.side_px
        return as_batch(crop(image, (x, y), (width, height), self.side_px, GREY)[None])

    def cells(self, boxes: Boxes) -> NDArray[np.float32]:
        """Return the column and row in the map of each box's 3×3 points; (n, 9, 2)."""
        points = boxes[:, None, :2] + GRID_POINTS * self.geometry.spacing * boxes[:, None, 2:]
        inside = (points - self.target[:2]) / self._unit + self.side_px / 2
        return ((inside - self.geometry.first_cell_px) / STRIDE_PX).astype(np.float32)

    def covers(self, boxes: Boxes) -> NDArray[np.bool_]:
        """Return whether the map has each box's points or, if the box is larger, its centre."""
        room = self.side_px / 2 - self.geometry.first_cell_px
        margins = np.minimum(self.geometry.spacing * boxes[:, 2:] / self._unit, room / 2)
        reach = np.abs(boxes[:, :2] - self.target[:2]) / self._unit + margins
        return np.asarray((reach <= room).all(axis=1))


def pool(maps: Tensor, cells: Tensor) -> Tensor:
    """Interpolate maps bilinearly at each box's 3×3 points.

    Args:
        maps: (m, channels, side, side).
        cells: Column and row of the points of n boxes in each map; (m, n, 9, 2).

    Returns:
        Each box's features, point by point; (m · n, 9 · channels).

    >>> maps = torch.tensor([[[[0.0, 2.0], [4.0, 6.0]]]])
    >>> pool(maps, torch.full((1, 1, 9, 2), 0.5))
    tensor([[3., 3., 3., 3., 3., 3., 3., 3., 3.]])
    """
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


class CropExtractor:
    """Convolves a crop of each box, as published. It covers every box in the image."""

    def __init__(self, trunk: Trunk, geometry: TrunkGeometry, image: Image) -> None:
        self._trunk, self._geometry, self._image = trunk, geometry, image

    def covers(self, boxes: Boxes) -> NDArray[np.bool_]:
        return np.ones(len(boxes), dtype=np.bool_)

    def extract(self, boxes: Boxes) -> Tensor:
        """Return the features of at least one box; (n, 4) -> (n, features)."""
        chunks = np.array_split(
            boxes, 1 + len(boxes) * self._geometry.crop_px**2 // CROP_PIXELS_AT_ONCE
        )
        cells = [self._trunk(crops(self._image, chunk, self._geometry)) for chunk in chunks]
        return flattened(torch.cat(cells))


class PooledExtractor:
    """Convolves the search region around `target` once, and pools the boxes that it `covers`.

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
        """Pool each box from the map that is nearest to it in scale; (n, 4) -> (n, features)."""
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
