"""From a response map to the target's movement, as in SiamFC."""

import cv2
import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from trackbench_trackers.inference.geometry import STRIDE_PX

CELLS, UPSAMPLING = 17, 16
RESPONSE_PX = CELLS * UPSAMPLING + 1  # odd, so that standing still is one of the answers
ROUNDING_NOISE = 1e-5


def hann_window(side: int) -> NDArray[np.float64]:
    """Return a square cosine window, which makes long jumps less likely.

    Args:
        side: Its width and height.

    Returns:
        Weights that peak in the middle and add up to 1; (side, side).

    >>> hann_window(5)[2].tolist()
    [0.0, 0.125, 0.25, 0.125, 0.0]
    """
    window = np.outer(np.hanning(side), np.hanning(side))
    return np.asarray(window / window.sum())


def normalised(responses: Tensor) -> Tensor:
    """Shift and scale each response map so that it starts at 0 and adds up to 1.

    The map of a featureless crop is only rounding noise, which must not move the box. Unlike in
    the authors' code, it becomes all zero.

    Args:
        responses: Flattened maps; (n, cells).

    Returns:
        Maps of the same shape.

    >>> normalised(torch.tensor([[2.0, 5.0, 3.0], [7.0, 7.0, 7.0]])).tolist()
    [[0.0, 0.75, 0.25], [0.0, 0.0, 0.0]]
    """
    shifted = responses - responses.amin(1, keepdim=True)
    noise = ROUNDING_NOISE * responses.abs().amax(1, keepdim=True).clamp(min=1)
    has_peak = shifted.amax(1, keepdim=True) > noise
    return torch.where(has_peak, shifted / shifted.sum(1, keepdim=True), 0)


class PeakFinder:
    """Finds the peaks of response maps, between their cells and near their middle."""

    def __init__(self, window_weight: float, device: torch.device) -> None:
        # Resizing is linear, so OpenCV's result for the identity is the matrix that does it.
        bicubic = cv2.resize(np.eye(CELLS), (CELLS, RESPONSE_PX), interpolation=cv2.INTER_CUBIC)
        self._bicubic = torch.from_numpy(bicubic).float().to(device)
        self._window = torch.from_numpy(hann_window(RESPONSE_PX).ravel()).float().to(device)
        self._window_weight = window_weight

    def upsampled(self, maps: Tensor) -> Tensor:
        """Enlarge maps bicubically; (…, 17, 17) -> (…, 273, 273)."""
        return self._bicubic @ maps @ self._bicubic.T

    def peaks(self, responses: Tensor) -> Tensor:
        """Blend upsampled maps (n, 273, 273) with the window, and return their peaks' indices."""
        return normalised(responses.flatten(1)).lerp(self._window, self._window_weight).argmax(1)


def shift_px(peak: int) -> NDArray[np.float64]:
    """Return how far a peak lies right of and below the search crop's middle.

    Args:
        peak: An index from `PeakFinder.peaks`.

    Returns:
        Both distances, in the crop's pixels.

    >>> shift_px(136 * 273 + 152).tolist()
    [8.0, 0.0]
    """
    row, column = divmod(peak, RESPONSE_PX)
    cells = np.array([column, row], dtype=np.float64) - RESPONSE_PX // 2
    return cells * (STRIDE_PX / UPSAMPLING)
