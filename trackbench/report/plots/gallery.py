"""All the plots that a leaderboard allows."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from trackbench.core.atomic import replacing
from trackbench.errors import TrackbenchError
from trackbench.evaluation.leaderboard import Leaderboard
from trackbench.experiment.experiment import check_budget
from trackbench.report.plots import fonts, points, speed
from trackbench.report.plots.chart import Chart
from trackbench.report.plots.curves import curves
from trackbench.report.plots.files import rendered
from trackbench.report.plots.lineup import Lineup
from trackbench.report.plots.radar import radar
from trackbench.report.plots.sizes import SCREEN, WEB_PAGE, Size
from trackbench.report.wording import caption, short_caption
from trackbench.scoring.declarations import CurvePlot, PairedPlot, Plot, RankingPlot, ScatterPlot

FORMATS = ("png", "pdf", "svg")


@dataclass(frozen=True)
class Gallery:
    """All the plots of a detailed leaderboard.

    Attributes:
        others: The same trackers under other experiments, by name, for paired plots.
        budget_ms: The budget to mark for runs that record none.
        seed: For the bootstrap intervals.
        title: In place of each plot's title and subtitle. `{plot}` in it stands for the former.
    """

    lineup: Lineup
    others: Mapping[str, Leaderboard] = field(default_factory=dict)
    budget_ms: float | None = None
    seed: int = 0
    size: Size = SCREEN
    title: str | None = None

    def __post_init__(self) -> None:
        check_budget(self.budget_ms)

    def stem(self, chart: Chart) -> str:
        """Return the name of a plot's files."""
        board = self.lineup.board
        return f"{board.dataset.name}_{board.experiment.name}_{chart.name.replace('/', '_')}"

    def save(
        self, folder: Path, formats: Sequence[str], only: Iterable[str], jobs: int | None
    ) -> list[Path]:
        """Write the plots of these names, or all."""
        if not formats or not set(FORMATS) >= set(formats):
            raise TrackbenchError(f"plots come as {', '.join(FORMATS)}, not as {list(formats)}")
        charts, paths = self.charts(only), []
        for chart, files in zip(charts, rendered(charts, self.size, formats, jobs), strict=True):
            for suffix, content in files.items():
                paths.append(folder / f"{self.stem(chart)}.{suffix}")
                with replacing(paths[-1]) as draft:
                    draft.write_bytes(content)
        return paths

    def charts(self, only: Iterable[str] = ()) -> list[Chart]:
        """Return the plots of these names, or all, and note what no font can draw."""
        found = {chart.name: self._titled(chart) for chart in self._charts() if chart}
        for name in (only := list(only)):
            if name not in found:
                raise TrackbenchError(f"no plot {name!r} here; choose from {', '.join(found)}")
        charts = [found[name] for name in dict.fromkeys(only or found)]
        words = "" if self.size == WEB_PAGE else "".join(one.words for one in charts)
        if lacking := fonts.missing(words):  # A browser has fonts of its own.
            self.lineup.board.diagnostics.notes.append(
                f"no installed font has {lacking[:10]}, so PNG and PDF show boxes instead. Install "
                "one, such as Noto Sans CJK for Chinese, Japanese and Korean (fonts-noto-cjk on "
                "Debian and Ubuntu), or use --rename"
            )
        return charts

    def _charts(self) -> Iterator[Chart | None]:
        lineup, board = self.lineup, self.lineup.board
        yield from map(self._declared, board.scorer.plots)
        if board.grouping:
            yield radar(lineup, board.grouping)
        yield speed.speed_against_accuracy(lineup, self.budget_ms)
        yield speed.latency(lineup, self.budget_ms)
        if board.lacking_attributes:
            board.diagnostics.notes.append(board.why_not_by("attribute"))
            return
        attributes = sorted({name for sequence in board.sequences for name in sequence.attributes})
        for plot in board.scorer.plots:
            if isinstance(plot, CurvePlot):
                yield from (curves(lineup, plot, attribute) for attribute in attributes)

    def _declared(self, plot: Plot) -> Chart | None:
        lineup = self.lineup
        match plot:
            case CurvePlot():
                return curves(lineup, plot)
            case RankingPlot():
                return points.ranking(lineup, plot, self.seed)
            case ScatterPlot():
                return points.scatter(lineup, plot)
            case PairedPlot():
                boards = {lineup.board.experiment.name: lineup.board, **self.others}
                first, second = map(boards.get, plot.experiments)
                return points.paired(lineup, plot, first, second) if first and second else None

    def _titled(self, chart: Chart) -> Chart:
        """Say what was scored. In a paper that is brief, since the figure has a caption."""
        board = self.lineup.board
        if self.title is not None:
            return replace(chart, title=self.title.replace("{plot}", chart.title), subtitle="")
        if self.size == SCREEN:
            return replace(chart, subtitle=chart.subtitle or caption(board))
        if self.size == WEB_PAGE:
            return replace(chart, subtitle=short_caption(board))
        return replace(chart, title=f"{chart.title} on {short_caption(board)}", subtitle="")
