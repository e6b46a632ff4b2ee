"""Draw a chart as a matplotlib figure."""

import io
import math
from dataclasses import replace
from typing import Any

import matplotlib
import numpy as np
from matplotlib.axes import Axes
from matplotlib.backend_bases import RendererBase
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import LogLocator, MaxNLocator, NullLocator

from trackbench.report.plots import fonts
from trackbench.report.plots.arrangement import arrange, framed
from trackbench.report.plots.chart import GRID, PAPER, SHADE, Chart, Grid, Series, group_id
from trackbench.report.plots.radar import directions
from trackbench.report.plots.sizes import Size

SETTINGS: Any = {
    "text.parse_math": False,
    "text.usetex": False,
    "text.hinting": "none",  # Words are then as wide in every format.
    "pdf.fonttype": 42,  # Publishers refuse matplotlib's default, Type 3.
    "font.sans-serif": ["DejaVu Sans", "Arial"],
    "svg.fonttype": "none",
    "figure.autolayout": False,
    "figure.constrained_layout.use": False,
    "savefig.bbox": "standard",
    "axes.axisbelow": True,
    "axes.formatter.useoffset": False,
}
NAME_SHARE, NOTE_SHARE, SPOKE_SHARE = 0.38, 0.27, 0.32  # the most of the width for these words
NARROWEST_WITH_RANGES = 200  # A narrower radar has room only for its spokes' names.
ROUND_STEPS = (1, 2, 5, 10)


class PlotFigure(Figure):
    """A figure that a notebook shows without pyplot, and whose PDF publishers accept."""

    def savefig(self, *arguments: Any, **options: Any) -> None:
        with matplotlib.rc_context({"pdf.fonttype": 42, "text.hinting": "none"}):
            super().savefig(*arguments, **options)

    def _repr_png_(self) -> bytes:
        self.savefig(file := io.BytesIO(), format="png")
        return file.getvalue()


def figure_of(chart: Chart, size: Size) -> Figure:
    """Return a new figure with one pair of axes."""
    return Blank(chart.grid, size).filled(chart)


class Blank:
    """A figure with labelled axes, for one chart after another. `renderer` measures its words."""

    def __init__(self, grid: Grid, size: Size, renderer: RendererBase | None = None) -> None:
        with matplotlib.rc_context(_settings(grid.words, size)):
            self._size, self._figure = size, PlotFigure(dpi=size.dpi)
            canvas: Any = FigureCanvasAgg(self._figure)
            self._renderer = renderer or canvas.get_renderer()
            self._axes = axes = self._figure.add_axes((0, 0, 1, 1))
            axes.set(xlim=(grid.x.start, grid.x.end), ylim=(grid.y.start, grid.y.end))
            if grid.spokes:
                _name_spokes(axes, grid, size)
            else:
                _set_axes(axes, grid, size)
            self._frame = framed(axes, grid, size, self._renderer)
        self._lasting = set(axes.get_children())

    def filled(self, chart: Chart) -> Figure:
        """Return the figure, with this chart in place of the last."""
        axes, size = self._axes, self._size
        for artist in set(axes.get_children()) - self._lasting:
            artist.remove()
        with matplotlib.rc_context(_settings(chart.words, size)):
            lines = [
                _draw(axes, series, size, 2.9 if series.is_highlighted else 2 + 0.4 / place)
                for place, series in enumerate(chart.series, start=1)
            ]
            arrange(axes, replace(self._frame), chart, lines, size, self._renderer)
        return self._figure


def _settings(words: str, size: Size) -> Any:
    looks = {
        "font.family": fonts.families(words),
        "font.size": size.small_text,
        "axes.labelsize": size.label_text,
        "axes.titlesize": size.title_text,
        "axes.labelpad": 0.35 * size.small_text,
        "axes.linewidth": 0.55 * size.line_width,
        "grid.color": GRID,
        "grid.linewidth": 0.4 * size.line_width,
    }
    for name in ("xtick", "ytick"):
        looks[f"{name}.labelsize"] = size.small_text
        looks[f"{name}.major.size"] = looks[f"{name}.major.pad"] = 0.3 * size.small_text
        looks[f"{name}.major.width"] = looks["axes.linewidth"]
    return SETTINGS | looks


def _set_axes(axes: Axes, grid: Grid, size: Size) -> None:
    x, room = grid.x, size.width or math.inf
    most_steps = 6 if room > 150 else 3
    axes.xaxis.set_major_locator(MaxNLocator(most_steps, steps=ROUND_STEPS))
    axes.yaxis.set_major_locator(MaxNLocator(6, steps=ROUND_STEPS))
    if x.is_logarithmic:  # Plain numbers need no mathematical type.
        axes.set_xscale("log")
        decades = math.log10(x.end / x.start)
        steps = (1, 2, 5) if 3 * decades <= most_steps + 1 and room > 150 else (1,)
        axes.xaxis.set_major_locator(LogLocator(subs=steps, numticks=most_steps + 2))
        axes.xaxis.set_major_formatter("{x:g}")
        axes.xaxis.set_minor_locator(NullLocator())
    if x.ticks is not None:
        axes.set_xticks(x.ticks[:: 1 + len(x.ticks) // (2 * most_steps)])
    axes.grid(visible=True)
    if grid.shaded:
        axes.axvspan(*np.clip(grid.shaded, x.start, x.end), color=SHADE, zorder=0)
    if grid.rows:
        names = [fonts.wrapped(row.name, size.small_text, NAME_SHARE * room) for row in grid.rows]
        axes.set_yticks(range(len(names)), names)
    for y, row in enumerate(grid.rows):
        axes.get_yticklabels()[y].set_gid(group_id("words", row.tracker))
        note = fonts.wrapped(row.note, size.small_text, NOTE_SHARE * room)
        text = axes.text(1.03, y, note, transform=axes.get_yaxis_transform(), va="center")
        text.set_gid(group_id("words", row.tracker))


def _name_spokes(axes: Axes, grid: Grid, size: Size) -> None:
    room, gap = size.width or math.inf, size.marker_size + 0.3 * size.small_text
    axes.set_axis_off()
    for (name, scores), (x, y) in zip(grid.spokes, directions(len(grid.spokes)), strict=False):
        words = fonts.wrapped(name.replace("_", " "), size.small_text, SPOKE_SHARE * room)
        axes.annotate(
            f"{words}\n{scores}" if room >= NARROWEST_WITH_RANGES else words,
            (x, y),
            (gap * x, gap * y),
            textcoords="offset points",
            annotation_clip=False,
            ha="center" if abs(x) < 0.01 else "left" if x > 0 else "right",
            va="center" if abs(y) < 0.7 else "bottom" if y > 0 else "top",
            multialignment="center",
        )


def _draw(axes: Axes, series: Series, size: Size, height: float) -> Line2D | None:
    style, marker_size = series.style, series.marker_size * size.marker_size
    shared: Any = {"color": style.colour, "zorder": height, "in_layout": False}
    shared["gid"] = group_id("marks", series.tracker)
    if series.is_area:
        axes.fill(series.x, series.y, linewidth=0, **shared)
        return None
    is_hollow = style.fill == "none"  # White hides the line under it, and no fill would not.
    shared["fillstyle"] = "full" if is_hollow else style.fill
    line = Line2D(
        np.atleast_1d(series.x),
        np.atleast_1d(series.y),
        label=series.legend,
        linewidth=series.line_width * size.line_width,
        linestyle=(0, style.dashes) if style.dashes and series.line_width else "-",
        marker=style.marker if marker_size else "",
        markevery=series.marked,
        markersize=marker_size,
        markeredgewidth=marker_size / 6,
        markerfacecolor=PAPER if is_hollow else style.colour,
        markerfacecoloralt=PAPER,
        **shared,
    )
    return axes.add_line(line)
