"""The one reader of text files with numbers: annotations, tags, results and times."""

import re
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass
from itertools import compress, repeat
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from trackbench.core import limits
from trackbench.core.regions import Flags, Floats
from trackbench.errors import TrackbenchError

NUMBER = re.compile(r"[-+]?(?:(?:\d+\.?\d*|\.\d+)(?:e[-+]?\d+)?|nan|inf(?:inity)?)", re.I | re.A)
BOX_COLUMNS = re.compile(r"(x_?(0|1|min)?|left),(y_?(0|1|min)?|top),(w|width),(h|height)", re.I)
COLUMN_NAME = re.compile(
    r"c?[xy]_?(\d|c|min|max|cent\w+)?|cent\w+_[xy]|w|h|width|height|left|top|right|bottom", re.I
)


@dataclass(frozen=True)
class Rows:
    """A file's rows, padded with NaN to the longest, with how long each was and its line number."""

    path: Path
    values: Floats
    widths: NDArray[np.int64]
    lines: NDArray[np.int64]

    def require(self, is_fine: Flags, expectation: str) -> None:
        """Name the first row that is not fine."""
        if not is_fine.all():
            index = np.argmin(is_fine)
            found = ",".join(
                f"{value:g}" for value in self.values[index, : self.widths[index]][:12]
            )
            raise _bad_line(self.path, self.lines[index], f"expected {expectation}, found {found}")

    def require_coordinates(self) -> None:
        if (is_absurd := np.abs(self.values) > limits.COORDINATE_PX).any():
            expectation = f"numbers within ±{limits.COORDINATE_PX:g}"
            self.require(np.asarray(~is_absurd.any(axis=1)), expectation)

    def require_boxes(self) -> None:
        self.require(self.widths == 4, "four numbers: x, y, width, height")

    def require_regions(self, is_exempt: Flags | bool = False) -> None:
        """Rows are boxes or polygons. One with any NaN becomes all NaN: no region."""
        widths = self.widths
        is_region = (widths % 2 == 0) & (widths >= 4) & (widths <= 2 * limits.POLYGON_VERTICES)
        self.require(
            is_region | is_exempt,
            f"x, y, width, height or a polygon of 3 to {limits.POLYGON_VERTICES} x, y pairs",
        )
        self.values[np.count_nonzero(~np.isnan(self.values), axis=1) < widths] = np.nan


def within_limit(path: Path) -> Path:
    if path.stat().st_size > limits.FILE_BYTES:
        raise TrackbenchError(f"{path} is past the limit of {limits.FILE_BYTES >> 20} MiB")
    return path


def read_text(path: Path) -> str:
    try:
        text = within_limit(path).read_text(encoding="utf-8-sig", errors="replace")
    except OSError as error:
        raise TrackbenchError(f"cannot read {path}: {error.strerror}") from None
    if "\0" in text:
        line = text.count("\n", 0, text.index("\0")) + 1
        raise _bad_line(path, line, "this is not UTF-8 text; save it as UTF-8, not UTF-16")
    return text


def read_rows(path: Path) -> Rows:
    """Read numbers however they are separated, passing over blank rows and a title or header."""
    text = read_text(path).rstrip()
    if text.count("\n") >= limits.ROWS:
        raise TrackbenchError(f"{path} is past the limit of {limits.ROWS:,} rows")
    lines = text.split("\n") if text else []
    try:
        rows = _parse(path, lines, np.arange(len(lines)) + 1, "," if "," in text else None)
    except ValueError:
        tidy = _tidy(path, lines)
        rows = _parse(path, list(tidy.values()), np.array(list(tidy), dtype=np.int64), ",")
    rows.require_coordinates()
    return rows


def read_flags(path: Path) -> Flags:
    """0s and 1s, in one column or in one row."""
    rows = read_rows(path)
    if len(rows.values) > 1:
        rows.require(rows.widths == 1, "one flag per line")
    rows.require(np.asarray(np.isin(rows.values, (0, 1)).all(axis=1)), "0 or 1")
    return rows.values.ravel() > 0


def format_rows(values: Floats, decimals: int) -> list[str]:
    """A line per row, without the padding."""
    row = ",".join([f"%.{decimals}f"] * values.shape[1]) + "\n"
    lines = (row * len(values) % tuple(values.ravel().tolist())).splitlines()
    return [line if line.startswith("nan") else line.split(",nan")[0] for line in lines]


def _parse(path: Path, lines: list[str], numbers: NDArray[np.int64], comma: str | None) -> Rows:
    """Hand lines to numpy, those with equally many commas together. ValueError if it cannot."""
    if lines and len(lines) * (lines[0].count(",") + 1) <= limits.NUMBERS_PER_FILE:
        with suppress(ValueError):  # In most files all lines are alike, which needs no sorting out.
            if len(values := _numbers(lines, comma)) == len(lines):
                return Rows(path, values, np.full(len(lines), values.shape[1]), numbers)
    if not all(map(str.strip, lines)):
        raise ValueError("blank lines")
    commas = np.fromiter(map(str.count, lines, repeat(",")), np.int64, len(lines))
    if len(lines) * (commas.max(initial=0) + 1) > limits.NUMBERS_PER_FILE:
        raise TrackbenchError(f"{path} is past the limit of {limits.NUMBERS_PER_FILE:,} numbers")
    groups = [commas == count for count in np.flatnonzero(np.bincount(commas))]
    blocks = [_numbers(compress(lines, group.tolist()), comma) for group in groups]
    values = np.full((len(lines), max((block.shape[1] for block in blocks), default=0)), np.nan)
    widths = np.zeros(len(lines), dtype=np.int64)
    for group, block in zip(groups, blocks, strict=True):
        values[group, : block.shape[1]], widths[group] = block, block.shape[1]
    return Rows(path, values, widths, numbers)


def _numbers(lines: Iterable[str], comma: str | None) -> Floats:
    return np.loadtxt(lines, delimiter=comma, comments=None, ndmin=2)


def _tidy(path: Path, lines: list[str]) -> dict[int, str]:
    """The lines that hold numbers, by line number, with plain commas between the numbers."""
    tidy: dict[int, str] = {}
    for number, line in enumerate(lines, start=1):
        cells = _cells(line)
        words = [cell for cell in cells if not NUMBER.fullmatch(cell)]
        if not cells or line.startswith("# "):  # `#REF!` and `#N/A` are no comments.
            _check_header(path, number, cells)
        elif not words:
            tidy[number] = ",".join(cells)
        elif re.match(r"m-?\d+,", line):
            raise _bad_line(path, number, "masks are not supported, only boxes and polygons")
        elif not tidy and re.match(r"[^\d+.-]", cells[0]) and _is_title(cells, words):
            _check_header(path, number, cells)
        else:
            what = f"{words[0][:40]!r} is not a number" if words[0] else "a cell is empty"
            raise _bad_line(path, number, f"{what}; use one kind of separator and a decimal point")
    return tidy


def _cells(line: str) -> list[str]:
    """Split at the line's one kind of separator. Beside semicolons, a comma is a decimal mark."""
    if ";" in line:
        cells = line.replace(",", ".").split(";")
    else:
        cells = re.split(r"[,|]", line) if re.search(r"[,|]", line) else line.split()
    cells = [re.sub(r'^"(.*)"$', r"\1", cell.strip()) for cell in cells]
    while cells and not cells[-1]:  # Spreadsheets pad short rows.
        cells.pop()
    return cells


def _is_title(cells: list[str], words: list[str]) -> bool:
    """Whether a line is prose, and not a row whose first number is mistyped."""
    return len(cells) - len(words) < 3


def _check_header(path: Path, number: int, cells: list[str]) -> None:
    """Refuse a header that says that the four columns are not x, y, width, height."""
    names = [cell.lstrip("# ") for cell in cells if cell != "#"]
    if len(names) == 4 and all(map(COLUMN_NAME.fullmatch, names)):
        header = ",".join(names)
        if not BOX_COLUMNS.fullmatch(header):
            raise _bad_line(path, number, f"the columns are {header}; write x, y, width, height")


def _bad_line(path: Path, line: int, cause: str) -> TrackbenchError:
    return TrackbenchError(f"{path}, line {line}: {cause}")
