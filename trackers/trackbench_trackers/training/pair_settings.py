"""The settings of training crops. Nothing here imports torch or OpenCV."""

from dataclasses import dataclass

from trackbench_trackers.inference.geometry import EXEMPLAR_PX, SEARCH_PX


@dataclass(frozen=True)
class PairSettings:
    """How an exemplar crop and a search crop are made from a track.

    Attributes:
        max_gap: How many frames apart the two may be.
        stretch: The most by which either axis of the search crop is stretched or squeezed.
        zoom: The same for both axes together.
        shift_px: The most by which the object is off the search crop's centre.
        is_varied: Whether to vary light, colour, sharpness and tilt, and to paste objects that have
            masks on other images. The papers do none of that.
        is_deformed: Whether objects also turn further, change shape, get motion blur and have
            recoloured copies of themselves as distractors.
        part_share: How often the target is only a part of a pasted object, as a face is.
    """

    exemplar_px: int = EXEMPLAR_PX
    search_px: int = SEARCH_PX
    max_gap: float = float("inf")
    stretch: float = 1.04**3
    zoom: float = 1.0
    shift_px: float = 0
    is_varied: bool = False
    is_deformed: bool = False
    part_share: float = 0


@dataclass(frozen=True)
class HardPairSettings(PairSettings):
    """Pairs that only the exemplar can solve, and not a guess at what looks like an object.

    Attributes:
        look_alike_share: How often the distractor is a neighbour in its source's order of names.
            Most of DUTS is named by ImageNet class, so that is another object of the same kind.
        loose_share: How often both boxes are drawn wider, tighter or aside, as people draw them.
        in_place_share: How often a still's search crop keeps its own background.
    """

    look_alike_share: float = 0.5
    loose_share: float = 0.5
    in_place_share: float = 0.2
