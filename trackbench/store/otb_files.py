"""The result files of OTB's toolkits: MATLAB's `.mat` and Python's `.json`.

They are named alike for all three experiments, so only their runs tell which one they hold.
"""

import json
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from trackbench.core import limits
from trackbench.core.regions import Floats
from trackbench.core.sequence import Sequence
from trackbench.core.text_files import read_text, within_limit
from trackbench.core.trajectory import Start, Trajectory
from trackbench.errors import TrackbenchError
from trackbench.experiment.experiment import Experiment
from trackbench.experiment.starts import SRE_RUNS, TRE_RUNS


@dataclass(frozen=True)
class OtbRun:
    """One run in a file. `first_image` is the number of the image that it starts on, if stated."""

    trajectory: Trajectory
    perturbation: str | None
    first_image: int | None


def read(path: Path) -> list[OtbRun]:
    """Read MATLAB's cell array `results`, or JSON's list, which has an entry for each run."""
    is_json = path.suffix.lower() == ".json"
    try:
        results = json.loads(read_text(path)) if is_json else _matlab_results(within_limit(path))
        return [_run(fields) for fields in ([results] if isinstance(results, dict) else results)]
    except TrackbenchError:
        raise
    except Exception as error:  # scipy raises all sorts on a damaged file.
        form = "a list of runs with `res`" if is_json else "`results` saved as MATLAB -v7 or older"
        raise TrackbenchError(f"{path} is not an OTB result file, with {form}: {error!r}") from None


def spatial_runs(runs: list[OtbRun]) -> list[OtbRun]:
    """Return a file's runs in SRE's order, or none if they are not SRE's."""
    if {run.perturbation for run in runs} == set(SRE_RUNS):
        return sorted(runs, key=lambda run: SRE_RUNS.index(run.perturbation))
    is_spatial = any(run.perturbation for run in runs) or len(runs) == len(SRE_RUNS)
    return runs if is_spatial else []


def temporal_runs(runs: list[OtbRun]) -> list[OtbRun]:
    return [] if spatial_runs(runs) or len(runs) == 1 else runs


def one_pass_runs(runs: list[OtbRun]) -> list[OtbRun]:
    """Return the first run, since OPE is the first run of TRE."""
    return [] if spatial_runs(runs) else runs[:1]


def with_starts(
    runs: list[OtbRun], sequence: Sequence, experiment: Experiment, path: Path
) -> list[Trajectory]:
    """Return the runs with their starts: those that a TRE file states, or else the experiment's."""
    stated = [run.first_image for run in runs if run.first_image is not None]
    if len(stated) == len(runs) >= TRE_RUNS:
        frames = np.clip(np.subtract(stated, stated[0]), 0, len(sequence) - 1)
        starts = [Start(frame) for frame in frames.tolist()]
    else:
        starts = experiment.starts_of(sequence, len(runs), path)
    return [replace(run.trajectory, start=start) for run, start in zip(runs, starts, strict=True)]


def _matlab_results(path: Path) -> Any:
    from scipy.io import loadmat

    return loadmat(path, variable_names=["results"], simplify_cells=True)["results"]


def _run(fields: dict[str, Any]) -> OtbRun:
    fields = {key: value for key, value in fields.items() if value is not None}
    boxes = _boxes(fields)
    if (np.abs(boxes) > limits.COORDINATE_PX).any():
        raise ValueError("a box is infinite or absurdly large")
    trajectory, fps = Trajectory.of_regions(boxes), np.ravel(fields.get("fps", []))
    if fps.size == 1 and 0 < fps[0] < np.inf:
        trajectory = replace(trajectory, seconds=np.full(len(boxes), 1 / fps[0]))
    return OtbRun(
        trajectory,
        str(fields["shiftType"]) if len(fields.get("shiftType", "")) else None,
        int(fields["startFrame"]) if "startFrame" in fields else None,
    )


def _boxes(fields: dict[str, Any]) -> Floats:
    """Return a run's boxes. For a warped template, those span its first and third corners."""
    kind = str(fields.get("type", fields.get("resType", "rect")))
    values = np.asarray(fields["res"])
    if values.dtype == object:  # A cell array, or JSON with nulls.
        values = np.array(values.tolist())
    values = np.atleast_2d(values).astype(np.float64)  # They may be stored as uint8.
    if kind == "rect" and values.shape[1:] == (4,):
        return values
    if kind == "ivtAff" and values.shape[1:] == (6,):  # The centre, and then a 2×2 matrix by rows.
        half_size = np.ravel(fields["tmplsize"]).astype(np.float64) / 2
        reach = values[:, 2:].reshape(-1, 2, 2) @ half_size
        first, third = np.floor(values[:, :2] - reach), np.floor(values[:, :2] + reach)
    elif kind in ("4corner", "affine") and values.shape[-1] in (4, 5):  # A row of x, a row of y.
        corners = np.floor(values.reshape(-1, 2, values.shape[-1]))
        first, third = corners[:, :, 0], corners[:, :, 2]
    else:
        raise ValueError(
            f"type {kind} with shape {values.shape}; rect, ivtAff and 4corner are read"
        )
    return np.hstack([first, third - first])
