"""Find the result files in a folder, however a toolkit spells the sequences' names."""

import os
import re
from pathlib import Path

from trackbench.core.names import NameIndex, folded
from trackbench.experiment.experiment import FilesBySequence, RunPaths

RUN_FILE = re.compile(r"[^.].*_\d{3}\.(txt|bin)", re.IGNORECASE)
RESULT_SUFFIXES = (".txt", ".csv", ".json", ".mat")


def files_in(folder: Path, names: NameIndex) -> FilesBySequence:
    """Find `<sequence>.txt`, `<sequence>_<tracker>.mat` and `<sequence>/<sequence>_001.txt`."""
    found: FilesBySequence = {}
    for entry, name in sequence_entries(folder, names).items():
        path = folder / entry.name
        if files := _numbered_files(path) if entry.is_dir() else [path]:
            found.setdefault(name, []).append(files)
    # Beside a sequence's boxes, a JSON file holds something else.
    return {
        name: sets
        if len(sets) == 1
        else [s for s in sets if s[0].suffix.lower() != ".json"] or sets
        for name, sets in found.items()
    }


def sequence_entries(folder: Path, names: NameIndex) -> dict[os.DirEntry[str], str]:
    """Return the sequence of each result file or subfolder that is named after one."""
    stems, found, listed = {}, {}, entries(folder)
    for entry in listed:
        stem, suffix = split_suffix(entry.name)
        if entry.is_dir():
            stems[entry.name] = entry.name
        elif suffix == ".mat":
            found[entry.name] = names.find_prefix(stem)
        elif suffix in RESULT_SUFFIXES:
            stems[entry.name] = stem
    by_stem = names.find_all(stems.values())
    found |= {entry: by_stem.get(stem) for entry, stem in stems.items()}
    return {entry: name for entry in listed if (name := found.get(entry.name))}


def entries(folder: Path) -> list[os.DirEntry[str]]:
    """List a folder in order, without what is hidden; nothing if there is no such folder."""
    try:
        with os.scandir(folder) as found:
            shown = [one for one in found if not one.name.startswith((".", "__MACOSX"))]
    except (FileNotFoundError, NotADirectoryError):
        return []
    return sorted(shown, key=lambda entry: entry.name)


def split_suffix(name: str) -> tuple[str, str]:
    """Return a file's stem, and its suffix in lower case. This is much faster than a `Path`."""
    stem, dot, suffix = name.rpartition(".")
    return (stem, dot + suffix.lower()) if dot else (name, "")


def is_otb_file(path: Path) -> bool:
    """Tell whether a file is in the format of one of OTB's toolkits, and may hold many runs."""
    return path.suffix.lower() in (".mat", ".json")


def tracker_of(file_name: str, names: NameIndex) -> str | None:
    """Return the tracker in `<sequence>_<tracker>.mat`, and None for any other file."""
    stem, suffix = split_suffix(file_name)
    return names.split_prefix(stem)[1] or None if suffix == ".mat" else None


def only_tracker(found: FilesBySequence, tracker: str, names: NameIndex) -> FilesBySequence:
    """Keep one tracker's files, from a folder that several trackers share."""
    kept = {
        name: [one for one in sets if folded(tracker_of(one[0].name, names) or "") == tracker]
        for name, sets in found.items()
    }
    return {name: sets for name, sets in kept.items() if sets}


def run_stem(sequence: str, number: int | str) -> str:
    """Return the name of a run's file without its suffix, from its number or its start's name."""
    return f"{sequence}_{number:03d}" if isinstance(number, int) else f"{sequence}_{number}"


def numbered_paths(folder: Path, experiment: str, sequence: str, number: int | str) -> RunPaths:
    """Return the paths at which vot-toolkit keeps a run."""
    runs, stem = folder / experiment / sequence, run_stem(sequence, number)
    return RunPaths(
        runs / f"{stem}.txt", runs / f"{stem}_time.value", runs / f"{stem}_confidence.value"
    )


def _numbered_files(folder: Path) -> list[Path]:
    """List a sequence's runs. As in vot-toolkit, text goes before a `.bin` of the same name."""
    names = sorted(filter(RUN_FILE.fullmatch, os.listdir(folder)))  # noqa: PTH208 (much faster)
    return [folder / name for name in {name[:-4]: name for name in names}.values()]
