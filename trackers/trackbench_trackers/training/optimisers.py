"""Optimisers and rate schedules that several recipes use."""

from collections.abc import Mapping
from typing import Any

import torch
from torch import nn

Groups = list[dict[str, Any]]


def at_rates(rates: Mapping[nn.Module, float]) -> Groups:
    """Each module's parameters, with its own learning rate."""
    return [{"params": module.parameters(), "lr": rate} for module, rate in rates.items()]


def published_sgd(groups: Groups) -> torch.optim.SGD:
    """With the momentum and weight decay that all the papers here use."""
    return torch.optim.SGD(groups, momentum=0.9, weight_decay=5e-4, fused=True)


def hold_then_decay(progress: float) -> float:
    """The rate holds for half of the run and then falls linearly to zero."""
    return min(1.0, 2 * (1 - progress))
