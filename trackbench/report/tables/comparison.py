"""A comparison of two trackers as tables."""

from trackbench.evaluation.comparison import Comparison
from trackbench.report.rows import interval_note
from trackbench.report.tables.cells import figure_cells, title_of, with_decimals
from trackbench.report.tables.model import Cell, Column, Table, bracketed, plain_column
from trackbench.report.tables.options import TableOptions


def comparison_tables(comparison: Comparison, top: int, options: TableOptions) -> list[Table]:
    """Return the overall figures, and the `top` sequences that matter most."""
    return [_overall(comparison, options), _by_sequence(comparison, top, options)]


def _overall(comparison: Comparison, options: TableOptions) -> Table:
    board, (a, b) = comparison.board, comparison.labels
    shown = {one.name for one in board.scorer.metrics if one.is_usual or one == comparison.metric}
    rows = [row for row in comparison.overall if row["metric"] in shown]
    gaps = [Cell(row["difference"], bracketed(row["ci_low"], row["ci_high"])) for row in rows]
    chances = [Cell("< 0.001" if row["p_value"] < 0.001 else row["p_value"]) for row in rows]
    columns = [
        plain_column("Metric", (board.scorer.metric(row["metric"]).heading for row in rows)),
        plain_column(a, (row["a"] for row in rows)),
        plain_column(b, (row["b"] for row in rows)),
        Column("Difference", gaps),
        Column("p", chances),
    ]
    method = "p is from a paired, two-sided permutation test."
    notes = [method, interval_note(board, comparison.seed), comparison.verdict]
    footnotes = board.footnotes + notes
    return Table(f"{title_of(board, options)}: {a} minus {b}", columns, footnotes)


def _by_sequence(comparison: Comparison, top: int, options: TableOptions) -> Table:
    board, explained = comparison.board, comparison.metric
    rows, rest = comparison.by_sequence[:top], comparison.by_sequence[top:]
    shown = [explained]
    if not explained.is_per_sequence:  # The figures that make it up then stand in for it.
        shown = [one for one in board.scorer.metrics if one.is_per_sequence and one.is_usual]
    columns = [plain_column("Sequence", (row["sequence"] for row in rows))]
    parts = {entry.label: entry.parts("sequence") for entry in board.entries}
    for metric in shown:
        for label in comparison.labels:
            own = [parts[label][row["sequence"]][1].metrics for row in rows]
            cells = figure_cells(own, with_decimals(metric, own), options)
            columns.append(Column(label, cells, metric.heading))
    shares = [Cell(row["contribution"], written=f"{row['contribution']:z.4f}") for row in rows]
    columns.append(Column("Contribution", shares))
    note = f"The other {len(rest)} add {sum(row['contribution'] for row in rest):z.4f}."
    title = f"The sequences that account for the difference in {explained.heading}"
    return Table(title, columns, [note] if rest else [])
