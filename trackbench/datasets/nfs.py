"""NfS as it is downloaded, `<sequence>/30/<sequence>.txt`, and in pytracking's form."""

import math
import re
from functools import partial
from pathlib import Path

import numpy as np

from trackbench.core.frames import ImageFolder
from trackbench.core.names import folded
from trackbench.core.regions import Regions
from trackbench.core.sequence import Sequence
from trackbench.core.text_files import parse_rows, read_short_lines
from trackbench.datasets.folders import FolderReader
from trackbench.datasets.listing import Listing
from trackbench.errors import TrackbenchError

STRIDE = 8  # 240 FPS over 30
COLUMNS = "id, xmin, ymin, xmax, ymax, frame, lost, occluded, interpolated and a label"
LABEL = re.compile(
    r'(?<=\d)("?)[ \t,;|][ \t,;|"]*(?!nan\b)[^\W\d].*$', re.MULTILINE | re.IGNORECASE
)
HEADER = re.compile(r"\A(?:(?!(?:[^\d\n]*+\d++){5}).*\n)*")  # lines with under five numbers

in_pytracking_form = FolderReader("anno/nfs_{name}.txt", "sequences/{name}")


def find(folder: Path, fps: int) -> Listing:
    """List the sequences at 30 or 240 FPS."""
    paths = sorted(folder.glob(f"[!.]*/{fps}/[!.]*.txt"))
    named = [path for path in paths if folded(path.stem) == folded(path.parents[1].name)]
    # The file that is named after its sequence goes before any other beside it.
    return {path.parents[1].name: partial(_load, path, fps) for path in paths + named}


def _load(path: Path, fps: int) -> Sequence:
    truth, frames = _read_boxes(path), ImageFolder(path.with_suffix(""))
    count = frames.count()
    if fps == 30 and _has_every_row(path, len(truth), count):
        truth = truth[::STRIDE]
    if count == len(truth) - 1 > 0:  # The last row, or the last image, may be on its own.
        truth = truth[:-1]
    elif count == len(truth) + 1:
        frames = ImageFolder(frames.path, first=1, is_excerpt=True)
    return Sequence(path.parents[1].name, truth, frames)


def _has_every_row(path: Path, rows: int, images: int) -> bool:
    """Tell whether a file under `30/` holds the rows of 240 FPS, by the images or by that file."""
    if images and abs(rows - images) <= 1:
        return False
    if images and abs(math.ceil(rows / STRIDE) - images) <= 1:
        return True
    fast = path.parents[1] / "240" / path.name
    return fast.is_file() and 2 * rows > len(_read_boxes(fast))


def _read_boxes(path: Path) -> Regions:
    # A header goes too, since it would name corners. Its lines stay, for the line numbers.
    text = HEADER.sub(lambda head: "\n" * head[0].count("\n"), read_short_lines(path))
    rows = parse_rows(path, LABEL.sub(r"\1", text))
    if len(rows.values) == 0:
        raise TrackbenchError(f"{path} has no annotations; it needs {COLUMNS} for each frame")
    rows.require(rows.widths == 9, COLUMNS)
    near, far = rows.values[:, 1:3], rows.values[:, 3:5]
    return np.hstack([near, far - near])
