"""Find the result files in a folder, however a toolkit spells the sequences' names."""

import re
from pathlib import Path

from trackbench.core.names import NameIndex
from trackbench.experiment.experiment import FilesBySequence, RunPaths

RUN_FILE = re.compile(r"[^.].*_\d{3}\.(txt|bin)", re.IGNORECASE)


def files_in(folder: Path, names: NameIndex) -> FilesBySequence:
    """Find `<sequence>.txt`, `<sequence>_<tracker>.mat` and `<sequence>/<sequence>_001.txt`."""
    found: FilesBySequence = {}
    for path in sorted(folder.glob("[!.]*")):
        name = names.find_prefix(path.stem) if is_matlab(path) else None
        if path.is_dir():
            name = names.find(path.name)
        elif path.suffix.lower() in (".txt", ".csv"):
            name = names.find(path.stem)
        if name and (files := _numbered_files(path) if path.is_dir() else [path]):
            found.setdefault(name, []).append(files)
    return found


def is_matlab(path: Path) -> bool:
    return path.suffix.lower() == ".mat"


def numbered_paths(folder: Path, experiment: str, sequence: str, number: int) -> RunPaths:
    """Return the paths at which vot-toolkit keeps a run."""
    runs, stem = folder / experiment / sequence, f"{sequence}_{number:03d}"
    return RunPaths(
        runs / f"{stem}.txt", runs / f"{stem}_time.value", runs / f"{stem}_confidence.value"
    )


def _numbered_files(folder: Path) -> list[Path]:
    """List a sequence's runs. As in vot-toolkit, text goes before a `.bin` of the same name."""
    paths = sorted(path for path in folder.iterdir() if RUN_FILE.fullmatch(path.name))
    return list({path.stem: path for path in paths}.values())
