"""Name the files in a label's folder that look like results but are not read, and say why."""

import re
from collections.abc import Collection, Mapping
from difflib import get_close_matches
from pathlib import Path

from trackbench.core.names import NameIndex, some
from trackbench.core.sequence import Sequence
from trackbench.experiment.experiment import Experiment
from trackbench.store.file_search import RESULT_SUFFIXES, entries, sequence_entries, split_suffix

# What toolkits keep beside their boxes.
COMPANION = re.compile(
    r"(times|confidences|performance|readme|licen[cs]e|.*_(time|scores|boxes|confidence))", re.I
)
ARCHIVES = (".7z", ".bz2", ".gz", ".rar", ".tar", ".tgz", ".xz")
ONLY_ZIP = "zip files are read in place, but other archives must be unpacked"


def passed_over(folder: Path, names: NameIndex, expected: Collection[str]) -> list[str]:
    """Return a sentence for each reason why files are not read.

    Args:
        folder: Where result files are looked for.
        names: The dataset's sequences.
        expected: Subfolders that are no sequence's, but are read or belong there.
    """
    read = {entry.name for entry in sequence_entries(folder, names)}
    by_reason: dict[str, list[str]] = {}
    for entry in entries(folder):
        if entry.name in read or entry.name in expected:
            continue
        stem, suffix = (entry.name, "") if entry.is_dir() else split_suffix(entry.name)
        if COMPANION.fullmatch(stem):
            continue
        if entry.is_dir() or suffix in (*RESULT_SUFFIXES, *ARCHIVES, ".zip") or names.find(stem):
            reason = _reason(stem, suffix, names)
            by_reason.setdefault(reason, []).append(entry.name)
    return [
        f"in {folder}, passed over {some(files)}: {reason}{_hint(files, reason, names)}"
        for reason, files in by_reason.items()
    ]


def unread_folders(
    folder: Path, names: NameIndex, lacking: Mapping[str, Sequence], experiment: Experiment
) -> list[str]:
    """Return a sentence on the folders of the `lacking` sequences, if they have files in them."""
    found = sequence_entries(folder, names) if lacking else {}
    unread = [name for one, name in found.items() if name in lacking and entries(Path(one))]
    if not unread:
        return []
    first = experiment.planned_starts(lacking[unread[0]])[0].name or 1
    path = experiment.files.paths(Path(), experiment.name, unread[0], first).regions
    return [
        f"in {folder}, passed over the files in {some(unread)}: {experiment.name} is read from "
        f"files such as {path} in the label's folder"
    ]


def _reason(stem: str, suffix: str, names: NameIndex) -> str:
    if suffix in ("", ".zip"):
        return "no sequence has such a name, and no results of this dataset are read from inside"
    if suffix in ARCHIVES:
        return ONLY_ZIP
    if suffix not in RESULT_SUFFIXES:
        return f"results are read from {', '.join(RESULT_SUFFIXES)} files"
    if names.find(stem):
        return "other files fit the sequences' names better, so these are another benchmark's"
    if names.find_prefix(stem):
        return "the name goes on after the sequence's, and must be <sequence>.txt"
    return "this copy of the dataset has no sequence of that name"


def _hint(files: list[str], reason: str, names: NameIndex) -> str:
    if len(files) == 1 and (close := get_close_matches(split_suffix(files[0])[0], names, 1, 0.7)):
        return f" (is it {close[0]}?)" if reason.startswith("this copy") else ""
    return ""
