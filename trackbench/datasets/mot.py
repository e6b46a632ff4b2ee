"""MOT's table: a row of frame, id, x, y, width and height for each box, in any order."""

import re
from pathlib import Path

import numpy as np

from trackbench.core import limits
from trackbench.core.headers import MOT_WIDTHS
from trackbench.core.regions import Floats
from trackbench.core.text_files import Rows, parse_rows, read_short_lines
from trackbench.datasets.columns import is_mot, refuse_fractions
from trackbench.errors import TrackbenchError

Track = dict[int, Floats]
"""A target's region on each frame that has one, with frames counted from zero."""

HEAD_BYTES = 2**14


def is_table(path: Path) -> bool:
    """Tell from its first rows whether a file is such a table."""
    if path.stem == "gt":
        return True
    with path.open("rb") as file:
        head = file.read(HEAD_BYTES)
    lines = head.decode("utf-8-sig", "replace").splitlines()
    text = "\n".join(lines[:-1] if len(head) == HEAD_BYTES else lines).rstrip()
    if len(re.findall(r"[\d.]+", text.rpartition("\n")[2])) == 4:  # the usual file of boxes
        return False
    try:
        rows = parse_rows(path, text, has_keys=True)
    except TrackbenchError:
        return False
    is_plain_mot = rows.values.shape[1] in MOT_WIDTHS and is_mot(rows.values)
    return len(rows.values) > 0 and (rows.has_header or is_plain_mot)


def read_tracks(path: Path) -> dict[str, Track]:
    """Return each id's boxes. Frames count from 1, unless there is a frame 0."""
    rows = parse_rows(path, read_short_lines(path), has_keys=True)
    if len(rows.values) == 0:
        return {}
    rows.require(rows.widths >= 6, "frame, id, x, y, width, height")
    rows.require(rows.widths == rows.widths[0], f"{rows.widths[0]} numbers, as in the first row")
    frames, ids, boxes = rows.values[:, 0], rows.values[:, 1], rows.values[:, 2:6]
    is_counted = (frames % 1 == 0) & (frames >= 0) & (frames <= limits.ROWS) & (ids % 1 == 0)
    rows.require(is_counted, f"a whole frame number up to {limits.ROWS:,}, and a whole id")
    refuse_fractions(Rows(path, boxes, rows.widths, rows.lines))
    rows.require(np.isnan(boxes).sum(axis=1) % 4 == 0, "a box of all numbers, or all NaN")
    has_box = boxes[:, 2:].min(axis=1) > 0
    if rows.widths[0] in MOT_WIDTHS:
        has_box &= rows.values[:, 6] != 0  # MOT's mark for a box that is not to be scored.
    tracks: dict[int, Track] = {}
    numbers = zip((frames - min(frames.min(), 1)).tolist(), ids.tolist(), strict=True)
    for index, (frame, target) in enumerate(numbers):
        if int(frame) in tracks.get(int(target), ()):
            raise TrackbenchError(
                f"{path}, line {rows.lines[index]}: id {target:g} has a second box on frame "
                f"{frames[index]:g}; each target needs an id of its own"
            )
        if has_box[index]:
            tracks.setdefault(int(target), {})[int(frame)] = boxes[index]
    if len(tracks) > 1 and all(len(track) == 1 for track in tracks.values()):
        raise TrackbenchError(
            f"{path} has another id on every row, so no target to follow; its columns must be "
            "frame, id, x, y, width, height"
        )
    return {str(target): tracks[target] for target in sorted(tracks)}
