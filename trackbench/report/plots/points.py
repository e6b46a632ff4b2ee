"""Plots with a point for each tracker, as in VOT's reports."""

from typing import Any

from matplotlib.axes import Axes
from matplotlib.lines import Line2D
from matplotlib.ticker import MaxNLocator

from trackbench.evaluation.leaderboard import Leaderboard, budget_text
from trackbench.report.plots.axes import BoardAxes, legend, row_notes, score_limits
from trackbench.scoring import uncertainty
from trackbench.scoring.declarations import PairedPlot, RankingPlot, ScatterPlot

# One fits inside the other, since a tracker may have the same score in both.
SECOND: dict[str, Any] = {"marker": "o", "linestyle": "none", "markersize": 4.5}
FIRST: dict[str, Any] = SECOND | {"markersize": 9.5, "markerfacecolor": "white"}


def scatter(maker: BoardAxes, plot: ScatterPlot) -> Axes:
    """Draw one metric against another, on axes that cover only where the trackers are."""
    axes = maker.new(plot.title, plot.x_label, plot.y_label)
    entries, items = maker.board.entries, []
    xs, ys = (
        [e.summary.metrics[name] or 0 for e in entries] for name in (plot.x_metric, plot.y_metric)
    )
    for entry, x, y in zip(entries, xs, ys, strict=True):
        (point,) = axes.plot(x, y, **maker.point(entry), clip_on=False)
        items.append((point, f"[{y:.3f}, {x:.3f}] {entry.name}"))
    axes.set(xlim=score_limits(xs), ylim=score_limits(ys))
    headings = (maker.board.scorer.metric(name).heading for name in (plot.y_metric, plot.x_metric))
    legend(axes, ", ".join(headings), items)
    return axes


def ranking(maker: BoardAxes, plot: RankingPlot, seed: int) -> Axes:
    """Draw the best on the right, with a bar for each one's bootstrap interval."""
    board, metric, items = maker.board, maker.board.primary_metric, []
    axes = maker.new(plot.title, "Rank", plot.y_label)
    for rank, entry in enumerate(board.entries, start=1):
        look, ratio = maker.point(entry), entry.ratios().get(metric.name)
        if ratio and (ends := uncertainty.interval(ratio, seed)):
            axes.plot([rank, rank], ends, color=look["color"], linewidth=1)
            axes.set_ylabel(f"{metric.heading}, with 95% interval")
        (point,) = axes.plot(rank, entry.primary_score, **look, clip_on=False)
        items.append((point, f"[{entry.primary_score:.3f}] {entry.name}"))
    count = sum(entry.is_ranked for entry in board.entries)
    ticks = MaxNLocator(12, integer=True).tick_values(0, max(count - 1, 1))
    axes.set_xticks([behind + 1 for behind in ticks if 0 <= behind < count])
    axes.set(xlim=(len(items) + 0.7, 0.3), ylim=(0, None))
    legend(axes, metric.heading, items)
    return axes


def paired(
    maker: BoardAxes, plot: PairedPlot, first: Leaderboard, second: Leaderboard
) -> Axes | None:
    """Draw a row for each tracker that is ranked in both experiments, if there is any."""
    in_first = {entry.label: entry for entry in first.entries if entry.is_ranked}
    pairs = [(in_first[e.label], e) for e in second.entries if e.is_ranked and e.label in in_first]
    if not pairs:
        return None
    has_many_budgets = len({after.budget_ms for _, after in pairs}) > 1
    axes = maker.rows([before for before, _ in pairs], plot.title, plot.x_label, second.title)
    figures = []
    for row, (before, after) in enumerate(pairs):
        line, colour = maker.line(before), maker.styles[before.label].colour
        del line["marker"]
        axes.plot([before.primary_score, after.primary_score], [row, row], **line)
        axes.plot(before.primary_score, row, color=colour, **FIRST)
        axes.plot(after.primary_score, row, color=colour, **SECOND)
        budget = f" ({budget_text(after.budget_ms)})" if has_many_budgets else ""
        figures.append(f"{before.primary_score:.3f} → {after.primary_score:.3f}{budget}")
    axes.set_xlim(0, None)
    key = [Line2D([], [], color="0.2", **look) for look in (FIRST, SECOND)]
    legend(axes, "", zip(key, plot.captions, strict=True), beyond=row_notes(axes, figures))
    return axes
