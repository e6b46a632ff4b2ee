"""The sizes that every Siamese network here shares."""

import math

EXEMPLAR_PX = 127
SEARCH_PX = 255
STRIDE_PX = 8


def exemplar_side(width: float, height: float) -> float:
    """Side of the square that holds a target and its context (SiamFC, equation 7)."""
    context = (width + height) / 2
    return math.sqrt((width + context) * (height + context))
