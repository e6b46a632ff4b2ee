"""Draw a figure once, and repeat that for each format.

Most of the time that `savefig` takes goes to placing ticks and words, which is the same in all.
"""

from collections.abc import Callable
from pathlib import Path
from typing import Any

from matplotlib.artist import Artist
from matplotlib.backend_bases import GraphicsContextBase, RendererBase
from matplotlib.backends.backend_agg import RendererAgg
from matplotlib.figure import Figure
from matplotlib.font_manager import FontProperties
from matplotlib.transforms import Affine2D, Transform

from trackbench.report.plots import fonts, plain_text
from trackbench.report.plots.sizes import POINTS_PER_INCH


class Recording(RendererBase):
    """A renderer that keeps what it is told to draw, at so many dots to the inch.

    It keeps no clipping, so a marker on the axes' frame stays whole. A chart has no points outside.
    """

    def __init__(self, dpi: float) -> None:
        super().__init__()
        self.dpi, self.inches = dpi, (0.0, 0.0)
        self.steps: list[tuple[Callable[..., None], tuple[Any, ...]]] = []
        self._group_ids: list[str | None] = []

    def record(self, figure: Figure) -> None:
        """Keep this figure in place of the last."""
        self.inches = figure.get_figwidth(), figure.get_figheight()
        self.steps.clear()
        figure.draw(self)

    def points_to_pixels(self, points: Any) -> Any:
        return points * self.dpi / POINTS_PER_INCH

    def flipy(self) -> bool:
        return False

    def get_text_width_height_descent(self, s: str, prop: Any, ismath: Any) -> Any:
        if plain_text.covers(s, prop):
            return plain_text.extent(s, self.points_to_pixels(prop.get_size()))
        return super().get_text_width_height_descent(s, prop, ismath)

    def open_group(self, s: str, gid: str | None = None) -> None:
        self._group_ids.append(gid)
        if gid:
            self.steps.append((Replay.open_group, (s, gid)))

    def close_group(self, s: str) -> None:
        if self._group_ids.pop():
            self.steps.append((Replay.close_group, (s,)))

    def draw_path(self, gc: Any, path: Any, transform: Any, rgbFace: Any = None) -> None:
        self._keep(Replay.draw_path, gc, path, transform.frozen(), rgbFace)

    def draw_markers(self, gc: Any, *arguments: Any) -> None:
        marker, size, path, place, fill = arguments
        self._keep(Replay.draw_markers, gc, marker, size.frozen(), path, place.frozen(), fill)

    def draw_text(self, gc: Any, *arguments: Any, **_: Any) -> None:
        self._keep(Replay.draw_text, gc, *arguments)

    def _keep(self, step: Callable[..., None], gc: GraphicsContextBase, *arguments: Any) -> None:
        style = GraphicsContextBase()  # Artists go on changing theirs.
        style.copy_properties(gc)
        style.set_clip_rectangle(None)
        style.set_clip_path(None)
        self.steps.append((step, (style, *arguments)))


class Replay(Artist):
    """Draws a recording on the renderer of the figure that it is added to.

    Args:
        pdf_font: For a PDF, the file that `plain_text.write_font` made.
    """

    _renderer: Any
    _scale: Transform

    def __init__(self, recording: Recording, pdf_font: Path | None = None) -> None:
        super().__init__()
        self._recording, self._pdf_font = recording, pdf_font

    def draw(self, renderer: Any) -> None:
        factor = renderer.points_to_pixels(POINTS_PER_INCH / self._recording.dpi)
        self._renderer, self._scale = renderer, Affine2D().scale(factor)
        self._is_raster = isinstance(renderer, RendererAgg)
        for step, arguments in self._recording.steps:
            step(self, *arguments)

    def open_group(self, kind: str, gid: str) -> None:
        self._renderer.open_group(kind, gid)

    def close_group(self, kind: str) -> None:
        self._renderer.close_group(kind)

    def draw_path(self, style: Any, path: Any, place: Any, fill: Any) -> None:
        self._renderer.draw_path(self._pen(style), path, self._scaled(place), fill)

    def draw_markers(
        self, style: Any, marker: Any, size: Any, path: Any, place: Any, fill: Any
    ) -> None:
        pen, size, place = self._pen(style), self._scaled(size), self._scaled(place)
        self._renderer.draw_markers(pen, marker, size, path, place, fill)

    def draw_text(self, style: Any, x: float, y: float, text: str, font: Any, angle: float) -> None:
        renderer, pen, is_plain = self._renderer, self._pen(style), plain_text.covers(text, font)
        x, y = self._scale.transform((x, y))
        if is_plain and self._is_raster:
            place = Affine2D().scale(renderer.points_to_pixels(font.get_size())).rotate_deg(angle)
            pen.set_linewidth(0)
            pen.set_snap(False)
            renderer.draw_path(pen, plain_text.outline(text), place.translate(x, y), pen.get_rgb())
            return
        if renderer.flipy():
            y = renderer.get_canvas_width_height()[1] - y
        if self._pdf_font and is_plain:
            font = FontProperties(fname=self._pdf_font, size=font.get_size())
        if self._pdf_font and not fonts.is_usual(text):
            # As outlines, since matplotlib cannot embed every kind of font in a PDF.
            RendererBase.draw_text(renderer, pen, x, y, text, font, angle)
        else:
            renderer.draw_text(pen, x, y, text, font, angle)

    def _scaled(self, transform: Any) -> Transform:
        return Affine2D(self._scale.get_matrix() @ transform.get_matrix())

    def _pen(self, style: GraphicsContextBase) -> GraphicsContextBase:
        pen: GraphicsContextBase = self._renderer.new_gc()
        pen.copy_properties(style)
        return pen
