"""Render charts as PNG, PDF and SVG, on several cores."""

import io
import multiprocessing
import os
import threading
import warnings
from collections.abc import Iterator, Sequence
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import matplotlib
import numpy as np
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure

from trackbench.report.plots import fonts
from trackbench.report.plots.chart import PAPER, Chart
from trackbench.report.plots.figure import SETTINGS, figure_of
from trackbench.report.plots.recording import PLAIN_CHARACTERS, Recording, Replay
from trackbench.report.plots.sizes import Size

CHARTS_PER_JOB = 3  # Fewer do not pay for a process.
# Without dates, the same results give the same files.
METADATA: Any = {
    "pdf": {"CreationDate": None},
    "svg": dict.fromkeys(["Date", "Creator", "Format", "Type"]),
}


def rendered(
    charts: Sequence[Chart], size: Size, formats: Sequence[str], jobs: int
) -> Iterator[dict[str, bytes]]:
    """Yield each chart's files, by format."""
    with TemporaryDirectory(ignore_cleanup_errors=True) as folder:
        font = _small_font(Path(folder)) if "pdf" in formats else None
        render = partial(_files, size=size, formats=formats, pdf_font=font)
        if (jobs := min(jobs, len(charts) // CHARTS_PER_JOB)) > 1:
            with ProcessPoolExecutor(jobs, initializer=_end_with_parent) as pool:
                yield from pool.map(render, charts)
        else:
            yield from map(render, charts)


def _files(
    chart: Chart, size: Size, formats: Sequence[str], pdf_font: Path | None
) -> dict[str, bytes]:
    recording, files = Recording(size.dpi), {}
    with matplotlib.rc_context(SETTINGS | {"svg.hashsalt": chart.name}), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")  # The gallery says that once.
        figure = figure_of(chart, size, recording)
        figure.draw(recording)
        for name in formats:
            page = Figure(tuple(figure.get_size_inches()), size.dpi, facecolor=PAPER, layout="none")
            page.add_artist(Replay(recording, pdf_font if name == "pdf" else None))
            if name == "png":
                files[name] = _png(page)
            else:
                page.savefig(file := io.BytesIO(), format=name, metadata=METADATA[name])
                files[name] = file.getvalue()
    return files


def _png(page: Figure) -> bytes:
    from PIL import Image

    canvas, file = FigureCanvasAgg(page), io.BytesIO()
    canvas.draw()
    image = Image.fromarray(np.asarray(canvas.buffer_rgba())).convert("RGB")
    image.save(file, "png", compress_level=1, compress_type=3, dpi=(page.dpi, page.dpi))
    return file.getvalue()


def _small_font(folder: Path) -> Path:
    """Write the usual font with only its plain characters.

    Each PDF embeds part of a font, and taking that from the whole one costs more than its drawing.
    """
    from fontTools import subset

    options = subset.Options(hinting=False, notdef_outline=True, legacy_kern=True)
    options.drop_tables += ["FFTM", "GDEF", "GPOS", "GSUB", "MATH"]
    with subset.load_font(str(fonts.USUAL), options) as font:
        subsetter = subset.Subsetter(options)
        subsetter.populate(text="".join(PLAIN_CHARACTERS))
        subsetter.subset(font)
        font.save(path := folder / fonts.USUAL.name)
    return path


def _end_with_parent() -> None:
    """Have a rendering process end when its parent does, even if that is killed."""

    def wait() -> None:
        if parent := multiprocessing.parent_process():
            parent.join()
            os._exit(1)

    threading.Thread(target=wait, daemon=True).start()
