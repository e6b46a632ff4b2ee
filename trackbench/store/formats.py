"""Read and write single result files. Coordinates are as stored, in the dataset's own origin."""

import struct
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from trackbench.core import limits, regions
from trackbench.core.regions import Floats, Regions
from trackbench.core.text_files import Rows, format_rows, read_rows, within_limit
from trackbench.core.tracker import DECIMALS
from trackbench.core.trajectory import Code, Trajectory
from trackbench.errors import TrackbenchError

SECONDS_DECIMALS = 9


@dataclass(frozen=True)
class MatlabRun:
    """One run in an OTB `.mat` file."""

    trajectory: Trajectory
    perturbation: str | None
    skipped_rows: int | None
    """How many of the annotation file's rows come before its start."""


def read_boxes(path: Path) -> Trajectory:
    """A one-pass text file: a box per line."""
    rows = read_rows(path)
    if rows.widths[:1].tolist() == [1] and rows.values[0, 0] == Code.INITIALISED:
        raise TrackbenchError(
            f"{path}, line {rows.lines[0]}: this is a VOT result, with a code for its first frame, "
            "and one-pass scores need a box per line; move it to <experiment>/<sequence>/"
        )
    rows.require_boxes()
    return _one_pass(rows.values.reshape(-1, 4))


def read_vot(path: Path) -> Trajectory:
    """A VOT file, text or `.bin`: a code or a region per frame."""
    rows = _read_binary(path) if path.suffix == ".bin" else read_rows(path)
    values = np.full((len(rows.values), max(rows.values.shape[1], 4)), np.nan)
    values[:, : rows.values.shape[1]] = rows.values
    is_code = rows.widths == 1
    # Early toolkits wrote code k as NaN,NaN,NaN,-k.
    is_old_code = (rows.widths == 4) & np.isnan(values[:, :3]).all(1) & (values[:, 3] <= 0)
    stated = np.where(is_code, np.nan_to_num(values[:, 0]), np.where(is_old_code, -values[:, 3], 0))
    rows.require(np.isin(stated, (0, 1, 2)), "a region or one of the codes 0, 1 and 2")
    rows = Rows(path, values, rows.widths, rows.lines)
    rows.require_regions(is_exempt=is_code)
    values[is_code] = np.nan
    codes: NDArray[np.int8] = np.where(regions.is_present(values), Code.REPORTED, stated).astype(
        np.int8
    )
    unanswered = np.count_nonzero((codes == Code.SKIPPED) & ~is_code & ~is_old_code)
    return Trajectory(values, codes, unanswered=int(unanswered))


def read_matlab(path: Path) -> list[MatlabRun]:
    """The cell array `results` that the OTB toolkit saves, with a struct per run."""
    from scipy.io import loadmat

    within_limit(path)
    try:
        results = loadmat(path, variable_names=["results"], simplify_cells=True)["results"]
        return [_matlab_run(run) for run in ([results] if isinstance(results, dict) else results)]
    except Exception as error:  # scipy raises all sorts on a damaged file.
        raise TrackbenchError(
            f"{path} is not an OTB result file, with `results` of type 'rect' saved as MATLAB "
            f"-v7 or older: {error!r}"
        ) from None


def read_seconds(path: Path) -> Floats:
    """A time file: a row per frame and a column per repetition. 0 and NaN mean not timed."""
    return read_rows(path).values


def format_trajectory(trajectory: Trajectory) -> str:
    lines = format_rows(trajectory.regions, DECIMALS)
    pairs = zip(lines, trajectory.codes.tolist(), strict=True)
    return "".join(f"{line if code == Code.REPORTED else code}\n" for line, code in pairs)


def format_seconds(seconds: Floats) -> str:
    """`seconds` has a row per frame, and one column or one per repetition."""
    lines = format_rows(seconds.reshape(len(seconds), -1), SECONDS_DECIMALS)
    return "".join(f"{line}\n" for line in lines)


def _one_pass(boxes: Regions, seconds: Floats | None = None) -> Trajectory:
    codes = np.full(len(boxes), Code.REPORTED, dtype=np.int8)
    return Trajectory(boxes, codes, np.empty(0) if seconds is None else seconds)


def _matlab_run(run: dict[str, NDArray[np.float64]]) -> MatlabRun:
    boxes = np.atleast_2d(run["res"]).astype(np.float64)  # They may be stored as uint8.
    if str(run.get("type", "rect")) != "rect" or boxes.shape[1:] != (4,):
        raise ValueError(f"type {run.get('type')} with shape {boxes.shape}")
    if (np.abs(boxes) > limits.COORDINATE_PX).any():
        raise ValueError("a box is infinite or absurdly large")
    fps = np.ravel(run.get("fps", []))
    is_timed = fps.size == 1 and fps[0] > 0
    has_start = "startFrame" in run and "annoBegin" in run
    return MatlabRun(
        _one_pass(boxes, np.full(len(boxes), 1 / fps[0]) if is_timed else None),
        str(run["shiftType"]) if len(run.get("shiftType", "")) else None,
        int(run["startFrame"]) - int(run["annoBegin"]) if has_start else None,
    )


def _read_binary(path: Path) -> Rows:
    """vot-toolkit's `.bin`: a version, a count, and then a type byte and a body per frame."""
    data, offset = within_limit(path).read_bytes(), 0
    entries: list[Floats] = []

    def take(layout: str) -> tuple[int, ...]:
        nonlocal offset
        values = struct.unpack_from(f"<{layout}", data, offset)
        offset += struct.calcsize(f"<{layout}")
        return values

    try:
        version, count = take("hI")
        if version != 1 or count > limits.ROWS:
            raise ValueError(f"version {version} with {count:,} frames")
        for _ in range(count):
            (kind,) = take("B")
            if kind > 2:
                raise ValueError("masks and points are not supported, only boxes and polygons")
            body = take(f"{2 * take('H')[0]}f" if kind == 2 else "4f" if kind else "I")
            if count * len(body) > limits.NUMBERS_PER_FILE:
                raise ValueError(f"past the limit of {limits.NUMBERS_PER_FILE:,} numbers")
            entries.append(np.array(body, dtype=np.float64))
    except (struct.error, ValueError) as error:
        cause = "the file ends early" if isinstance(error, struct.error) else error
        raise TrackbenchError(f"{path}, frame {len(entries) + 1}: {cause}") from None
    widths = np.array([len(entry) for entry in entries], dtype=np.int64)
    rows = Rows(path, regions.stack(entries), widths, np.arange(len(entries)) + 1)
    rows.require_coordinates()
    return rows
