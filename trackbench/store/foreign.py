"""Other toolkits' results, found in any of their layouts and checked against the sequence."""

import filecmp
import re
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path

import numpy as np

from trackbench.errors import TrackbenchError
from trackbench.experiment import Experiment
from trackbench.names import NameIndex
from trackbench.overlap import box_overlap
from trackbench.regions import Floats, Regions, shifted
from trackbench.sequence import Sequence
from trackbench.starts import SRE_RUNS, Start
from trackbench.store import formats
from trackbench.trajectory import Code, Trajectory

RUN_FILE = re.compile(r"[^.].*_\d{3}\.(txt|bin)", re.IGNORECASE)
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
        self.sources: dict[str, list[Path]] = defaultdict(list)
        """By sequence: a result file, or a folder of runs. More than one is ambiguous."""
        index = NameIndex(names)
        inner = folder / experiment.name
        places = [inner, folder] if experiment.is_one_pass else [inner]
        for path in (path for place in places for path in sorted(place.glob("[!.]*"))):
            name, may_be_text = None, path.parent == inner or experiment.name == "ope"
            if path.suffix.lower() == ".mat" and experiment.is_one_pass:
                name = index.find_prefix(path.stem)
            elif may_be_text and path.is_dir():
                name = index.find(path.name) if _run_files(path) else None
            elif may_be_text and path.suffix.lower() in (".txt", ".csv"):
                name = index.find(path.stem)
            if name and not any(
                found.parent != path.parent for found in self.sources.get(name, ())
            ):
                self.sources[name].append(path)

    def files(self) -> list[Path]:
        """Every file that holds a run."""
        sources = [source for found in self.sources.values() for source in found]
        return [path for one in sources for path in (_run_files(one) if one.is_dir() else [one])]

    def runs(self, sequence: Sequence) -> list[Trajectory]:
        """A sequence's runs, in the order of the experiment's starts; none if it has no files."""
        if sequence.name not in self.sources:
            return []
        source, *others = self.sources[sequence.name]
        if others:
            raise TrackbenchError(f"{source} and {others[0]} are both {sequence.name}; keep one")
        if source.suffix.lower() == ".mat":
            return self._matlab_runs(source, sequence)
        paths = _run_files(source) if source.is_dir() else [source]
        starts = self._starts(sequence, len(paths), source)
        read = formats.read_boxes if self._experiment.is_one_pass else formats.read_vot
        runs: list[Trajectory] = []
        for path, start, seconds in zip(paths, starts, _seconds(source, paths), strict=True):
            # A deterministic tracker's repetitions are copies of its first.
            is_copy = runs and start == starts[0] and filecmp.cmp(path, paths[0], shallow=False)
            run = runs[0] if is_copy else self._fitted(read(path), path, sequence, start)
            runs.append(replace(run, seconds=seconds))
        return runs

    def _starts(self, sequence: Sequence, count: int, source: Path) -> list[Start]:
        if self._experiment.repeats:
            return [Start()] * count
        starts = self._experiment.starts(sequence)
        if len(starts) != count:
            name = self._experiment.name
            raise TrackbenchError(f"{source} has {count} runs, and {name} has {len(starts)}")
        return starts

    def _matlab_runs(self, path: Path, sequence: Sequence) -> list[Trajectory]:
        """The toolkit names all three experiments' files alike; OPE is the first run of TRE."""
        runs, name = formats.read_matlab(path), self._experiment.name
        is_spatial = any(run.perturbation for run in runs) or len(runs) == len(SRE_RUNS)
        if is_spatial != (name == "sre") or (name == "tre" and len(runs) == 1):
            return []
        runs = runs[:1] if name == "ope" else runs
        if name == "sre" and {run.perturbation for run in runs} == set(SRE_RUNS):
            runs.sort(key=lambda run: SRE_RUNS.index(run.perturbation))
        if name == "tre" and all(run.skipped_rows is not None for run in runs):
            rows_before = [(run.skipped_rows or 0) - (runs[0].skipped_rows or 0) for run in runs]
            starts = [Start(min(max(frame, 0), len(sequence) - 1)) for frame in rows_before]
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
        as_sizes, as_corners = box_overlap(box, truth)[0], box_overlap(corners, truth)[0]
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


def _run_files(folder: Path) -> list[Path]:
    """`<sequence>_001.txt` and so on. As in vot-toolkit, text goes before a `.bin` of that name."""
    paths = sorted(path for path in folder.iterdir() if RUN_FILE.fullmatch(path.name))
    return list({path.stem: path for path in paths}.values())


def _seconds(source: Path, runs: list[Path]) -> list[Floats]:
    """Each run's times, from whichever time file there is."""
    if source.is_dir():
        own = [path.with_name(f"{path.stem}_time.value") for path in runs]
        if all(path.exists() for path in own):
            return [formats.read_seconds(path).ravel() for path in own]
        candidates = [source / f"{runs[0].stem[:-4]}_time.txt"]
    else:
        candidates = [source.parent / at / f"{source.stem}_time.txt" for at in (".", "times")]
    columns = next((list(formats.read_seconds(p).T) for p in candidates if p.exists()), [])
    return (columns + [np.empty(0)] * len(runs))[: len(runs)]
