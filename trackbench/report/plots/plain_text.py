"""Set ASCII text in the usual font letter by letter.

Shaping every line with the whole font, as matplotlib does, takes a third of the time of a plot.
"""

from functools import cache
from pathlib import Path

import numpy as np
from matplotlib.font_manager import FontProperties
from matplotlib.path import Path as Outline
from matplotlib.textpath import TextPath

from trackbench.report.plots import fonts

CHARACTERS = frozenset([*map(chr, range(32, 127)), *"–−→"])
HEIGHT, DESCENT = 0.97, 0.21  # of a line, in units of the text's size


def covers(text: str, font: FontProperties) -> bool:
    return font.get_weight() in (400, "normal") and CHARACTERS.issuperset(text)


def extent(text: str, size: float) -> tuple[float, float, float]:
    """Return a line's width, height and descent."""
    return fonts.width(text, size), HEIGHT * size, DESCENT * size


def outline(text: str) -> Outline:
    """Return a line of size 1 whose baseline starts at the origin."""
    letters = list(map(_letter, text))
    starts = np.cumsum([0, *(fonts.width(character, 1) for character in text[:-1])])
    vertices = np.concatenate([letter.vertices for letter in letters])
    vertices[:, 0] += starts.repeat(list(map(len, letters)))
    return Outline(vertices, np.concatenate([np.asarray(letter.codes) for letter in letters]))


def write_font(folder: Path) -> Path:
    """Write the usual font with only these characters. A PDF's part is quickly taken from that."""
    from fontTools import subset  # type: ignore[import-untyped]

    options = subset.Options(hinting=False, notdef_outline=True)
    options.drop_tables += ["FFTM", "GDEF", "GPOS", "GSUB", "MATH", "kern"]
    with subset.load_font(str(fonts.USUAL), options) as font:
        subsetter = subset.Subsetter(options)
        subsetter.populate(text="".join(CHARACTERS))
        subsetter.subset(font)
        font.save(path := folder / fonts.USUAL.name)
    return path


@cache
def _letter(character: str) -> Outline:
    if character == " ":
        return Outline([(0, 0)], [Outline.MOVETO])
    return TextPath((0, 0), character, size=1, prop=FontProperties(fname=fonts.USUAL))
