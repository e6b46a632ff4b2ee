"""Draw all the plots that a leaderboard allows, and write them."""

import multiprocessing
import os
import threading
from collections.abc import Iterable, Iterator, Mapping
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

import matplotlib
from matplotlib.axes import Axes

from trackbench.core.atomic import replacing
from trackbench.errors import TrackbenchError
from trackbench.evaluation.leaderboard import Leaderboard
from trackbench.experiment.experiment import check_budget
from trackbench.report.plots import points, radar, speed
from trackbench.report.plots.axes import FORMATS, SETTINGS, BoardAxes, images
from trackbench.report.plots.curves import curves
from trackbench.report.styles import Style
from trackbench.scoring.declarations import CurvePlot, PairedPlot, Plot, RankingPlot, ScatterPlot

PLOTS_PER_JOB = 4  # Fewer do not pay for a process.


@dataclass(frozen=True)
class RenderedPlot:
    """A plot as the bytes of a file in each format. It may be confined to an `attribute`."""

    name: str
    title: str
    attribute: str | None
    images: dict[str, bytes]


@dataclass(frozen=True)
class Gallery:
    """All the plots of a detailed leaderboard.

    Attributes:
        styles: Each label's look.
        others: The same trackers under other experiments, by name, for paired plots.
        budget_ms: The budget to mark for runs that record none.
        seed: For the bootstrap intervals.
        jobs: The most processes to render in, which is where the time goes.
    """

    board: Leaderboard
    styles: Mapping[str, Style]
    others: Mapping[str, Leaderboard] = field(default_factory=dict)
    budget_ms: float | None = None
    seed: int = 0
    jobs: int = 1

    def __post_init__(self) -> None:
        check_budget(self.budget_ms)

    def save(self, folder: Path, formats: Iterable[str] = FORMATS) -> list[Path]:
        paths, prefix = [], f"{self.board.dataset.name}_{self.board.experiment.name}"
        for plot in self.plots(formats):
            for suffix, image in plot.images.items():
                paths.append(folder / f"{prefix}_{plot.name}.{suffix}")
                with replacing(paths[-1]) as draft:
                    draft.write_bytes(image)
        return paths

    def plots(self, formats: Iterable[str]) -> list[RenderedPlot]:
        formats = list(formats)
        if not formats or not FORMATS.keys() >= set(formats):
            raise TrackbenchError(f"plots come as {', '.join(FORMATS)}, not as {formats}")
        with matplotlib.rc_context(SETTINGS):
            drawings = list(self.drawings())
        drawn, render = [axes for _, _, axes in drawings], partial(images, formats=formats)
        if (jobs := min(self.jobs, len(drawn) // PLOTS_PER_JOB)) > 1:
            with ProcessPoolExecutor(jobs, initializer=_end_with_parent) as pool:
                rendered = list(pool.map(render, drawn))
        else:
            rendered = list(map(render, drawn))
        return [
            RenderedPlot(name, axes.get_title(), attribute, files)
            for (name, attribute, axes), files in zip(drawings, rendered, strict=True)
        ]

    def drawings(self) -> Iterator[tuple[str, str | None, Axes]]:
        """Yield each plot's name, the attribute that it is confined to, and its axes."""
        board, maker = self.board, BoardAxes(self.board, self.styles)
        for plot in board.scorer.plots:
            if axes := self._draw(maker, plot):
                yield plot.name, None, axes
        if board.grouping and len(radar.spokes(maker, board.grouping)) >= radar.FEWEST_SPOKES:
            yield "radar", None, radar.radar(maker, board.grouping)
        if speed.with_figure(maker, "fps"):
            yield "speed", None, speed.speed_against_accuracy(maker, self.budget_ms)
        if speed.with_figure(maker, "latency_p50_ms"):
            yield "latency", None, speed.latency(maker, self.budget_ms)
        attributes = sorted({name for entry in board.entries for name in entry.parts("attribute")})
        for curve in (plot for plot in board.scorer.plots if isinstance(plot, CurvePlot)):
            for attribute in attributes:
                yield f"{curve.name}_{attribute}", attribute, curves(maker, curve, attribute)

    def _draw(self, maker: BoardAxes, plot: Plot) -> Axes | None:
        match plot:
            case CurvePlot():
                return curves(maker, plot)
            case RankingPlot():
                return points.ranking(maker, plot, self.seed)
            case ScatterPlot():
                return points.scatter(maker, plot)
            case PairedPlot():
                boards = {self.board.experiment.name: self.board, **self.others}
                first, second = map(boards.get, plot.experiments)
                return points.paired(maker, plot, first, second) if first and second else None


def _end_with_parent() -> None:
    """Have a rendering process end when its parent does, even if that is killed."""

    def wait() -> None:
        if parent := multiprocessing.parent_process():
            parent.join()
            os._exit(1)

    threading.Thread(target=wait, daemon=True).start()
