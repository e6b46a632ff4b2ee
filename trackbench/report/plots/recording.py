"""Draw a figure once, and repeat that for each format.

Most of the time that `savefig` takes goes to placing ticks and words, which is the same in all.
"""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

from matplotlib.artist import Artist
from matplotlib.backend_bases import GraphicsContextBase, RendererBase
from matplotlib.font_manager import FontProperties
from matplotlib.transforms import Affine2D, Transform

from trackbench.report.plots import fonts
from trackbench.report.plots.sizes import POINTS_PER_INCH

PLAIN_CHARACTERS = frozenset([*map(chr, range(32, 127)), *"–−→"])


class Recording(RendererBase):
    """A renderer that keeps what it is told to draw, at so many dots to the inch.

    It keeps no clipping, so a marker on the axes' frame stays whole. A chart has no points outside.
    """

    def __init__(self, dpi: float) -> None:
        super().__init__()
        self.dpi = dpi
        self.steps: list[Callable[[Replay], None]] = []
        self._group_ids: list[str | None] = []

    def points_to_pixels(self, points: Any) -> Any:
        return points * self.dpi / POINTS_PER_INCH

    def flipy(self) -> bool:
        return False

    def open_group(self, s: str, gid: str | None = None) -> None:
        self._group_ids.append(gid)
        if gid:
            self.steps.append(lambda replay: replay.renderer.open_group(s, gid))

    def close_group(self, s: str) -> None:
        if self._group_ids.pop():
            self.steps.append(lambda replay: replay.renderer.close_group(s))

    def draw_path(self, gc: Any, path: Any, transform: Any, rgbFace: Any = None) -> None:
        self._keep(Replay.draw_path, gc, path=path, place=transform.frozen(), fill=rgbFace)

    def draw_markers(
        self, gc: Any, marker_path: Any, marker_trans: Any, path: Any, trans: Any, rgbFace: Any = None
    ) -> None:
        marker = marker_path, marker_trans.frozen()
        self._keep(Replay.draw_markers, gc, marker=marker, path=path, place=trans.frozen(), fill=rgbFace)

    def draw_text(self, gc: Any, x: Any, y: Any, s: Any, prop: Any, angle: Any, *_: Any, **__: Any) -> None:
        self._keep(Replay.draw_text, gc, start=(x, y), text=s, font=prop, angle=angle)

    def _keep(self, step: Callable[..., None], gc: GraphicsContextBase, **arguments: Any) -> None:
        style = GraphicsContextBase()  # Artists go on changing theirs.
        style.copy_properties(gc)
        style.set_clip_rectangle(None)
        style.set_clip_path(None)
        self.steps.append(partial(step, style=style, **arguments))


class Replay(Artist):
    """Draws a recording on the renderer of the figure that it is added to.

    Args:
        pdf_font: For a PDF, a copy of the usual font with only the `PLAIN_CHARACTERS`.
    """

    renderer: RendererBase
    _scale: Transform

    def __init__(self, recording: Recording, pdf_font: Path | None = None) -> None:
        super().__init__()
        self._recording, self._pdf_font = recording, pdf_font

    def draw(self, renderer: RendererBase) -> None:
        self.renderer = renderer
        self._scale = Affine2D().scale(renderer.points_to_pixels(POINTS_PER_INCH / self._recording.dpi))
        for step in self._recording.steps:
            step(self)

    def draw_path(self, style: Any, path: Any, place: Transform, fill: Any) -> None:
        self.renderer.draw_path(self._pen(style), path, place + self._scale, fill)

    def draw_markers(self, style: Any, marker: Any, path: Any, place: Transform, fill: Any) -> None:
        shape, size = marker
        scale = self._scale
        self.renderer.draw_markers(self._pen(style), shape, size + scale, path, place + scale, fill)

    def draw_text(self, style: Any, start: Any, text: str, font: Any, angle: float) -> None:
        renderer, (x, y) = self.renderer, self._scale.transform(start)
        if renderer.flipy():
            y = renderer.get_canvas_width_height()[1] - y
        if self._pdf_font and not fonts.is_usual(text):
            # As outlines, since matplotlib cannot embed every kind of font in a PDF.
            RendererBase.draw_text(renderer, self._pen(style), x, y, text, font, angle)
            return
        if self._pdf_font and font.get_weight() in (400, "normal") and PLAIN_CHARACTERS >= set(text):
            font = FontProperties(fname=self._pdf_font, size=font.get_size())
        renderer.draw_text(self._pen(style), x, y, text, font, angle)

    def _pen(self, style: GraphicsContextBase) -> GraphicsContextBase:
        pen = self.renderer.new_gc()
        pen.copy_properties(style)
        return pen
