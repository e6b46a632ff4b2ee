"""Plots with a point for each tracker, as in VOT's reports."""

from dataclasses import replace

from trackbench.evaluation.leaderboard import Leaderboard, budget_text
from trackbench.report.plots.chart import INK, Axis, Chart, Grid, Row, Series, row_axis, score_axis
from trackbench.report.plots.lineup import Lineup, ranked
from trackbench.report.styles import Style
from trackbench.report.wording import caption
from trackbench.scoring import uncertainty
from trackbench.scoring.declarations import PairedPlot, RankingPlot, ScatterPlot

# The fill and size of a pair's markers. One fits inside the other, since the scores may be equal.
PAIR_MARKERS = (("none", 2.0), ("full", 0.95))
HEADROOM = 1.06


def scatter(lineup: Lineup, plot: ScatterPlot) -> Chart | None:
    """Return one metric against another, on axes that cover only where the trackers are."""
    across, up = map(lineup.board.scorer.metric, (plot.x_metric, plot.y_metric))
    series, xs, ys = [], [], []
    for entry in lineup.entries:
        x, y = (entry.summary.metrics[metric.name] for metric in (across, up))
        if x is not None and y is not None:
            scores = f"{lineup.text(y, up)}, {lineup.text(x, across)}"
            series.append(lineup.point(entry, x, y, scores))
            xs.append(x)
            ys.append(y)
    if not series:
        return None
    axes = score_axis(plot.x_label, xs), score_axis(plot.y_label, ys)
    return Chart(plot.name, plot.title, Grid(*axes), series, f"{up.heading}, {across.heading}")


def ranking(lineup: Lineup, plot: RankingPlot, seed: int) -> Chart | None:
    """Put the best on the right, with a bar for each one's bootstrap interval."""
    board, metric = lineup.board, lineup.board.primary_metric
    ranks = {entry.label: rank for rank, entry in enumerate(board.entries, start=1)}
    points, bars, heights = [], [], [0.0]
    scores = ranked(((one, one.summary.metrics[metric.name]) for one in lineup.entries), metric)
    if not scores:
        return None
    for entry, score in scores:
        rank, ratio = ranks[entry.label], entry.ratios().get(metric.name)
        points.append(lineup.point(entry, rank, score, lineup.text(score, metric)))
        heights.append(score)
        if ratio and (ends := uncertainty.interval(ratio, seed)):
            solid = Style(lineup.styles[entry.label].colour)
            bars.append(Series([rank, rank], ends, solid, entry.label, line_width=0.7))
            heights += ends
    last = max(ranks[entry.label] for entry, _ in scores)
    ticks = range(1, 1 + sum(entry.is_ranked for entry in board.entries[:last]))
    label = f"{metric.heading}, with 95% interval" if bars else plot.y_label
    x = Axis("Rank", last + 0.7, 0.3, ticks=ticks)
    y = Axis(label, HEADROOM * min(heights), HEADROOM * max(heights) or 1)
    return Chart(plot.name, plot.title, Grid(x, y), points + bars, metric.heading)


def paired(
    lineup: Lineup, plot: PairedPlot, first: Leaderboard, second: Leaderboard
) -> Chart | None:
    """Return a row for each tracker that is ranked in both experiments, if there is any."""
    metric = lineup.board.primary_metric
    shown = {entry.label for entry in lineup.entries}
    in_first = {e.label: e for e in first.entries if e.is_ranked and e.label in shown}
    pairs = [(in_first[e.label], e) for e in second.entries if e.is_ranked and e.label in in_first]
    if not pairs:
        return None
    has_many_budgets = len({after.budget_ms for _, after in pairs}) > 1
    series = [
        Series([], [], Style(INK, fill=fill), legend=words, line_width=0, marker_size=size)
        for words, (fill, size) in zip(plot.captions, PAIR_MARKERS, strict=True)
    ]
    rows = []
    for row, (before, after) in enumerate(pairs):
        scores = before.primary_score, after.primary_score
        line = lineup.line(before, scores, [row, row])
        for score, (fill, size) in zip(scores[::-1], PAIR_MARKERS[::-1], strict=True):
            style = Style(line.style.colour, fill=fill)
            series.append(replace(line, x=[score], y=[row], style=style, marker_size=size))
        series.append(replace(line, marker_size=0))
        note = " → ".join(lineup.text(score, metric) for score in scores)
        if has_many_budgets:
            note += f" ({budget_text(after.budget_ms)})"
        rows.append(Row(before.label, lineup.name(before), note))
    highest = max(entry.primary_score for pair in pairs for entry in pair)
    axes = Axis(plot.x_label, 0, HEADROOM * highest or 1), row_axis(len(rows))
    grid = Grid(*axes, rows=tuple(rows))
    return Chart(plot.name, plot.title, grid, series, subtitle=caption(second))
