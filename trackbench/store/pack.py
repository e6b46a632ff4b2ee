"""One-pass results as evaluation servers and other toolkits want them."""

import zipfile
from collections.abc import Callable, Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np

from trackbench.catalogue import Dataset
from trackbench.core.atomic import replacing
from trackbench.core.regions import shifted
from trackbench.core.sequence import Sequence
from trackbench.core.text_files import format_rows
from trackbench.core.tracker import DECIMALS
from trackbench.core.trajectory import Trajectory
from trackbench.errors import TrackbenchError
from trackbench.store.formats import format_seconds
from trackbench.store.labels import LabelResults

Files = Iterator[tuple[str, str]]
"""Relative paths with their text."""


def pack(dataset: Dataset, results: LabelResults, style: str, out: Path) -> int:
    """Write one label's results to `out`, a zip file or a new folder; return how many sequences."""
    if out.exists():
        raise TrackbenchError(f"{out} exists; delete it or choose another --out")
    sequences = dataset.sequences
    if style == "submission":
        if dataset.benchmark.rule not in SUBMISSIONS:
            raise TrackbenchError(f"{dataset.name} has no server; use --style got10k or pysot")
        sequences = [one for one in sequences if one.is_withheld] or sequences
    is_got10k = (dataset.benchmark.rule, style) == ("got10k", "got10k")
    write = SUBMISSIONS[dataset.benchmark.rule] if style == "submission" else COPIES[style]
    write = _got10k_submission if is_got10k else write

    found = list(results.read(sequences))
    if missing := sorted({one.name for one in sequences} - {one.name for one, _ in found}):
        raise TrackbenchError(
            "\n".join(results.faults)
            or f"{results.folder} has no one-pass results for {len(missing)} of {len(sequences)} "
            f"sequences, such as {missing[0]}; finish the run, or choose some with --sequences"
        )
    files = dict(file for sequence, runs in found for file in write(sequence, runs))
    with replacing(out) as draft:
        if style == "submission" or out.suffix == ".zip":
            with zipfile.ZipFile(draft, "w", zipfile.ZIP_DEFLATED) as archive:
                for name, text in files.items():
                    archive.writestr(name, text)
        else:
            for name, text in files.items():
                (draft / name).parent.mkdir(parents=True, exist_ok=True)
                (draft / name).write_text(text)
    return len(found)


def _boxes(sequence: Sequence, run: Trajectory, decimals: int = DECIMALS) -> str:
    lines = format_rows(shifted(run.regions, sequence.origin), decimals)
    return "".join(f"{line}\n" for line in lines)


def _got10k_submission(sequence: Sequence, runs: list[Trajectory]) -> Files:
    name = sequence.name
    for number, run in enumerate(runs, start=1):
        yield f"{name}/{name}_{number:03d}.txt", _boxes(sequence, run, 3)
    if timed := [np.nan_to_num(run.seconds) for run in runs if len(run.seconds) == len(run)]:
        yield f"{name}/{name}_time.txt", format_seconds(np.column_stack(timed))


def _one_file(sequence: Sequence, runs: list[Trajectory]) -> Files:
    yield f"{sequence.name}.txt", _boxes(sequence, runs[0])


def _got10k_copy(sequence: Sequence, runs: list[Trajectory]) -> Files:
    """got10k spells `Jogging.1` and `Human4`, and wants Tiger1 from its first annotation on."""
    name, run = sequence.name, runs[0]
    if name in ("Jogging-1", "Jogging-2", "Skating2-1", "Skating2-2", "Human4-2"):
        name = name.replace("Human4-2", "Human4").replace("-", ".")
    whole = replace(run, regions=np.vstack([sequence.lead_in, run.regions]))
    yield f"{name}.txt", _boxes(sequence, whole)
    if len(run.seconds):
        seconds = np.pad(run.seconds, (len(sequence.lead_in), 0))
        yield f"times/{name}_time.txt", format_seconds(seconds)


Writer = Callable[[Sequence, list[Trajectory]], Files]
SUBMISSIONS: dict[str, Writer] = {"got10k": _got10k_submission, "trackingnet": _one_file}
COPIES: dict[str, Writer] = {"got10k": _got10k_copy, "pysot": _one_file}
