"""Every tracker's score on each attribute or tag, as a polygon."""

import numpy as np

from trackbench.core.regions import Floats
from trackbench.report.plots.chart import GRID, Axis, Chart, Grid, Series
from trackbench.report.plots.lineup import Lineup, ranked
from trackbench.report.styles import Style

FEWEST_SPOKES = 3
WORST_RADIUS = 0.3


def directions(count: int) -> Floats:
    """Return the ends of spokes, clockwise from the top, with the first again; (count + 1, 2)."""
    angles = np.linspace(0, 2 * np.pi, count + 1)
    return np.transpose([np.sin(angles), np.cos(angles)])


def radar(lineup: Lineup, by: str) -> Chart | None:
    """Return spokes of one scale, each with its best score on the rim and its range in words.

    Runs that are not ranked would change the spokes and the scale, so they are left out, unless
    there are no others.
    """
    entries = [entry for entry in lineup.entries if entry.is_ranked] or lineup.entries
    first, *others = (entry.parts(by) for entry in entries)
    names = [name for name in first if all(name in parts for parts in others)]
    if len(names) < FEWEST_SPOKES:
        return None
    metric = next(
        one for one in lineup.board.scorer.metrics if one.name in first[names[0]][1].metrics
    )
    overall = ranked(((entry, entry.summary.metrics[metric.name]) for entry in entries), metric)
    parts = [entry.parts(by) for entry, _ in overall]
    scores = np.array([[one[name][1].metrics[metric.name] or 0 for name in names] for one in parts])
    merits = -scores if metric.lower_is_better else scores
    behind = (merits.max(axis=0) if len(scores) > 1 else merits.max()) - merits
    behind /= behind.max() or 1

    series, (x, y) = [], directions(len(names)).T
    for (entry, score), gaps in zip(overall, behind, strict=True):
        radii = 1 - (1 - WORST_RADIUS) * np.append(gaps, gaps[0])
        series.append(lineup.line(entry, radii * x, radii * y, lineup.text(score, metric)))
    grid = [(radius * x, radius * y) for radius in np.linspace(WORST_RADIUS, 1, 3)]
    grid += [([0, right], [0, up]) for right, up in zip(x[1:], y[1:], strict=True)]
    series += [Series(*points, Style(GRID), line_width=0.4) for points in grid]
    ranges = (
        f"{lineup.text(one.min(), metric)}–{lineup.text(one.max(), metric)}" for one in scores.T
    )
    left_out = len(lineup.entries) - len(entries)
    return Chart(
        "radar",
        f"{metric.heading} by {by}",
        Grid(Axis("", -1, 1), Axis("", -1, 1), spokes=tuple(zip(names, ranges, strict=True))),
        series,
        f"{metric.heading} overall",
        remark=f"{left_out} unranked left out" if left_out else "",
    )
