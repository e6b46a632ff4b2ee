"""Every tracker's score on each attribute or tag, as a polygon."""

import numpy as np
from matplotlib.axes import Axes

from trackbench.report.plots.axes import WIDTH_INCHES, BoardAxes, legend, ranked, reach

FEWEST_SPOKES = 3
WORST_RADIUS = 0.3
LABEL_RADIUS = 1.15


def spokes(maker: BoardAxes, by: str) -> list[str]:
    """Return the attributes or tags on which every tracker has a score."""
    first, *others = (entry.parts(by) for entry in maker.board.entries)
    return [name for name in first if all(name in parts for parts in others)]


def radar(maker: BoardAxes, by: str) -> Axes:
    """Draw spokes of one scale, each with its best score on the rim and its range in words."""
    board, names = maker.board, spokes(maker, by)
    given = board.entries[0].parts(by)[names[0]][1].metrics
    metric = next(one for one in board.scorer.metrics if one.name in given)
    overall = ranked(
        ((entry, entry.summary.metrics[metric.name]) for entry in board.entries), metric
    )
    parts = [entry.parts(by) for entry, _ in overall]
    scores = np.array([[one[name][1].metrics[metric.name] or 0 for name in names] for one in parts])
    low_ends, high_ends = scores.min(axis=0), scores.max(axis=0)
    merits = -scores if metric.lower_is_better else scores
    behind = (merits.max(axis=0) if len(scores) > 1 else merits.max()) - merits
    behind /= behind.max() or 1
    angles = np.linspace(0, 2 * np.pi, len(names) + 1)
    x, y = np.sin(angles), np.cos(angles)

    axes = maker.new(f"{metric.heading} by {by}", height_inches=WIDTH_INCHES * 0.9)
    axes.set(xlim=(-1.5, 1.5), ylim=(-1.35, 1.35))
    axes.set_axis_off()
    for radius in np.linspace(WORST_RADIUS, 1, 3):
        axes.plot(radius * x, radius * y, color="0.85", linewidth=0.6)
    labels = []
    for name, low, high, right, up in zip(names, low_ends, high_ends, x, y, strict=False):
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
        (line,) = axes.plot(radii * x, radii * y, **maker.line(entry), zorder=3 - rank / len(parts))
        items.append((line, f"[{score:.3f}] {entry.name}"))
    legend(axes, f"{metric.heading} overall", items, beyond=reach(axes, labels))
    return axes
