"""A paper's main table: trackers down, and benchmarks across."""

from dataclasses import replace

from trackbench.report.rows import Row, RowKey, ScoreRows, source_notes
from trackbench.report.tables.cells import (
    chosen_metrics,
    detail_columns,
    figure_columns,
    footnotes_of,
    name_cell,
    paper_metrics,
)
from trackbench.report.tables.model import Column, Table
from trackbench.report.tables.options import TableOptions
from trackbench.report.wording import conditions, dataset_name, in_words

QUOTED, UNRANKED = "†", "*"
UNRANKED_NOTE = "A figure with * lacks some of the sequences or was disturbed, and is not ranked."


def main_table(datasets: list[ScoreRows], options: TableOptions) -> Table:
    """Give each dataset a group of columns. The first decides the order of the rows."""
    found = [{one.key(row): row for row in one.rows} for one in datasets]
    keys = list(dict.fromkeys(key for rows in found for key in rows))
    names = [name_cell(_as_one(key, found), options, QUOTED) for key in keys]
    columns = [Column("Tracker", names, is_text=True)]
    columns += detail_columns([key.tracker for key in keys], options)
    groups = [dataset_name(one.board) for one in datasets]
    if len(set(groups)) < len(groups):
        groups = [one.board.dataset.name for one in datasets]
    rules, notes = [], []
    for one, group, by_key in zip(datasets, groups, found, strict=True):
        rows = [by_key.get(key, {}) for key in keys]
        metrics = chosen_metrics(one, options) if options.columns else paper_metrics(one)
        for column in figure_columns(rows, metrics, options, is_short=True):
            cells = [
                cell if cell.value is None else replace(cell, suffix=cell.suffix + _mark(key, row))
                for cell, key, row in zip(column.cells, keys, rows, strict=True)
            ]
            columns.append(replace(column, cells=cells, group=group))
        rules.append(f"{group}: {conditions(one.board)}.")
        notes.append(footnotes_of(one, metrics, options))
    footnotes = [
        note if all(note in others for others in notes) or group in note else f"{group}: {note}"
        for group, own in zip(groups, notes, strict=True)
        for note in own
    ]
    if not all(entry.is_ranked for one in datasets for entry in one.board.entries):
        footnotes.append(UNRANKED_NOTE)
    footnotes = [*source_notes(datasets, QUOTED), *rules, *dict.fromkeys(footnotes)]
    return Table(f"Results on {in_words(groups)}", columns, footnotes)


def _as_one(key: RowKey, found: list[dict[RowKey, Row]]) -> Row:
    """Return what a tracker's name says of all its rows. The rest is marked on the figures."""
    used_language = any(rows[key].get("used_language") for rows in found if key in rows)
    marks = {"quoted": key.is_quoted, "complete": True, "used_language": used_language}
    return {"tracker": key.tracker, **marks}


def _mark(key: RowKey, row: Row) -> str:
    if row.get("source"):
        return QUOTED if row["quoted"] and not key.is_quoted else ""
    return "" if row["ranked"] else UNRANKED
