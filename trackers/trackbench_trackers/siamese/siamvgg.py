"""SiamVGG: Visual Tracking using Deeper Siamese Networks (Li and Zhang, 2019)."""

from pathlib import Path

from trackbench_trackers.siamese.tracker import SearchSettings, SiameseTracker
from trackbench_trackers.weights.checkpoint import SHIPPED


class SiamVGG(SiameseTracker):
    """A Siamese tracker on VGG-16.

    The scale settings are the paper's. It mentions no window, so that weight is the one in the
    authors' VOT2018 entry.
    """

    def __init__(
        self,
        weights: str | Path = SHIPPED / "siamvgg.safetensors",
        precision: str = "auto",
        device: str = "auto",
        scale_step: float = 1.04,
        scale_penalty: float = 0.97,
        scale_rate: float = 0.59,
        window_weight: float = 0.25,
        slots: int = 1,
    ) -> None:
        settings = SearchSettings(3, scale_step, scale_penalty, scale_rate, window_weight)
        super().__init__("siamvgg", Path(weights), precision, device, slots, settings)
