"""A linear filter that keeps learning to tell the target from what surrounds it.

As in DiMP (Bhat et al., 2019), it takes steepest-descent steps on remembered frames, and scores
below zero on the background cost nothing.
"""

import torch
from torch import Tensor
from torch.nn import functional

from trackbench_trackers.realtime.network import FILTERED

KERNEL = 5
RIDGE = 0.05
BACKGROUND = 0.05  # Cells with a smaller label.


class OnlineFilters:
    """A filter for each of `slots` videos, with a memory of maps of `side` cells.

    Attributes:
        maps: (slots, memory, cells, channels).
        labels: (slots, memory, cells).
        shares: The weight of each remembered map; (slots, memory).
        is_learning: 1 for the slots that `learn` may change; (slots,).
    """

    def __init__(self, slots: int, memory: int, side: int, device: torch.device) -> None:
        self._side = side
        self.maps = torch.zeros(slots, memory, side**2, FILTERED, device=device)
        self.labels = torch.zeros(slots, memory, side**2, device=device)
        self.shares = torch.zeros(slots, memory, device=device)
        self.is_learning = torch.zeros(slots, device=device)
        self.weights = torch.zeros(slots, KERNEL**2, FILTERED, device=device)

    def scores(self, maps: Tensor, weights: Tensor) -> Tensor:
        """Convolve maps (slots, n, cells, channels); -> (slots, n, cells)."""
        slots, count, cells, _ = maps.shape
        # One matrix product serves all taps; `fold` then shifts and adds them.
        taps = (weights @ maps.flatten(1, 2).mT).view(slots, KERNEL**2, count, cells)
        stacked = taps.transpose(1, 2).reshape(slots, count * KERNEL**2, cells)
        return functional.fold(stacked, self._side, KERNEL, padding=KERNEL // 2).flatten(2)

    def _gradient(self, residuals: Tensor) -> Tensor:
        """The transpose of `scores` on the memory; (slots, memory, cells) -> as `weights`."""
        slots, count, cells = residuals.shape
        square = residuals.view(slots, count, self._side, self._side)
        taps = functional.unfold(square, KERNEL, padding=KERNEL // 2).view(slots, count, -1, cells)
        return taps.transpose(1, 2).flatten(2) @ self.maps.flatten(1, 2)

    def learn(self, steps: int) -> None:
        """Each step has the length that would be exact if no score crossed zero."""
        scores, is_target = self.scores(self.maps, self.weights), self.labels > BACKGROUND
        for _ in range(steps):
            counted = self.shares[..., None] * (is_target | (scores > 0))
            gradient = self._gradient(counted * (scores - self.labels)) + RIDGE * self.weights
            change, slope = self.scores(self.maps, gradient), gradient.square().sum((1, 2))
            curvature = (counted * change.square()).sum((1, 2)) + RIDGE * slope
            length = (self.is_learning * slope / curvature.clamp(min=1e-12))[:, None, None]
            self.weights -= length * gradient
            scores -= length * change
