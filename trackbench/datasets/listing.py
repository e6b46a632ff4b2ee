"""What every reader returns, and the steps that they share."""

from collections.abc import Callable
from pathlib import Path

import numpy as np

from trackbench.core.names import safe_name
from trackbench.core.regions import Flags, Regions, shifted
from trackbench.core.sequence import Sequence
from trackbench.core.text_files import read_flags, read_rows, read_text
from trackbench.errors import TrackbenchError

Listing = dict[str, Callable[[], Sequence] | None]
"""How to load each sequence in a folder; None for one that is listed but not on disk."""

Reader = Callable[[Path], Listing]
"""Lists a folder, cheaply. The listing is empty if the folder has another layout."""


def read_truth(path: Path, origin: int = 0, *, polygons: bool = False) -> Regions:
    """Annotations, counted from zero."""
    rows = read_rows(path)
    if len(rows.values) == 0:
        raise TrackbenchError(f"{path} has no annotations; it needs a box for each frame")
    numbers = np.count_nonzero(~np.isnan(rows.values), axis=1)
    rows.require((numbers == rows.widths) | (numbers == 0), "all numbers, or all NaN for no target")
    if polygons:
        rows.require_regions()
    else:
        rows.require_boxes()
    return shifted(rows.values, -origin)


def read_frame_flags(path: Path, length: int, *, may_be_short: bool = False) -> Flags:
    """One flag per frame. VOT's tag files may stop after their last 1."""
    flags = read_flags(path)
    if len(flags) > length or (len(flags) < length and not may_be_short):
        raise TrackbenchError(f"{path} has {len(flags)} flags for {length} annotated frames")
    return np.pad(flags, (0, length - len(flags)))


def only_listed(found: Listing, path: Path) -> Listing:
    """The sequences that a list file names, in its order; all of them if there is no such file."""
    if not found or not path.is_file():
        return found
    by_case = {name.casefold(): name for name in found}
    lines = (line.strip(' \t,;"') for line in read_text(path).splitlines())
    names = [safe_name(line, f"sequence name, as it is in {path}") for line in lines if line]
    names = [name if name in found else by_case.get(name.casefold(), name) for name in names]
    return {name: found.get(name) for name in names}


def with_file(folder: Path, pattern: str) -> list[Path]:
    """Files that match in `folder` itself, if it is one sequence, or else in its subfolders."""
    matches = sorted(folder.glob(f"*/{pattern}")) or sorted(folder.glob(pattern))
    return [path for path in matches if not path.parent.name.startswith(".")]


def withheld(first: Regions, length: int) -> Regions:
    """Truth for a test sequence, of which only the first box is public."""
    return np.vstack([first, np.full((max(length - 1, 0), 4), np.nan)])
