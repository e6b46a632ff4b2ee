"""Muon (Jordan et al., 2024): momentum, with each layer's update made orthogonal.

torch's own takes only matrices and works in bfloat16, which most CPUs emulate slowly.
"""

from collections.abc import Iterable
from typing import Any

import torch
from torch import Tensor, nn

NEWTON_SCHULZ = (3.4445, -4.7750, 2.0315)


class Muon(torch.optim.Optimizer):
    """Optimises the weights of convolutions that start at random."""

    def __init__(self, weights: Iterable[nn.Parameter], rate: float, momentum: float = 0.9) -> None:
        super().__init__(weights, {"lr": rate, "momentum": momentum})

    @torch.no_grad()
    def step(self, closure: Any = None) -> Any:
        for group in self.param_groups:
            for weight in group["params"]:
                average = self.state[weight].setdefault("average", torch.zeros_like(weight))
                average.lerp_(weight.grad, 1 - group["momentum"])
                ahead = weight.grad.lerp(average, group["momentum"])
                weight.sub_(orthogonalised(ahead.flatten(1)).view(weight.shape), alpha=group["lr"])


def orthogonalised(matrix: Tensor) -> Tensor:
    """Move all singular values of a matrix near 1, by five Newton–Schulz steps.

    Args:
        matrix: Two-dimensional. A wide one is quicker than a tall one.

    Returns:
        A matrix with the same singular vectors.

    >>> values = orthogonalised(torch.tensor([[10.0, 0.0], [0.0, 1.0]])).diag()
    >>> [0.6 < value < 1.3 for value in values.tolist()]
    [True, True]
    """
    a, b, c = NEWTON_SCHULZ
    matrix = matrix / (matrix.square().sum().sqrt() + 1e-12)
    for _ in range(5):
        gram = matrix @ matrix.T
        matrix = a * matrix + (b * gram + c * gram @ gram) @ matrix
    return matrix


def muon_and_adam(module: nn.Module, rate: float) -> list[torch.optim.Optimizer]:
    """Make Muon for a module's kernels and matrices, and Adam for its biases and gains."""
    trained = [parameter for parameter in module.parameters() if parameter.requires_grad]
    return [
        Muon([parameter for parameter in trained if parameter.dim() > 1], rate),
        torch.optim.Adam([parameter for parameter in trained if parameter.dim() <= 1], rate),
    ]
