"""Box regression, as in R-CNN: from a box's features to its offset from the target."""

import numpy as np
import torch
from torch import Tensor

from trackbench_trackers.mdcnn.boxes import Boxes

RIDGE = 1000


class BoxRegressor:
    """Ridge regression with an intercept, fitted to `boxes` (n, 4) with `features` (n, d)."""

    def __init__(self, features: Tensor, boxes: Boxes, target: Boxes) -> None:
        shifts, growths = (target[:2] - boxes[:, :2]) / boxes[:, 2:], target[2:] / boxes[:, 2:]
        offsets = torch.from_numpy(np.hstack([shifts, np.log(growths)])).to(features.device)
        centred = features.double() - features.double().mean(0)
        # There are fewer samples than features, so the dual form is the smaller system.
        gram = centred @ centred.T + RIDGE * torch.eye(len(centred), device=centred.device)
        self._weights = centred.T @ torch.linalg.solve(gram, offsets - offsets.mean(0))
        self._intercept = offsets.mean(0) - features.double().mean(0) @ self._weights

    def refine(self, features: Tensor, boxes: Boxes) -> Boxes:
        exact = features.double() @ self._weights + self._intercept
        # The last bits of a product can depend on memory alignment, and a seed must repeat exactly.
        offsets = exact.cpu().numpy().round(6).clip(-1, 1)
        sizes = boxes[:, 2:]
        return np.hstack([boxes[:, :2] + offsets[:, :2] * sizes, sizes * np.exp(offsets[:, 2:])])
