"""Tables for the terminal and in Markdown, and rows as JSON and CSV."""

import csv
import io
import json
import re
from collections.abc import Iterable

from trackbench.errors import TrackbenchError
from trackbench.report.rows import Row
from trackbench.report.tables.latex import latex
from trackbench.report.tables.model import Cell, Table

FORMULA = re.compile(r"[=@]|[+-](?![\d.]+$)")
MARKDOWN_KEY = "**First**, <ins>second</ins> and *third* place are marked."
MARKDOWN_PLACES = {None: "{}", 1: "**{}**", 2: "<ins>{}</ins>", 3: "*{}*"}


def render(tables: Iterable[Table], rows: list[Row], style: str) -> str:
    """Write the `tables` for people, or the `rows` for programs."""
    if style == "json":
        return json.dumps(rows, indent=2, allow_nan=False)
    if style == "csv":
        return _csv(rows)
    if style not in WRITERS:
        raise TrackbenchError(f"no format {style!r}; choose from json, csv, {', '.join(WRITERS)}")
    return "\n\n".join(map(WRITERS[style], tables))


def _csv(rows: list[Row]) -> str:
    """Write CSV. Text that a spreadsheet would run as a formula gets an apostrophe before it."""
    text = io.StringIO()
    writer = csv.DictWriter(text, list(rows[0]) if rows else [], lineterminator="\n")
    writer.writeheader()
    for row in rows:
        formulas = {k: f"'{v}" for k, v in row.items() if isinstance(v, str) and FORMULA.match(v)}
        writer.writerow(row | formulas)
    return text.getvalue().rstrip("\n")


def _padded(table: Table, lines: list[list[str]]) -> list[list[str]]:
    widths = [max(3, *map(len, column)) for column in zip(*lines, strict=True)]
    return [
        [
            text.ljust(width) if column.is_text else text.rjust(width)
            for text, width, column in zip(line, widths, table.columns, strict=True)
        ]
        for line in lines
    ]


def _plain(table: Table) -> str:
    """Write aligned text. It is never cut to the terminal's width, which would hide digits."""
    groups = [column.group for column in table.columns]
    heads = [[column.heading for column in table.columns]]
    if any(groups):
        heads.insert(0, groups)
    cells = [[cell.text + cell.suffix for cell in row] for row in table.rows]
    lines = ["  ".join(line).rstrip() for line in _padded(table, heads + cells)]
    rule = "─" * max(map(len, lines))
    if table.unranked_from:
        lines.insert(len(heads) + table.unranked_from, rule)
    lines.insert(len(heads), rule)
    return "\n".join([table.title, *lines, *table.footnotes])


def _markdown(table: Table) -> str:
    def escaped(text: str) -> str:
        return re.sub(r"([\\`*_\[\]<>|&~$#])", r"\\\1", text)

    def emphasised(cell: Cell) -> str:
        return MARKDOWN_PLACES[cell.place].format(escaped(cell.text)) + escaped(cell.suffix)

    headings = [escaped(column.full_heading) for column in table.columns]
    header, *body = _padded(table, [headings, *(list(map(emphasised, row)) for row in table.rows)])
    rule = [
        "-" * (len(text) - 1) + ("-" if column.is_text else ":")
        for text, column in zip(header, table.columns, strict=True)
    ]
    grid = "\n".join(f"| {' | '.join(line)} |" for line in (header, rule, *body))
    key = [MARKDOWN_KEY] if table.has_places else []
    notes = " ".join([*key, *map(escaped, table.footnotes)])
    return "\n\n".join(filter(None, [escaped(table.title), grid, notes]))


WRITERS = {"table": _plain, "markdown": _markdown, "latex": latex}
