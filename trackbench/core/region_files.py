"""VOT's two formats for a region or a code on each frame: text with masks, and binary."""

import re
import struct
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from trackbench.core import limits
from trackbench.core.mask_list import MaskList
from trackbench.core.masks import Mask
from trackbench.core.regions import Floats
from trackbench.core.spans import Indices
from trackbench.core.text_files import Rows, read_short_lines, within_limit
from trackbench.errors import TrackbenchError

Entry = int | Floats | Mask
"""A code, a box or polygon, or a mask."""
MASK_LINE = re.compile(rb'^[^\w\n]*m-?\d+"?[,;|\s]', re.IGNORECASE | re.MULTILINE)
SEPARATOR = re.compile(r"\s*[,;|]\s*|\s+")
BINARY_START = b"\x01\x00"
CODE, BOX, POLYGON, MASK = range(4)  # the first byte of an entry
FILE_HEADER, MASK_HEADER = struct.Struct("<hI"), struct.Struct("<hhHHH")
LONGEST_BINARY_RUN = 255 * 255
LINES_AT_ONCE = 256


def has_masks(path: Path) -> bool:
    """Tell whether a text file has a mask on any line."""
    with suppress(OSError):  # Whoever reads it reports that.
        if path.stat().st_size <= limits.FILE_BYTES:
            with path.open("rb") as file:
                while block := file.read(2**20):
                    has_letter = b"m" in block or b"M" in block
                    if has_letter and MASK_LINE.search(block.replace(b"\r", b"\n")):
                        return True
    return False


def read_with_masks(path: Path) -> tuple[Rows, MaskList | None]:
    """Read text with `m<x>,<y>,<w>,<h>,<runs>` lines. A mask's row holds its box.

    Blank rows, comments and titles are passed over, and any one separator will do.
    """
    lines, others, mask_lines = list[int](), {}, {}
    for number, line in enumerate(read_short_lines(path).split("\n"), start=1):
        line = line.replace('"', "").strip(" \t,;|")
        if re.match(r"m-?\d", line, re.IGNORECASE):
            mask_lines[len(lines)] = line[1:]
        elif not line or line.startswith("# "):
            continue
        elif lines or re.match(r"[\d+.-]|nan", line, re.IGNORECASE):
            others[len(lines)] = _numbers(path, number, line)
        else:
            continue
        lines.append(number)
    if len(lines) > limits.ROWS:
        raise TrackbenchError(f"{path} is past the limit of {limits.ROWS:,} rows")
    rows = _rows(path, others, np.array(lines, dtype=np.int64))
    if not mask_lines:
        return rows, None
    masks = _parse_masks(rows, mask_lines).cropped()
    return _with_boxes(rows, masks), masks


def read_binary(path: Path) -> tuple[Rows, MaskList | None]:
    """Read a `.bin`: a version, a count, and then a type byte and a body for each frame."""
    data, others, offsets = within_limit(path).read_bytes(), {}, {}
    row, offset = 0, FILE_HEADER.size
    try:
        version, count = FILE_HEADER.unpack_from(data)
        if version != 1 or count > limits.ROWS:
            raise ValueError(f"this is no VOT result, with version {version} and {count:,} frames")
        for row in range(count):
            kind, offset = data[offset], offset + 1
            if kind == MASK:
                offsets[row] = offset
                offset += MASK_HEADER.size + 2 * (data[offset + 8] + 256 * data[offset + 9])
                data[offset - 1]  # The last run must be there.
                continue
            if kind == POLYGON:
                layout, offset = f"<{2 * (data[offset] + 256 * data[offset + 1])}f", offset + 2
            elif kind in (CODE, BOX):
                layout = "<I" if kind == CODE else "<4f"
            else:
                raise ValueError("points are not supported, only boxes, polygons and masks")
            others[row] = struct.unpack_from(layout, data, offset)
            offset += 4 * len(others[row])
    except (struct.error, IndexError, ValueError) as error:
        cause = error if isinstance(error, ValueError) else "the file ends early"
        raise TrackbenchError(f"{path}, frame {row + 1}: {cause}") from None
    if offset != len(data):
        raise TrackbenchError(f"{path} goes on after its {count:,} frames, so it is damaged")
    rows = _rows(path, others, np.arange(count) + 1)
    if not offsets:
        return rows, None
    masks = _unpack_masks(rows, data, offsets)
    return _with_boxes(rows, masks), masks


def format_mask(mask: Mask) -> str:
    """Return a mask as a line of text.

    Example:
        >>> format_mask(Mask.of_pixels(np.eye(2, dtype=bool))), format_mask(Mask())
        ('m0,0,2,2,0,1,2,1', 'm0,0,0,0,0')
    """
    return "m" + ",".join(map(str, [*mask[:4], *_all_runs(mask)]))


def format_binary(entries: list[Entry]) -> bytes:
    """Return the bytes of a `.bin`. A run too long for 16 bits is cut by runs of no length."""
    pieces = [FILE_HEADER.pack(1, len(entries))]
    for entry in entries:
        if isinstance(entry, Mask):
            runs: list[int] = []
            for run in _all_runs(entry):
                cuts = max(run - 1, 0) // LONGEST_BINARY_RUN
                runs += [LONGEST_BINARY_RUN, 0] * cuts + [run - cuts * LONGEST_BINARY_RUN]
            if len(runs) >= 2**16:
                raise TrackbenchError(f"a mask has {len(runs):,} runs, and a .bin holds 65,535")
            pieces.append(struct.pack(f"<BhhHHH{len(runs)}H", MASK, *entry[:4], len(runs), *runs))
        elif isinstance(entry, int):
            pieces.append(struct.pack("<BI", CODE, entry))
        elif len(entry) == 4:
            pieces.append(struct.pack("<B4f", BOX, *entry))
        else:
            pieces.append(struct.pack(f"<BH{len(entry)}f", POLYGON, len(entry) // 2, *entry))
    return b"".join(pieces)


def _all_runs(mask: Mask) -> list[int]:
    """Return the runs with the last background run, which VOT's files spell out."""
    runs: list[int] = mask.lengths.tolist()
    rest = mask.width * mask.height - sum(runs)
    return [*runs, rest] if rest or not runs else runs


def _numbers(path: Path, number: int, line: str) -> tuple[float, ...]:
    try:  # Beside semicolons, a comma is a decimal mark.
        return tuple(map(float, SEPARATOR.split(line.replace(",", ".") if ";" in line else line)))
    except ValueError:
        raise TrackbenchError(
            f"{path}, line {number}: {line[:40]!r} is no mask, box, polygon or code"
        ) from None


def _rows(path: Path, numbers: dict[int, tuple[float, ...]], lines: Indices) -> Rows:
    """Return the entries that are no masks as rows, with room for the masks' boxes."""
    widths = np.full(len(lines), 4)
    widths[list(numbers)] = list(map(len, numbers.values()))
    if len(lines) * widths.max(initial=4) > limits.NUMBERS_PER_FILE:
        raise TrackbenchError(f"{path} is past the limit of {limits.NUMBERS_PER_FILE:,} numbers")
    values = np.full((len(lines), widths.max(initial=4)), np.nan)
    for width in set(map(len, numbers.values())):
        alike = {row: entry for row, entry in numbers.items() if len(entry) == width}
        values[list(alike), :width] = list(alike.values())
    rows = Rows(path, values, widths, lines)
    rows.require_coordinates()
    return rows


def _with_boxes(rows: Rows, masks: MaskList) -> Rows:
    values = rows.values.copy()
    values[masks.rows, :4] = masks.boxes
    return replace(rows, values=values)


def _parse_masks(rows: Rows, mask_lines: dict[int, str]) -> MaskList:
    places, texts = np.array(list(mask_lines)), list(mask_lines.values())
    texts = [text if text.count(",") >= 3 else SEPARATOR.sub(",", text) for text in texts]
    blocks = []
    for first in range(0, len(texts), LINES_AT_ONCE):
        block = texts[first : first + LINES_AT_ONCE]
        if (numbers := _whole_numbers(",".join(block))) is None:
            index = first + [_whole_numbers(text) is None for text in block].index(True)
            raise _bad_mask(rows, places[index], "has something else than whole numbers below 2³¹")
        blocks.append(numbers)
    counts = np.array([text.count(",") + 1 for text in texts])
    if counts.min() < 4:
        raise _bad_mask(rows, places[counts.argmin()], "needs an x, y, width and height")
    numbers, headers = np.concatenate(blocks), (np.cumsum(counts) - counts)[:, None] + np.arange(4)
    return _checked(rows, places, numbers[headers], counts - 4, np.delete(numbers, headers))


def _whole_numbers(text: str) -> Any:
    try:
        return np.loadtxt([text], dtype=np.int32, delimiter=",", comments=None, ndmin=1)
    except ValueError:
        return None


def _unpack_masks(rows: Rows, data: bytes, offsets: dict[int, int]) -> MaskList:
    starts = np.array(list(offsets.values()))
    headers = np.frombuffer(data, np.uint8)[starts[:, None] + np.arange(MASK_HEADER.size)]
    arrays = np.hstack([headers.view("<i2")[:, :2], headers.view("<u2")[:, 2:4]])
    counts, firsts = headers.view("<u2")[:, 4].astype(np.int64), starts + MASK_HEADER.size
    parts = map(slice, firsts.tolist(), (firsts + 2 * counts).tolist())
    runs = np.frombuffer(b"".join(map(data.__getitem__, parts)), "<u2")
    return _checked(rows, np.array(list(offsets)), arrays, counts, runs)


def _checked(rows: Rows, places: Indices, arrays: Any, counts: Indices, runs: Any) -> MaskList:
    """Return masks whose numbers make sense. Nothing of their size is allocated before that."""
    arrays, side = arrays.astype(np.int64), limits.IMAGE_SIDE_PX
    is_absurd = (np.abs(arrays) > side).any(axis=1) | (arrays[:, 2:] < 0).any(axis=1)
    if is_absurd.any():
        header = ",".join(map(str, arrays[is_absurd.argmax()]))
        cause = f"begins {header}, and the limit is 0 to {side} pixels a side"
        raise _bad_mask(rows, places[is_absurd.argmax()], cause)
    stops, totals = np.cumsum(counts), np.zeros(len(counts), dtype=np.int64)
    if runs.min(initial=0) < 0:
        index = np.searchsorted(stops, runs.argmin(), side="right")
        raise _bad_mask(rows, places[index], "has a run of negative length")
    totals[counts > 0] = np.add.reduceat(runs, (stops - counts)[counts > 0], dtype=np.int64)
    if (overflows := totals > arrays[:, 2] * arrays[:, 3]).any():
        index = overflows.argmax()
        size = "{}×{}".format(*arrays[index, 2:])
        raise _bad_mask(
            rows, places[index], f"is {size}, but its runs cover {totals[index]} pixels"
        )
    return MaskList.of_runs(places, arrays, counts, runs)


def _bad_mask(rows: Rows, place: int, cause: str) -> TrackbenchError:
    unit = "frame" if rows.path.suffix == ".bin" else "line"
    return TrackbenchError(f"{rows.path}, {unit} {rows.lines[place]}: the mask {cause}")
