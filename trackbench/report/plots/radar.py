"""Every tracker's score on each attribute or tag, as a polygon."""

import numpy as np
from matplotlib.axes import Axes

from trackbench.report.plots.sheet import WIDTH_INCHES, Sheet, legend, ranked, reach
from trackbench.report.tables.scores import HEADINGS

FEWEST_SPOKES = 3
WORST_RADIUS = 0.3
LABEL_RADIUS = 1.15


def spokes(sheet: Sheet, by: str) -> list[str]:
    """The attributes or tags on which every tracker has a score."""
    first, *others = (sheet.board.parts(entry, by) for entry in sheet.board.entries)
    return [name for name in first if all(name in parts for parts in others)]


def radar(sheet: Sheet, by: str) -> Axes:
    """Each spoke has its best score on the rim and names its range. All have the same scale."""
    board, names = sheet.board, spokes(sheet, by)
    metric = next(iter(board.parts(board.entries[0], by)[names[0]][1].metrics))
    overall = ranked((entry, entry.summary.metrics[metric]) for entry in board.entries)
    parts = [board.parts(entry, by) for entry, _ in overall]
    scores = np.array([[one[name][1].metrics[metric] or 0 for name in names] for one in parts])
    worst, best = scores.min(axis=0), scores.max(axis=0)
    behind = (best if len(scores) > 1 else best.max()) - scores
    behind /= behind.max() or 1
    angles = np.linspace(0, 2 * np.pi, len(names) + 1)
    x, y = np.sin(angles), np.cos(angles)

    axes = sheet.axes(f"{HEADINGS[metric]} by {by}", height_inches=WIDTH_INCHES * 0.9)
    axes.set(xlim=(-1.5, 1.5), ylim=(-1.35, 1.35))
    axes.set_axis_off()
    for radius in np.linspace(WORST_RADIUS, 1, 3):
        axes.plot(radius * x, radius * y, color="0.85", linewidth=0.6)
    labels = []
    for name, low, high, right, up in zip(names, worst, best, x, y, strict=False):
        axes.plot([0, right], [0, up], color="0.85", linewidth=0.6)
        label = axes.text(
            LABEL_RADIUS * right,
            LABEL_RADIUS * up,
            f"{name}\n{low:.3f}–{high:.3f}",
            ha="center" if abs(right) < 0.01 else "left" if right > 0 else "right",
            va="center" if abs(up) < 0.7 else "bottom" if up > 0 else "top",
            multialignment="center",
            size=8,
        )
        labels.append(label)
    items = []
    for rank, ((entry, score), gaps) in enumerate(zip(overall, behind, strict=True)):
        radii = 1 - (1 - WORST_RADIUS) * np.append(gaps, gaps[0])
        (line,) = axes.plot(radii * x, radii * y, **sheet.line(entry), zorder=3 - rank / len(parts))
        items.append((line, f"[{score:.3f}] {entry.name}"))
    legend(axes, f"{HEADINGS[metric]} overall", items, beyond=reach(axes, labels))
    return axes
