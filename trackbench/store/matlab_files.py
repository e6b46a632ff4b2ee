"""The `.mat` files of OTB's toolkit. It names them alike for all three of its experiments."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from trackbench.core import limits
from trackbench.core.sequence import Sequence
from trackbench.core.text_files import within_limit
from trackbench.core.trajectory import Start, Trajectory
from trackbench.errors import TrackbenchError
from trackbench.experiment.experiment import Experiment
from trackbench.experiment.starts import SRE_RUNS, TRE_RUNS


@dataclass(frozen=True)
class MatlabRun:
    """One run in a file. `skipped_rows` are the annotation's rows before its start, if stated."""

    trajectory: Trajectory
    perturbation: str | None
    skipped_rows: int | None


def read(path: Path) -> list[MatlabRun]:
    """Read the cell array `results`, which has a struct for each run."""
    from scipy.io import loadmat

    within_limit(path)
    try:
        results = loadmat(path, variable_names=["results"], simplify_cells=True)["results"]
        return [_run(fields) for fields in ([results] if isinstance(results, dict) else results)]
    except Exception as error:  # scipy raises all sorts on a damaged file.
        raise TrackbenchError(
            f"{path} is not an OTB result file, with `results` of type 'rect' saved as MATLAB "
            f"-v7 or older: {error!r}"
        ) from None


def spatial_runs(runs: list[MatlabRun]) -> list[MatlabRun]:
    """Return a file's runs in SRE's order, or none if they are not SRE's."""
    if {run.perturbation for run in runs} == set(SRE_RUNS):
        return sorted(runs, key=lambda run: SRE_RUNS.index(run.perturbation))
    is_spatial = any(run.perturbation for run in runs) or len(runs) == len(SRE_RUNS)
    return runs if is_spatial else []


def temporal_runs(runs: list[MatlabRun]) -> list[MatlabRun]:
    return [] if spatial_runs(runs) or len(runs) == 1 else runs


def one_pass_runs(runs: list[MatlabRun]) -> list[MatlabRun]:
    """Return the first run, since OPE is the first run of TRE."""
    return [] if spatial_runs(runs) else runs[:1]


def with_starts(
    runs: list[MatlabRun], sequence: Sequence, experiment: Experiment, path: Path
) -> list[Trajectory]:
    """Return the runs with their starts: those that a TRE file states, or else the experiment's."""
    stated = [run.skipped_rows for run in runs if run.skipped_rows is not None]
    if len(stated) == len(runs) >= TRE_RUNS:
        frames = np.clip(np.subtract(stated, stated[0]), 0, len(sequence) - 1)
        starts = [Start(frame) for frame in frames.tolist()]
    else:
        starts = experiment.starts_of(sequence, len(runs), path)
    return [replace(run.trajectory, start=start) for run, start in zip(runs, starts, strict=True)]


def _run(fields: dict[str, Any]) -> MatlabRun:
    boxes = np.atleast_2d(fields["res"]).astype(np.float64)  # They may be stored as uint8.
    if str(fields.get("type", "rect")) != "rect" or boxes.shape[1:] != (4,):
        raise ValueError(f"type {fields.get('type')} with shape {boxes.shape}")
    if (np.abs(boxes) > limits.COORDINATE_PX).any():
        raise ValueError("a box is infinite or absurdly large")
    trajectory, fps = Trajectory.of_regions(boxes), np.ravel(fields.get("fps", []))
    if fps.size == 1 and fps[0] > 0:
        trajectory = replace(trajectory, seconds=np.full(len(boxes), 1 / fps[0]))
    has_start = "startFrame" in fields and "annoBegin" in fields
    return MatlabRun(
        trajectory,
        str(fields["shiftType"]) if len(fields.get("shiftType", "")) else None,
        int(fields["startFrame"]) - int(fields["annoBegin"]) if has_start else None,
    )
