"""A curve for each tracker, with ranked scores in the legend."""

from matplotlib.axes import Axes

from trackbench.report.plots.axes import BoardAxes, legend, ranked
from trackbench.scoring.declarations import CurvePlot

MARKERS_PER_CURVE = 5
ATTRIBUTES = {
    "ARC": "aspect ratio change",
    "BC": "background clutter",
    "CM": "camera motion",
    "DEF": "deformation",
    "FM": "fast motion",
    "FOC": "full occlusion",
    "IPR": "in-plane rotation",
    "IV": "illumination variation",
    "LR": "low resolution",
    "MB": "motion blur",
    "OCC": "occlusion",
    "OPR": "out-of-plane rotation",
    "OV": "out of view",
    "POC": "partial occlusion",
    "SOB": "similar object",
    "SV": "scale variation",
    "VC": "viewpoint change",
}


def curves(maker: BoardAxes, plot: CurvePlot, attribute: str | None = None) -> Axes:
    """Draw the curves over all sequences, or over those with an attribute."""
    board, metric = maker.board, maker.board.scorer.metric(plot.metric)
    title, summaries = plot.title, {entry.label: entry.summary for entry in board.entries}
    if attribute:
        count = sum(attribute in sequence.attributes for sequence in board.sequences)
        title += f": {ATTRIBUTES.get(attribute, attribute)} ({count})"
        parts = {entry.label: entry.parts("attribute") for entry in board.entries}
        summaries = {label: one[attribute][1] for label, one in parts.items() if attribute in one}
    axes = maker.new(title, plot.x_label, plot.y_label)
    drawn = (entry for entry in board.entries if entry.label in summaries)
    scores = ranked(
        ((entry, summaries[entry.label].metrics[metric.name]) for entry in drawn), metric
    )
    items = []
    for rank, (entry, score) in enumerate(scores):
        curve = summaries[entry.label].curves[plot.name]
        shown = curve.x <= 2 * plot.shaded[1] if plot.shaded else slice(None)
        x, y = curve.x[shown], curve.y[shown]
        step = max(len(x) // MARKERS_PER_CURVE, 1)
        # Each curve's markers start a little later, so that they do not pile up.
        stagger = 1 + rank * max(step // len(scores), 1) % step
        (line,) = axes.plot(
            x, y, **maker.line(entry), markevery=(stagger, step), zorder=3 - rank / len(scores)
        )
        line.set(clip_on=False, in_layout=False)  # A marker on the frame stays whole.
        items.append((line, f"[{score:.3f}] {entry.name}"))
    axes.set(xmargin=0, ylim=(min(axes.dataLim.y0, 0), 1.005 * max(axes.dataLim.y1, 1)))
    if plot.shaded:
        axes.axvspan(*plot.shaded, color="0.92", zorder=0)
    legend(axes, metric.heading, items)
    return axes
