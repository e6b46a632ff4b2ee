"""The plots of VOT's reports, for experiments with resets."""

from typing import Any

from matplotlib.axes import Axes
from matplotlib.lines import Line2D
from matplotlib.ticker import MaxNLocator

from trackbench.report.leaderboard import Entry, Leaderboard, budget_text
from trackbench.report.plots.sheet import SCORE_MARGIN, Sheet, legend, row_notes
from trackbench.scoring import uncertainty
from trackbench.scoring.vot import SENSITIVITY_FRAMES

# One fits inside the other, since a fast tracker has the same score in both.
REALTIME: dict[str, Any] = {"marker": "o", "linestyle": "none", "markersize": 4.5}
BASELINE: dict[str, Any] = REALTIME | {"markersize": 9.5, "markerfacecolor": "white"}


def accuracy_robustness(sheet: Sheet) -> Axes:
    """The axes cover only where the trackers are, which is a corner of the unit square."""
    x_label = f"Robustness (chance of lasting {SENSITIVITY_FRAMES} frames)"
    axes = sheet.axes("Accuracy–robustness", x_label, "Accuracy")
    items = []
    for entry in sheet.board.entries:
        robustness, accuracy = (entry.summary.metrics[k] or 0 for k in ("robustness", "accuracy"))
        (point,) = axes.plot(robustness, accuracy, **sheet.point(entry), clip_on=False)
        items.append((point, f"[{accuracy:.3f}, {robustness:.3f}] {entry.name}"))
    (left, bottom), (right, top) = axes.dataLim.padded(SCORE_MARGIN).get_points().clip(0, 1)
    axes.set(xlim=(left, right), ylim=(bottom, top))
    legend(axes, "Accuracy, robustness", items)
    return axes


def eao_ranking(sheet: Sheet, seed: int) -> Axes:
    """The best on the right, with a bar for each one's bootstrap interval."""
    board, items = sheet.board, []
    axes = sheet.axes("EAO ranking", "Rank", "Expected average overlap")
    for rank, entry in enumerate(board.entries, start=1):
        look = sheet.point(entry)
        if ends := uncertainty.interval(board.ratios(entry)["eao"], seed):
            axes.plot([rank, rank], ends, color=look["color"], linewidth=1)
            axes.set_ylabel("EAO, with 95% interval")
        (point,) = axes.plot(rank, entry.headline, **look, clip_on=False)
        items.append((point, f"[{entry.headline:.3f}] {entry.name}"))
    complete = sum(entry.is_complete for entry in board.entries)
    ticks = MaxNLocator(12, integer=True).tick_values(0, max(complete - 1, 1))
    axes.set_xticks([behind + 1 for behind in ticks if 0 <= behind < complete])
    axes.set(xlim=(len(items) + 0.7, 0.3), ylim=(0, None))
    legend(axes, "EAO", items)
    return axes


def in_both(baseline: Leaderboard, realtime: Leaderboard) -> list[tuple[Entry, Entry]]:
    """The trackers with all their results in both experiments, the best in real time first."""
    calm = {entry.label: entry for entry in baseline.entries if entry.is_complete}
    return [(calm[e.label], e) for e in realtime.entries if e.is_complete and e.label in calm]


def baseline_against_realtime(sheet: Sheet, baseline: Leaderboard, realtime: Leaderboard) -> Axes:
    pairs = in_both(baseline, realtime)
    has_many_budgets = len({hurried.budget_ms for _, hurried in pairs}) > 1
    axes = sheet.rows(
        [calm for calm, _ in pairs],
        "Baseline against real time",
        "Expected average overlap",
        realtime.title,
    )
    figures = []
    for row, (calm, hurried) in enumerate(pairs):
        line, colour = sheet.line(calm), sheet.styles[calm.label].colour
        del line["marker"]
        axes.plot([calm.headline, hurried.headline], [row, row], **line)
        axes.plot(calm.headline, row, color=colour, **BASELINE)
        axes.plot(hurried.headline, row, color=colour, **REALTIME)
        budget = f" ({budget_text(hurried.budget_ms)})" * has_many_budgets
        figures.append(f"{calm.headline:.3f} → {hurried.headline:.3f}{budget}")
    axes.set_xlim(0, None)
    key = [Line2D([], [], color="0.2", **look) for look in (BASELINE, REALTIME)]
    legend(
        axes, "", zip(key, ("Baseline", "Real time"), strict=True), beyond=row_notes(axes, figures)
    )
    return axes
