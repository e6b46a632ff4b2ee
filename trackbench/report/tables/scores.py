"""Arrange rows of scores as tables: across trackers, across datasets, and by part."""

from collections.abc import Iterator
from dataclasses import replace

from trackbench.errors import TrackbenchError
from trackbench.report.rows import ScoreRows, all_rows, source_notes
from trackbench.report.tables.cells import (
    chosen_metrics,
    detail,
    detail_columns,
    figure_cells,
    figure_columns,
    footnotes_of,
    name_cell,
    title_of,
    with_decimals,
)
from trackbench.report.tables.formats import WRITERS, render
from trackbench.report.tables.main_table import main_table
from trackbench.report.tables.model import Column, Table, plain_column
from trackbench.report.tables.options import TableOptions
from trackbench.report.wording import attribute_names

USUAL = TableOptions()


def render_scores(datasets: list[ScoreRows], style: str, options: TableOptions = USUAL) -> str:
    """Return scores as a table, json, csv, markdown or latex."""
    if style not in WRITERS and (options.is_percent or options.caption or options.label):
        raise TrackbenchError(f"--percent, --caption and --label are for tables, not for {style}")
    options = replace(options, has_proper_names=style != "table")
    datasets = narrowed(datasets, options)
    return render(score_tables(datasets, options), rows_for_programs(datasets, options), style)


def narrowed(datasets: list[ScoreRows], options: TableOptions) -> list[ScoreRows]:
    """Check the options against the rows, and keep those of the top trackers and ours."""
    offered = list(dict.fromkeys(name for one in datasets for name in one.metrics))
    if unknown := [key for key in options.columns if key not in offered]:
        raise TrackbenchError(f"no column {unknown[0]!r} here; choose from {', '.join(offered)}")
    keys = list(dict.fromkeys(one.key(row) for one in datasets for row in one.rows))
    own = [key.tracker for key in keys if not key.is_quoted]
    for wanted, known in ((options.ours, own), (options.names, [key.tracker for key in keys])):
        if unknown := [name for name in wanted if name not in known]:
            raise TrackbenchError(f"no tracker {unknown[0]!r} here; there are {', '.join(known)}")
    ours = [key for key in keys if key.tracker in options.ours and not key.is_quoted]
    if options.top is None:
        return datasets
    return [replace(one, shown=frozenset(keys[: options.top] + ours)) for one in datasets]


def rows_for_programs(datasets: list[ScoreRows], options: TableOptions) -> list[dict[str, object]]:
    """Return the rows with the chosen figures, the display names and the user's further columns."""
    offered = {name for one in datasets for name in one.metrics}
    unwanted, rows = offered.difference(options.columns or offered), []
    for row in all_rows(datasets):
        if taken := row.keys() & options.details.keys():
            raise TrackbenchError(f"the table has a column {min(taken)!r} already; rename yours")
        rows.append({k: value for k, value in row.items() if k.split("_ci_")[0] not in unwanted})
        rows[-1] |= {one: detail(one, row["tracker"], options) for one in options.details}
        rows[-1]["tracker"] = options.names.get(row["tracker"], row["tracker"])
    return rows


def score_tables(datasets: list[ScoreRows], options: TableOptions = USUAL) -> Iterator[Table]:
    if datasets[0].by:
        tables = [table for one in datasets for table in _by_part(one, str(one.by), options)]
    elif len(datasets) == 1:
        tables = [_across_trackers(datasets[0], options)]
    else:
        tables = [main_table(datasets, options)]
    for number, table in enumerate(tables):
        if options.caption:  # What was scored, and by which rules, stays with the table.
            said = [] if len(datasets) > 1 and not datasets[0].by else [f"{table.title}."]
            table = replace(table, title=options.caption, footnotes=said + table.footnotes)
        suffix = f"-{number + 1}" if number else ""
        yield replace(table, label=options.label and options.label + suffix)


def _across_trackers(scores: ScoreRows, options: TableOptions) -> Table:
    rows, metrics = scores.rows, chosen_metrics(scores, options)
    columns = [
        Column("Tracker", [name_cell(row, options) for row in rows], is_text=True),
        *detail_columns([row["tracker"] for row in rows], options),
        *figure_columns(rows, metrics, options),
    ]
    unranked = next((i for i, row in enumerate(rows) if not row["ranked"]), None)
    footnotes = source_notes([scores], "(quoted)") + footnotes_of(scores, metrics, options)
    return Table(title_of(scores.board, options), columns, footnotes, unranked)


def _by_part(scores: ScoreRows, by: str, options: TableOptions) -> Iterator[Table]:
    """Give one tracker a column per score, and several a table per score."""
    rows, footnotes, title = scores.rows, scores.footnotes, title_of(scores.board, options)
    trackers, metrics = {row["tracker"]: row for row in rows}, chosen_metrics(scores, options)
    if not options.columns and len(trackers) > 1:
        metrics = [one for one in metrics if one.is_score]
    if not options.columns and by == "sequence":
        metrics = [one for one in metrics if one.is_per_sequence and one.is_score] or metrics
    names = [name_cell(row, options) for row in trackers.values()]
    if len(trackers) == 1:
        columns = figure_columns([row | {"ranked": False} for row in rows], metrics, options)
        parts_column = plain_column(by.title(), (row[by] for row in rows))
        yield Table(f"{title}: {names[0].text}", [parts_column, *columns], footnotes)
        return
    found = {(row["tracker"], row[by]): row for row in rows}
    counts = {row[by]: row["sequences"] for row in sorted(rows, key=lambda row: row["sequences"])}
    parts = sorted(counts)
    for metric in metrics if rows else ():
        written = with_decimals(metric, rows)
        grid = [
            figure_cells([found.get((one, part), {}) for one in trackers], written, options)
            for part in parts
        ]
        table = Table(f"{title}: {metric.heading} by {by}", [], footnotes, metric=written)
        if by == "sequence":  # There are too many of them for columns.
            columns = [
                Column(name.text, list(cells), tracker=name.tracker)
                for name, cells in zip(names, zip(*grid, strict=True), strict=True)
            ]
            yield replace(table, columns=[plain_column("Sequence", parts), *columns])
            continue
        columns = [
            Column(part, cells, meaning=attribute_names(scores.board).get(part, ""))
            for part, cells in zip(parts, grid, strict=True)
        ]
        sizes = ", ".join(f"{part} {counts[part]}" for part in parts)
        yield replace(
            table,
            columns=[Column("Tracker", names, is_text=True), *columns],
            footnotes=[f"Sequences: {sizes}.", *footnotes],
            unranked_from=next(
                (i for i, r in enumerate(trackers.values()) if not r["ranked"]), None
            ),
        )
