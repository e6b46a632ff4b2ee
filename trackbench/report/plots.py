"""The field's standard plots, drawn with no display and no LaTeX."""

import textwrap
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import matplotlib
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from trackbench.atomic import replacing
from trackbench.report.leaderboard import Entry, Leaderboard
from trackbench.scoring.vot import SENSITIVITY_FRAMES

SUFFIXES = (".png", ".pdf")
# Okabe and Ito's colours, which colour-blind readers can tell apart. The three lists have coprime
# lengths, so that neighbours differ in all of them.
COLOURS = ("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#000000")
DASHES = ("-", "--", "-.", ":", (0, (5, 1, 1, 1, 1, 1)))
MARKERS = "osD^vP*X<"
LEGEND_ROWS = 20
SETTINGS: Any = {
    "text.parse_math": False,
    "text.usetex": False,
    "pdf.fonttype": 42,
    "font.size": 10,
}


@dataclass(frozen=True)
class CurvePlot:
    """The words on one kind of curve, and the metric that ranks its legend."""

    title: str
    x_label: str
    y_label: str
    metric: str
    legend: str


CURVES = {
    "success": CurvePlot("Success", "Overlap threshold", "Success rate", "auc", "AUC"),
    "precision": CurvePlot(
        "Precision", "Location error threshold (px)", "Precision", "precision", "Precision"
    ),
    "normalised_precision": CurvePlot(
        "Normalised precision",
        "Normalised location error threshold",
        "Precision",
        "normalised_precision",
        "Norm. precision",
    ),
    "eao": CurvePlot(
        "Expected overlap", "Sequence length (frames)", "Expected overlap", "eao", "EAO"
    ),
}


def save_plots(board: Leaderboard, folder: Path) -> list[Path]:
    """Write every plot that the experiment has, as PNG and PDF."""
    paths = []
    with matplotlib.rc_context(SETTINGS):
        for name, figure in figures(board):
            for suffix in SUFFIXES:
                paths.append(
                    folder / f"{board.dataset.name}_{board.experiment.name}_{name}{suffix}"
                )
                with replacing(paths[-1]) as draft:
                    figure.savefig(draft, dpi=150, bbox_inches="tight")
    return paths


def figures(board: Leaderboard) -> Iterator[tuple[str, Figure]]:
    for name in board.entries[0].summary.curves:
        yield name, _curves(board, name)
    if board.experiment.resets:
        yield "accuracy_robustness", _accuracy_robustness(board)


def _curves(board: Leaderboard, name: str) -> Figure:
    plot = CURVES[name]
    figure, axes = _axes(board, plot.title, plot.x_label, plot.y_label)
    entries = _ranked(board, plot.metric)
    for rank, entry in enumerate(entries):
        curve = entry.summary.curves[name]
        axes.plot(curve.x, curve.y, **_style(board, entry, marker=None), zorder=99 - rank / 99)
    axes.margins(x=0)
    if name == "eao" and board.interval:
        axes.axvspan(*board.interval, color="0.9", zorder=0)
        axes.set_xlim(1, min(axes.get_xlim()[1], 3 * board.interval[1]))
    _legend(axes, plot.legend, [(e, f"{e.summary.metrics[plot.metric]:.3f}") for e in entries])
    return figure


def _accuracy_robustness(board: Leaderboard) -> Figure:
    x_label = f"Robustness (chance of lasting {SENSITIVITY_FRAMES} frames)"
    figure, axes = _axes(board, "Accuracy–robustness", x_label, "Accuracy")
    scores = []
    for entry in board.entries:
        robustness, accuracy = (entry.summary.metrics[k] or 0 for k in ("robustness", "accuracy"))
        style = _style(board, entry, linestyle="none", markerfacecolor="none")
        axes.plot(robustness, accuracy, **style, markersize=8, markeredgewidth=1.6, clip_on=False)
        scores.append((entry, f"{accuracy:.3f}, {robustness:.3f}"))
    axes.set_xlim(0, 1)
    _legend(axes, "Accuracy, robustness", scores)
    return figure


def _axes(board: Leaderboard, title: str, x_label: str, y_label: str) -> tuple[Figure, Axes]:
    figure = Figure(figsize=(5.6, 4.4))
    axes = figure.add_subplot(xlabel=x_label, ylabel=y_label, ylim=(0, 1.005))
    subtitle = textwrap.wrap(board.title, 66)
    axes.set_title(title, fontweight="bold", pad=8 + 11 * len(subtitle))
    axes.annotate(
        "\n".join(subtitle),
        (0.5, 1),
        (0, 5),
        "axes fraction",
        "offset points",
        ha="center",
        va="bottom",
        fontsize=9,
    )
    axes.grid(color="0.85", linewidth=0.6)
    return figure, axes


def _ranked(board: Leaderboard, metric: str) -> list[Entry]:
    return sorted(
        board.entries, key=lambda e: (not e.is_complete, -(e.summary.metrics[metric] or 0))
    )


def _style(board: Leaderboard, entry: Entry, **overrides: object) -> dict[str, Any]:
    """By name and not by rank, so that a tracker looks the same in every plot."""
    index = sorted(other.label for other in board.entries).index(entry.label)
    return {
        "color": COLOURS[index % len(COLOURS)],
        "linestyle": DASHES[index % len(DASHES)],
        "marker": MARKERS[index % len(MARKERS)],
        **overrides,
    }


def _legend(axes: Axes, title: str, scores: list[tuple[Entry, str]]) -> None:
    """Beside the axes, where it can hide no curve however many there are."""
    labels = [
        f"[{score}] {entry.label}" + ("" if entry.is_complete else " (incomplete)")
        for entry, score in scores
    ]
    axes.legend(
        axes.lines,
        labels,
        title=title,
        alignment="left",
        loc="upper left",
        bbox_to_anchor=(1.02, 1),
        borderaxespad=0,
        ncols=-(-len(labels) // LEGEND_ROWS),
        fontsize=8,
        handlelength=3,
        frameon=False,
    )
