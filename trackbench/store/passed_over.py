"""Name the files in a label's folder that look like results but are not read, and say why."""

import re
from collections.abc import Collection
from difflib import get_close_matches
from pathlib import Path

from trackbench.core.names import NameIndex, some
from trackbench.store.file_search import RESULT_SUFFIXES, entries, sequence_entries, split_suffix

# What toolkits keep beside their boxes.
COMPANION = re.compile(
    r"(times|confidences|performance|readme|licen[cs]e|.*_(time|scores|boxes|confidence))", re.I
)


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
        if entry.is_dir() or suffix in (*RESULT_SUFFIXES, ".zip") or names.find(stem):
            reason = _reason(stem, suffix, names)
            by_reason.setdefault(reason, []).append(entry.name)
    return [
        f"in {folder}, passed over {some(files)}: {reason}{_hint(files, reason, names)}"
        for reason, files in by_reason.items()
    ]


def _reason(stem: str, suffix: str, names: NameIndex) -> str:
    if suffix in ("", ".zip"):
        return "no sequence has such a name, and no results of this dataset are read from inside"
    if suffix not in RESULT_SUFFIXES:
        return f"results are read from {', '.join(RESULT_SUFFIXES)} files"
    if names.find(stem):
        return f"other files start with {names.prefix}, so these are another benchmark's"
    if names.find_prefix(stem):
        return "the name goes on after the sequence's, and must be <sequence>.txt"
    return "this copy of the dataset has no sequence of that name"


def _hint(files: list[str], reason: str, names: NameIndex) -> str:
    if len(files) == 1 and (close := get_close_matches(split_suffix(files[0])[0], names, 1, 0.7)):
        return f" (is it {close[0]}?)" if reason.startswith("this copy") else ""
    return ""
