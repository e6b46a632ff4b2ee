"""Size a figure around its axes, and find the place for its title and its legend.

Lengths are in points. Matplotlib's own layouts would draw the figure several times, and they shrink
the axes to make room where a figure for print has to grow.
"""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.backend_bases import RendererBase
from matplotlib.figure import Figure
from matplotlib.legend import Legend
from matplotlib.lines import Line2D
from matplotlib.transforms import Bbox
from numpy.typing import ArrayLike

from trackbench.core.regions import Floats
from trackbench.report.plots import fonts
from trackbench.report.plots.chart import GRID, Chart, Grid, group_id
from trackbench.report.plots.sizes import POINTS_PER_INCH, SCREEN_AXES_WIDTH, Size

LINE_HEIGHT, ROW_GAP, PADDING, COLUMN_GAP = 1.25, 0.7, 0.35, 1.0  # in units of the text's size
KEY_LINE_WIDTHS = 18  # A legend's key is this many line widths long, so that its dashes show.
BOLD_WIDTH = 1.15
ROWS_BESIDE = 20
# Matplotlib's names for places in the axes, the best first, and its names for the same anchors.
PLACES: Any = {
    "lower left": "SW",
    "lower right": "SE",
    "upper right": "NE",
    "upper left": "NW",
    "lower center": "S",
    "upper center": "N",
}


@dataclass
class Frame:
    """The size of the axes, and the room on each side of them."""

    width: float
    height: float
    left: float = 0
    bottom: float = 0
    right: float = 0
    top: float = 0

    @property
    def full_width(self) -> float:
        return self.left + self.width + self.right

    def apply(self, axes: Axes) -> None:
        full = np.array([self.full_width, self.bottom + self.height + self.top])
        assert isinstance(axes.figure, Figure)
        axes.figure.set_size_inches(*full / POINTS_PER_INCH)
        box = np.array([self.left, self.bottom, self.width, self.height])
        axes.set_position(tuple(box / np.tile(full, 2)))


def arrange(
    axes: Axes,
    frame: Frame,
    chart: Chart,
    lines: list[Line2D | None],
    size: Size,
    renderer: RendererBase,
) -> None:
    """Add the title and the legend, and room for them. `lines` are those of the series."""
    _add_title(axes, chart, frame, size)
    frame.apply(axes)
    legend = _legend(axes, chart, lines, size)
    extent = _extent(legend, size, renderer)
    may_be_inside = not (size.has_legend_below or chart.grid.spokes or chart.grid.rows)
    if may_be_inside and (place := _free_place(axes, extent, size)):
        legend.set_loc(place)
        return

    count, gap = len(legend.get_texts()), 0.6 * size.small_text
    if is_below := bool(size.width or chart.grid.rows):
        columns = max(int(frame.full_width / (extent[0] + COLUMN_GAP * size.small_text)), 1)
    else:
        columns = math.ceil(count / ROWS_BESIDE)
    if columns > 1:
        legend = _legend(axes, chart, lines, size, columns)
        extent = _extent(legend, size, renderer)
    if is_below:
        x, y = min(0, frame.width + frame.right - size.margin - extent[0]), -frame.bottom
        frame.bottom += extent[1] + size.margin
    else:
        x, y = frame.width + frame.right, frame.height
        frame.right += extent[0] + gap
        frame.bottom = max(frame.bottom, extent[1] + gap - frame.height)
    legend.set(frame_on=False, loc="upper left")
    legend.borderaxespad = 0
    legend.set_bbox_to_anchor((x / frame.width, y / frame.height))
    frame.apply(axes)


def framed(axes: Axes, grid: Grid, size: Size, renderer: RendererBase) -> Frame:
    """Label the axes, and measure the room that their words need."""
    frame = Frame(0.7 * size.width if size.width else SCREEN_AXES_WIDTH, size.axes_height)
    if grid.rows:
        texts = [*axes.get_yticklabels(), *axes.texts]
        lines = 1 + max(text.get_text().count("\n") for text in texts)
        pitch = (LINE_HEIGHT * lines + ROW_GAP) * size.small_text
        frame.height = pitch * abs(grid.y.end - grid.y.start)
    elif grid.spokes:
        frame.width = frame.height
    axes.set_xlabel(fonts.wrapped(grid.x.label, size.label_text, size.inner_width))
    axes.set_ylabel(fonts.wrapped(grid.y.label, size.label_text, frame.height + size.label_text))
    for _ in range(2 if size.width else 1):  # The words move a little when the axes change size.
        frame.apply(axes)
        words = axes.get_tightbbox(renderer, for_layout_only=True, bbox_extra_artists=axes.texts)
        assert words
        before, after = _in_points(words.get_points() - axes.bbox.get_points(), size)
        frame.left, frame.bottom = size.margin - before
        frame.right, frame.top = size.margin + after
        if size.width:
            frame.width = size.width - frame.left - frame.right
    if not grid.spokes:
        _thin_ticks(axes, frame, size)
    elif size.width:
        frame.height = min(frame.width, 1.2 * size.axes_height)
        spare = (frame.width - frame.height) / 2
        frame.left, frame.width, frame.right = frame.left + spare, frame.height, frame.right + spare
    axes.xaxis.label.set_x(_centre(axes.get_xlabel(), size.label_text, frame, size))
    return frame


def _thin_ticks(axes: Axes, frame: Frame, size: Size) -> None:
    """Drop every other tick of x for as long as their numbers would touch."""
    low, high = sorted(axes.get_xlim())
    every = ticks = np.array([tick for tick in axes.get_xticks() if low <= tick <= high + 1e-9])
    while len(ticks) > 1:
        texts = axes.xaxis.get_major_formatter().format_ticks(ticks.tolist())
        widths = np.array([fonts.width(text, size.small_text) for text in texts])
        shares = (axes.transData - axes.transAxes).transform(np.transpose([ticks, ticks]))[:, 0]
        gaps = frame.width * np.abs(np.diff(shares)) - (widths[1:] + widths[:-1]) / 2
        if gaps.min() >= PADDING * size.small_text:
            break
        ticks = ticks[::2]
    if len(ticks) < len(every):
        axes.set_xticks(ticks)


def _add_title(axes: Axes, chart: Chart, frame: Frame, size: Size) -> None:
    most, above = frame.full_width - 2 * size.margin, frame.top - size.margin
    above = above + PADDING * size.small_text if chart.grid.spokes else max(above, size.marker_size)
    subtitle = "; ".join(filter(None, [chart.subtitle, chart.remark]))
    if text := fonts.wrapped(subtitle, size.small_text, most):
        place = _centre(text, size.small_text, frame, size), 1
        offset: Any = {"xycoords": "axes fraction", "textcoords": "offset points"}
        axes.annotate(text, place, (0, above), ha="center", va="bottom", **offset)
        above += _height(text, size.small_text)
    text = fonts.wrapped(chart.title, size.title_text, most)
    x, family = _centre(text, size.title_text, frame, size), fonts.families(text)
    axes.set_title(text, x=x, y=1, pad=above, va="bottom", family=family)
    above += _height(text, size.title_text) if text else 0
    frame.top = above + size.margin


def _height(text: str, text_size: float) -> float:
    return LINE_HEIGHT * text_size * (1 + text.count("\n"))


def _centre(text: str, text_size: float, frame: Frame, size: Size) -> float:
    """Return the share of the axes at which to centre a text: a half, if the figure has room."""
    half = fonts.width(text, text_size) / 2 + size.margin
    x = np.clip(frame.width / 2, half - frame.left, frame.width + frame.right - half)
    return float(x / frame.width)


def _legend(
    axes: Axes, chart: Chart, lines: list[Line2D | None], size: Size, columns: int = 1
) -> Legend:
    named = [(one, line) for one, line in zip(chart.series, lines, strict=True) if one.legend]
    text = size.small_text
    key = KEY_LINE_WIDTHS * size.line_width / text if named[0][0].line_width else 1
    most = size.inner_width - (key + 3 * PADDING) * text
    legend = axes.legend(
        [line for _, line in named if line],
        [
            fonts.wrapped(one.legend, text * (BOLD_WIDTH if one.is_highlighted else 1), most)
            for one, _ in named
        ],
        title=fonts.wrapped(chart.legend_title, text, most),
        title_fontsize=text,
        fontsize=text,
        alignment="left",
        loc="lower left",
        ncols=columns,
        handlelength=key,
        handletextpad=PADDING,
        borderpad=PADDING,
        borderaxespad=PADDING,
        labelspacing=0.2,
        columnspacing=COLUMN_GAP,
        fancybox=False,
        framealpha=1,
        edgecolor=GRID,
    )
    legend.get_frame().set_linewidth(0.4 * size.line_width)
    for (one, _), words, key_line in zip(
        named, legend.get_texts(), legend.legend_handles, strict=True
    ):
        words.set_gid(group_id("name", one.tracker))
        if one.is_highlighted and fonts.is_usual(one.legend):  # Other fonts may have no bold.
            words.set(weight="bold", family=fonts.families(one.legend))
        assert key_line
        key_line.set_gid(group_id("key", one.tracker))
    return legend


def _free_place(axes: Axes, extent: Floats, size: Size) -> Any:
    """Name a place in the axes where a legend of this width and height touches no line or point."""
    to_pixels = size.dpi / POINTS_PER_INCH
    room = axes.bbox.padded(-PADDING * size.small_text * to_pixels)
    box = Bbox.from_bounds(0, 0, *extent * to_pixels)
    if np.any(box.size > room.size):
        return None
    paths = [line.get_transform().transform_path(line.get_path()) for line in axes.lines]
    for place, anchor in PLACES.items():
        clear = box.anchored(anchor, room).padded(size.marker_size * to_pixels)
        if not any(
            clear.count_contains(path.vertices) or path.intersects_bbox(clear, filled=False)
            for path in paths
            if len(path)
        ):
            return place
    return None


def _extent(legend: Legend, size: Size, renderer: RendererBase) -> Floats:
    return _in_points(legend.get_window_extent(renderer).size, size)


def _in_points(pixels: ArrayLike, size: Size) -> Floats:
    return np.asarray(pixels, dtype=np.float64) * POINTS_PER_INCH / size.dpi
