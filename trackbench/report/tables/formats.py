"""Tables for the terminal and in Markdown, and rows as JSON and CSV."""

import csv
import io
import json
import re
from collections.abc import Iterable
from itertools import groupby
from unicodedata import east_asian_width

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
    writer, keys = csv.writer(text, lineterminator="\n"), list(rows[0]) if rows else []
    for line in [keys, *([row[key] for key in keys] for row in rows)]:
        writer.writerow(f"'{v}" if isinstance(v, str) and FORMULA.match(v) else v for v in line)
    return text.getvalue().rstrip("\n")


def _padded(table: Table, lines: list[list[str]]) -> list[list[str]]:
    widths = [max(3, *map(_width, column)) for column in zip(*lines, strict=True)]
    padded = []
    for line in lines:
        spaces = (" " * (width - _width(text)) for text, width in zip(line, widths, strict=True))
        cells = zip(line, spaces, table.columns, strict=True)
        padded.append([text + gap if one.is_text else gap + text for text, gap, one in cells])
    return padded


def _plain(table: Table) -> str:
    """Write aligned text. It is never cut to the terminal's width, which would hide digits."""
    heads = [[column.heading for column in table.columns]]
    marks = [max((_width(c.suffix) for c in one.cells), default=0) for one in table.columns]
    cells = [
        [cell.text + cell.suffix.ljust(room) for cell, room in zip(row, marks, strict=True)]
        for row in table.rows
    ]
    grid = _padded(table, heads + cells)
    lines = ["  ".join(line).rstrip() for line in grid]
    if any(column.group for column in table.columns):
        lines, heads = _under_groups(table, grid), [[], *heads]
    rule = "─" * max(map(_width, lines))
    if table.unranked_from:
        lines.insert(len(heads) + table.unranked_from, rule)
    lines.insert(len(heads), rule)
    return "\n".join([table.title, *lines, *table.footnotes])


def _under_groups(table: Table, grid: list[list[str]]) -> list[str]:
    """Return the lines, after one with a heading that spans each group of columns."""
    blocks = []
    for group, members in groupby(enumerate(table.columns), lambda pair: pair[1].group):
        numbers = [number for number, _ in members]
        block = ["  ".join(line[number] for number in numbers) for line in grid]
        width = max(_width(block[0]), _width(group) + 2 if group else 0)
        heading = f" {group} ".center(width, "─") if group else " " * width
        blocks.append([heading, *(" " * (width - _width(line)) + line for line in block)])
    return ["   ".join(line).rstrip() for line in zip(*blocks, strict=True)]


def _width(text: str) -> int:
    """Return a text's width in a terminal, where a Chinese character takes two columns."""
    return len(text) + sum(east_asian_width(character) in "WF" for character in text)


def _markdown(table: Table) -> str:
    def escaped(text: str) -> str:
        return re.sub(r"([\\`*_\[\]<>|&~$#])", r"\\\1", text.replace("\n", " "))

    def emphasised(cell: Cell) -> str:
        return MARKDOWN_PLACES[1 if cell.is_bold else cell.place].format(
            escaped(cell.text)
        ) + escaped(cell.suffix)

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
