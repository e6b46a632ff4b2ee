"""Everything that decides a multi-domain network's weights, given the data and the seed."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class Recipe:
    """A way to train. A step shows each of `batch_size` videos to its own branch.

    Attributes:
        frames: How many of a video's frames the 32 positives and 96 negatives of a step come from.
        region_px: Side of the region that features are pooled from, or None to crop each box.
        is_published: SGD on all layers. Otherwise `salience-mdcnn` fine-tunes its fourth block
            with Adam, and `mdnet` learns its convolutions from VGG-16's features with Muon.
        start: The salience network, or the file that a published `mdnet` takes its convolutions
            from. None is the shipped one.
        transferred: How many VGG blocks come from the salience network, and not from ImageNet.
        peak, spread: Of the sample allocation, as in `allocation.allocate`.
    """

    network: str
    mix: Mapping[str, float]
    steps: int
    learning_rate: float
    frames: int
    region_px: int | None
    is_published: bool
    batch_size: int = 1
    start: Path | None = None
    transferred: int = 3
    peak: float = 0.5
    spread: float = 0.1


SMALL_SETS = {"davis2016": 1.0, "duts": 1.0}

SALIENCE_MDCNN = {
    "short": Recipe("salience-mdcnn", SMALL_SETS, 1000, 2e-5, 4, 192, is_published=False),
    # The paper names no training set, and no end after the rate's drop at 10,000 steps.
    "paper": Recipe(
        "salience-mdcnn", {"ilsvrc2015": 1.0}, 20_000, 1e-3, 8, None, is_published=True
    ),
}

MDNET = {
    "short": Recipe("mdnet", SMALL_SETS, 2000, 0.01, 4, 267, is_published=False),
    # The authors' recipe for ImageNet VID: 100 cycles over 3,862 videos, 50 to a step.
    "paper": Recipe(
        "mdnet", {"ilsvrc2015": 1.0}, 7724, 1e-4, 8, None, is_published=True, batch_size=50
    ),
}
