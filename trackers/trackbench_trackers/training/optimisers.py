"""Optimisers and rate schedules that several recipes use."""

from collections.abc import Mapping
from typing import Any

import torch
from torch import nn

Groups = list[dict[str, Any]]


def at_rates(rates: Mapping[nn.Module, float]) -> Groups:
    """Group each module's parameters with its own learning rate."""
    return [{"params": module.parameters(), "lr": rate} for module, rate in rates.items()]


def published_sgd(groups: Groups) -> torch.optim.SGD:
    """Make SGD with the momentum and weight decay that all the papers here use."""
    optimiser = torch.optim.SGD(groups, momentum=0.9, weight_decay=5e-4, fused=True)
    # The fused step would leave them uninitialised if float16 overflows in the first step.
    for group in optimiser.param_groups:
        for weight in group["params"]:
            optimiser.state[weight]["momentum_buffer"] = torch.zeros_like(weight)
    return optimiser


def hold_then_decay(progress: float) -> float:
    """Hold the learning rate for half of the steps, and then lower it linearly to zero.

    Args:
        progress: The share of the steps that is done.

    Returns:
        What multiplies the rate.

    >>> [hold_then_decay(progress) for progress in (0.25, 0.5, 0.75)]
    [1.0, 1.0, 0.5]
    """
    return min(1.0, 2 * (1 - progress))
