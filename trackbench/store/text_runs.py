"""Read a sequence's runs from a file each, as another toolkit wrote them."""

import filecmp
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

from trackbench.core.sequence import Sequence
from trackbench.core.trajectory import Trajectory
from trackbench.experiment.experiment import Experiment


def read_each(
    paths: list[Path],
    read: Callable[[Path], Trajectory],
    sequence: Sequence,
    experiment: Experiment,
) -> list[tuple[Path, Trajectory]]:
    """Return each file with its run, which starts where the experiment says."""
    starts = experiment.starts_of(sequence, len(paths), paths[0].parent)
    runs: list[Trajectory] = []
    for path, start in zip(paths, starts, strict=True):
        # A deterministic tracker's repetitions are copies of its first.
        if runs and start == starts[0] and filecmp.cmp(path, paths[0], shallow=False):
            runs.append(runs[0])
        else:
            run = read(path)
            runs.append(run if run.start == start else replace(run, start=start))
    return list(zip(paths, runs, strict=True))
