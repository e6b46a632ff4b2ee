"""A curve for each tracker, with ranked scores in the legend."""

from dataclasses import replace

import numpy as np

from trackbench.report.plots.chart import Axis, Chart, Grid
from trackbench.report.plots.lineup import Lineup, ranked
from trackbench.report.wording import attribute_names
from trackbench.scoring.declarations import CurvePlot

MARKERS_PER_CURVE = 5


def curves(lineup: Lineup, plot: CurvePlot, attribute: str | None = None) -> Chart | None:
    """Return the curves over all sequences, or over those with an attribute."""
    board, metric = lineup.board, lineup.board.scorer.metric(plot.metric)
    name, title = plot.name, plot.title
    summaries = {entry.label: entry.summary for entry in lineup.entries}
    if attribute:
        count = sum(attribute in sequence.attributes for sequence in board.sequences)
        name += f"_{attribute}"
        title += f": {attribute_names(board).get(attribute, attribute)} ({count})"
        parts = {entry.label: entry.parts("attribute") for entry in lineup.entries}
        summaries = {label: one[attribute][1] for label, one in parts.items() if attribute in one}
    summaries = {label: one for label, one in summaries.items() if plot.name in one.curves}
    drawn = (entry for entry in lineup.entries if entry.label in summaries)
    scores = ranked(((one, summaries[one.label].metrics[metric.name]) for one in drawn), metric)
    series, xs, ys = [], [], []
    for rank, (entry, score) in enumerate(scores):
        curve = summaries[entry.label].curves[plot.name]
        shown = np.isfinite(curve.x) & np.isfinite(curve.y)
        if plot.x_limits:
            shown &= (plot.x_limits[0] <= curve.x) & (curve.x <= plot.x_limits[1])
        elif plot.shaded:
            shown &= curve.x <= 2 * plot.shaded[1]
        xs.append(curve.x[shown])
        ys.append(curve.y[shown])
        step = max(len(xs[-1]) // MARKERS_PER_CURVE, 1)
        # Each curve's markers start a little later, so that they do not pile up.
        stagger = 1 + rank * max(step // len(scores), 1) % step
        line = lineup.line(entry, xs[-1], ys[-1], lineup.text(score, metric))
        series.append(
            replace(line, marked=slice(stagger if len(xs[-1]) > stagger else 0, None, step))
        )
    if not any(map(len, xs)):
        return None
    x, y = np.concatenate(xs), np.concatenate(ys)
    low, high = plot.x_limits or (x.min(), x.max())
    across = Axis(plot.x_label, low, high if high > low else low + 1)
    grid = Grid(across, Axis(plot.y_label, min(y.min(), 0), max(y.max(), 1)), plot.shaded)
    return Chart(name, title, grid, series, metric.heading, attribute=attribute)
