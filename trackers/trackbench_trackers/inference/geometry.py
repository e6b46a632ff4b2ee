"""The sizes that every Siamese network here shares."""

import math

EXEMPLAR_PX = 127
SEARCH_PX = 255
STRIDE_PX = 8


def exemplar_side(width: float, height: float) -> float:
    """Return the side of the square that holds a target and its context (SiamFC, equation 7).

    Args:
        width, height: Of the target.

    Returns:
        √((width + c)(height + c)), where the context c is their mean.

    >>> exemplar_side(40, 40)
    80.0
    """
    context = (width + height) / 2
    return math.sqrt((width + context) * (height + context))
