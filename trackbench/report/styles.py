"""How each tracker looks, in plots, in the report and on video."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from itertools import chain, cycle, repeat
from pathlib import Path

from trackbench.store.replaced import FOLDER_NAME

# Okabe and Ito's colours, which colour-blind readers can tell apart, with wine in place of their
# pale yellow, and then Tol's indigo, olive and grey.
# Colours, dashes and markers have coprime counts, so neighbours differ in all three.
# Each round of the markers has another fill, so 36 trackers in a row differ even in grey.
COLOURS = (
    *("#0072B2", "#E69F00", "#009E73", "#882255", "#56B4E9", "#D55E00", "#000000", "#CC79A7"),
    *("#332288", "#999933", "#888888"),
)
HIGHLIGHT = "#E4001B"
DASHES = ((), (4, 1.5), (5, 1.5, 1, 1.5), (1, 1.3), (8, 1.5, 1, 1.5, 1, 1.5))
MARKERS = "osD^vP*X<"
NO_DATASETS = ("sweeps", FOLDER_NAME)  # Folders in a results root that hold other roots.
FILLS = ("none", "full", "left", "bottom")


@dataclass(frozen=True)
class Style:
    """A tracker's look. `dashes` are lengths of line and gap in line widths, or none."""

    colour: str
    dashes: tuple[float, ...] = ()
    marker: str = "o"
    fill: str = "none"


def styles_for(labels: Iterable[str]) -> dict[str, Style]:
    fills = chain.from_iterable(repeat(fill, len(MARKERS)) for fill in cycle(FILLS))
    styles = map(Style, cycle(COLOURS), cycle(DASHES), cycle(MARKERS), fills)
    return dict(zip(labels, styles, strict=False))


def stored_styles(results: Path, others: Iterable[str] = ()) -> dict[str, Style]:
    """Style all labels under a results root, so that no choice of what to draw changes a look.

    The `others`, such as those that are found inside a folder or zip file, come after them.
    """
    paths = chain(results.glob("[!.]*/[!.]*/"), results.glob("[!.]*/[!.]*.zip"))
    names = (one.name.removesuffix(".zip") for one in paths if one.parent.name not in NO_DATASETS)
    return styles_for(dict.fromkeys([*sorted(names), *sorted(others)]))


def with_distinct_colours(styles: Mapping[str, Style], labels: Iterable[str]) -> dict[str, Style]:
    """Return the looks of some labels. Of two with one colour, the later takes a spare one.

    Example:
        >>> styles = {"a": Style(COLOURS[0]), "b": Style(COLOURS[0]), "c": Style(COLOURS[1])}
        >>> [COLOURS.index(one.colour) for one in with_distinct_colours(styles, "abc").values()]
        [0, 2, 1]
    """
    chosen, seen = {label: styles[label] for label in sorted(labels)}, set()
    spare = [one for one in COLOURS if all(style.colour != one for style in chosen.values())]
    for label, style in chosen.items():
        if style.colour in seen and spare:
            chosen[label] = replace(style, colour=spare.pop(0))
        seen.add(style.colour)
    return chosen
