"""SiamVGG: Visual Tracking using Deeper Siamese Networks (Li and Zhang, 2019)."""

from pathlib import Path

from trackbench import TrackbenchError
from trackbench_trackers.inference.precision import choose_device
from trackbench_trackers.siamese.paper_search import PaperSearch, SearchSettings
from trackbench_trackers.siamese.released import LOADERS
from trackbench_trackers.siamese.tracker import SiameseTracker
from trackbench_trackers.siamese.two_step_search import TwoStepSearch
from trackbench_trackers.weights.checkpoint import SHIPPED

SCALE_PENALTY = 0.97


class SiamVGG(SiameseTracker):
    """A Siamese tracker on VGG-16.

    The scale settings are the paper's. It mentions no window, so that weight is the one in the
    authors' VOT2018 entry.

    `search` is `two-step`, `paper` or `auto`. That is the paper's search if `scale_penalty` is
    given, which only it has, and for weights whose response is not `cellwise`, as the authors'.
    """

    def __init__(
        self,
        weights: str | Path = SHIPPED / "siamvgg.safetensors",
        precision: str = "auto",
        device: str = "auto",
        scale_step: float = 1.04,
        scale_penalty: float | None = None,
        scale_rate: float = 0.59,
        window_weight: float = 0.25,
        slots: int = 1,
        search: str = "auto",
    ) -> None:
        if search not in ("auto", "two-step", "paper"):
            raise TrackbenchError(f"search is auto, two-step or paper, not {search!r}")
        penalty = SCALE_PENALTY if scale_penalty is None else scale_penalty
        settings = SearchSettings(3, scale_step, penalty, scale_rate, window_weight)
        network, calibration = LOADERS["siamvgg"].load(Path(weights))
        allows_two_steps = network.response.kind == "cellwise" and scale_penalty is None
        if search == "auto":
            search = "two-step" if allows_two_steps else "paper"
        if search == "two-step" and not allows_two_steps:
            raise TrackbenchError(
                "search=two-step needs weights with a cellwise response, and has no scale_penalty; "
                "use --set search=paper"
            )
        kind, where = TwoStepSearch if search == "two-step" else PaperSearch, choose_device(device)
        super().__init__(
            kind(network, calibration, precision, where, slots, settings), Path(weights), where
        )
        self.resolved_settings["search"] = search
