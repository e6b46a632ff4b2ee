"""What `siamvgg` and `siamfc` are to their caller, whichever search they use."""

from collections.abc import Mapping
from pathlib import Path

import numpy as np
import torch
from numpy.typing import NDArray

from trackbench import Box, Image
from trackbench_trackers.inference.geometry import SEARCH_PX
from trackbench_trackers.inference.precision import wait_for
from trackbench_trackers.siamese.paper_search import PaperSearch
from trackbench_trackers.siamese.target import TargetState, warm_up
from trackbench_trackers.siamese.two_step_search import TwoStepSearch


class SiameseTracker:
    """Follows a target in each of its search's slots."""

    deterministic = True

    def __init__(
        self, search: PaperSearch | TwoStepSearch, weights: Path, device: torch.device
    ) -> None:
        self._search, self.device, self.precision = search, device, search.precision
        self.resolved_settings = {"device": device.type, "precision": self.precision}
        self.source_files = [weights.absolute()]
        self._targets: dict[int, TargetState] = {}
        warm_up(self, SEARCH_PX)

    @torch.inference_mode()
    def init(self, image: Image, box: Box, slot: int = 0) -> None:
        """Forget a slot's target, and start on the one in this box."""
        self._targets[slot] = TargetState.starting_at(box)
        self._search.start(slot, image, self._targets[slot])
        wait_for(self.device)

    def update(self, image: Image) -> Box:
        """Return the target's box in the next frame."""
        return self.update_slots({0: image})[0]

    @torch.inference_mode()
    def update_slots(self, images: Mapping[int, Image]) -> dict[int, Box]:
        """Return the box in the next frame of each of these slots."""
        self._search.follow(images, self._targets)
        wait_for(self.device)
        return {slot: self._targets[slot].box for slot in images}

    @property
    def score_maps(self) -> NDArray[np.float32]:
        """The first slot's upsampled responses in the last frame; (scales, side, side)."""
        return self._search.locator.score_maps
