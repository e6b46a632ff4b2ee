"""The layers that learn while tracking: fc4, fc5 and a fresh fc6."""

import copy
import math

import torch
from torch import Tensor, nn
from torch.nn import functional

from trackbench_trackers.mdcnn.network import HIDDEN, linear
from trackbench_trackers.training.optimisers import at_rates, published_sgd

POSITIVES, NEGATIVES = 32, 96  # in a batch
MINED_FROM = 1024
FC6_RATE = 10
GRADIENT_LIMIT = 10


def classification_loss(positives: Tensor, negatives: Tensor) -> Tensor:
    """Return the softmax cross-entropy of samples on and off the target.

    Args:
        positives, negatives: Logits (n, 2), in which column 0 is background and 1 is target.

    Returns:
        The mean over all samples.

    >>> classification_loss(torch.zeros(1, 2), torch.zeros(3, 2))  # log 2
    tensor(0.6931)
    """
    logits = torch.cat([positives, negatives]).float()
    is_target = torch.arange(len(logits), device=logits.device) < len(positives)
    return functional.cross_entropy(logits, is_target.long())


class Classifier:
    """Tells one target from its background, with matrix products in `dtype`."""

    def __init__(self, shared: nn.Sequential, device: torch.device, dtype: torch.dtype) -> None:
        self._shared, self._fc6 = copy.deepcopy(shared), linear(HIDDEN, 2)
        self._layers = nn.Sequential(self._shared, self._fc6).to(device)
        self._autocast = torch.autocast(device.type, dtype, enabled=dtype != torch.float32)

    @torch.no_grad()
    def scores(self, features: Tensor) -> Tensor:
        """Return the raw target logit, without dropout; (n, features) -> (n,)."""
        with self._autocast:
            logits: Tensor = self._layers.eval()(features)
        return logits[:, 1].float()

    def optimiser(self, rate: float) -> torch.optim.Optimizer:
        """Make an optimiser in which the fresh fc6 learns faster than the shared layers."""
        return published_sgd(at_rates({self._shared: rate, self._fc6: FC6_RATE * rate}))

    def learn(
        self, optimiser: torch.optim.Optimizer, positives: Tensor, negatives: Tensor, steps: int
    ) -> None:
        """Take steps, each on the next positives and the hardest of the next 1,024 negatives."""
        if not (len(positives) and len(negatives)):
            return
        for some, candidates in zip(
            _shuffled(len(positives), steps, POSITIVES),
            _shuffled(len(negatives), steps, MINED_FROM),
            strict=True,
        ):
            mined = negatives.index_select(0, candidates.to(negatives.device))
            batch = torch.cat([positives[some], mined[self.scores(mined).topk(NEGATIVES).indices]])
            with self._autocast:
                logits = self._layers.train()(batch)
            optimiser.zero_grad()
            torch.autograd.backward(classification_loss(logits[:POSITIVES], logits[POSITIVES:]))
            nn.utils.clip_grad_norm_(self._layers.parameters(), GRADIENT_LIMIT)
            optimiser.step()


def _shuffled(count: int, steps: int, size: int) -> Tensor:
    """Return indices from repeated shuffles; (steps, size)."""
    shuffles = [torch.randperm(count) for _ in range(math.ceil(steps * size / count))]
    return torch.cat(shuffles)[: steps * size].view(steps, size)
