"""SiamFC: Fully-Convolutional Siamese Networks for Object Tracking (Bertinetto et al., 2016)."""

from dataclasses import replace
from pathlib import Path

from trackbench import TrackbenchError
from trackbench_trackers.inference.precision import choose_device
from trackbench_trackers.siamese.paper_search import PaperSearch, SearchSettings
from trackbench_trackers.siamese.released import LOADERS
from trackbench_trackers.siamese.tracker import SiameseTracker
from trackbench_trackers.weights.checkpoint import SHIPPED

PUBLISHED = {
    3: SearchSettings(
        3, scale_step=1.0375, scale_penalty=0.9745, scale_rate=0.59, window_weight=0.176
    ),
    5: SearchSettings(
        5, scale_step=1.0255, scale_penalty=0.962, scale_rate=0.34, window_weight=0.168
    ),
}


class SiamFC(SiameseTracker):
    """A Siamese tracker on AlexNet. Settings left out are its authors', for that many scales."""

    def __init__(
        self,
        weights: str | Path = SHIPPED / "siamfc.safetensors",
        precision: str = "auto",
        device: str = "auto",
        scales: int = 3,
        scale_step: float | None = None,
        scale_penalty: float | None = None,
        scale_rate: float | None = None,
        window_weight: float | None = None,
        slots: int = 1,
    ) -> None:
        if scales not in (3, 5):
            raise TrackbenchError(f"scales is 3 or 5, not {scales!r}")
        published = PUBLISHED[scales]
        settings = replace(
            published,
            scale_step=published.scale_step if scale_step is None else scale_step,
            scale_penalty=published.scale_penalty if scale_penalty is None else scale_penalty,
            scale_rate=published.scale_rate if scale_rate is None else scale_rate,
            window_weight=published.window_weight if window_weight is None else window_weight,
        )
        network, calibration = LOADERS["siamfc"].load(Path(weights))
        where = choose_device(device)
        search = PaperSearch(network, calibration, precision, where, slots, settings)
        super().__init__(search, Path(weights), where)
