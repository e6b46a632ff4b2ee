"""SiamVGG: Visual Tracking using Deeper Siamese Networks (Li and Zhang, 2019)."""

from pathlib import Path

import numpy as np

from trackbench_trackers.inference.precision import choose_device, choose_precision, prepare
from trackbench_trackers.siamese.crops import SEARCH_PX
from trackbench_trackers.siamese.network import load_checkpoint
from trackbench_trackers.siamese.search import SCALE_EXPONENTS, SearchSettings, SiameseSearch

SHIPPED_WEIGHTS = Path(__file__).parent / "weights" / "siamvgg.safetensors"


class SiamVGG(SiameseSearch):
    """A Siamese tracker on VGG-16.

    The scale settings are the paper's. It mentions no window, so that weight is the one in the
    authors' VOT2018 entry.
    """

    deterministic = True

    def __init__(
        self,
        weights: str | Path = SHIPPED_WEIGHTS,
        precision: str = "auto",
        device: str = "auto",
        scale_step: float = 1.04,
        scale_penalty: float = 0.97,
        scale_rate: float = 0.59,
        window_weight: float = 0.25,
    ) -> None:
        self.device = choose_device(device)
        self.precision = choose_precision(precision, self.device)
        layers, calibration = load_checkpoint(Path(weights))
        shape = (len(SCALE_EXPONENTS), 3, SEARCH_PX, SEARCH_PX)
        super().__init__(
            prepare(layers, calibration, self.precision, self.device, shape),
            SearchSettings(scale_step, scale_penalty, scale_rate, window_weight),
        )
        # Kernels are built on first use, which must not fall inside a timed call.
        blank = np.zeros((SEARCH_PX, SEARCH_PX, 3), dtype=np.uint8)
        self.init(blank, (96.0, 96.0, 64.0, 64.0))
        self.update(blank)
