"""Success, precision and expected overlap, with ranked scores in the legend."""

from dataclasses import dataclass

from matplotlib.axes import Axes

from trackbench.report.plots.sheet import Sheet, legend, ranked
from trackbench.report.tables.scores import HEADINGS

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


@dataclass(frozen=True)
class CurvePlot:
    """The words on one kind of curve, and the metric that ranks its legend."""

    title: str
    x_label: str
    y_label: str
    metric: str


CURVES = {
    "success": CurvePlot("Success", "Overlap threshold", "Success rate", "auc"),
    "precision": CurvePlot("Precision", "Location error threshold (px)", "Precision", "precision"),
    "normalised_precision": CurvePlot(
        "Normalised precision",
        "Normalised location error threshold",
        "Precision",
        "normalised_precision",
    ),
    "eao": CurvePlot("Expected overlap", "Sequence length (frames)", "Expected overlap", "eao"),
}


def curves(sheet: Sheet, name: str, attribute: str | None = None) -> Axes:
    """One of `CURVES`, over all sequences or those with an attribute."""
    board, plot = sheet.board, CURVES[name]
    title, summaries = plot.title, {entry.label: entry.summary for entry in board.entries}
    if attribute:
        count = sum(attribute in sequence.attributes for sequence in board.sequences)
        title += f": {ATTRIBUTES.get(attribute, attribute)} ({count})"
        parts = {entry.label: board.parts(entry, "attribute") for entry in board.entries}
        summaries = {label: one[attribute][1] for label, one in parts.items() if attribute in one}
    axes = sheet.axes(title, plot.x_label, plot.y_label)
    drawn = (entry for entry in board.entries if entry.label in summaries)
    scores = ranked((entry, summaries[entry.label].metrics[plot.metric]) for entry in drawn)
    shown = slice(2 * board.interval[1] if board.interval else None)
    items = []
    for rank, (entry, score) in enumerate(scores):
        curve = summaries[entry.label].curves[name]
        x, y = curve.x[shown], curve.y[shown]
        step = max(len(x) // MARKERS_PER_CURVE, 1)
        # Each curve's markers start a little later, so that they do not pile up.
        stagger = 1 + rank * max(step // len(scores), 1) % step
        (line,) = axes.plot(
            x, y, **sheet.line(entry), markevery=(stagger, step), zorder=3 - rank / len(scores)
        )
        line.set(clip_on=False, in_layout=False)  # A marker on the frame stays whole.
        items.append((line, f"[{score:.3f}] {entry.name}"))
    axes.set(xmargin=0, ylim=(0, 1.005))
    if board.interval:
        axes.axvspan(*board.interval, color="0.92", zorder=0)
    legend(axes, HEADINGS[plot.metric], items)
    return axes
