"""A linear filter that keeps learning to tell the target from what surrounds it.

As in DiMP (Bhat et al., 2019), it takes steepest-descent steps on remembered frames, and scores
below zero on the background cost nothing.
"""

from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from trackbench_trackers.inference.graphs import replayed
from trackbench_trackers.siamvgg_rt.network import FILTER_CHANNELS

KERNEL = 5
RIDGE = 0.05
BACKGROUND = 0.05  # Cells with a smaller label.
MEMORY = 16
LEARN_EVERY = 4  # accepted frames
STEPS, FIRST_ROUNDS = 2, 5
NEW_SHARE, FIRST_SHARE = 0.06, 0.25  # of the memory's weight. The first frame never has less.


class OnlineFilters:
    """Keeps a filter for each of `slots` videos, and a memory of square maps of `side` cells.

    Maps are (…, cells, channels), and their labels (…, cells). A filter w minimises
    Σ share · (score − label)² + `RIDGE` · |w|² over the remembered maps. A background cell counts
    only while its score is above zero.

    >>> filters = OnlineFilters(slots=1, side=2, device=torch.device("cpu"))
    >>> maps = torch.eye(4, FILTER_CHANNELS)[None]
    >>> filters.start(0, maps, labels=torch.tensor([[0.0, 1.0, 0.0, 0.0]]))
    >>> filters.scores(maps[None], filters.weights).argmax().item()
    1
    """

    def __init__(self, slots: int, side: int, device: torch.device) -> None:
        self.weights = torch.zeros(slots, KERNEL**2, FILTER_CHANNELS, device=device)
        self._side = side
        # The last place holds the newest frame, which has no share.
        self._maps = torch.zeros(slots, MEMORY + 1, side**2, FILTER_CHANNELS, device=device)
        self._labels = torch.zeros(slots, MEMORY + 1, side**2, device=device)
        self._shares = np.zeros((slots, MEMORY + 1), dtype=np.float32)
        self._active_shares = torch.zeros(slots, MEMORY + 1, device=device)
        self._accepted, self._first_counts = np.zeros((2, slots), dtype=np.int64)
        self._descend_again = replayed(self._descend, device)

    def start(self, slot: int, maps: Tensor, labels: Tensor) -> None:
        """Forget a slot's target, and learn a new one from crops of its first frame."""
        count = self._first_counts[slot] = len(maps)
        self._maps[slot, :count], self._labels[slot, :count] = maps, labels
        self._shares[slot, :count], self._shares[slot, count:] = 1 / count, 0
        self.weights[slot] = self._accepted[slot] = 0
        self._learn([slot], FIRST_ROUNDS)

    def hold(self, maps: Tensor, labels: Tensor) -> None:
        """Hold each slot's newest frame, until it is known whether the target was in it."""
        self._maps[:, -1], self._labels[:, -1] = maps, labels

    def accept(self, slots: Sequence[int]) -> None:
        """Note that the target was in these slots' held frames, and learn every fourth of them."""
        self._accepted[list(slots)] += 1
        due = [slot for slot in slots if self._accepted[slot] % LEARN_EVERY == 0]
        for slot in due:
            shares, first = self._shares[slot], self._first_counts[slot]
            place = first + (self._accepted[slot] // LEARN_EVERY - 1) % (MEMORY - first)
            for memory in (self._maps, self._labels):
                memory[slot, place] = memory[slot, -1]
            shares *= 1 - NEW_SHARE
            shares[place] = NEW_SHARE
            shares[:first] = np.maximum(shares[:first], FIRST_SHARE / first)
            shares /= shares.sum()
        if due:
            self._learn(due, 1)

    def scores(self, maps: Tensor, weights: Tensor) -> Tensor:
        """Convolve each slot's maps with its filter, with zero padding.

        Args:
            maps: (slots, n, cells, channels).
            weights: (slots, 25, channels).

        Returns:
            A score for each cell; (slots, n, cells).

        >>> filters = OnlineFilters(slots=1, side=2, device=torch.device("cpu"))
        >>> filters.scores(torch.ones(1, 1, 4, 3), torch.ones(1, 25, 3)).tolist()
        [[[12.0, 12.0, 12.0, 12.0]]]
        """
        slots, count, cells, _ = maps.shape
        # One matrix product serves all taps; `fold` then shifts and adds them.
        taps = (weights @ maps.flatten(1, 2).mT).view(slots, KERNEL**2, count, cells)
        stacked = taps.transpose(1, 2).reshape(slots, count * KERNEL**2, cells)
        return functional.fold(stacked, self._side, KERNEL, padding=KERNEL // 2).flatten(2)

    def _gradient(self, residuals: Tensor) -> Tensor:
        """Apply the transpose of `scores` on the memory; (slots, memory, cells) -> as `weights`."""
        slots, count, cells = residuals.shape
        square = residuals.view(slots, count, self._side, self._side)
        taps = functional.unfold(square, KERNEL, padding=KERNEL // 2).view(slots, count, -1, cells)
        return taps.transpose(1, 2).flatten(2) @ self._maps.flatten(1, 2)

    def _learn(self, slots: list[int], rounds: int) -> None:
        shares = np.zeros_like(self._shares)  # A slot without shares does not change.
        shares[slots] = self._shares[slots]
        self._active_shares.copy_(torch.from_numpy(shares), non_blocking=True)
        for _ in range(rounds):
            self._descend_again()

    def _descend(self) -> None:
        """Take steepest-descent steps, of the length that is exact if no score crosses zero."""
        scores, is_target = self.scores(self._maps, self.weights), self._labels > BACKGROUND
        is_learning = self._active_shares.any(1)
        for _ in range(STEPS):
            counted = torch.where(is_target | (scores > 0), self._active_shares[..., None], 0)
            gradient = self._gradient(counted * (scores - self._labels)) + RIDGE * self.weights
            change, slope = self.scores(self._maps, gradient), gradient.square().sum((1, 2))
            curvature = (counted * change.square()).sum((1, 2)) + RIDGE * slope
            length = torch.where(is_learning, slope / curvature.clamp(min=1e-12), 0)[:, None, None]
            self.weights -= length * gradient
            scores -= length * change
