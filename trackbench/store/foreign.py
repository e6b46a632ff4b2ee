"""Other toolkits' results, read in place and checked against the sequence."""

from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from trackbench.core.mask_list import MaskList
from trackbench.core.names import NameIndex
from trackbench.core.overlap import box_overlap
from trackbench.core.regions import Regions, is_polygon, shifted
from trackbench.core.sequence import Sequence
from trackbench.core.trajectory import Code, Trajectory
from trackbench.datasets.listing import Listing
from trackbench.errors import TrackbenchError
from trackbench.experiment.experiment import Experiment, FilesBySequence
from trackbench.store.file_search import is_otb_file, only_tracker
from trackbench.store.frame_values import find_seconds

SAME_START_OVERLAP = 0.5  # well below any difference of origin, rounding or SRE perturbation


@dataclass(frozen=True)
class LengthRules:
    """What a scorer does with results of the wrong length. By default they are refused.

    Attributes:
        cuts_surplus: Rows past the last frame are left out.
        pads_missing: Frames past the last row have no box.
        fills_missing_files: A sequence without a file has a box of zeros on every frame.
    """

    cuts_surplus: bool = False
    pads_missing: bool = False
    fills_missing_files: bool = False


EXACT_LENGTHS = LengthRules()


class ForeignResults:
    """One experiment's files in a folder that has no record.

    Args:
        names: Finds the sequence that a file is named after.
        tracker: In a folder that several trackers share, the one to read, in lower case.

    Attributes:
        odd_starts: The files read so far whose first box is not the annotated one.
        changed_lengths: Those that were cut or padded, and what was done to each.
        unknown_times: The reasons why time files could not be used.
    """

    def __init__(
        self,
        folder: Path,
        experiment: Experiment,
        listing: Listing,
        names: NameIndex | None = None,
        lengths: LengthRules = EXACT_LENGTHS,
        tracker: str | None = None,
    ) -> None:
        self.folder = folder
        self._experiment, self._listing, self._lengths = experiment, listing, lengths
        names = names or NameIndex(listing)
        self.files = experiment.files.find(folder, experiment.name, names)
        if tracker:
            self.files = only_tracker(self.files, tracker, names)
        elif not self.files and experiment.resets and not experiment.is_real_time:
            self.files = self._without_experiment_folder(names)
        self.odd_starts: dict[str, Path] = {}
        self.changed_lengths: dict[Path, str] = {}
        self.unknown_times: list[str] = []

    def first_file(self) -> Path | None:
        """Return a file of this experiment, if any. For OTB's formats, only its contents tell."""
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
        if not runs or is_otb_file(paths[0]):  # Such a file holds its own times.
            return runs
        try:
            times = find_seconds([path for path, _ in found], len(sequence))
            pairs = zip(runs, times, strict=True)
            return [
                replace(run, seconds=seconds) if len(seconds) else run for run, seconds in pairs
            ]
        except TrackbenchError as error:
            self.unknown_times.append(str(error))
            return runs

    def _without_experiment_folder(self, names: NameIndex) -> FilesBySequence:
        """Find runs with resets in the label's own folder. One-pass runs there have no codes."""
        found = self._experiment.files.find(self.folder, "", names)
        for paths, *_ in found.values():
            with suppress(TrackbenchError):
                codes = self._experiment.files.read(paths[0]).codes
                return found if Code.INITIALISED in codes else {}
        return {}

    def _fitted(self, run: Trajectory, path: Path, sequence: Sequence) -> Trajectory:
        """Return a run counted from zero, with exactly one row for each of its frames."""
        regions = shifted(run.regions, -sequence.origin)
        frames = run.start.frames(len(sequence))
        truth = sequence.boxes[frames.start :: frames.step]
        lead_in = len(sequence.lead_in)
        if lead_in and frames == range(len(sequence)) and len(run) >= lead_in + len(truth):
            truth = np.vstack([sequence.lead_in, truth])
        if not is_polygon(regions[:1]).any():
            self._check_first_box(run, regions[:1, :4], truth[:1], path, sequence)

        if sequence.is_withheld and len(sequence) == 1 < len(run):
            return replace(run, regions=regions)  # Without its frames, its length is unknown.
        missing, codes = len(truth) - len(run), run.codes
        if missing == 1 and len(run) and np.all(truth[-1, 2:] == 0):
            # Board and Twinnings end in a row of zeros, which some runs leave out.
            regions, codes = np.vstack([regions, regions[-1:]]), np.append(codes, codes[-1:])
        elif missing:
            self._check_length(run, missing, path, sequence)
        whole = replace(run, regions=regions, codes=codes)
        return _only_rows(whole, range(len(truth))[-len(frames) :])

    def _check_length(self, run: Trajectory, missing: int, path: Path, sequence: Sequence) -> None:
        """Refuse a run with too few or too many rows, unless the rules say what to do with it."""
        is_allowed = self._lengths.pads_missing if missing > 0 else self._lengths.cuts_surplus
        if not (is_allowed and len(run)) or sequence.name in self.odd_starts:
            raise TrackbenchError(
                f"{path} has {len(run)} rows, but that run of {sequence.name} has "
                f"{len(run.start.frames(len(sequence)))} frames"
            )
        change = "too many rows, and these rules leave out the surplus"
        if missing > 0:
            change = "too few rows, and these rules count the frames after the last as misses"
        self.changed_lengths[path] = change

    def _check_first_box(
        self, run: Trajectory, box: Regions, truth: Regions, path: Path, sequence: Sequence
    ) -> None:
        if box.tolist() == truth.tolist() or not np.any(box[:, 2:] > 0):
            return  # The frame that the tracker was given has the truth, a code, or nothing.
        corners = np.hstack([box[:, :2], box[:, 2:] - box[:, :2] - sequence.origin])
        as_sizes, as_corners = box_overlap(np.vstack([box, corners]), truth).tolist()
        if not run.start.perturbation and as_corners > max(as_sizes + 0.01, 0.8):
            raise TrackbenchError(
                f"{path}, line 1: the boxes are corners x1, y1, x2, y2, going by the first frame's "
                "annotation; save them as x, y, width, height"
            )
        if as_sizes < SAME_START_OVERLAP:
            self.odd_starts[sequence.name] = path


def zero_run(sequence: Sequence) -> Trajectory:
    """Return what a file of zeros would give."""
    return Trajectory.of_regions(shifted(np.zeros((len(sequence), 4)), -sequence.origin))


def _only_rows(run: Trajectory, rows: range) -> Trajectory:
    """Return some of a run's rows. Those past its end are skipped frames."""
    if rows == range(len(run)):
        return run
    kept, padding = slice(rows.start, rows.stop), (0, max(rows.stop - len(run), 0))
    masks = run.masks.by_row() if run.masks else {}
    moved = {row - rows.start: mask for row, mask in masks.items() if row in rows}
    confidences = run.confidences
    if len(confidences):
        confidences = np.pad(confidences[kept], padding, constant_values=np.nan)
    return replace(
        run,
        regions=np.pad(run.regions[kept], [padding, (0, 0)], constant_values=np.nan),
        codes=np.pad(run.codes[kept], padding, constant_values=Code.SKIPPED),
        confidences=confidences,
        masks=MaskList.of(moved) if moved else None,
    )
