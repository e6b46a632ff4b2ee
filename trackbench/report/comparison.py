"""Is one tracker better than another, and which sequences make it so?"""

from dataclasses import dataclass, replace

from trackbench.errors import TrackbenchError
from trackbench.report.leaderboard import Leaderboard
from trackbench.report.selection import Selection
from trackbench.report.standings import Row, interval_note
from trackbench.report.tables.model import Cell, Column, Table, bracketed, plain_column
from trackbench.report.tables.scores import HEADINGS, LOWER_IS_BETTER
from trackbench.scoring import uncertainty

SIGNIFICANCE = 0.05


@dataclass(frozen=True)
class Comparison:
    """Two labels on the sequences that both have.

    Attributes:
        overall: A row per metric, with the difference a − b, its interval and its p-value.
        by_sequence: Each sequence's part of the difference in `metric`, the largest first.
    """

    board: Leaderboard
    labels: tuple[str, str]
    metric: str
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
        row = next(row for row in self.overall if row["metric"] == self.metric)
        sign = -1 if self.metric in LOWER_IS_BETTER else 1
        leads = [sign * one["contribution"] for one in self.by_sequence]
        (a, b), heading = self.labels, HEADINGS[self.metric]
        if row["p_value"] >= SIGNIFICANCE:
            finding = f"These sequences do not show which is better in {heading}"
        else:
            finding = f"{a if sign * row['difference'] > 0 else b} is better in {heading}"
        return (
            f"{finding} (p = {row['p_value']:.2g}). Sequences in favour: "
            f"{sum(lead > 0 for lead in leads)} of {a}, {sum(lead < 0 for lead in leads)} of {b}."
        )

    def tables(self, top: int) -> list[Table]:
        """The overall figures, and the `top` sequences that matter most."""
        return [self._overall_table(), self._sequence_table(self.by_sequence[:top])]

    def _overall_table(self) -> Table:
        rows, (a, b) = self.overall, self.labels
        gaps = [Cell(row["difference"], bracketed(row["ci_low"], row["ci_high"])) for row in rows]
        chances = [Cell("< 0.001" if r["p_value"] < 0.001 else r["p_value"]) for r in rows]
        columns = [
            plain_column("Metric", (HEADINGS[row["metric"]] for row in rows)),
            plain_column(a, (row["a"] for row in rows)),
            plain_column(b, (row["b"] for row in rows)),
            Column("Difference", gaps),
            Column("p", chances),
        ]
        method = "p is from a paired, two-sided permutation test."
        notes = [method, interval_note(self.board, self.seed), self.verdict]
        return Table(f"{self.board.title}: {a} minus {b}", columns, notes)

    def _sequence_table(self, rows: list[Row]) -> Table:
        columns = [plain_column("Sequence", (row["sequence"] for row in rows))]
        entries = {entry.label: entry for entry in self.board.entries}
        # One sequence's EAO says little, so the two things that make it up stand in for it.
        for key in ("accuracy", "failures") if self.metric == "eao" else (self.metric,):
            for label in self.labels:
                parts = self.board.parts(entries[label], "sequence")
                cells = [Cell(parts[row["sequence"]][1].metrics[key]) for row in rows]
                columns.append(Column(label, cells, HEADINGS[key]))
        shares = [Cell(row["contribution"], decimals=4) for row in rows]
        columns.append(Column("Contribution", shares))
        rest = self.by_sequence[len(rows) :]
        note = f"The other {len(rest)} add {sum(row['contribution'] for row in rest):z.4f}."
        title = f"The sequences that account for the difference in {HEADINGS[self.metric]}"
        return Table(title, columns, [note] * bool(rest))


def compare(
    selection: Selection, dataset: str, labels: tuple[str, str], metric: str | None, seed: int
) -> Comparison:
    """`metric` is the one to explain; by default, the one that trackers are ranked by."""
    board = _on_shared_sequences(replace(selection, labels=labels), dataset)
    a, b = sorted(board.entries, key=lambda entry: labels.index(entry.label))
    of_a, of_b = board.ratios(a), board.ratios(b)
    metric = metric or next(iter(of_a))
    if metric not in of_a:
        raise TrackbenchError(f"no metric {metric!r} to compare; choose from {', '.join(of_a)}")
    overall = []
    for name in of_a:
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
        own = (board.parts(entry, "sequence")[one.name][1].metrics[metric] for entry in (a, b))
        figures = dict(zip("ab", own, strict=True))
        by_sequence.append(
            {"sequence": one.name, "metric": metric, **figures, "contribution": share}
        )
    return Comparison(board, labels, metric, seed, overall, by_sequence)


def _on_shared_sequences(selection: Selection, name: str) -> Leaderboard:
    if len(set(selection.labels)) != 2:
        raise TrackbenchError(f"both labels are {selection.labels[0]!r}; name two different ones")
    dataset = selection.dataset(name)
    board = selection.board(dataset)
    if board.faults:
        raise TrackbenchError("\n".join(board.faults))
    if all(entry.is_complete for entry in board.entries):
        return board
    a, b = board.entries
    shared = tuple(one.name for one in a.measures if one in b.measures)
    if not shared:
        raise TrackbenchError(f"{a.label} and {b.label} have results on no sequence in common")
    board = selection.board(replace(dataset, chosen=shared))
    board.notes.append("only the sequences that both labels have are compared")
    return board
