"""Render charts as PNG, PDF and SVG, on several cores."""

import io
import math
import multiprocessing
import os
import threading
import warnings
import zlib
from collections.abc import Sequence
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from itertools import chain, groupby
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import matplotlib
import numpy as np
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure

from trackbench.report.plots import plain_text
from trackbench.report.plots.chart import PAPER, Chart
from trackbench.report.plots.figure import SETTINGS, Blank
from trackbench.report.plots.recording import Recording, Replay
from trackbench.report.plots.sizes import Size

CHARTS_PER_JOB = 3  # Fewer do not pay for a process.
# Without dates, the same results give the same files.
METADATA: Any = {
    "pdf": {"CreationDate": None},
    "svg": dict.fromkeys(["Date", "Creator", "Format", "Type"]),
}


def rendered(
    charts: Sequence[Chart], size: Size, formats: Sequence[str], jobs: int
) -> list[dict[str, bytes]]:
    """Return each chart's files, by format."""
    jobs = max(min(jobs, len(charts) // CHARTS_PER_JOB), 1)
    most, batches = math.ceil(len(charts) / jobs), []
    for _, group in groupby(charts, lambda chart: chart.grid):  # Such as one for each attribute.
        alike = list(group)
        batches += [alike[first : first + most] for first in range(0, len(alike), most)]
    with TemporaryDirectory(ignore_cleanup_errors=True) as folder:
        font = plain_text.write_font(Path(folder)) if "pdf" in formats else None
        render = partial(_render_alike, size=size, formats=formats, pdf_font=font)
        if jobs == 1:
            return list(chain.from_iterable(map(render, batches)))
        with ProcessPoolExecutor(jobs, initializer=_end_with_parent) as pool:
            return list(chain.from_iterable(pool.map(render, batches)))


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


def _end_with_parent() -> None:
    """Have a rendering process end when its parent does, even if that is killed."""

    def wait() -> None:
        if parent := multiprocessing.parent_process():
            parent.join()
            os._exit(1)

    threading.Thread(target=wait, daemon=True).start()
