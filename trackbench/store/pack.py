"""One-pass results as evaluation servers and other toolkits want them."""

import zipfile
from collections.abc import Callable, Iterator, Mapping
from dataclasses import replace
from pathlib import Path

import numpy as np

from trackbench.core.atomic import replacing
from trackbench.core.regions import shifted
from trackbench.core.sequence import Sequence
from trackbench.core.text_files import format_rows
from trackbench.core.trajectory import DECIMALS, Trajectory
from trackbench.store.frame_values import format_seconds

Files = Iterator[tuple[str, str]]
"""Relative paths with their text."""

Packer = Callable[[Sequence, list[Trajectory]], Files]
"""Turns a sequence's runs into the files that someone else wants."""


def got10k_submission(sequence: Sequence, runs: list[Trajectory]) -> Files:
    name = sequence.name
    for number, run in enumerate(runs, start=1):
        yield f"{name}/{name}_{number:03d}.txt", _boxes(sequence, run, 3)
    if timed := [np.nan_to_num(run.seconds) for run in runs if len(run.seconds) == len(run)]:
        yield f"{name}/{name}_time.txt", format_seconds(np.column_stack(timed))


def one_file(sequence: Sequence, runs: list[Trajectory]) -> Files:
    yield f"{sequence.name}.txt", _boxes(sequence, runs[0])


def got10k_copy(sequence: Sequence, runs: list[Trajectory]) -> Files:
    """Spell `Jogging.1` and `Human4` as got10k does, and start Tiger1 on its first annotation."""
    name, run = sequence.name, runs[0]
    if name in ("Jogging-1", "Jogging-2", "Skating2-1", "Skating2-2", "Human4-2"):
        name = name.replace("Human4-2", "Human4").replace("-", ".")
    whole = replace(run, regions=np.vstack([sequence.lead_in, run.regions]))
    yield f"{name}.txt", _boxes(sequence, whole)
    if len(run.seconds):
        seconds = np.pad(run.seconds, (len(sequence.lead_in), 0))
        yield f"times/{name}_time.txt", format_seconds(seconds)


COPIES: Mapping[str, Packer] = {"got10k": got10k_copy, "pysot": one_file}


def write_files(files: Mapping[str, str], out: Path, as_zip: bool) -> None:
    """Write a zip file or a new folder, which appears whole or not at all."""
    with replacing(out) as draft:
        if as_zip:
            with zipfile.ZipFile(draft, "w", zipfile.ZIP_DEFLATED) as archive:
                for name, text in files.items():
                    archive.writestr(name, text)
        else:
            for name, text in files.items():
                (draft / name).parent.mkdir(parents=True, exist_ok=True)
                (draft / name).write_text(text)


def _boxes(sequence: Sequence, run: Trajectory, decimals: int = DECIMALS) -> str:
    lines = format_rows(shifted(run.regions, sequence.origin), decimals)
    return "".join(f"{line}\n" for line in lines)
