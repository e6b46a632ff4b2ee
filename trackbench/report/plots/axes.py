"""What all plots share: axes under a title, a legend beside them, and saving."""

import io
import textwrap
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any

import matplotlib
from matplotlib.axes import Axes
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.text import Text
from matplotlib.ticker import LogLocator, NullLocator

from trackbench.evaluation.entry import Entry
from trackbench.evaluation.leaderboard import Leaderboard
from trackbench.report.styles import Style
from trackbench.scoring.declarations import Metric

SETTINGS: Any = {
    "text.parse_math": False,
    "text.usetex": False,
    "pdf.fonttype": 42,  # Publishers refuse matplotlib's default, Type 3.
    "svg.fonttype": "none",
    "svg.hashsalt": "trackbench",
    "font.size": 10,
    "axes.axisbelow": True,
    "figure.autolayout": False,
    "figure.constrained_layout.use": False,
}
# Without dates, the same results give the same files.
FORMATS: Mapping[str, dict[str, Any]] = {
    "png": {"pil_kwargs": {"compress_level": 2}},
    "pdf": {"metadata": {"CreationDate": None}},
    "svg": {"metadata": {"Date": None}},
}
DPI = 150
WIDTH_INCHES, HEIGHT_INCHES = 4.4, 3.4  # of the axes; the words around them add to the image
ROW_INCHES = 0.24
LEGEND_ROWS = 20
SCORE_MARGIN = 0.03  # around points, so that a tiny difference does not fill the plot


@dataclass(frozen=True)
class BoardAxes:
    """Makes the axes for a leaderboard's plots, and knows its trackers' looks."""

    board: Leaderboard
    styles: Mapping[str, Style]

    def new(
        self,
        title: str,
        x_label: str = "",
        y_label: str = "",
        subtitle: str | None = None,
        height_inches: float = HEIGHT_INCHES,
    ) -> Axes:
        figure = Figure(figsize=(WIDTH_INCHES, height_inches), dpi=DPI)
        FigureCanvasAgg(figure)
        axes = figure.add_axes((0, 0, 1, 1), xlabel=x_label, ylabel=y_label)
        lines = textwrap.wrap(subtitle or self.board.title, 66)
        axes.set_title(title, y=1, pad=9 + 11 * len(lines))
        above: Any = {"xycoords": "axes fraction", "textcoords": "offset points", "xytext": (0, 5)}
        axes.annotate("\n".join(lines), (0.5, 1), ha="center", va="bottom", size=9, **above)
        axes.grid(color="0.88", linewidth=0.6)
        return axes

    def rows(self, entries: list[Entry], title: str, x_label: str, subtitle: str = "") -> Axes:
        """Return axes with a named row for each entry, from y = 0 at the top."""
        height_inches = max(ROW_INCHES * (len(entries) + 0.4), 1.2)
        axes = self.new(title, x_label, "", subtitle, height_inches)
        axes.set_yticks(range(len(entries)), [entry.name for entry in entries], size=9)
        axes.set_ylim(len(entries) - 0.3, -0.7)
        return axes

    def line(self, entry: Entry) -> dict[str, Any]:
        """Return the arguments of `plot`. Markers tell lines apart where nothing else does."""
        dashes = self.styles[entry.label].dashes
        width = 1.5 if len(self.board.entries) <= LEGEND_ROWS else 1
        small = {"linewidth": width, "markersize": 4.8, "markeredgewidth": 0.8}
        return self.point(entry) | small | {"linestyle": (0, dashes) if dashes else "-"}

    def point(self, entry: Entry) -> dict[str, Any]:
        style = self.styles[entry.label]
        is_hollow = style.fill == "none"  # White hides the line under it, and no fill would not.
        return {
            "color": style.colour,
            "linestyle": "none",
            "marker": style.marker,
            "markersize": 7.5,
            "markeredgewidth": 1.1,
            "fillstyle": "full" if is_hollow else style.fill,
            "markerfacecolor": "white" if is_hollow else style.colour,
            "markerfacecoloralt": "white",
        }


def ranked(
    scores: Iterable[tuple[Entry, float | None]], metric: Metric
) -> list[tuple[Entry, float]]:
    """Put the best first and unranked ones last, and drop those that have no score."""
    known = [(entry, score) for entry, score in scores if score is not None]
    return sorted(known, key=lambda pair: (not pair[0].is_ranked, metric.rank_key(pair[1])))


def score_limits(scores: list[float]) -> tuple[float, float]:
    """Return the ends of an axis around some scores. One for shares stays between 0 and 1."""
    low, high = min(scores), max(scores)
    if low >= 0 and high <= 1:
        return max(low - SCORE_MARGIN, 0), min(high + SCORE_MARGIN, 1)
    margin = SCORE_MARGIN * max(abs(low), abs(high))
    return low - margin, high + margin


def legend(axes: Axes, title: str, items: Iterable[tuple[Line2D, str]], beyond: float = 1) -> None:
    """Put a legend beside the axes, where it can hide no curve however many there are.

    `beyond` is how far right other words reach, in widths of the axes.
    """
    if not (items := list(items)):
        return
    handles, labels = zip(*items, strict=True)
    axes.legend(
        handles,
        labels,
        title=title,
        title_fontsize=9,
        alignment="left",
        loc="upper left",
        bbox_to_anchor=(beyond + 0.03, 1),
        borderaxespad=0,
        borderpad=0,
        ncols=-(-len(labels) // LEGEND_ROWS),
        fontsize=8,
        handlelength=1 if handles[0].get_linestyle() == "None" else 4.2,
        labelspacing=0.4,
        frameon=False,
    )


def row_notes(axes: Axes, notes: list[str]) -> float:
    """Write a note to the right of each row, and return how far they reach."""
    place = axes.get_yaxis_transform()
    texts = [
        axes.text(1.02, row, note, transform=place, va="center", size=8)
        for row, note in enumerate(notes)
    ]
    return reach(axes, texts)


def reach(axes: Axes, texts: list[Text]) -> float:
    """Return the right edge of the axes and of these words, in widths of the axes."""
    return max(1, *(text.get_window_extent().x1 / axes.bbox.x1 for text in texts))


def logarithmic_x(axes: Axes, low: float, high: float) -> None:
    """Make the x axis logarithmic, with plain numbers, which need no mathematical type."""
    axes.set_xscale("log")
    axes.set_xlim(low, high)
    steps = (1, 2, 5) if high < 200 * low else (1,)
    axes.xaxis.set_major_locator(LogLocator(subs=steps, numticks=7))
    axes.xaxis.set_major_formatter("{x:g}")
    axes.xaxis.set_minor_locator(NullLocator())


def images(axes: Axes, formats: Iterable[str]) -> dict[str, bytes]:
    """Render a plot in each format, with room for all of its words."""
    figure, files = axes.figure, {name: io.BytesIO() for name in formats}
    assert isinstance(figure, Figure)
    with matplotlib.rc_context(SETTINGS):
        # Measured once, where bbox_inches="tight" would draw every file twice.
        extent = FigureCanvasAgg(figure).figure.get_tightbbox().padded(0.1)
        for name, file in files.items():
            figure.savefig(file, format=name, dpi=DPI, bbox_inches=extent, **FORMATS[name])
    return {name: file.getvalue() for name, file in files.items()}
