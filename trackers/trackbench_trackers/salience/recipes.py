"""Everything that decides the salience network's weights, given the data and the seed."""

from collections.abc import Mapping
from dataclasses import dataclass


@dataclass(frozen=True)
class Recipe:
    """A way to train.

    Attributes:
        is_published: SGD on a class-balanced loss, and not Adam on the plain one.
    """

    mix: Mapping[str, float]
    steps: int
    learning_rate: float
    side_px: int
    is_published: bool
    batch_size: int = 8


SALIENCE = {
    "short": Recipe({"duts": 9.0, "davis2016": 1.0}, 1200, 3e-5, 128, is_published=False),
    # The paper gives no schedule for this network. This is the one of its tracker.
    "paper": Recipe({"fbms": 1.0, "segtrackv2": 1.0}, 20_000, 1e-3, 224, is_published=True),
}
