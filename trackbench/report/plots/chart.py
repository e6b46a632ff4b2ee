"""What a plot shows, in the units of its data. Its size and its format are decided later."""

from dataclasses import dataclass
from urllib.parse import quote

from numpy.typing import ArrayLike

from trackbench.report.styles import Style

INK, PAPER, GRID, SHADE = "#1A1A1A", "#FFFFFF", "#E0E0E0", "#EBEBEB"
SCORE_MARGIN = 0.03  # around points, so that a tiny difference does not fill the plot


@dataclass(frozen=True)
class Axis:
    """An axis from `start` to `end`, which may be the lower. Its `ticks` default to round ones."""

    label: str
    start: float
    end: float
    is_logarithmic: bool = False
    ticks: range | None = None


@dataclass(frozen=True)
class Series:
    """Points, with a line through them, markers on them, or both.

    Attributes:
        tracker: The label of the tracker that it belongs to, if any.
        legend: Its words in the legend, if it is there. With no points, it is only there.
        line_width: In units of the usual width; 0 for no line.
        marker_size: In units of the size of a marker on a curve; 0 for none.
        marked: The points that get a marker, if not all.
        is_area: The points enclose an area, which is filled.
        is_highlighted: It is drawn over the others, and its words are bold.
    """

    x: ArrayLike
    y: ArrayLike
    style: Style
    tracker: str | None = None
    legend: str = ""
    line_width: float = 1
    marker_size: float = 0
    marked: slice | None = None
    is_area: bool = False
    is_highlighted: bool = False


@dataclass(frozen=True)
class Row:
    """A tracker's row in a plot, with words to its left and right."""

    tracker: str
    name: str
    note: str


@dataclass(frozen=True)
class Grid:
    """What a plot is drawn on: two axes, or `rows` along one, or `spokes` around the origin.

    Attributes:
        shaded: A range of x.
        spokes: Their names and ranges, clockwise from the top. Their length is 1.
    """

    x: Axis
    y: Axis
    shaded: tuple[float, float] | None = None
    rows: tuple[Row, ...] = ()
    spokes: tuple[tuple[str, str], ...] = ()

    @property
    def words(self) -> str:
        """Its text in one string, to choose fonts by."""
        names = [*(row.name for row in self.rows), *(name for name, _ in self.spokes)]
        return "".join([self.x.label, self.y.label, *names])


@dataclass(frozen=True)
class Chart:
    """A plot.

    Attributes:
        series: In the order of the legend. The earlier ones are drawn over the later.
        remark: What the reader must know of this plot, such as who is left out.
        attribute: The attribute whose sequences it is confined to, if any.
    """

    name: str
    title: str
    grid: Grid
    series: list[Series]
    legend_title: str = ""
    subtitle: str = ""
    remark: str = ""
    attribute: str | None = None

    @property
    def words(self) -> str:
        """Its text in one string, to choose fonts by."""
        texts = [self.title, self.subtitle, self.legend_title, self.grid.words]
        return "".join([*texts, *(one.legend for one in self.series)])


def group_id(part: str, tracker: str | None) -> str | None:
    """Return the id in SVG of a part that shows a tracker, by which the report finds it.

    Example:
        >>> group_id("name", "My tracker")
        'tracker-name:My%20tracker'
    """
    return None if tracker is None else f"tracker-{part}:{quote(tracker)}"


def row_axis(count: int) -> Axis:
    """Return the y axis for rows, which count from 0 at the top."""
    return Axis("", count - 0.4, -0.6, ticks=range(0))


def score_axis(label: str, scores: list[float]) -> Axis:
    """Return an axis around some scores. One for shares stays between 0 and 1."""
    low, high = min(scores), max(scores)
    if low >= 0 and high <= 1:
        return Axis(label, max(low - SCORE_MARGIN, 0), min(high + SCORE_MARGIN, 1))
    margin = SCORE_MARGIN * max(abs(low), abs(high))
    return Axis(label, low - margin, high + margin)
