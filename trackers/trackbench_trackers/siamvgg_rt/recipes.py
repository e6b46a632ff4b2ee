"""What decides the weights of `siamvgg-rt` and `resnet-rt`, given the data and the seed."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field

from trackbench_trackers.training.pair_settings import HardPairSettings, PairSettings

# A square target spans 44 pixels, about what it has in a benchmark video. With padded
# convolutions, that gives a larger map than SiamVGG's for a fifth of the arithmetic.
EXEMPLAR_PX, SEARCH_PX = 88, 176


@dataclass(frozen=True)
class Recipe:
    """A way to train. `mix` says how often each source is drawn from."""

    # Progress files of release 0.2.0 are compared with a recipe's text, which did not name it.
    network: str = field(repr=False)
    mix: Mapping[str, float]
    pairs: int
    learning_rate: float
    pair_settings: PairSettings
    batch_size: int = 16

    @property
    def steps(self) -> int:
        return math.ceil(self.pairs / self.batch_size)


PAIRS = PairSettings(
    EXEMPLAR_PX,
    SEARCH_PX,
    max_gap=60,
    stretch=1.1,
    zoom=1.3,
    shift_px=56,
    is_varied=True,
    is_deformed=True,
    part_share=0.3,
)
HARD_PAIRS = HardPairSettings(**vars(PAIRS))
SMALL_SETS = {"davis2016": 1.0, "duts": 3.0}
SIAMVGG_RT = {"short": Recipe("siamvgg-rt", SMALL_SETS, 40_000, 0.01, PAIRS)}
RESNET_RT = {"short": Recipe("resnet-rt", SMALL_SETS, 48_000, 0.01, HARD_PAIRS)}
