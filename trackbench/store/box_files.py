"""One-pass results: a box on every line, as OTB, got10k, pysot and pytracking write them."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from trackbench.core.names import NameIndex
from trackbench.core.regions import enclosing_boxes
from trackbench.core.sequence import Sequence
from trackbench.core.text_files import format_rows, read_rows
from trackbench.core.trajectory import DECIMALS, Code, Trajectory
from trackbench.errors import TrackbenchError
from trackbench.experiment.experiment import Experiment, FilesBySequence, RunPaths
from trackbench.store import otb_files
from trackbench.store.file_search import files_in, is_otb_file, numbered_paths
from trackbench.store.otb_files import OtbRun
from trackbench.store.text_runs import read_each


@dataclass(frozen=True)
class BoxFiles:
    """The `ResultFiles` of an experiment without resets. A polygon is stored as its enclosing box.

    Attributes:
        has_flat_first_run: The first run is `<sequence>.txt` in the label's own folder.
        pick_otb_runs: Picks the experiment's runs from a file of OTB's toolkits, if it reads those.
    """

    has_flat_first_run: bool = False
    pick_otb_runs: Callable[[list[OtbRun]], list[OtbRun]] | None = None

    def paths(self, folder: Path, experiment: str, sequence: str, number: int) -> RunPaths:
        if self.has_flat_first_run and number == 1:
            return RunPaths(
                folder / f"{sequence}.txt",
                folder / "times" / f"{sequence}_time.txt",
                folder / "confidences" / f"{sequence}_confidence.value",
            )
        return numbered_paths(folder, experiment, sequence, number)

    def as_stored(self, run: Trajectory) -> Trajectory:
        codes = np.full_like(run.codes, Code.REPORTED)  # A frame that was skipped is a row of NaN.
        return replace(run, regions=enclosing_boxes(run.regions), codes=codes)

    def format(self, run: Trajectory) -> str:
        return "".join(f"{line}\n" for line in format_rows(run.regions, DECIMALS))

    def read(self, path: Path) -> Trajectory:
        rows = read_rows(path)
        if rows.widths[:1].tolist() == [1] and rows.values[0, 0] == Code.INITIALISED:
            raise TrackbenchError(
                f"{path}, line {rows.lines[0]}: this is a VOT result, with a code for its first "
                "frame, and one-pass scores need a box per line; use --experiment baseline, or "
                "move it to <experiment>/<sequence>/"
            )
        rows.require_boxes()
        return Trajectory.of_regions(rows.values.reshape(-1, 4))

    def find(self, folder: Path, experiment: str, names: NameIndex) -> FilesBySequence:
        """Look in the label's folder, and in the experiment's own subfolder, which goes first."""
        inner, outer = files_in(folder / experiment, names), files_in(folder, names)
        if not self.has_flat_first_run:
            outer = {name: sets for name, sets in outer.items() if is_otb_file(sets[0][0])}
        for name in inner.keys() & outer.keys():
            if inner[name][0][0].stem.endswith("_002"):  # Then the first run is the flat one.
                inner[name][0][:0] = outer[name][0]
        return outer | inner

    def read_foreign(
        self, paths: list[Path], sequence: Sequence, experiment: Experiment
    ) -> list[tuple[Path, Trajectory]]:
        if not is_otb_file(paths[0]):
            return read_each(paths, self.read, sequence, experiment)
        picked = self.pick_otb_runs(otb_files.read(paths[0])) if self.pick_otb_runs else []
        runs = otb_files.with_starts(picked, sequence, experiment, paths[0]) if picked else []
        return [(paths[0], run) for run in runs]


BOX_FILES = BoxFiles()
"""A box per line, in `<experiment>/<sequence>/<sequence>_001.txt`."""

OPE_FILES = BoxFiles(has_flat_first_run=True, pick_otb_runs=otb_files.one_pass_runs)
TRE_FILES = BoxFiles(pick_otb_runs=otb_files.temporal_runs)
SRE_FILES = BoxFiles(pick_otb_runs=otb_files.spatial_runs)
