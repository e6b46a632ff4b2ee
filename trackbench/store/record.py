"""How a set of results was made, and proof that each of its files is whole."""

import hashlib
import json
from collections.abc import Mapping
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path
from typing import Any, TypeVar

import numpy as np

from trackbench.atomic import replacing
from trackbench.errors import TrackbenchError
from trackbench.regions import Floats
from trackbench.sequence import Sequence
from trackbench.tracker import DECIMALS
from trackbench.trajectory import Trajectory

FORMAT = 1

Footprint = Mapping[str, str | None]
"""SHA-256 by path of a tracker's source, weights and configuration; None for files it writes."""


@dataclass(frozen=True)
class Record:
    """One label's run of one experiment. A change to anything but `about` makes results stale."""

    tracker: str
    settings: Mapping[str, str]
    adapter: str
    device: str | None
    budget_ms: float | None
    repetitions: int
    files: Footprint = field(default_factory=dict)
    about: Mapping[str, Any] = field(default_factory=dict)

    def changes(self, now: "Record") -> list[str]:
        """What differs in a new run, in words."""
        aspects = ("tracker", "settings", "adapter", "device", "budget_ms", "repetitions")
        pairs = {aspect: (getattr(self, aspect), getattr(now, aspect)) for aspect in aspects}
        known = set(self.files.values())  # by content, so that a project can be moved
        files = [
            path
            for path, digest in now.files.items()
            if digest and self.files.get(path, "") is not None and digest not in known
        ]
        # Files that are only loaded once tracking is under way are not in `now` yet.
        files += [
            path
            for path, digest in self.files.items()
            if digest and path not in now.files and file_digest(Path(path)) not in (digest, None)
        ]
        return [
            *(f"{aspect} was {a}, and is {b}" for aspect, (a, b) in pairs.items() if a != b),
            *(f"{path} has changed" for path in files),
        ]

    def including(self, files: Footprint) -> "Record":
        """This record with the files that a run turned out to use."""
        merged = dict(self.files)
        for path, digest in files.items():
            if digest and merged.get(path) not in (digest, None):
                raise TrackbenchError(f"{path} changed during the run; restore it, or use --force")
            merged[path] = digest and merged.get(path, digest)
        return replace(self, files=merged)


@dataclass(frozen=True)
class Receipt:
    """The finished runs on one sequence, by number: each one's digests and counts."""

    annotations: str
    runs: Mapping[str, Mapping[str, Any]] = field(default_factory=dict)
    is_complete: bool = False


Stored = TypeVar("Stored", Record, Receipt)


def save(path: Path, value: Record | Receipt) -> None:
    with replacing(path) as draft:
        draft.write_text(json.dumps({"format": FORMAT, **asdict(value)}, indent=1) + "\n")


def load(path: Path, kind: type[Stored]) -> Stored | None:
    """None if the file is missing or damaged."""
    try:
        fields = json.loads(path.read_bytes())
        if fields.pop("format") > FORMAT:
            raise TrackbenchError(f"{path} is from a newer trackbench; upgrade to read it")
        return kind(**fields)
    except (FileNotFoundError, ValueError, KeyError, TypeError, AttributeError):
        return None


def file_digest(path: Path) -> str | None:
    try:
        with path.open("rb") as file:
            return hashlib.file_digest(file, "sha256").hexdigest()
    except OSError:
        return None


def annotations_digest(sequence: Sequence) -> str:
    absent = np.empty(0) if sequence.absent is None else np.flatnonzero(sequence.absent)
    return _numbers_digest(np.append(sequence.truth, absent), DECIMALS)


def trajectory_digest(trajectory: Trajectory) -> str:
    return _numbers_digest(np.append(trajectory.regions, trajectory.codes), DECIMALS)


def seconds_digest(seconds: Floats) -> str:
    return _numbers_digest(seconds, 9)


def _numbers_digest(values: Floats, decimals: int) -> str:
    """Of the values and not the text, so a file saved again with other line ends is the same."""
    units = np.rint(values[~np.isnan(values)] * 10**decimals)
    return hashlib.sha256(units.astype("<i8").tobytes()).hexdigest()
