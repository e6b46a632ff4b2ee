"""Speed against accuracy, and how long each call took."""

import numpy as np

from trackbench.evaluation.entry import Entry
from trackbench.experiment.experiment import DEFAULT_BUDGET_MS
from trackbench.report.plots.chart import INK, Axis, Chart, Grid, Row, Series, row_axis, score_axis
from trackbench.report.plots.lineup import Lineup
from trackbench.report.styles import Style

BINS = 70


def speed_against_accuracy(lineup: Lineup, budget_ms: float | None) -> Chart | None:
    if not (entries := [entry for entry in lineup.entries if entry.speed["fps"]]):
        return None
    metric, series = lineup.board.primary_metric, []
    speeds = [entry.speed["fps"] or 0 for entry in entries]
    for entry, fps in zip(entries, speeds, strict=True):
        digits = 0 if fps >= 100 else 1 if fps >= 1 else 2
        scores = f"{lineup.text(entry.primary_score, metric)}, {fps:,.{digits}f}"
        series.append(lineup.point(entry, fps, entry.primary_score, scores))
    y = score_axis(metric.heading, [entry.primary_score for entry in entries])
    for budget in sorted({_budget(entry, budget_ms) for entry in entries}):
        speeds.append(1000 / budget)
        ends, words = ([speeds[-1]] * 2, [y.start, y.end]), f"{budget:g} ms per frame"
        series.append(Series(*ends, Style(INK, (2, 1)), legend=words, line_width=0.7))
    x = Axis("Speed (FPS)", min(speeds) / 1.5, max(speeds) * 1.5, is_logarithmic=True)
    title, remark = "Speed against accuracy", _untimed(lineup, entries)
    return Chart("speed", title, Grid(x, y), series, f"{metric.heading}, FPS", remark=remark)


def latency(lineup: Lineup, budget_ms: float | None) -> Chart | None:
    """Return a histogram in each row, since many on one axis would hide each other."""
    if not (entries := [entry for entry in lineup.entries if entry.speed["latency_p50_ms"]]):
        return None
    entries.sort(key=lambda entry: np.median(entry.seconds))
    budgets = [_budget(entry, budget_ms) for entry in entries]
    ends = [*budgets, *(1000 * end(e.seconds) for e in entries for end in (np.min, np.max))]
    edges = np.geomspace(min(ends) / 1.3, max(ends) * 1.3, BINS + 1)
    words = "Budget: {} ms".format(" and ".join(f"{budget:g}" for budget in sorted(set(budgets))))
    series, rows = [Series([], [], Style(INK), legend=words, line_width=0.7)], []
    for row, (entry, budget) in enumerate(zip(entries, budgets, strict=True)):
        mark = [budget] * 2, [row - 0.5, row + 0.5]
        series.append(Series(*mark, Style(INK), entry.label, line_width=0.7))
        counts, _ = np.histogram(1000 * entry.seconds, edges)
        # The rare slow calls are what drops frames, so no bar is too low to see.
        heights = np.where(counts > 0, 0.05 + 0.8 * counts / counts.max(), 0)
        outline = edges.repeat(2), row + 0.42 - np.pad(heights.repeat(2), 1)
        series.append(Series(*outline, lineup.styles[entry.label], entry.label, is_area=True))
        note = f"{np.mean(1000 * entry.seconds > budget):.1%} over"
        rows.append(Row(entry.label, lineup.name(entry), note))
    axes = Axis("Time per call (ms)", edges[0], edges[-1], is_logarithmic=True), row_axis(len(rows))
    grid = Grid(*axes, rows=tuple(rows))
    return Chart("latency", "Latency", grid, series, remark=_untimed(lineup, entries))


def _budget(entry: Entry, budget_ms: float | None) -> float:
    """Return what a run was held to or, if it had no budget, the user's or the default."""
    return entry.budget_ms or budget_ms or DEFAULT_BUDGET_MS


def _untimed(lineup: Lineup, timed: list[Entry]) -> str:
    count = len(lineup.entries) - len(timed)
    return f"{count} without times left out" if count else ""
