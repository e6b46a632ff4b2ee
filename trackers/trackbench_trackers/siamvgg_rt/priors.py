"""Where the target is expected: near its last place, in its last shape, and not on a look-alike."""

import torch
from torch import Tensor

from trackbench_trackers.siamvgg_rt.recipes import SEARCH_PX

LABEL_PX = 9.0
SHAPE_PENALTY = 0.2
# In a crop, where a square target spans 44 pixels.
LOOK_ALIKE_PX = 14.0
LOOK_ALIKE_APART_PX = 30.0


def gaussian_labels(cells: Tensor, centres: Tensor) -> Tensor:
    """Return the scores that the filter should give: a Gaussian of `LABEL_PX` on the target.

    Args:
        cells: x and y of each cell, in the crop's pixels; (cells, 2).
        centres: x and y of the target in each crop; (n, 2).

    Returns:
        Labels from 0 to 1; (n, cells).

    >>> gaussian_labels(torch.tensor([[4.0, 4.0], [13.0, 4.0]]), torch.tensor([[4.0, 4.0]]))
    tensor([[1.0000, 0.6065]])
    """
    return (-(cells - centres[:, None]).square().sum(2) / (2 * LABEL_PX**2)).exp()


def jump_penalty(cells: Tensor, weight: float) -> Tensor:
    """Return what multiplies each cell's score: a Hann window, blended with a flat one.

    Args:
        cells: x and y of each cell, in the crop's pixels; (cells, 2).
        weight: The Hann window's share.

    Returns:
        1 in the crop's middle, and 1 − `weight` at its edge; (cells,).

    >>> jump_penalty(torch.tensor([[88.0, 88.0], [44.0, 88.0], [0.0, 88.0]]), 0.4)
    tensor([1.0000, 0.8000, 0.6000])
    """
    hann = torch.cos((cells / SEARCH_PX - 0.5) * torch.pi).square().prod(1)
    return 1 - weight + weight * hann


def shape_penalty(sizes: Tensor, expected: Tensor) -> Tensor:
    """Return what multiplies a box's score, so that sudden changes of size count against it.

    Args:
        sizes: Width and height of each cell's box; (n, cells, 2).
        expected: Those of the target so far; (n, 2).

    Returns:
        exp(−`SHAPE_PENALTY` · (|log of the widths' ratio| + |log of the heights'|)); (n, cells).

    >>> shape_penalty(torch.tensor([[[40.0, 20.0], [80.0, 10.0]]]), torch.tensor([[40.0, 20.0]]))
    tensor([[1.0000, 0.7579]])
    """
    change = (sizes / expected[:, None]).log().abs().sum(2)
    return (-SHAPE_PENALTY * change).exp()


def best_elsewhere(cells: Tensor, scores: Tensor, centres: Tensor) -> Tensor:
    """Find the best cell that lies at least `LOOK_ALIKE_APART_PX` from the target.

    Args:
        cells: x and y of each cell, in the crop's pixels; (cells, 2).
        scores: (n, cells).
        centres: x and y of the target in each crop; (n, 2).

    Returns:
        That cell's x, y and score; (n, 3).

    >>> cells = torch.tensor([[4.0, 4.0], [12.0, 4.0], [60.0, 4.0]])
    >>> best_elsewhere(cells, torch.tensor([[1.0, 0.9, 0.5]]), cells[:1]).tolist()
    [[60.0, 4.0, 0.5]]
    """
    is_apart = (cells - centres[:, None]).square().sum(2) >= LOOK_ALIKE_APART_PX**2
    score, cell = torch.where(is_apart, scores, 0).max(1)
    return torch.cat([cells[cell], score[:, None]], dim=1)


def look_alike_penalty(cells: Tensor, look_alikes: Tensor) -> Tensor:
    """Return what multiplies each cell's score, so that a known look-alike's place counts less.

    Args:
        cells: x and y of each cell, in the crop's pixels; (cells, 2).
        look_alikes: x and y of the one in each crop, and by how much its score is lowered; (n, 3).

    Returns:
        1 less a Gaussian of `LOOK_ALIKE_PX` on the look-alike; (n, cells).

    >>> cells = torch.tensor([[4.0, 4.0], [84.0, 4.0]])
    >>> look_alike_penalty(cells, torch.tensor([[4.0, 4.0, 0.25]])).tolist()
    [[0.75, 1.0]]
    """
    squares = (cells - look_alikes[:, None, :2]).square().sum(2)
    return 1 - look_alikes[:, 2:] * (-squares / (2 * LOOK_ALIKE_PX**2)).exp()
