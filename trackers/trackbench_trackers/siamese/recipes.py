"""Everything that decides a Siamese network's weights, given the data and the seed."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Literal

from trackbench_trackers.training.pair_settings import PairSettings


@dataclass(frozen=True)
class Recipe:
    """A way to train.

    Attributes:
        response: A kind of `network.Response`.
        response_bias: Whether its bias is learnt, or stays zero.
        focus: Of a `cellwise` response. It is only recorded, for tracking.
        loss: `balanced` gives each class half the weight. `summed` adds up all cells of a batch.
        schedule: `steps` and `geometric` are the papers', and go with SGD on all layers. `short`
            fine-tunes SiamVGG's last layers with Adam, and teaches SiamFC its features with Muon.
    """

    network: str
    mix: Mapping[str, float]
    pairs: int
    learning_rate: float
    pair_settings: PairSettings
    batch_size: int = 8
    batch_norm: bool = False
    response: str = "cellwise"
    response_bias: bool = True
    loss: Literal["balanced", "summed"] = "balanced"
    schedule: Literal["steps", "geometric", "short"] = "short"
    focus: float | None = None

    @property
    def steps(self) -> int:
        return math.ceil(self.pairs / self.batch_size)


SMALL_SETS = {"davis2016": 2.0, "duts": 3.0}
VARIED = PairSettings(max_gap=40, shift_px=2, is_varied=True)

SIAMVGG = {
    "short": Recipe(
        "siamvgg", SMALL_SETS, pairs=5600, learning_rate=2e-5, pair_settings=VARIED, focus=1.3
    ),
    # The paper averages the loss and says that the response has no bias. Its rates belong to its
    # authors' code, which sums the loss (2,312 times as much) and ends with a batch norm.
    "paper": Recipe(
        "siamvgg",
        {"ilsvrc2015": 1.0, "youtube-bb": 5.0},
        pairs=200 * 6000,
        learning_rate=1e-4,
        pair_settings=PairSettings(),
        response="standardised",
        loss="summed",
        schedule="steps",
    ),
}

SIAMFC = {
    "short": Recipe(
        "siamfc",
        SMALL_SETS,
        pairs=19_200,
        learning_rate=0.015,
        pair_settings=replace(VARIED, search_px=207),
        batch_size=16,
        batch_norm=True,
    ),
    "paper": Recipe(
        "siamfc",
        {"ilsvrc2015": 1.0},
        pairs=50 * 53_200,
        learning_rate=1e-2,
        pair_settings=PairSettings(search_px=239, max_gap=100, stretch=1.05, shift_px=4),
        batch_norm=True,
        response="plain",
        schedule="geometric",
    ),
}
