"""Find fonts for the characters that matplotlib's own lacks, and break text into lines."""

from functools import cache
from pathlib import Path

from matplotlib import font_manager, get_data_path
from matplotlib.ft2font import FT2Font

USUAL = Path(get_data_path(), "fonts", "ttf", "DejaVuSans.ttf")


def families(text: str) -> list[str]:
    """Return the font families that together draw a text, and make them known to matplotlib."""
    others = {_font_for(character) or USUAL for character in set(text)} - {USUAL}
    # The last is for a browser that shows an SVG without these fonts.
    return [*map(_registered, [USUAL, *sorted(others)]), "sans-serif"]


def missing(text: str) -> str:
    """Return the characters that no installed font has."""
    return "".join(one for one in dict.fromkeys(text) if not _font_for(one))


def is_usual(text: str) -> bool:
    return all(_font_for(character) == USUAL for character in text)


def width(text: str, size: float) -> float:
    """Return about how wide a text's widest line is, in the unit of its `size`."""
    return size * max(sum(map(_advance, line)) for line in text.split("\n"))


def wrapped(text: str, size: float, most: float) -> str:
    r"""Break a text into lines no wider than `most`: between words, and if need be within one.

    Example:
        >>> wrapped("Normalised location error", size=7, most=80)
        'Normalised location\nerror'
    """
    lines, text = [], " ".join(text.split())
    while len(text) > 1 and width(text, size) > most:
        fits = 1
        while width(text[: fits + 1], size) <= most:
            fits += 1
        breaks = [text.rfind(" ", 0, fits + 1), *(text.rfind(mark, 0, fits) for mark in "_-")]
        end = max(breaks) + 1 or fits
        lines.append(text[:end].rstrip())
        text = text[end:].lstrip()
    return "\n".join([*lines, text])


@cache
def _registered(font: Path) -> str:
    if font != USUAL:
        font_manager.fontManager.addfont(font)
    return font_manager.get_font(font).family_name


@cache
def _advance(character: str) -> float:
    font = font_manager.get_font(_font_for(character) or USUAL)
    font.set_size(100, 72)
    glyph = font.load_glyph(font.get_char_index(ord(character)))
    return float(glyph.linearHoriAdvance / 2**16 / 100)


@cache
def _font_for(character: str) -> Path | None:
    if character.isspace() or font_manager.get_font(USUAL).get_char_index(ord(character)):
        return USUAL
    return next((path for path, known in _other_fonts() if ord(character) in known), None)


@cache
def _other_fonts() -> list[tuple[Path, set[int]]]:
    """Return the installed fonts with their characters, plain sans-serif ones first.

    They are looked for anew, since matplotlib's list misses a font that was installed after it.
    """
    fonts = []
    for path in map(Path, sorted(font_manager.findSystemFonts())):
        try:
            font = FT2Font(str(path))
        except (OSError, RuntimeError):
            continue
        if font.scalable and "LastResort" not in path.name:
            is_plain = font.style_name in ("Regular", "Book")
            order = not is_plain, "Sans" not in font.family_name
            fonts.append((order, path, set(font.get_charmap())))
    return [(path, known) for _, path, known in sorted(fonts, key=lambda font: font[0])]
