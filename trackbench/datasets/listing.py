"""The steps that the readers of all layouts share, and the type that they return."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np

from trackbench.core.names import folded, safe_name
from trackbench.core.regions import Flags, Regions, shifted
from trackbench.core.sequence import Sequence
from trackbench.core.text_files import Rows, read_flags, read_rows, read_short_lines
from trackbench.datasets.columns import refuse_fractions, without_other_columns
from trackbench.errors import TrackbenchError

Listing = dict[str, Callable[[], Sequence] | None]
"""How to load each sequence in a folder; None for one that is listed but not on disk."""

Reader = Callable[[Path], Listing]
"""Lists a folder, cheaply. The listing is empty if the folder has another layout."""


def read_truth(path: Path, origin: int = 0, *, polygons: bool = False) -> Regions:
    """Read annotations whose first pixel is `origin`, and return them counted from zero."""
    return as_truth(read_rows(path), origin, polygons=polygons)


def as_truth(rows: Rows, origin: int = 0, *, polygons: bool = False) -> Regions:
    """Check a file's rows as `read_truth` does."""
    if len(rows.values) == 0:
        raise TrackbenchError(f"{rows.path} has no annotations; it needs a box for each frame")
    refuse_fractions(rows)
    rows = without_other_columns(rows, polygons=polygons)
    if (is_nan := np.isnan(rows.values)).any():
        numbers = np.count_nonzero(~is_nan, axis=1)
        is_whole = (numbers == rows.widths) | (numbers == 0)
        rows.require(is_whole, "all numbers, or all NaN for no target")
    if polygons:
        rows.require_regions()
    else:
        rows.require_boxes()
    return shifted(rows.values, -origin)


def read_frame_flags(path: Path, length: int, *, may_be_short: bool = False) -> Flags:
    """Read one flag per frame. VOT's tag files may stop after their last 1."""
    flags = read_flags(path)
    if len(flags) > length or (len(flags) < length and not may_be_short):
        raise TrackbenchError(f"{path} has {len(flags)} flags for {length} annotated frames")
    return flags if len(flags) == length else np.pad(flags, (0, length - len(flags)))


def only_listed(found: Listing, path: Path) -> Listing:
    """Keep the sequences that a list file names, in its order, or all if there is no such file."""
    if not found or not path.is_file():
        return found
    by_folded = {folded(name): name for name in found}
    names = [
        name if name in found else by_folded.get(folded(name), name) for name in read_list(path)
    ]
    return {name: found.get(name) for name in names}


def read_list(path: Path) -> list[str]:
    """Read a file with one sequence name on each line."""
    lines = (line.strip(' \t,;"') for line in read_short_lines(path).splitlines())
    names = [safe_name(line, f"sequence name, as it is in {path}") for line in lines if line]
    if garbled := [name for name in names if "\N{REPLACEMENT CHARACTER}" in name]:
        raise TrackbenchError(f"{path}: {garbled[0]!r} is not UTF-8 text; save the file as UTF-8")
    return names


def refined(found: Listing, refine: Callable[[Sequence], Sequence]) -> Listing:
    """Return a listing whose sequences pass through `refine` when they are loaded."""
    return {name: load and partial(_load_refined, load, refine) for name, load in found.items()}


def _load_refined(load: Callable[[], Sequence], refine: Callable[[Sequence], Sequence]) -> Sequence:
    return refine(load())


def with_file(folder: Path, pattern: str) -> list[Path]:
    """Find matching files in the subfolders or, if `folder` is one sequence, in itself."""
    matches = sorted(folder.glob(f"*/{pattern}")) or sorted(folder.glob(pattern))
    return [path for path in matches if not path.parent.name.startswith(".")]


def withheld(first: Regions, length: int) -> Regions:
    """Return the truth of a test sequence, of which only the first box is public."""
    return np.vstack([first, np.full((max(length - 1, 0), 4), np.nan)])
