"""Other toolkits' results, read in place and checked against the sequence."""

import filecmp
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path

import numpy as np

from trackbench.core.names import NameIndex
from trackbench.core.overlap import box_overlap
from trackbench.core.regions import Regions, shifted
from trackbench.core.sequence import Sequence
from trackbench.core.trajectory import Code, Trajectory
from trackbench.errors import TrackbenchError
from trackbench.experiment.protocols import Experiment
from trackbench.experiment.starts import SRE_RUNS, TRE_RUNS, Start
from trackbench.store import formats
from trackbench.store.layouts import find_seconds, find_sources, is_matlab

SAME_START_OVERLAP = 0.5  # well below any difference of origin, rounding or SRE perturbation


class ForeignResults:
    """One experiment's files in one label's folder, which has no record.

    `odd_starts` collects the files whose first box is not the annotated one.
    """

    def __init__(
        self, folder: Path, experiment: Experiment, names: Iterable[str], cuts_surplus: bool = False
    ) -> None:
        self._experiment, self._cuts_surplus = experiment, cuts_surplus
        self.odd_starts: dict[str, Path] = {}
        self._sources = find_sources(folder, experiment, NameIndex(names))

    def sequence_names(self) -> list[str]:
        """Those with files for this experiment. Only its contents say which a `.mat` is for."""
        return [
            name
            for name, (files, *_) in self._sources.items()
            if not is_matlab(files[0]) or self._matlab_selection(files[0])
        ]

    def text_files(self) -> list[Path]:
        """The files that a run of ours would overwrite, or that could be taken for ours."""
        sources = (files for found in self._sources.values() for files in found)
        return [path for files in sources for path in files if not is_matlab(path)]

    def runs(self, sequence: Sequence) -> list[Trajectory]:
        """A sequence's runs, in the order of the experiment's starts; none if it has no files."""
        if sequence.name not in self._sources:
            return []
        paths, *others = self._sources[sequence.name]
        if others:
            raise TrackbenchError(
                f"{paths[0]} and {others[0][0]} are both {sequence.name}; keep one"
            )
        if is_matlab(paths[0]):
            return self._matlab_runs(paths[0], sequence)
        starts = self._starts(sequence, len(paths), paths[0].parent)
        read = formats.read_boxes if self._experiment.is_one_pass else formats.read_vot
        runs: list[Trajectory] = []
        for path, start in zip(paths, starts, strict=True):
            # A deterministic tracker's repetitions are copies of its first.
            is_copy = runs and start == starts[0] and filecmp.cmp(path, paths[0], shallow=False)
            runs.append(runs[0] if is_copy else self._fitted(read(path), path, sequence, start))
        return [replace(run, seconds=s) for run, s in zip(runs, find_seconds(paths), strict=True)]

    def _starts(self, sequence: Sequence, count: int, source: Path) -> list[Start]:
        if self._experiment.repeats:
            return [Start()] * count
        starts = self._experiment.starts(sequence)
        if len(starts) != count:
            name = self._experiment.name
            raise TrackbenchError(f"{source} has {count} runs, and {name} has {len(starts)}")
        return starts

    def _matlab_selection(self, path: Path) -> list[formats.MatlabRun]:
        """The toolkit names all three experiments' files alike; OPE is the first run of TRE."""
        runs, name = formats.read_matlab(path), self._experiment.name
        is_spatial = any(run.perturbation for run in runs) or len(runs) == len(SRE_RUNS)
        if is_spatial != (name == "sre") or (name == "tre" and len(runs) == 1):
            return []
        return runs[:1] if name == "ope" else runs

    def _matlab_runs(self, path: Path, sequence: Sequence) -> list[Trajectory]:
        runs, name = self._matlab_selection(path), self._experiment.name
        if not runs:
            return []
        if name == "sre" and {run.perturbation for run in runs} == set(SRE_RUNS):
            runs.sort(key=lambda run: SRE_RUNS.index(run.perturbation))
        stated = [run.skipped_rows for run in runs if run.skipped_rows is not None]
        if name == "tre" and len(stated) == len(runs) >= TRE_RUNS:
            frames = np.clip(np.subtract(stated, stated[0]), 0, len(sequence) - 1)
            starts = [Start(frame) for frame in frames.tolist()]
        else:
            starts = self._starts(sequence, len(runs), path)
        pairs = zip(runs, starts, strict=True)
        return [self._fitted(run.trajectory, path, sequence, start) for run, start in pairs]

    def _fitted(self, run: Trajectory, path: Path, sequence: Sequence, start: Start) -> Trajectory:
        """A run counted from zero, with exactly one row per frame from its start on."""
        regions, codes = shifted(run.regions, -sequence.origin), run.codes
        truth = sequence.boxes[start.frame :]
        if start.frame == 0 and len(sequence.lead_in) and len(run) > len(truth):
            truth = np.vstack([sequence.lead_in, truth])
        if self._experiment.is_one_pass:
            self._check_first_box(regions[:1], truth[:1], path, sequence)
        else:
            self._check_codes(run, path)

        if sequence.is_withheld and len(sequence) == 1 < len(run):
            return replace(run, regions=regions)  # Without its frames, its length is unknown.
        missing = len(truth) - len(run)
        if missing < 0 and self._cuts_surplus and sequence.name not in self.odd_starts:
            regions, codes = regions[:missing], codes[:missing]
        elif missing == 1 and self._experiment.is_one_pass and np.all(truth[-1, 2:] == 0):
            # Board and Twinnings end in a row of zeros, which some runs leave out.
            regions, codes = np.vstack([regions, regions[-1:]]), np.append(codes, codes[-1:])
        elif missing:
            raise TrackbenchError(
                f"{path} has {len(run)} rows, but that run of {sequence.name} has "
                f"{len(sequence) - start.frame} frames"
            )
        kept = slice(start.frame - len(sequence), None)
        return replace(run, regions=regions[kept], codes=codes[kept])

    def _check_first_box(
        self, box: Regions, truth: Regions, path: Path, sequence: Sequence
    ) -> None:
        if len(box) == 0 or not np.any(box[:, 2:] > 0):
            return  # Some trackers report nothing for the frame that they were given.
        corners = np.hstack([box[:, :2], box[:, 2:] - box[:, :2] - sequence.origin])
        as_sizes, as_corners = box_overlap(np.vstack([box, corners]), truth).tolist()
        if self._experiment.name != "sre" and as_corners > max(as_sizes + 0.01, 0.8):
            raise TrackbenchError(
                f"{path}, line 1: the boxes are corners x1, y1, x2, y2, going by the first frame's "
                "annotation; save them as x, y, width, height"
            )
        if as_sizes < SAME_START_OVERLAP:
            self.odd_starts[sequence.name] = path

    def _check_codes(self, run: Trajectory, path: Path) -> None:
        name = self._experiment.name
        if len(run) and run.codes[np.argmax(run.codes != Code.SKIPPED)] != Code.INITIALISED:
            raise TrackbenchError(
                f"{path} does not start with VOT's code 1, so it looks like a one-pass result, "
                f"which cannot be scored as {name}; put it in the label's folder as <sequence>.txt "
                "and use --experiment ope"
            )
        if not self._experiment.resets and Code.FAILED in run.codes:
            raise TrackbenchError(f"{path} records failures and resets, and {name} runs have none")
