"""Speed against accuracy, and how long each call took."""

import numpy as np
from matplotlib.axes import Axes

from trackbench.evaluation.entry import Entry
from trackbench.experiment.experiment import DEFAULT_BUDGET_MS
from trackbench.report.plots.axes import BoardAxes, legend, logarithmic_x, row_notes, score_limits

BINS = 70
BUDGET_COLOUR = "0.15"


def with_figure(maker: BoardAxes, key: str) -> list[Entry]:
    return [entry for entry in maker.board.entries if entry.speed[key]]


def speed_against_accuracy(maker: BoardAxes, budget_ms: float | None) -> Axes:
    entries = with_figure(maker, "fps")
    heading = maker.board.primary_metric.heading
    axes = maker.new("Speed against accuracy", "Speed (FPS)", heading, _subtitle(maker, entries))
    items, scores = [], [entry.primary_score for entry in entries]
    for entry in entries:
        fps = entry.speed["fps"] or 0
        (point,) = axes.plot(fps, entry.primary_score, **maker.point(entry), clip_on=False)
        digits = 0 if fps >= 100 else 1 if fps >= 1 else 2
        items.append((point, f"[{entry.primary_score:.3f}, {fps:,.{digits}f}] {entry.name}"))
    for budget in sorted({_budget(entry, budget_ms) for entry in entries}):
        line = axes.axvline(1000 / budget, color=BUDGET_COLOUR, linestyle=(0, (2, 1)), linewidth=1)
        items.append((line, f"{budget:g} ms per frame"))
    logarithmic_x(axes, axes.dataLim.x0 / 1.5, axes.dataLim.x1 * 1.5)
    axes.set_ylim(*score_limits(scores))
    legend(axes, f"{heading}, FPS", items)
    return axes


def latency(maker: BoardAxes, budget_ms: float | None) -> Axes:
    """Draw a histogram in each row, since many on one axis would hide each other."""
    entries = sorted(with_figure(maker, "latency_p50_ms"), key=lambda e: np.median(e.seconds))
    budgets = [_budget(entry, budget_ms) for entry in entries]
    ends = [*budgets, *(1000 * end(e.seconds) for e in entries for end in (np.min, np.max))]
    edges = np.geomspace(min(ends) / 1.3, max(ends) * 1.3, BINS + 1)
    axes = maker.rows(entries, "Latency", "Time per call (ms)", _subtitle(maker, entries))
    figures = []
    for row, (entry, budget) in enumerate(zip(entries, budgets, strict=True)):
        counts, _ = np.histogram(1000 * entry.seconds, edges)
        # The rare slow calls are what drops frames, so no bar is too low to see.
        heights = np.where(counts > 0, 0.05 + 0.8 * counts / counts.max(), 0)
        colour, floor = maker.styles[entry.label].colour, row + 0.42
        axes.stairs(floor - heights, edges, baseline=floor, fill=True, color=colour, linewidth=0)
        (mark,) = axes.plot([budget] * 2, [row - 0.5, row + 0.5], color=BUDGET_COLOUR, linewidth=1)
        figures.append(f"{np.mean(1000 * entry.seconds > budget):.1%} over")
    axes.grid(False, axis="y")
    logarithmic_x(axes, edges[0], edges[-1])
    label = " and ".join(f"{budget:g}" for budget in sorted(set(budgets)))
    legend(axes, "", [(mark, f"Budget: {label} ms")], beyond=row_notes(axes, figures))
    return axes


def _budget(entry: Entry, budget_ms: float | None) -> float:
    """Return what a run was held to or, if it had no budget, the user's or the default."""
    return entry.budget_ms or budget_ms or DEFAULT_BUDGET_MS


def _subtitle(maker: BoardAxes, timed: list[Entry]) -> str:
    untimed = len(maker.board.entries) - len(timed)
    title = maker.board.title
    return f"{title}; {untimed} without times left out" if untimed else title
