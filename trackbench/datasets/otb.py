"""OTB's layout: `<video>/img/0001.jpg` and `<video>/groundtruth_rect.txt`, counted from one."""

import csv
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cache, partial
from pathlib import Path

from trackbench.core.frames import ImageFolder
from trackbench.core.names import NameIndex
from trackbench.core.sequence import Sequence
from trackbench.core.text_files import read_text
from trackbench.datasets import pysot_json
from trackbench.datasets.listing import Listing, read_truth, with_file

TIGER1_ROWS = 354
TIGER1_LEAD_IN = 5  # Official runs start on frame 6, the first in which the target is clear.


@dataclass(frozen=True)
class TargetFacts:
    """What the benchmark's authors say of a target. Ranges hold image numbers."""

    subsets: tuple[str, ...] = ()
    attributes: tuple[str, ...] = ()
    images: tuple[range, ...] = ()
    poor_starts: tuple[range, ...] = ()


@cache
def targets() -> dict[str, TargetFacts]:
    """Return the 100 targets of OTB-100."""
    table = Path(__file__).with_name("otb.csv").read_text(encoding="utf-8")
    return {
        row["name"]: TargetFacts(
            tuple(row["subsets"].split()),
            tuple(row["attributes"].split()),
            _ranges(row["images"]),
            _ranges(row["poor_starts"]),
        )
        for row in csv.DictReader(table.splitlines())
    }


def members(benchmark: str) -> list[str]:
    """Return the targets in `otb100`, `otb50` or `otb2013`."""
    return [name for name, facts in targets().items() if benchmark in ("otb100", *facts.subsets)]


def find_any(folder: Path) -> Listing:
    """List a folder in OTB's layout whose videos are not OTB's, whatever they are called."""
    return {name: partial(_load_any, name, path) for name, path in _truth_files(folder).items()}


def find(folder: Path) -> Listing:
    """List OTB's videos, under their official names."""
    official, found = NameIndex(targets()), {}
    for name, path in _truth_files(folder).items():
        # pysot needs a copy of a double target's folder for each target, such as `Jogging-1`.
        target = official.find(path.parent.name) or ""
        if target[-2:] in ("-1", "-2") and name != path.parent.name:
            if not name.endswith(target[-2:]):
                continue
            name = target
        found[official.find(name) or name] = path
    if not found and (listed := pysot_json.find(folder, origin=1)):
        named = {official.find(name) or name: load for name, load in listed.items()}
        return {name: partial(_from_json, name, load) for name, load in named.items() if load}
    return {name: partial(_load, name, path) for name, path in found.items()}


def _truth_files(folder: Path) -> dict[str, Path]:
    """Find each target's annotations. Those in `groundtruth_rect.2.txt` are `<video>-2`."""
    files = {}
    for path in with_file(folder, "groundtruth_rect*.txt"):
        number = path.stem.removeprefix("groundtruth_rect").lstrip(".")
        if not number:
            files[path.parent.name] = path
        elif number.isdigit() and read_text(path).strip():  # Human4's first file is empty.
            files[f"{path.parent.name}-{number}"] = path
    return files


def _load_any(name: str, path: Path) -> Sequence:
    frames = ImageFolder(path.parent / "img")
    return Sequence(name, read_truth(path, origin=1), frames, origin=1, truth_file=path)


def _load(name: str, path: Path) -> Sequence:
    truth, frames = read_truth(path, origin=1), ImageFolder(path.parent / "img")
    return _with_facts(Sequence(name, truth, frames, origin=1))


def _from_json(name: str, load: Callable[[], Sequence]) -> Sequence:
    return _with_facts(replace(load(), name=name))


def _with_facts(sequence: Sequence) -> Sequence:
    """Cut a target to its official frames, and add its attributes and poor starts."""
    name, truth, folder = sequence.name, sequence.truth, sequence.frames.path
    facts = targets().get(name, TargetFacts())
    skipped = TIGER1_LEAD_IN if (name, len(truth)) == ("Tiger1", TIGER1_ROWS) else 0
    frames, first = sequence.frames, 1
    if facts.images and len(facts.images[0]) == len(truth):
        first = facts.images[0].start
        frames = ImageFolder(folder, first, is_excerpt=True)
    elif name == "Tiger1" and len(truth) - skipped == TIGER1_ROWS - TIGER1_LEAD_IN:
        first = 1 + TIGER1_LEAD_IN
        frames = ImageFolder(folder, first)
    return replace(
        sequence,
        truth=truth[skipped:],
        frames=frames,
        attributes=facts.attributes,
        poor_starts=tuple(
            range(max(r.start - first, 0), r.stop - first) for r in facts.poor_starts
        ),
        lead_in=truth[:skipped],
    )


def _ranges(text: str) -> tuple[range, ...]:
    ends = (span.split("-") for span in text.split())
    return tuple(range(int(first), int(last) + 1) for first, last in ends)
