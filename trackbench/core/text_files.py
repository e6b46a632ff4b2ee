"""Read and write text files of numbers: annotations, tags, results and times."""

import os
import re
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial
from itertools import compress, repeat
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from trackbench.core import limits
from trackbench.core.fixed_point import parse_fixed_point
from trackbench.core.regions import Flags, Floats
from trackbench.core.untidy_text import bad_line, tidy_lines
from trackbench.errors import TrackbenchError

BLOCK_BYTES = 2**20
# Turns what may be part of a number into `0`, and every other byte into a space.
CELL_BYTES = bytes(
    ord("0") if re.match(rb"[\w.+-]", bytes([byte])) else ord(" ") for byte in range(256)
)


@dataclass(frozen=True)
class Rows:
    """The numbers in a text file.

    Attributes:
        values: (rows, longest row), padded with NaN.
        widths: How many numbers each row has.
        lines: Each row's line number in the file.
        has_header: A header named these columns as a box or a polygon.
    """

    path: Path
    values: Floats
    widths: NDArray[np.int64]
    lines: NDArray[np.int64]
    has_header: bool = False

    def require(self, is_fine: Flags, expectation: str) -> None:
        """Refuse the file at its first row that is not fine, and say what was expected."""
        if not is_fine.all():
            index = np.argmin(is_fine)
            found = ",".join(
                f"{value:g}" for value in self.values[index, : self.widths[index]][:12]
            )
            raise bad_line(self.path, self.lines[index], f"expected {expectation}, found {found}")

    def require_coordinates(self) -> None:
        """Refuse numbers that are infinite or too large for a coordinate."""
        if (is_absurd := np.abs(self.values) > limits.COORDINATE_PX).any():
            expectation = f"numbers within ±{limits.COORDINATE_PX:g}"
            self.require(np.asarray(~is_absurd.any(axis=1)), expectation)

    def require_boxes(self) -> None:
        """Refuse rows that do not have four numbers."""
        self.require(self.widths == 4, "four numbers: x, y, width, height")

    def require_regions(self, is_exempt: Flags | bool = False) -> None:
        """Refuse rows that are no box or polygon, and make a row with any NaN all NaN."""
        widths = self.widths
        is_region = (widths % 2 == 0) & (widths >= 4) & (widths <= 2 * limits.POLYGON_VERTICES)
        self.require(
            is_region | is_exempt,
            f"x, y, width, height or a polygon of 3 to {limits.POLYGON_VERTICES} x, y pairs",
        )
        self.values[np.count_nonzero(~np.isnan(self.values), axis=1) < widths] = np.nan


def within_limit(path: Path) -> Path:
    """Return `path` if the file is not too large to read."""
    if path.stat().st_size > limits.FILE_BYTES:
        raise TrackbenchError(f"{path} is past the limit of {limits.FILE_BYTES >> 20} MiB")
    return path


def read_text(path: Path) -> str:
    """Read a UTF-8 file, with or without a byte order mark."""
    try:
        return _decoded(path, within_limit(path).read_bytes())
    except OSError as error:
        raise TrackbenchError(f"cannot read {path}: {error.strerror}") from None


def _decoded(path: Path, data: bytes) -> str:
    text = data.decode(errors="replace").removeprefix("\ufeff")
    if "\r" in text:
        text = text.replace("\r\n", "\n").replace("\r", "\n")
    if "\0" in text:
        line = text.count("\n", 0, text.index("\0")) + 1
        raise bad_line(path, line, "this is not UTF-8 text; save it as UTF-8, not UTF-16")
    return text


def read_short_lines(path: Path) -> str:
    """Read a file as `read_text` does, unless a line or the number of cells is past its limit."""
    with suppress(OSError), open(path, "rb", buffering=0) as file:  # noqa: PTH123 (much faster)
        if os.fstat(file.fileno()).st_size <= min(BLOCK_BYTES, limits.FILE_BYTES):
            return _decoded(path, file.read())
        _check_in_blocks(within_limit(path))
    return read_text(path)  # It reports why a file cannot be opened.


def read_rows(path: Path) -> Rows:
    """Read numbers however they are separated, passing over blank rows, titles and comments.

    If a header names the columns of a box or a polygon, only those are returned.
    """
    return parse_rows(path, read_short_lines(path))


def parse_rows(path: Path, text: str, has_keys: bool = False) -> Rows:
    """Read a file's text as `read_rows` does. With `has_keys`, a header must name a frame and an
    id too, and those come before the box."""
    text = text.rstrip("\n ")
    if len(text) >= limits.ROWS and text.count("\n") >= limits.ROWS:
        raise TrackbenchError(f"{path} is past the limit of {limits.ROWS:,} rows")
    comma = "," if "," in text else None
    values = parse_fixed_point(text, comma) if len(text) <= BLOCK_BYTES else None
    if values is not None and len(values) == text.count("\n") + 1:  # No blank line was passed over.
        rows = Rows(path, values, np.full(len(values), values.shape[1]), np.arange(len(values)) + 1)
    else:
        rows = _parse_any(path, text.split("\n") if text else [], comma, has_keys)
    rows.require_coordinates()
    return rows


def _parse_any(path: Path, lines: list[str], comma: str | None, has_keys: bool) -> Rows:
    try:
        return _parse(path, lines, np.arange(len(lines)) + 1, comma)
    except ValueError:
        tidy, has_header = tidy_lines(path, lines, has_keys)
        rows = _parse(path, list(tidy.values()), np.array(list(tidy), dtype=np.int64), ",")
        return replace(rows, has_header=has_header)


def read_flags(path: Path) -> Flags:
    """Read 0s and 1s, in one column or in one row."""
    text = read_short_lines(path).rstrip("\n")
    digits, separators = text[::2], text[1::2]
    is_plain = not (digits.strip("01") or (separators.strip(",") and separators.strip("\n")))
    if is_plain and len(text) % 2 and len(digits) <= limits.ROWS:  # LaSOT has millions of them.
        return np.frombuffer(digits.encode(), np.uint8) > ord("0")
    rows = parse_rows(path, text)
    if len(rows.values) > 1:
        rows.require(rows.widths == 1, "one flag per line")
    rows.require(np.asarray(np.isin(rows.values, (0, 1)).all(axis=1)), "0 or 1")
    return rows.values.ravel() > 0


def format_rows(values: Floats, decimals: int) -> list[str]:
    """Return a line of text for each row, without the padding."""
    row = ",".join([f"%.{decimals}f"] * values.shape[1]) + "\n"
    lines = (row * len(values) % tuple(values.ravel().tolist())).splitlines()
    return [line if line.startswith("nan") else line.split(",nan")[0] for line in lines]


def _check_in_blocks(path: Path) -> None:
    """Refuse a file with too long a line or too many cells, without holding it in memory."""
    line_bytes, line_cells, file_cells = 0, np.zeros(2, np.int64), np.zeros(2, np.int64)
    before = b""  # The last byte of the block before, where a cell may have begun.
    with path.open("rb") as file:
        for block in iter(partial(file.read, BLOCK_BYTES), b""):
            # Only a line that goes on from block to block can be too long.
            head, ended, rest = block.replace(b"\r", b"\n").partition(b"\n")
            line_bytes += len(head)
            line_cells += _count_cells(before, head)
            file_cells += _count_cells(before, block)
            if line_bytes > limits.LINE_BYTES or line_cells.max() > limits.NUMBERS_PER_LINE:
                raise TrackbenchError(
                    f"{path} has a line past the limit of {limits.NUMBERS_PER_LINE:,} numbers or "
                    f"{limits.LINE_BYTES >> 20} MiB; write each frame on a line of its own"
                )
            if file_cells.max() > limits.NUMBERS_PER_FILE:
                raise _too_many_numbers(path)
            if ended:
                tail = rest.rpartition(b"\n")[2]
                line_bytes, line_cells = len(tail), _count_cells(b"", tail)
            before = block[-1:]


def _count_cells(before: bytes, text: bytes) -> NDArray[np.int64]:
    """Count the numbers that start in `text`, and its separators, as cells may be empty; (2,)."""
    starts = ((before or b" ") + text).translate(CELL_BYTES).count(b" 0")
    return np.array([starts, max(map(text.count, (b",", b";", b"|")))])


def _parse(path: Path, lines: list[str], numbers: NDArray[np.int64], comma: str | None) -> Rows:
    """Parse lines of plain numbers with numpy, or raise ValueError."""
    if lines and len(lines) * (lines[0].count(",") + 1) <= limits.NUMBERS_PER_FILE:
        with suppress(ValueError):  # In most files all lines are alike, which needs no sorting out.
            if len(values := _numbers(lines, comma)) == len(lines):
                return Rows(path, values, np.full(len(lines), values.shape[1]), numbers)
    if not all(map(str.strip, lines)):
        raise ValueError("blank lines")
    commas = np.fromiter(map(str.count, lines, repeat(",")), np.int64, len(lines))
    if len(lines) * (commas.max(initial=0) + 1) > limits.NUMBERS_PER_FILE:
        raise _too_many_numbers(path)
    groups = [commas == count for count in np.flatnonzero(np.bincount(commas))]
    blocks = [_numbers(compress(lines, group.tolist()), comma) for group in groups]
    values = np.full((len(lines), max((block.shape[1] for block in blocks), default=0)), np.nan)
    widths = np.zeros(len(lines), dtype=np.int64)
    for group, block in zip(groups, blocks, strict=True):
        values[group, : block.shape[1]], widths[group] = block, block.shape[1]
    return Rows(path, values, widths, numbers)


def _numbers(lines: Iterable[str], comma: str | None) -> Floats:
    return np.loadtxt(lines, delimiter=comma, comments=None, ndmin=2)


def _too_many_numbers(path: Path) -> TrackbenchError:
    return TrackbenchError(f"{path} is past the limit of {limits.NUMBERS_PER_FILE:,} numbers")
