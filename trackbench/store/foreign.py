"""Other toolkits' results, read in place and checked against the sequence."""

from dataclasses import replace
from pathlib import Path

import numpy as np

from trackbench.core.mask_list import MaskList
from trackbench.core.names import NameIndex
from trackbench.core.overlap import box_overlap
from trackbench.core.regions import Regions, is_polygon, shifted
from trackbench.core.sequence import Sequence
from trackbench.core.trajectory import Trajectory
from trackbench.datasets.listing import Listing
from trackbench.errors import TrackbenchError
from trackbench.experiment.experiment import Experiment
from trackbench.store.file_search import is_matlab
from trackbench.store.frame_values import find_seconds

SAME_START_OVERLAP = 0.5  # well below any difference of origin, rounding or SRE perturbation


class ForeignResults:
    """One experiment's files in a label's folder that has no record.

    Reading fills `odd_starts` with the files whose first box is not the annotated one, and
    `unknown_times` with the reasons why time files could not be used.
    """

    def __init__(
        self, folder: Path, experiment: Experiment, listing: Listing, cuts_surplus: bool = False
    ) -> None:
        self._experiment, self._listing, self._cuts_surplus = experiment, listing, cuts_surplus
        self.files = experiment.files.find(folder, experiment.name, NameIndex(listing))
        self.odd_starts: dict[str, Path] = {}
        self.unknown_times: list[str] = []

    def first_file(self) -> Path | None:
        """Return a file of this experiment, if any. For a `.mat`, only its contents tell."""
        for name, (paths, *_) in self.files.items():
            load, files = self._listing[name], self._experiment.files
            try:
                if load is None or files.read_foreign(paths, load(), self._experiment):
                    return paths[0]
            except TrackbenchError:
                return paths[0]
        return None

    def runs(self, sequence: Sequence) -> list[Trajectory]:
        """Return a sequence's runs, if it has any, in the order of the experiment's starts."""
        if sequence.name not in self.files:
            return []
        paths, *others = self.files[sequence.name]
        if others:
            raise TrackbenchError(
                f"{paths[0]} and {others[0][0]} are both {sequence.name}; keep one"
            )
        fitted: dict[Trajectory, Trajectory] = {}  # Repetitions may be one object.
        found = self._experiment.files.read_foreign(paths, sequence, self._experiment)
        for path, run in found:
            if run not in fitted:
                fitted[run] = self._fitted(run, path, sequence)
        runs = [fitted[run] for _, run in found]
        if not runs or is_matlab(paths[0]):  # Such a file holds its own times.
            return runs
        try:
            times = find_seconds([path for path, _ in found])
            return [replace(run, seconds=seconds) for run, seconds in zip(runs, times, strict=True)]
        except TrackbenchError as error:
            self.unknown_times.append(str(error))
            return runs

    def _fitted(self, run: Trajectory, path: Path, sequence: Sequence) -> Trajectory:
        """Return a run counted from zero, with exactly one row for each of its frames."""
        regions = shifted(run.regions, -sequence.origin)
        frames = run.start.frames(len(sequence))
        truth = sequence.boxes[frames.start :: frames.step]
        if frames == range(len(sequence)) and len(sequence.lead_in) and len(run) > len(truth):
            truth = np.vstack([sequence.lead_in, truth])
        if not is_polygon(regions[:1]).any():
            self._check_first_box(run, regions[:1, :4], truth[:1], path, sequence)

        if sequence.is_withheld and len(sequence) == 1 < len(run):
            return replace(run, regions=regions)  # Without its frames, its length is unknown.
        missing = len(truth) - len(run)
        may_be_cut = missing < 0 and self._cuts_surplus and sequence.name not in self.odd_starts
        # Board and Twinnings end in a row of zeros, which some runs leave out.
        lacks_zeros = missing == 1 and len(run) and np.all(truth[-1, 2:] == 0)
        if missing and not (may_be_cut or lacks_zeros):
            raise TrackbenchError(
                f"{path} has {len(run)} rows, but that run of {sequence.name} has "
                f"{len(frames)} frames"
            )
        return _only_rows(replace(run, regions=regions), range(len(truth))[-len(frames) :])

    def _check_first_box(
        self, run: Trajectory, box: Regions, truth: Regions, path: Path, sequence: Sequence
    ) -> None:
        if not np.any(box[:, 2:] > 0):
            return  # The frame that the tracker was given has a code, or nothing.
        corners = np.hstack([box[:, :2], box[:, 2:] - box[:, :2] - sequence.origin])
        as_sizes, as_corners = box_overlap(np.vstack([box, corners]), truth).tolist()
        if not run.start.perturbation and as_corners > max(as_sizes + 0.01, 0.8):
            raise TrackbenchError(
                f"{path}, line 1: the boxes are corners x1, y1, x2, y2, going by the first frame's "
                "annotation; save them as x, y, width, height"
            )
        if as_sizes < SAME_START_OVERLAP:
            self.odd_starts[sequence.name] = path


def _only_rows(run: Trajectory, rows: range) -> Trajectory:
    """Return some of a run's rows. Past its end, the last one is repeated."""
    if rows == range(len(run)):
        return run
    kept = np.minimum(rows, len(run) - 1)
    masks = run.masks.by_row() if run.masks else {}
    moved = {new: masks[old] for new, old in enumerate(kept.tolist()) if old in masks}
    return replace(
        run,
        regions=run.regions[kept],
        codes=run.codes[kept],
        confidences=run.confidences[kept] if len(run.confidences) else run.confidences,
        masks=MaskList.of(moved) if moved else None,
    )
