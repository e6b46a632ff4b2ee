"""Where other toolkits keep a sequence's result files and time files."""

import os
import re
from pathlib import Path

import numpy as np

from trackbench.core.names import NameIndex
from trackbench.core.regions import Floats
from trackbench.experiment.protocols import Experiment
from trackbench.store import formats

RUN_FILE = re.compile(r"[^.].*_\d{3}\.(txt|bin)", re.IGNORECASE)

Sources = dict[str, list[list[Path]]]
"""By sequence, the files of its runs. More than one set of them is ambiguous."""


def find_sources(folder: Path, experiment: Experiment, index: NameIndex) -> Sources:
    """The experiment's own subfolder goes before the label's folder, which only OTB's may use."""
    inner = _sources_in(folder / experiment.name, index)
    if not experiment.is_one_pass:
        return {name: found for name, found in inner.items() if not is_matlab(found[0][0])}
    outer = _sources_in(folder, index)
    if experiment.name != "ope":
        outer = {name: found for name, found in outer.items() if is_matlab(found[0][0])}
    for name in inner.keys() & outer.keys():
        if inner[name][0][0].stem.endswith("_002"):  # We keep the first run as `<sequence>.txt`.
            inner[name][0][:0] = outer[name][0]
    return outer | inner


def _sources_in(folder: Path, index: NameIndex) -> Sources:
    sources: Sources = {}
    for path in sorted(folder.glob("[!.]*")):
        name = index.find_prefix(path.stem) if is_matlab(path) else None
        if path.is_dir():
            name = index.find(path.name)
        elif path.suffix.lower() in (".txt", ".csv"):
            name = index.find(path.stem)
        if name and (files := _run_files(path) if path.is_dir() else [path]):
            sources.setdefault(name, []).append(files)
    return sources


def is_matlab(path: Path) -> bool:
    return path.suffix.lower() == ".mat"


def _run_files(folder: Path) -> list[Path]:
    """`<sequence>_001.txt` and so on. As in vot-toolkit, text goes before a `.bin` of that name."""
    paths = sorted(path for path in folder.iterdir() if RUN_FILE.fullmatch(path.name))
    return list({path.stem: path for path in paths}.values())


def find_seconds(runs: list[Path]) -> list[Floats]:
    """Each run's times: from a file of its own, or its column in the sequence's file."""
    shared = _beside(runs[0], f"{runs[0].stem.removesuffix('_001')}_time.txt")
    columns = list(formats.read_seconds(shared).T) if shared else []
    for path in runs[len(columns) :]:
        stem = path.stem
        own = _beside(path, f"{stem}_time.value", f"{stem}_time.txt", f"times/{stem}_time.txt")
        columns.append(formats.read_seconds(own).ravel() if own else np.empty(0))
    return columns[: len(runs)]


def _beside(path: Path, *names: str) -> Path | None:
    """The first of these files in the path's folder. Most are absent, and a Path each is slow."""
    folder = path.parent
    return next((folder / name for name in names if os.access(f"{folder}/{name}", os.F_OK)), None)
