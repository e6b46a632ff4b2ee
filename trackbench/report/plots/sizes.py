"""How large a plot is, with its text and its lines. Lengths are in points, 72 to the inch."""

import math
import re
from dataclasses import dataclass, replace

from trackbench.errors import TrackbenchError

POINTS_PER_INCH = 72
FEWEST_INCHES, MOST_INCHES = 1.5, 20


@dataclass(frozen=True)
class Size:
    """A plot's measures.

    Attributes:
        width: Of the whole image; None for as much as the axes and the words around them need.
        axes_height: Of the area inside the axes.
        small_text: The size of ticks and of the legend. Labels and the title are a little larger.
        line_width: Of a curve.
        marker_size: Of a marker on a curve.
        dpi: For PNG.
        has_legend_below: The legend goes under the axes even if it would fit inside.
    """

    width: float | None
    axes_height: float
    small_text: float
    label_text: float
    title_text: float
    line_width: float
    marker_size: float
    dpi: int = 150
    has_legend_below: bool = False

    @property
    def margin(self) -> float:
        """The white space around the image."""
        return 1.5 if self.width else 7

    @property
    def inner_width(self) -> float:
        return self.width - 2 * self.margin if self.width else math.inf


SCREEN_AXES_WIDTH = 4.4 * POINTS_PER_INCH
SCREEN = Size(None, 3.4 * POINTS_PER_INCH, 8.5, 10, 12, 1.5, 4.8)
WEB_PAGE = Size(290, 190, 10, 10.5, 12, 1.4, 4.6, dpi=72, has_legend_below=True)
# The columns of the usual templates are 3.18 to 3.5 inches wide. These sizes are a little less,
# so that \includegraphics[width=\columnwidth], or 0.49 of that, never makes the text smaller.
COLUMN = Size(3.15 * POINTS_PER_INCH, 150, 7, 8, 9, 1.1, 3.6, dpi=400)
HALF_COLUMN = Size(1.55 * POINTS_PER_INCH, 84, 7, 7, 7.5, 0.8, 2.6, dpi=600)


def size_named(name: str | float | None) -> Size:
    """Return the size for `column`, `half-column` or a width in inches. None is for a screen.

    Example:
        >>> size_named(5.5).width, size_named("half-column").small_text
        (396.0, 7)
    """
    if name is None:
        return SCREEN
    if found := {"column": COLUMN, "half-column": HALF_COLUMN}.get(str(name)):
        return found
    is_number = re.fullmatch(r"\d+\.?\d*", str(name))
    if not (is_number and FEWEST_INCHES <= float(name) <= MOST_INCHES):
        raise TrackbenchError(
            f"a plot's size is column, half-column, or a width of {FEWEST_INCHES} to "
            f"{MOST_INCHES} inches, not {name!r}"
        )
    width, like = float(name) * POINTS_PER_INCH, COLUMN if float(name) >= 2.2 else HALF_COLUMN
    return replace(like, width=width, axes_height=0.66 * width)
