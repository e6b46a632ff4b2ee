"""Render charts as PNG, PDF and SVG."""

import io
import math
import warnings
import zlib
from collections.abc import Sequence
from functools import partial
from itertools import chain, groupby
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import matplotlib
import numpy as np
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure

from trackbench.core.parallel import in_parallel, in_parts
from trackbench.report.plots import plain_text
from trackbench.report.plots.chart import PAPER, Chart
from trackbench.report.plots.figure import SETTINGS, Blank
from trackbench.report.plots.recording import Recording, Replay
from trackbench.report.plots.sizes import Size

CHARTS_PER_BATCH = 6
# Without dates, the same results give the same files.
METADATA: Any = {
    "pdf": {"CreationDate": None},
    "svg": dict.fromkeys(["Date", "Creator", "Format", "Type"]),
}


def rendered(
    charts: Sequence[Chart], size: Size, formats: Sequence[str], jobs: int | None
) -> list[dict[str, bytes]]:
    """Return each chart's files, by format. They are drawn in up to `jobs` processes."""
    batches = []
    for _, group in groupby(charts, lambda chart: chart.grid):  # Such as one for each attribute.
        alike = list(group)
        batches += in_parts(alike, math.ceil(len(alike) / CHARTS_PER_BATCH))
    with TemporaryDirectory(ignore_cleanup_errors=True) as folder:
        font = plain_text.write_font(Path(folder)) if "pdf" in formats else None
        render = partial(_render_alike, size=size, formats=formats, pdf_font=font)
        return list(chain.from_iterable(in_parallel(render, batches, jobs)))


def _render_alike(
    charts: list[Chart], size: Size, formats: Sequence[str], pdf_font: Path | None
) -> list[dict[str, bytes]]:
    """Render charts that share their axes."""
    with matplotlib.rc_context(SETTINGS), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")  # The gallery says that once.
        recording, files = Recording(size.dpi), []
        blank = Blank(charts[0].grid, size, recording)
        for chart in charts:
            matplotlib.rcParams["svg.hashsalt"] = chart.name
            recording.record(blank.filled(chart))
            files.append({name: _file(recording, name, pdf_font) for name in formats})
    return files


def _file(recording: Recording, format: str, pdf_font: Path | None) -> bytes:
    page = Figure(recording.inches, recording.dpi, facecolor=PAPER)
    page.add_artist(Replay(recording, pdf_font if format == "pdf" else None))
    if format == "png":
        return _png(page)
    page.savefig(file := io.BytesIO(), format=format, metadata=METADATA[format])
    return file.getvalue()


def _png(page: Figure) -> bytes:
    from PIL import Image

    canvas: Any = FigureCanvasAgg(page)
    canvas.draw()
    image = Image.fromarray(np.asarray(canvas.buffer_rgba())).convert("RGB")
    image.save(
        file := io.BytesIO(),
        "png",
        compress_level=1,
        compress_type=zlib.Z_RLE,
        dpi=(page.dpi, page.dpi),
    )
    return file.getvalue()
