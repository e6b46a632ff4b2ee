"""Tell from its numbers when an annotation file holds something else than boxes or polygons.

A row of six numbers may be a triangle, or a box between a frame number and a score. A wrong guess
gives a wrong score, so a file that looks like a table is refused until it has a header.
"""

from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

import numpy as np

from trackbench.core.headers import MOT_WIDTHS, frame_out_of_step, second_id
from trackbench.core.regions import Flags, Floats, Regions
from trackbench.core.text_files import Rows, read_rows
from trackbench.errors import TrackbenchError

LARGEST_FRACTION = 1.5  # A box may reach past the edge of the image.
WIDEST_TABLE = 16


def refuse_fractions(rows: Rows) -> None:
    """Refuse coordinates that are all fractions of the image, as in YOLO's labels."""
    values = rows.values
    if values.shape[1] in (5, 6) and not rows.has_header:  # YOLO's rows start with a class.
        values = values[:, 1:]
    if max(values[0].tolist()) > LARGEST_FRACTION:  # The first row settles nearly every file.
        return
    if not (np.abs(values) > LARGEST_FRACTION).any() and (values % 1 > 0).any():
        raise TrackbenchError(
            f"{rows.path} holds fractions of the image, as YOLO's labels do; "
            "write x, y, width, height in pixels, with x and y at the top left"
        )


def without_other_columns(rows: Rows, *, polygons: bool) -> Rows:
    """Return the boxes of one target's MOT rows, refuse other tables, and pass all else on."""
    width = rows.values.shape[1]
    if rows.has_header or width <= 4:
        return rows
    if polygons and width == 8 and _is_parallelogram(rows.values[0].tolist()):
        return rows
    is_present = ~np.isnan(rows.values).all(axis=1)
    if not is_present.any() or (rows.widths[is_present] != width).any():
        return rows
    if width in MOT_WIDTHS and is_mot(rows.values):
        return _mot_boxes(rows)
    whole = rows.values[~np.isnan(rows.values).any(axis=1)]
    if not polygons or width % 2 or (len(whole) > 0 and _is_table(whole)):
        advice = "add a header that names them, such as frame,id,x,y,w,h or x,y,w,h,score,class"
        if polygons and width % 2 == 0:
            advice += ", or x1,y1,x2,y2,x3,y3 and so on if they are a polygon after all"
        raise TrackbenchError(
            f"{rows.path}, line {rows.lines[0]}: expected four numbers, x, y, width, height, "
            f"and cannot tell which of these {width} columns they are; {advice}"
        )
    return rows


def refuse_corners(
    path: Path, truth: Regions, find_size: Callable[[], tuple[int, int] | None]
) -> None:
    """Refuse boxes that are evidently x1, y1, x2, y2, unless the file's header says otherwise.

    Every row must make sense as corners inside the image. Besides that, most rows must reach well
    outside it if read as sizes, or the supposed size must follow the position as the target moves.

    Args:
        path: The file that `truth` was read from.
        truth: What `read_truth` returned.
        find_size: Gives the width and height of the frames, which is seldom needed.
    """
    if truth.shape[1] != 4:
        return
    boxes = truth[(truth[:, 2:] > 0).all(axis=1)]
    near, far = boxes[:, :2], boxes[:, 2:]
    if len(boxes) == 0 or (far <= near).any() or not (size := find_size()):
        return
    if (far > 1.05 * np.array(size)).any():
        return
    is_outside = (near + 0.9 * far > size).any(axis=1)
    travel_px = np.ptp(near, axis=0).sum()
    follows = travel_px >= 10 and np.ptp(far - near, axis=0).sum() < travel_px / 3
    if (is_outside.mean() > 0.5 or follows) and not read_rows(path).has_header:
        raise TrackbenchError(
            f"{path} seems to hold corners, x1, y1, x2, y2, in {size[0]}×{size[1]} frames; write "
            "x, y, width, height or, if it holds those already, add the header x,y,w,h"
        )


def is_mot(values: Floats) -> bool:
    """Say whether rows are frame, id, box and flag, then class and visibility or a 3-D position."""
    if (values[:, :2] % 1 != 0).any():
        return False
    if (values[:, 7:] == -1).all():
        return True
    if not (np.abs(values[:, 6]) <= 1).all():
        return False
    if values.shape[1] == 9:
        return bool((values[:, 7] % 1 == 0).all() and (np.abs(values[:, 8]) <= 1).all())
    return bool((values[:, 6] == 1).all() and (values[:, 9] == 0).all() and _is_table(values))


def _mot_boxes(rows: Rows) -> Rows:
    lines, (frames, ids) = rows.lines.tolist(), rows.values[:, :2].T.tolist()
    fault = second_id({line: f"{one:g}" for line, one in zip(lines, ids, strict=True)})
    if fault := fault or frame_out_of_step(dict(zip(lines, frames, strict=True))):
        raise TrackbenchError(f"{rows.path}, line {fault[0]}: these are MOT rows, and {fault[1]}")
    boxes = replace(rows, values=rows.values[:, 2:6], widths=np.full(len(lines), 4))
    refuse_fractions(boxes)
    return boxes


def _is_table(values: Floats) -> bool:
    """Say whether rows of one even length are a box among other columns, and no polygon."""
    width = values.shape[1]
    points = values.reshape(len(values), -1, 2)
    if width > WIDEST_TABLE:
        return False
    if (points == points[0]).all():
        # Without motion, only a first or last "vertex" such as (1, 1) or (0.9, 3) gives it away.
        first, last = points[0, 0], points[0, -1]
        is_flags = (np.abs(last) <= 1).all() and (last.any() or width == 6)
        is_score = ((last > 0) & (last < 1)).any() and (last % 1 == 0).any()
        return bool(first[0] == 1 and first[1] in (0, 1)) or bool(is_flags or is_score)
    if _move_together(points, np.ones(points.shape, dtype=bool)):
        return False
    if values[0, 0] in (0, 1) and (np.diff(values[:, 0]) == 1).all():
        return True  # The first column counts frames.
    is_farthest = points == points.max(axis=(0, 1))
    is_off_edge = (points > 0) & ~(is_farthest & (is_farthest.sum(axis=0) > 1))
    if _move_together(points, is_off_edge & is_off_edge[0]):  # The image's edge holds some back.
        return False
    is_extra = [_is_extra(column, index) for index, column in enumerate(values.T)]
    if any(all(is_extra[:start] + is_extra[start + 4 :]) for start in range(width - 3)):
        return True
    # Triangles are rare, and so are those with one vertex that stays behind, as a size does.
    reach = np.ptp(points, axis=0).sum(axis=1)
    return bool(width == 6 and reach.min() < reach.max() / 4)


def _is_parallelogram(row: list[float]) -> bool:
    """Say whether a quadrilateral's diagonals halve each other, as those of VOT's rectangles do."""
    x1, y1, x2, y2, x3, y3, x4, y4 = row
    skew = abs(x1 + x3 - x2 - x4) + abs(y1 + y3 - y2 - y4)
    return skew < (abs(x3 - x1) + abs(y3 - y1)) / 50


def _move_together(points: Floats, is_counted: Flags) -> bool:
    """Say whether the vertices all move about alike. Both arrays are (rows, vertices, 2)."""
    counts = is_counted.sum(axis=1, keepdims=True)
    moves = (points - points[0]) * (is_counted & (counts > 1))
    common = moves.sum(axis=1, keepdims=True) / np.maximum(counts, 1)
    apart = np.abs(moves - common) * is_counted
    return bool(apart.sum(axis=(0, 2)).max() < np.abs(common).sum() / 4)


def _is_extra(column: Floats, index: int) -> bool:
    """Say whether a column looks like a score, a flag, an id, a class, a frame number or a time."""
    if (np.abs(column) <= 1).all() or np.ptp(column) == 0:
        return True
    is_whole = bool((column % 1 == 0).all())
    if is_whole and column.min() >= -1 and column.max() <= 3:
        return True
    steps = np.diff(column)
    is_even = steps.min() > 0 and np.ptp(steps) <= steps.mean() / 10
    is_counting = is_whole and np.mean((steps == 0) | (steps == 1)) >= 0.8
    return index < 2 and bool(is_even or is_counting)
