"""Speed against accuracy, and how long each call took."""

import numpy as np
from matplotlib.axes import Axes

from trackbench.experiment.protocols import DEFAULT_BUDGET_MS
from trackbench.report.leaderboard import Entry
from trackbench.report.plots.sheet import SCORE_MARGIN, Sheet, legend, logarithmic_x, row_notes
from trackbench.report.tables.scores import HEADINGS

BINS = 70
BUDGET_COLOUR = "0.15"


def with_figure(sheet: Sheet, key: str) -> list[Entry]:
    return [entry for entry in sheet.board.entries if entry.effort[key]]


def speed_against_accuracy(sheet: Sheet, budget_ms: float | None) -> Axes:
    entries = with_figure(sheet, "fps")
    heading = HEADINGS[next(iter(entries[0].summary.metrics))]
    axes = sheet.axes("Speed against accuracy", "Speed (FPS)", heading, _subtitle(sheet, entries))
    items, scores = [], [entry.headline for entry in entries]
    for entry in entries:
        fps = entry.effort["fps"] or 0
        (point,) = axes.plot(fps, entry.headline, **sheet.point(entry), clip_on=False)
        digits = 0 if fps >= 100 else 1 if fps >= 1 else 2
        items.append((point, f"[{entry.headline:.3f}, {fps:,.{digits}f}] {entry.name}"))
    for budget in sorted({_budget(entry, budget_ms) for entry in entries}):
        line = axes.axvline(1000 / budget, color=BUDGET_COLOUR, linestyle=(0, (2, 1)), linewidth=1)
        items.append((line, f"{budget:g} ms per frame"))
    logarithmic_x(axes, axes.dataLim.x0 / 1.5, axes.dataLim.x1 * 1.5)
    axes.set_ylim(max(min(scores) - SCORE_MARGIN, 0), min(max(scores) + SCORE_MARGIN, 1))
    legend(axes, f"{heading}, FPS", items)
    return axes


def latency(sheet: Sheet, budget_ms: float | None) -> Axes:
    """A histogram in each row, since many on one axis would hide each other."""
    entries = sorted(with_figure(sheet, "latency_p50_ms"), key=lambda e: np.median(e.seconds))
    budgets = [_budget(entry, budget_ms) for entry in entries]
    ends = [*budgets, *(1000 * end(e.seconds) for e in entries for end in (np.min, np.max))]
    edges = np.geomspace(min(ends) / 1.3, max(ends) * 1.3, BINS + 1)
    axes = sheet.rows(entries, "Latency", "Time per call (ms)", _subtitle(sheet, entries))
    figures = []
    for row, (entry, budget) in enumerate(zip(entries, budgets, strict=True)):
        counts, _ = np.histogram(1000 * entry.seconds, edges)
        # The rare slow calls are what drops frames, so no bar is too low to see.
        heights = np.where(counts > 0, 0.05 + 0.8 * counts / counts.max(), 0)
        colour, floor = sheet.styles[entry.label].colour, row + 0.42
        axes.stairs(floor - heights, edges, baseline=floor, fill=True, color=colour, linewidth=0)
        (mark,) = axes.plot([budget] * 2, [row - 0.5, row + 0.5], color=BUDGET_COLOUR, linewidth=1)
        figures.append(f"{np.mean(1000 * entry.seconds > budget):.1%} over")
    axes.grid(False, axis="y")
    logarithmic_x(axes, edges[0], edges[-1])
    label = " and ".join(f"{budget:g}" for budget in sorted(set(budgets)))
    legend(axes, "", [(mark, f"Budget: {label} ms")], beyond=row_notes(axes, figures))
    return axes


def _budget(entry: Entry, budget_ms: float | None) -> float:
    """What a run was held to. For one that had no budget, the user's or the default."""
    return entry.budget_ms or budget_ms or DEFAULT_BUDGET_MS


def _subtitle(sheet: Sheet, timed: list[Entry]) -> str:
    untimed = len(sheet.board.entries) - len(timed)
    return sheet.board.title + f"; {untimed} without times left out" * bool(untimed)
