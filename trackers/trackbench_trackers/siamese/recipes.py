"""Everything that decides a Siamese network's weights, given the data and the seed."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Literal

from trackbench_trackers.training.views import Views


@dataclass(frozen=True)
class Recipe:
    """A way to train.

    Attributes:
        response: A kind of `network.Response`.
        response_bias: Whether its bias is learnt, or stays zero.
        loss: `balanced` gives each class half the weight. `summed` adds up all cells of a batch.
            `softmax` makes the cells compete, so that the strongest distractor matters most.
        scale_contrast: If above 1, the target must also score less in a crop that is too wide
            or too narrow by this factor. The scale search depends on that.
        schedule: `steps` and `geometric` are the papers', and go with SGD on all layers. `short`
            fine-tunes SiamVGG's last layers with Adam, and teaches SiamFC its features with Muon.
    """

    network: str
    mix: Mapping[str, float]
    pairs: int
    learning_rate: float
    views: Views
    batch_size: int = 8
    batch_norm: bool = False
    response: str = "cosine"
    response_bias: bool = True
    loss: Literal["balanced", "summed", "softmax"] = "balanced"
    scale_contrast: float = 1.0
    schedule: Literal["steps", "geometric", "short"] = "short"

    @property
    def steps(self) -> int:
        return -(-self.pairs // self.batch_size)


SMALL_SETS = {"davis2016": 2.0, "duts": 3.0}

SIAMVGG = {
    "short": Recipe(
        "siamvgg",
        SMALL_SETS,
        pairs=12_000,
        learning_rate=4e-5,
        views=Views(search_px=223, max_gap=60, stretch=1.03, is_varied=True, is_deformed=True),
        response_bias=False,
        loss="softmax",
        scale_contrast=1.13,
    ),
    # The paper averages the loss and says that the response has no bias. Its rates belong to its
    # authors' code, which sums the loss (2,312 times as much) and ends with a batch norm.
    "paper": Recipe(
        "siamvgg",
        {"ilsvrc2015": 1.0, "youtube-bb": 5.0},
        pairs=200 * 6000,
        learning_rate=1e-4,
        views=Views(),
        response="standardised",
        loss="summed",
        schedule="steps",
    ),
}

SIAMFC = {
    "short": Recipe(
        "siamfc",
        SMALL_SETS,
        pairs=40_000,
        learning_rate=0.015,
        views=Views(search_px=223, max_gap=40, stretch=1.03, is_varied=True, is_deformed=True),
        batch_size=16,
        batch_norm=True,
        response_bias=False,
        loss="softmax",
        scale_contrast=1.13,
    ),
    "paper": Recipe(
        "siamfc",
        {"ilsvrc2015": 1.0},
        pairs=50 * 53_200,
        learning_rate=1e-2,
        views=Views(search_px=239, max_gap=100, stretch=1.05, shift_px=4),
        batch_norm=True,
        response="plain",
        schedule="geometric",
    ),
}
