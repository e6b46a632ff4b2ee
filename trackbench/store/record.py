"""How a set of results was made, and proof that each of its files is whole."""

import hashlib
import json
from collections.abc import Mapping
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any, TypeVar

import numpy as np

from trackbench.core.atomic import replacing
from trackbench.core.regions import Floats
from trackbench.core.sequence import Sequence
from trackbench.core.tracker import DECIMALS
from trackbench.core.trajectory import Trajectory
from trackbench.errors import TrackbenchError
from trackbench.store.formats import SECONDS_DECIMALS

FORMAT = 1


@dataclass(frozen=True)
class Footprint:
    """A tracker's source, weights and configuration with their SHA-256, and the files it writes."""

    inputs: Mapping[str, str] = field(default_factory=dict)
    outputs: list[str] = field(default_factory=list)

    def changes(self, now: "Footprint") -> list[str]:
        """The files that differ for a tracker that has just loaded.

        Contents are compared and not paths, so that a project can be moved.
        """
        before, loaded = set(self.inputs.values()), set(now.inputs.values())
        changed = {path for path, digest in now.inputs.items() if digest not in before}
        for path, digest in self.inputs.items():
            # It may be gone, or only get loaded once tracking is under way.
            has_moved = digest in loaded or not Path(path).parent.exists()
            is_elsewhere = has_moved and path not in now.inputs
            if not is_elsewhere and (now.inputs.get(path) or file_digest(Path(path))) != digest:
                changed.add(path)
        return sorted(changed - {*self.outputs, *now.outputs})

    def merged(self, later: "Footprint") -> "Footprint":
        """With the files that a run turned out to use."""
        outputs = {*self.outputs, *later.outputs}
        inputs = {
            k: v for k, v in sorted({**later.inputs, **self.inputs}.items()) if k not in outputs
        }
        for path in inputs.keys() & later.inputs.keys():
            if inputs[path] != later.inputs[path]:
                raise TrackbenchError(f"{path} changed during the run; restore it, or use --force")
        return Footprint(inputs, sorted(outputs))


@dataclass(frozen=True)
class Record:
    """One label's run of one experiment. A change to anything but `about` makes results stale."""

    tracker: str
    settings: Mapping[str, str]
    adapter: str
    device: str | None
    budget_ms: float | None
    repetitions: int
    files: Footprint
    about: Mapping[str, Any] = field(default_factory=dict)

    def changes(self, now: "Record") -> list[str]:
        """What differs in a new run, in words."""
        aspects = ("tracker", "settings", "adapter", "device", "budget_ms", "repetitions")
        pairs = {aspect: (getattr(self, aspect), getattr(now, aspect)) for aspect in aspects}
        return [
            *(f"{aspect} was {a}, and is {b}" for aspect, (a, b) in pairs.items() if a != b),
            *(f"{path} has changed" for path in self.files.changes(now.files)),
        ]


@dataclass(frozen=True)
class RunReceipt:
    """Digests of one run's regions and times, and what its files do not say."""

    regions: str
    seconds: str
    unanswered: int
    dropped: int | None
    batched_frames: int = 0
    batched_seconds: float = 0.0


@dataclass(frozen=True)
class Receipt:
    """The finished runs on one sequence, by number."""

    annotations: str
    runs: Mapping[int, RunReceipt] = field(default_factory=dict)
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
        if kind is Record:
            fields["files"] = Footprint(**fields["files"])
        else:
            fields["runs"] = {int(key): RunReceipt(**run) for key, run in fields["runs"].items()}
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
    return _numbers_digest(np.append(sequence.truth, [*absent, len(sequence)]), DECIMALS)


def trajectory_digest(trajectory: Trajectory) -> str:
    return _numbers_digest(np.append(trajectory.regions, trajectory.codes), DECIMALS)


def seconds_digest(seconds: Floats) -> str:
    return _numbers_digest(seconds, SECONDS_DECIMALS)


def _numbers_digest(values: Floats, decimals: int) -> str:
    """Of the values and not the text, so a file saved again with other line ends is the same."""
    units = np.nan_to_num(np.rint(values * 10**decimals), nan=-(2**62))
    return hashlib.sha256(units.astype("<i8").tobytes()).hexdigest()
