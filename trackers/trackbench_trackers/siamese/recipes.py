"""Everything that decides a Siamese network's weights, given the data and the seed."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Literal

from trackbench_trackers.siamese.geometry import SEARCH_PX


@dataclass(frozen=True)
class Views:
    """How a pair of crops is made from a track.

    Attributes:
        max_gap: How many frames apart the two may be.
        stretch: The most by which either axis of the search crop is stretched or squeezed.
        shift_px: The most by which the object is off centre.
        is_varied: Whether to vary rotation, light, colour and sharpness, and to paste objects that
            have masks on other images. The papers do none of that.
        is_deformed: Whether objects also tumble, change shape, smear and meet recoloured twins.
    """

    search_px: int = SEARCH_PX
    max_gap: float = float("inf")
    stretch: float = 1.04**3
    shift_px: float = 0
    is_varied: bool = False
    is_deformed: bool = False


@dataclass(frozen=True)
class Recipe:
    """A way to train.

    Attributes:
        response: A kind of `network.Response`.
        response_bias: Whether its bias is learnt, or stays zero.
        loss: `balanced` gives each class half the weight. `summed` adds up all cells of a batch.
            `softmax` makes the cells compete, so that the strongest distractor matters most.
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
    schedule: Literal["steps", "geometric", "short"] = "short"

    @property
    def steps(self) -> int:
        return -(-self.pairs // self.batch_size)


SMALL_SETS = {"davis2016": 2.0, "duts": 3.0}

SIAMVGG = {
    "short": Recipe(
        "siamvgg",
        SMALL_SETS,
        pairs=5600,
        learning_rate=4e-5,
        views=Views(search_px=223, max_gap=60, stretch=1.06, is_varied=True, is_deformed=True),
        response_bias=False,
        loss="softmax",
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
        pairs=6400,
        learning_rate=0.015,
        views=Views(search_px=223, max_gap=40, shift_px=2, is_varied=True),
        batch_norm=True,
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
