"""Test whether one tracker is better than another, and find the sequences that make it so."""

from dataclasses import dataclass, replace
from typing import Any

from trackbench.catalogue.dataset import Dataset
from trackbench.errors import TrackbenchError
from trackbench.evaluation.labels import find_labels
from trackbench.evaluation.leaderboard import Leaderboard
from trackbench.evaluation.selection import Selection
from trackbench.scoring import uncertainty
from trackbench.scoring.declarations import Metric

SIGNIFICANCE = 0.05

Row = dict[str, Any]


@dataclass(frozen=True)
class Comparison:
    """Two labels on the sequences that both have.

    Attributes:
        overall: A row per metric, with the difference a − b, its interval and its p-value.
        by_sequence: Each sequence's part of the difference in `metric`, the largest first.
    """

    board: Leaderboard
    labels: tuple[str, str]
    metric: Metric
    seed: int
    overall: list[Row]
    by_sequence: list[Row]

    @property
    def rows(self) -> list[Row]:
        who = {"tracker_a": self.labels[0], "tracker_b": self.labels[1], "sequence": None}
        blank = who | dict.fromkeys([*self.overall[0], *self.by_sequence[0]])
        return [blank | row for row in self.overall + self.by_sequence]

    @property
    def verdict(self) -> str:
        row = next(row for row in self.overall if row["metric"] == self.metric.name)
        sign = -1 if self.metric.lower_is_better else 1
        leads = [sign * one["contribution"] for one in self.by_sequence]
        (a, b), heading = self.labels, self.metric.heading
        if row["p_value"] >= SIGNIFICANCE:
            finding = f"These sequences do not show which is better in {heading}"
        else:
            finding = f"{a if sign * row['difference'] > 0 else b} is better in {heading}"
        return (
            f"{finding} (p = {row['p_value']:.2g}). Sequences in favour: "
            f"{sum(lead > 0 for lead in leads)} of {a}, {sum(lead < 0 for lead in leads)} of {b}."
        )


def compare_labels(
    selection: Selection, dataset: str, labels: tuple[str, str], metric: str | None, seed: int
) -> Comparison:
    """Compare two labels. `metric` is the one to explain; by default, the one they rank by."""
    opened = selection.dataset(dataset)
    labels = _only_label(selection, opened, labels[0]), _only_label(selection, opened, labels[1])
    board = _on_shared_sequences(replace(selection, labels=labels), opened)
    a, b = sorted(board.entries, key=lambda entry: labels.index(entry.label))
    of_a, of_b = a.ratios(), b.ratios()
    names = [name for name in of_a if name in of_b]
    metric = metric or board.primary_metric.name
    if metric not in names:
        raise TrackbenchError(
            f"no metric {metric!r} to compare; those with a test: {', '.join(names) or 'none'}"
        )
    overall = []
    for name in names:
        first, second = (entry.summary.metrics[name] or 0.0 for entry in (a, b))
        low, high = uncertainty.interval(of_a[name], seed, minus=of_b[name]) or (None, None)
        chance = uncertainty.p_value(of_a[name], of_b[name], seed)
        overall.append(
            {"metric": name, "a": first, "b": second, "difference": first - second}
            | {"ci_low": low, "ci_high": high, "p_value": chance}
        )
    by_sequence = []
    shares = uncertainty.contributions(of_a[metric], of_b[metric]).tolist()
    for one, share in sorted(zip(a.measures, shares, strict=True), key=lambda x: -abs(x[1])):
        own = (entry.parts("sequence")[one.name][1].metrics[metric] for entry in (a, b))
        figures = dict(zip("ab", own, strict=True))
        by_sequence.append(
            {"sequence": one.name, "metric": metric, **figures, "contribution": share}
        )
    return Comparison(board, labels, board.scorer.metric(metric), seed, overall, by_sequence)


def _only_label(selection: Selection, dataset: Dataset, name: str) -> str:
    """Return the label that a name chooses, which for a folder of several must be one of them."""
    experiment = dataset.evaluation(selection.experiment).experiment
    found = [one.label for one in find_labels(dataset, experiment, selection.results, [name])]
    if len(found) > 1:
        raise TrackbenchError(f"{name} holds several labels; choose from {', '.join(found)}")
    return found[0]


def _on_shared_sequences(selection: Selection, dataset: Dataset) -> Leaderboard:
    """Score two labels on the sequences on which both have undisturbed results."""
    if len(set(selection.labels)) != 2:
        raise TrackbenchError(f"both labels are {selection.labels[0]!r}; name two different ones")
    board = selection.leaderboard(dataset)
    if board.diagnostics.faults:
        raise TrackbenchError("\n".join(board.diagnostics.faults))
    a, b = board.entries
    if a.is_ranked and b.is_ranked:
        return board
    unusable = {*a.missing, *a.disturbed, *b.missing, *b.disturbed}
    shared = tuple(one.name for one in board.sequences if one.name not in unusable)
    if not shared:
        raise TrackbenchError(f"{a.label} and {b.label} have results on no sequence in common")
    board = selection.leaderboard(replace(dataset, chosen=shared))
    board.diagnostics.notes.append("only the sequences that both labels have are compared")
    return board
