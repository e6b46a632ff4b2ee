"""Reduce a text file with titles, a header, comments or quotes to plain rows of numbers."""

import csv
import re
from contextlib import suppress
from itertools import filterfalse
from pathlib import Path

from trackbench.core import limits
from trackbench.core.headers import Columns, HeaderError, find_columns
from trackbench.errors import TrackbenchError

NUMBER = re.compile(
    r"[-+]?(?:(?:\d+(?:\.\d*)?|\.\d+)(?:e[-+]?\d+)?|nan|inf(?:inity)?)", re.I | re.A
)
MASK = re.compile(r"m-?\d+,")
POINTED_CELL = re.compile(r"(?<!\d)\d+\.\d+")
MOST_COLUMNS = 4 * limits.POLYGON_VERTICES  # A line with more cells is no header.


def tidy_lines(path: Path, lines: list[str], has_keys: bool = False) -> tuple[dict[int, str], bool]:
    """Return plain comma-separated rows by line number, and whether a header chose the columns."""
    start = next((index for index, line in enumerate(lines) if _is_row(line)), len(lines))
    width = len(_cells(lines[start])) if start < len(lines) else 0
    columns, header_line = _header(path, lines[:start], width, has_keys)
    while columns and start > header_line and _has_no_region(lines[start - 1], columns):
        start -= 1  # Such a row has too few numbers to be known as one without the header.
    _refuse_thousands_points(path, lines, start)
    table: dict[int, list[str]] = {}
    tidy: dict[int, str] = {}
    for number, line in enumerate(lines[start:], start=start + 1):
        if _is_comment(line) or not (cells := _cells(line)):
            continue
        if columns:
            table[number] = _fitted(path, number, line, columns)
            cells = [table[number][index] for index in columns.region]
            is_ignored = columns.mark and re.fullmatch(r"0(\.0*)?", table[number][columns.mark])
            if is_ignored or not any(cells):  # Spreadsheets and pandas leave NaN empty.
                cells = ["nan"] * len(cells)
            cells[:0] = (table[number][index] for index in columns.keys)
        if (word := next(filterfalse(NUMBER.fullmatch, cells), None)) is not None:
            raise bad_line(path, number, _why_no_number(line, word))
        tidy[number] = ",".join(cells)
    if columns and (fault := columns.first_fault(table)):
        raise bad_line(path, *fault)
    return tidy, columns is not None


def bad_line(path: Path, line: int, cause: str) -> TrackbenchError:
    """Return an error that names the file and the line."""
    return TrackbenchError(f"{path}, line {line}: {cause}")


def _header(path: Path, lines: list[str], width: int, has_keys: bool) -> tuple[Columns | None, int]:
    """Return the columns of the last header among these lines, and its line number."""
    for number, line in reversed(list(enumerate(lines, start=1))):
        names = _cells(line.lstrip("#%/ "))
        try:
            if len(names) <= MOST_COLUMNS and (columns := find_columns(names, width)):
                return columns.by_frame_and_id() if has_keys else columns, number
        except HeaderError as error:
            raise bad_line(path, number, str(error)) from None
    return None, 0


def _has_no_region(line: str, columns: Columns) -> bool:
    cells = _split(line)
    return len(cells) == len(columns.names) and not any(cells[index] for index in columns.region)


def _refuse_thousands_points(path: Path, lines: list[str], start: int) -> None:
    """Refuse 1.234 between semicolons, unless another number shows that the point is decimal."""
    suspect = None
    for number, line in enumerate(lines[start:], start=start + 1):
        for cell in POINTED_CELL.findall(line) if ";" in line else ():
            if not re.fullmatch(r"[1-9]\.\d{3}", cell):
                return
            suspect = suspect or (number, f"{cell} may mean {cell.replace('.', '')}")
    if suspect:
        raise bad_line(path, suspect[0], f"{suspect[1]}; save it without thousands separators")


def _fitted(path: Path, number: int, line: str, columns: Columns) -> list[str]:
    """Return a row's cells, one for each column of the header."""
    cells, count = _split(line), len(columns.names)
    if len(cells) < count == line.count("\t") + 1:  # Cells between tabs may be empty.
        cells = [cell.strip() for cell in line.split("\t")]
    if len(cells) < count or any(cells[count:]):
        if all(cell.lower() == "nan" for cell in cells):
            return ["nan"] * count
        cause = f"the header names {count} columns, but this row has {len(_cells(line))}"
        raise bad_line(path, number, f"{cause}; use one kind of separator and a decimal point")
    return cells[:count]


def _why_no_number(line: str, word: str) -> str:
    if MASK.match(line):
        return "masks are not supported, only boxes and polygons"
    what = f"{word[:40]!r} is not a number" if word else "a cell is empty"
    return (
        f"{what}; use one kind of separator and a decimal point, "
        "and if there are other columns than the box, name them all in a header"
    )


def _split(line: str) -> list[str]:
    """Split at the line's one kind of separator. Beside semicolons, a comma is a decimal mark."""
    separator = next((mark for mark in ";,|\t" if mark in line), " ")
    if separator == ";" and line.count(",") > line.count(";") + 2:
        separator = ","  # Too many for decimal marks, so the semicolon is part of a label.
    if separator == ";":
        line = line.replace(",", ".")
    if separator == " " or (separator == "\t" and all(map(NUMBER.fullmatch, line.split()))):
        line, separator = " ".join(line.split()), " "  # Runs of spaces and tabs align numbers.
    cells = line.split(separator)
    if '"' in line:
        with suppress(csv.Error):
            cells = next(
                csv.reader([line], delimiter=separator, skipinitialspace=True, strict=True)
            )
    return [cell.strip() for cell in cells]


def _cells(line: str) -> list[str]:
    """Split a line, and drop the empty cells with which spreadsheets pad short rows."""
    cells = _split(line)
    while cells and not cells[-1]:
        cells.pop()
    return cells


def _is_comment(line: str) -> bool:
    return line.startswith("# ")  # `#REF!` and `#N/A` are no comments.


def _is_row(line: str) -> bool:
    """Say whether a line is meant as numbers, even mistyped ones, and is no title or header."""
    if _is_comment(line) or not (cells := _cells(line)):
        return False
    numbers = sum(1 for cell in cells if NUMBER.fullmatch(cell))
    return numbers >= 3 or bool(NUMBER.fullmatch(cells[0]) or re.match(r"[\d+.-]", cells[0]))
