"""What lies behind the scores, as tables: each frame's box and overlap, and the curves."""

from collections.abc import Iterable
from typing import TYPE_CHECKING, Any, Unpack

import numpy as np

from trackbench.api.arguments import Stored, deliver, selection_of
from trackbench.core.regions import enclosing_boxes
from trackbench.core.sequence import Sequence
from trackbench.core.trajectory import Trajectory
from trackbench.errors import TrackbenchError
from trackbench.evaluation.diagnostics import Diagnostics
from trackbench.evaluation.leaderboard import Leaderboard

if TYPE_CHECKING:
    from pandas import DataFrame


def per_frame(
    dataset: str,
    *,
    trackers: Iterable[str] = (),
    diagnostics: Diagnostics | None = None,
    **stored: Unpack[Stored],
) -> "DataFrame":
    """Return every stored run's box and overlap on each frame, as the scorer sees them.

    Args:
        dataset, trackers, diagnostics, **stored: As for `score`.

    Returns:
        A row for each frame of each run, in running order, with these columns. Frames and pixels
        count from zero, as in `Sequence.boxes`.

        - `tracker`, `sequence`, `run` (from 1), `frame`, and `target` if there are several
        - `x`, `y`, `width`, `height`: the box, or that around a polygon or mask; NaN for none
        - `overlap`: NaN where none is judged
        - `failure`: whether the report marks one there
        - `confidence`, `seconds`: NaN where unknown

    Example:
        >>> import trackbench
        >>> _ = trackbench.run("static", "demo")
        >>> frames = per_frame("demo", trackers=["static"], sequences=["blur"])
        >>> frames[["x", "y", "width", "height"]].to_numpy().shape
        (32, 4)
        >>> round(frames["overlap"][0].item(), 3)
        1.0
    """
    parts: list[dict[str, Any]] = []

    def on_runs(board: Leaderboard, label: str, sequence: Sequence, runs: list[Trajectory]) -> None:
        for number, run in enumerate(runs, start=1):
            who = {"tracker": label, "sequence": sequence.name, "run": number}
            parts.append(who | {"target": run.start.target} | _columns(board, sequence, run))

    selection = selection_of(trackers, **stored)
    board = selection.leaderboard(selection.dataset(dataset), is_detailed=False, on_runs=on_runs)
    deliver(diagnostics, board.diagnostics)
    scored = {entry.label for entry in board.entries}
    table = _joined([part for part in parts if part["tracker"] in scored], "frame", board)
    return table if any(part["target"] for part in parts) else table.drop(columns="target")


def curves(
    dataset: str,
    *,
    trackers: Iterable[str] = (),
    by: str | None = None,
    diagnostics: Diagnostics | None = None,
    **stored: Unpack[Stored],
) -> "DataFrame":
    """Return the points of the curves that `plot` draws, such as `success` and `precision`.

    Args:
        by: `sequence`, `attribute` or `tag`, for the curves on each of them.
        dataset, trackers, diagnostics, **stored: As for `score`.

    Returns:
        A row for each point, with `tracker`, `curve`, `x` and `y`, and a column named as `by`.

    Example:
        >>> import trackbench
        >>> _ = trackbench.run("static", "demo")
        >>> success = curves("demo", trackers=["static"]).query("curve == 'success'")
        >>> success.pivot(index="x", columns="tracker", values="y").shape
        (21, 1)
    """
    selection, parts = selection_of(trackers, **stored), []
    board = selection.leaderboard(selection.dataset(dataset), is_detailed=bool(by))
    if by and not board.has(by):
        raise TrackbenchError(board.why_not_by(by))
    for entry in board.entries:
        for part, (_, summary) in (entry.parts(by) if by else {"": (0, entry.summary)}).items():
            who = {"tracker": entry.label, by: part} if by else {"tracker": entry.label}
            parts += [
                who | {"curve": k, "x": one.x, "y": one.y} for k, one in summary.curves.items()
            ]
    if not parts:
        raise TrackbenchError(f"{board.scorer.rules} have no curves{f' by {by}' if by else ''}")
    deliver(diagnostics, board.diagnostics)
    return _joined(parts, "x", board)


def _columns(board: Leaderboard, sequence: Sequence, run: Trajectory) -> dict[str, Any]:
    scorer, unknown = board.scorer, np.full(len(run), np.nan)
    boxes, overlaps = enclosing_boxes(scorer.regions(sequence, run)), scorer.overlaps(sequence, run)
    return {
        "frame": np.arange(len(sequence))[run.frames],
        **dict(zip(("x", "y", "width", "height"), boxes.T, strict=True)),
        "overlap": overlaps,
        "failure": np.isin(np.arange(len(run)), scorer.failures(run, overlaps)),
        "confidence": run.confidences if len(run.confidences) == len(run) else unknown,
        "seconds": run.seconds if len(run.seconds) == len(run) else unknown,
    }


def _joined(parts: list[dict[str, Any]], array: str, board: Leaderboard) -> "DataFrame":
    """Stack columns into a table. A single value is repeated for each of the part's `array`."""
    from pandas import DataFrame, Series

    lengths, columns = [len(part[array]) for part in parts], {}
    for name, first in parts[0].items():
        values = [part[name] for part in parts]
        is_array = isinstance(first, np.ndarray)
        columns[name] = np.concatenate(values) if is_array else Series(values).array.repeat(lengths)
    table = DataFrame(columns)
    table.attrs["title"] = board.title
    return table
