"""The files beside a run that hold a number for each frame: its times and its confidences."""

import os
from pathlib import Path

import numpy as np

from trackbench.core.regions import Floats
from trackbench.core.text_files import format_rows, read_rows, read_text
from trackbench.errors import TrackbenchError

SECONDS_DECIMALS = 9


def read_seconds(path: Path) -> Floats:
    """Read a row per frame and a column per repetition. 0 and NaN mean not timed."""
    rows = read_rows(path)
    if (is_negative := rows.values < 0).any():
        rows.require(np.asarray(~is_negative.any(axis=1)), "seconds, which are not negative")
    return rows.values


def format_seconds(seconds: Floats) -> str:
    """Return a line per frame, with one column or one per repetition."""
    lines = format_rows(seconds.reshape(len(seconds), -1), SECONDS_DECIMALS)
    return "".join(f"{line}\n" for line in lines)


def read_confidences(path: Path) -> Floats:
    """Read a line per frame. As in VOT's files, it is blank where there is no confidence."""
    try:
        return np.array([float(line or "nan") for line in read_text(path).splitlines()])
    except ValueError as error:
        raise TrackbenchError(f"{path}: {error}") from None


def format_confidences(confidences: Floats) -> str:
    return "".join("\n" if np.isnan(value) else f"{value!r}\n" for value in confidences.tolist())


def find_seconds(runs: list[Path], frames: int) -> list[Floats]:
    """Return each of another toolkit's runs' times: from its own file, or the sequence's.

    A sequence's file with a single row is refused unless it has so few `frames`, since that row may
    be a total, a mean or a rate.
    """
    name = f"{runs[0].stem.removesuffix('_001')}_time.txt"
    shared = _beside(runs[0], name, f"times/{name}")
    columns = list(read_seconds(shared).T) if shared else []
    if columns and len(columns[0]) == 1 < frames - 1:
        raise TrackbenchError(f"{shared} has one row, and needs the seconds of each frame")
    for path in runs[len(columns) :]:
        stem = path.stem
        own = _beside(path, f"{stem}_time.value", f"{stem}_time.txt", f"times/{stem}_time.txt")
        columns.append(read_seconds(own).ravel() if own else np.empty(0))
    return columns[: len(runs)]


def _beside(path: Path, *names: str) -> Path | None:
    """Return the first of these files that is there. Most are absent, and a Path each is slow."""
    folder = path.parent
    return next((folder / name for name in names if os.access(f"{folder}/{name}", os.F_OK)), None)
