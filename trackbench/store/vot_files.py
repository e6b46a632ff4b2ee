"""VOT's results: on every line a region, or a code for what happened there."""

import re
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from trackbench.core import region_files, regions
from trackbench.core.names import NameIndex, folded
from trackbench.core.regions import Floats
from trackbench.core.sequence import Sequence
from trackbench.core.text_files import format_rows, read_rows, read_short_lines
from trackbench.core.trajectory import DECIMALS, Code, Counters, Trajectory
from trackbench.errors import TrackbenchError
from trackbench.experiment.experiment import Experiment, FilesBySequence, RunPaths
from trackbench.store.file_search import files_in, is_otb_file, numbered_paths, run_stem
from trackbench.store.text_runs import read_each


@dataclass(frozen=True)
class VotFiles:
    """The `ResultFiles` of VOT's experiments. They are written as text, and also read as `.bin`.

    Attributes:
        run_names: What the names of the experiment's starts look like, if its runs go by those.
    """

    run_names: str | None = None

    def paths(self, folder: Path, experiment: str, sequence: str, number: int | str) -> RunPaths:
        return numbered_paths(folder, experiment, sequence, number)

    def as_stored(self, run: Trajectory) -> Trajectory:
        is_reported = run.codes == Code.REPORTED
        kept = np.where(is_reported[:, None], run.regions, np.nan)
        width = max(int(np.count_nonzero(~np.isnan(kept).all(axis=0))), 4)
        return replace(
            run, regions=kept[:, :width], masks=run.masks.cropped() if run.masks else None
        )

    def format(self, run: Trajectory) -> str:
        lines = format_rows(run.regions, DECIMALS)
        for row, mask in run.masks.by_row().items() if run.masks else ():
            lines[row] = region_files.format_mask(mask)
        pairs = zip(lines, run.codes.tolist(), strict=True)
        return "".join(f"{line if code == Code.REPORTED else code}\n" for line, code in pairs)

    def read(self, path: Path) -> Trajectory:
        if path.suffix.lower() == ".bin":
            rows, masks = region_files.read_binary(path)
        elif region_files.has_masks(path):
            rows, masks = region_files.read_with_masks(path)
        else:
            rows, masks = read_rows(path), None
        values = np.full((len(rows.values), max(rows.values.shape[1], 4)), np.nan)
        values[:, : rows.values.shape[1]] = rows.values
        is_code = rows.widths == 1
        # Early toolkits wrote code k as NaN,NaN,NaN,-k.
        is_old_code = (rows.widths == 4) & np.isnan(values[:, :3]).all(1) & (values[:, 3] <= 0)
        stated = np.where(is_old_code, -values[:, 3], np.where(is_code, values[:, 0], 0))
        stated[np.isnan(stated)] = 0
        is_known = (stated == 0) | (stated == 1) | (stated == 2)
        rows.require(is_known, "a region or one of the codes 0, 1 and 2")
        replace(rows, values=values).require_regions(is_exempt=is_code)
        values[is_code] = np.nan
        codes = np.where(regions.is_present(values), Code.REPORTED, stated).astype(np.int8)
        unanswered = np.count_nonzero((codes == Code.SKIPPED) & ~is_code & ~is_old_code)
        return Trajectory(values, codes, counters=Counters(int(unanswered)), masks=masks)

    def find(self, folder: Path, experiment: str, names: NameIndex) -> FilesBySequence:
        if self.run_names is None:
            found = files_in(folder / experiment, names)
            return {name: sets for name, sets in found.items() if not is_otb_file(sets[0][0])}
        found, pattern = {}, re.compile(rf"[^.].*_{self.run_names}\.(txt|bin)", re.IGNORECASE)
        for runs in sorted(folder.joinpath(experiment).glob("[!.]*/")):
            # As in vot-toolkit, text goes before a `.bin` of the same name.
            paths = {p.stem: p for p in sorted(runs.iterdir()) if pattern.fullmatch(p.name)}
            if paths and (name := names.find(runs.name)):
                found.setdefault(name, []).append(list(paths.values()))
        return found

    def read_foreign(
        self, paths: list[Path], sequence: Sequence, experiment: Experiment
    ) -> list[tuple[Path, Trajectory]]:
        if self.run_names is not None:
            paths = _in_order_of_starts(paths, sequence, experiment)
        runs = read_each(paths, self.read, sequence, experiment)
        for path, run in runs:
            _check_codes(run, path, experiment)
        if experiment.needs_confidences:
            return [(p, replace(run, confidences=_confidences(p, len(run)))) for p, run in runs]
        if not experiment.keeps_masks:
            return [(p, replace(run, masks=None) if run.masks else run) for p, run in runs]
        return runs


VOT_FILES = VotFiles()
"""A region or one of VOT's codes per line, in `<experiment>/<sequence>/<sequence>_001.txt`."""
ANCHOR_FILES = VotFiles(run_names=r"\d{8}")
OBJECT_FILES = VotFiles(run_names="001")


def _in_order_of_starts(
    paths: list[Path], sequence: Sequence, experiment: Experiment
) -> list[Path]:
    """Return the file of each planned start. Their names are built, since they cannot be parsed."""
    folder, by_stem = paths[0].parent, {folded(path.stem): path for path in paths}
    stems = [run_stem(folder.name, one.name or 1) for one in experiment.planned_starts(sequence)]
    if missing := [stem for stem in stems if folded(stem) not in by_stem]:
        raise TrackbenchError(
            f"{folder / missing[0]}.txt or .bin is missing; {experiment.name} has {len(stems)} "
            f"runs on {sequence.name}, and {len(stems) - len(missing)} of them are there"
        )
    return [by_stem[folded(stem)] for stem in stems]


def _check_codes(run: Trajectory, path: Path, experiment: Experiment) -> None:
    """Refuse a file of another experiment."""
    name = experiment.name
    if len(run) and run.codes[np.argmax(run.codes != Code.SKIPPED)] != Code.INITIALISED:
        raise TrackbenchError(
            f"{path} does not start with VOT's code 1, so it looks like a one-pass result, "
            f"which cannot be scored as {name}; put it in the label's folder as <sequence>.txt "
            "and use --experiment ope"
        )
    # A tracker in the newer challenges may answer with code 2, but never gets a second start.
    is_reset = np.count_nonzero(run.codes == Code.INITIALISED) > 1 or not experiment.keeps_masks
    if not experiment.resets and Code.FAILED in run.codes and is_reset:
        raise TrackbenchError(f"{path} records failures and resets, and {name} runs have none")


def _confidences(run_path: Path, length: int) -> Floats:
    """Read the line for each frame beside a run. A blank one is 0, and NaN is below everything."""
    path = run_path.with_name(f"{run_path.stem}_confidence.value")
    if not path.exists():
        return np.empty(0)
    lines = read_short_lines(path).replace(",", ".").replace('"', "").splitlines()
    if len(lines) < length or "".join(lines[length:]).strip():
        raise TrackbenchError(
            f"{path} has {len(lines)} lines for {length} frames; it needs one for each frame, "
            "without a title, and blank lines count as frames"
        )
    try:
        values = np.array([line.strip() or "0" for line in lines[:length]], dtype=np.float64)
    except ValueError as error:
        raise TrackbenchError(
            f"{path}: {error}; it needs a number or nothing on each line"
        ) from None
    lowest = np.finfo(np.float64).min
    return np.where(np.isnan(values), -np.inf, np.maximum(values, lowest))
