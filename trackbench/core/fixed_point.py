"""Parse the usual file of numbers, in which all have as many decimals, at twice numpy's speed.

Whole numbers are much quicker to parse than fractions. Without its point, 12.345 is 12345, and
12345 / 1000 is the very float that parsing gives, since both operands are exact.
"""

import numpy as np

from trackbench.core.regions import Floats

MOST_DECIMALS = 9
LARGEST_EXACT = 2**53
OUTLINE = str.maketrans("123456789,\t\n", "000000000   ")


def parse_fixed_point(text: str, separator: str | None) -> Floats | None:
    """Return the numbers as (rows, columns), or None if the text is of any other kind.

    Example:
        >>> parse_fixed_point("1.50,-0.25\\n3.00,4.10", ",").tolist()
        [[1.5, -0.25], [3.0, 4.1]]
        >>> parse_fixed_point("1.5,0.25", ",") is None
        True
    """
    first = text[:32].translate(OUTLINE).partition(" ")[0]
    decimals = len(first.partition(".")[2])
    if "0" not in first or decimals > MOST_DECIMALS or not text.isascii():
        return None
    if not decimals and "." in text:
        return None
    outline = f"{text} ".translate(OUTLINE)
    if outline.encode().translate(None, b"0.- "):
        return None
    digits = text.replace(".", "")
    try:
        whole = np.loadtxt(digits.split("\n"), np.int64, None, separator, ndmin=2)
    except ValueError:
        return None
    points, endings = len(text) - len(digits), outline.count(f".{'0' * decimals} ")
    if decimals and not points == endings == whole.size:
        return None
    if max(whole.max(), -whole.min()) >= LARGEST_EXACT:
        return None
    return whole / 10.0**decimals
