"""Read a sequence's runs from a file each, as another toolkit wrote them."""

import os
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from trackbench.core import limits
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
    first = _bytes_of(paths[0]) if starts[1:2] == starts[:1] else b""
    for path, start in zip(paths, starts, strict=True):
        # A deterministic tracker's repetitions are copies of its first.
        if runs and start == starts[0] and _bytes_of(path) == first != b"":
            runs.append(runs[0])
        else:
            run = read(path)
            runs.append(run if run.start == start else replace(run, start=start))
    return list(zip(paths, runs, strict=True))


def _bytes_of(path: Path) -> bytes:
    """Return a file's bytes, or none if it is one that `read` will refuse."""
    with suppress(OSError), open(path, "rb", buffering=0) as file:  # noqa: PTH123 (much faster)
        if os.fstat(file.fileno()).st_size <= limits.FILE_BYTES:
            return file.read()
    return b""
