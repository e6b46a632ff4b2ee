"""Box regression, as in R-CNN: from a box's features to its offset from the target."""

import numpy as np
import torch
from torch import Tensor

from trackbench_trackers.mdcnn.boxes import Boxes

RIDGE = 1000


class BoxRegressor:
    """Learns to move boxes onto the target, by ridge regression with an intercept.

    A box's offsets are the shift of its centre in units of its size, and the logarithm of the
    growth of each side.

    Args:
        features: Of the boxes to learn from; (n, d).
        boxes: Their centres and sizes; (n, 4).
        target: The true centre and size; (4,).

    >>> boxes = np.array([[8.0, 10, 20, 20], [12, 10, 20, 20]])
    >>> features = torch.tensor([[-1000.0], [1000.0]])
    >>> regressor = BoxRegressor(features, boxes, target=np.array([10.0, 10, 20, 20]))
    >>> regressor.refine(features, boxes).round(1).tolist()
    [[10.0, 10.0, 20.0, 20.0], [10.0, 10.0, 20.0, 20.0]]
    """

    def __init__(self, features: Tensor, boxes: Boxes, target: Boxes) -> None:
        shifts, growths = (target[:2] - boxes[:, :2]) / boxes[:, 2:], target[2:] / boxes[:, 2:]
        offsets = torch.from_numpy(np.hstack([shifts, np.log(growths)]))
        exact = features.cpu().double()  # Apple's GPUs have no float64, and most others little.
        centred = exact - exact.mean(0)
        # There are fewer samples than features, so the dual form is the smaller system.
        gram = centred @ centred.T + RIDGE * torch.eye(len(centred))
        self._weights = centred.T @ torch.linalg.solve(gram, offsets - offsets.mean(0))
        self._intercept = offsets.mean(0) - exact.mean(0) @ self._weights

    def refine(self, features: Tensor, boxes: Boxes) -> Boxes:
        """Move boxes (n, 4) by the offsets that their features (n, d) predict, each within ±1."""
        exact = features.cpu().double() @ self._weights + self._intercept
        # The last bits of a product can depend on memory alignment, and a seed must repeat exactly.
        offsets = exact.numpy().round(6).clip(-1, 1)
        sizes = boxes[:, 2:]
        return np.hstack([boxes[:, :2] + offsets[:, :2] * sizes, sizes * np.exp(offsets[:, 2:])])
