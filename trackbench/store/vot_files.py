"""VOT's results: on every line a region, or a code for what happened there."""

import struct
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from trackbench.core import limits, regions
from trackbench.core.names import NameIndex
from trackbench.core.regions import Floats
from trackbench.core.sequence import Sequence
from trackbench.core.text_files import Rows, format_rows, read_rows, within_limit
from trackbench.core.trajectory import DECIMALS, Code, Counters, Trajectory
from trackbench.errors import TrackbenchError
from trackbench.experiment.experiment import Experiment, FilesBySequence, RunPaths
from trackbench.store.file_search import files_in, is_matlab, numbered_paths
from trackbench.store.text_runs import read_each


@dataclass(frozen=True)
class VotFiles:
    """The `ResultFiles` of VOT's experiments. They are written as text, and also read as `.bin`."""

    def paths(self, folder: Path, experiment: str, sequence: str, number: int) -> RunPaths:
        return numbered_paths(folder, experiment, sequence, number)

    def as_stored(self, run: Trajectory) -> Trajectory:
        is_reported = run.codes == Code.REPORTED
        kept = np.where(is_reported[:, None], run.regions, np.nan)
        width = max(int(np.count_nonzero(~np.isnan(kept).all(axis=0))), 4)
        return replace(run, regions=kept[:, :width])

    def format(self, run: Trajectory) -> str:
        pairs = zip(format_rows(run.regions, DECIMALS), run.codes.tolist(), strict=True)
        return "".join(f"{line if code == Code.REPORTED else code}\n" for line, code in pairs)

    def read(self, path: Path) -> Trajectory:
        rows = _read_binary(path) if path.suffix == ".bin" else read_rows(path)
        values = np.full((len(rows.values), max(rows.values.shape[1], 4)), np.nan)
        values[:, : rows.values.shape[1]] = rows.values
        is_code = rows.widths == 1
        # Early toolkits wrote code k as NaN,NaN,NaN,-k.
        is_old_code = (rows.widths == 4) & np.isnan(values[:, :3]).all(1) & (values[:, 3] <= 0)
        stated = np.select([is_code, is_old_code], [np.nan_to_num(values[:, 0]), -values[:, 3]])
        rows.require(np.isin(stated, (0, 1, 2)), "a region or one of the codes 0, 1 and 2")
        replace(rows, values=values).require_regions(is_exempt=is_code)
        values[is_code] = np.nan
        codes = np.where(regions.is_present(values), Code.REPORTED, stated).astype(np.int8)
        unanswered = np.count_nonzero((codes == Code.SKIPPED) & ~is_code & ~is_old_code)
        return Trajectory(values, codes, counters=Counters(int(unanswered)))

    def find(self, folder: Path, experiment: str, names: NameIndex) -> FilesBySequence:
        found = files_in(folder / experiment, names)
        return {name: sets for name, sets in found.items() if not is_matlab(sets[0][0])}

    def read_foreign(
        self, paths: list[Path], sequence: Sequence, experiment: Experiment
    ) -> list[tuple[Path, Trajectory]]:
        runs = read_each(paths, self.read, sequence, experiment)
        for path, run in runs:
            _check_codes(run, path, experiment)
        return runs


VOT_FILES = VotFiles()
"""A region or one of VOT's codes per line, in `<experiment>/<sequence>/<sequence>_001.txt`."""


def _check_codes(run: Trajectory, path: Path, experiment: Experiment) -> None:
    """Refuse a file of another experiment."""
    name = experiment.name
    if len(run) and run.codes[np.argmax(run.codes != Code.SKIPPED)] != Code.INITIALISED:
        raise TrackbenchError(
            f"{path} does not start with VOT's code 1, so it looks like a one-pass result, "
            f"which cannot be scored as {name}; put it in the label's folder as <sequence>.txt "
            "and use --experiment ope"
        )
    if not experiment.resets and Code.FAILED in run.codes:
        raise TrackbenchError(f"{path} records failures and resets, and {name} runs have none")


def _read_binary(path: Path) -> Rows:
    """Read vot-toolkit's `.bin`: a version, a count, and then a type byte and a body per frame."""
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
