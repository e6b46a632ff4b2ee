"""The receipt: proof that one sequence's result files are whole, and of what they were made on."""

import hashlib
import os
import zlib
from collections.abc import Mapping
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

from trackbench.core.regions import Floats
from trackbench.core.sequence import Sequence
from trackbench.core.trajectory import DECIMALS, Counters, Trajectory
from trackbench.errors import TrackbenchError
from trackbench.experiment.experiment import Experiment
from trackbench.store.frame_values import SECONDS_DECIMALS
from trackbench.store.record import load_json, save_json

READ_BYTES = 2**20


@dataclass(frozen=True)
class RunReceipt:
    """The digests of the numbers in one run's files, its counters, and its start's `name`."""

    regions: str
    seconds: str
    counters: Counters
    confidences: str | None = None
    name: str | None = None


@dataclass(frozen=True)
class FramesDigest:
    """Tells whether a sequence's frames are the same.

    Attributes:
        stamps: A digest of the files' sizes and dates. While it holds, they need not be read.
        contents: A checksum of their bytes.
    """

    stamps: str
    contents: str


@dataclass(frozen=True)
class Receipt:
    """The finished runs on one sequence, by number. Format 1 knew nothing of the `frames`."""

    annotations: str
    runs: Mapping[int, RunReceipt] = field(default_factory=dict)
    is_complete: bool = False
    frames: FramesDigest | None = None
    protocol: str = ""


def save_receipt(path: Path, receipt: Receipt) -> None:
    fields = asdict(receipt)
    for run in fields["runs"].values():
        run.update(run.pop("counters"))
    save_json(path, fields)


def load_receipt(path: Path) -> Receipt | None:
    """Read a receipt of any format; None if it is missing or damaged."""
    return load_json(path, _receipt)


def _receipt(stated_format: int, fields: dict[str, Any]) -> Receipt:
    runs = {}
    for number, run in fields["runs"].items():
        regions, seconds = run.pop("regions"), run.pop("seconds")
        confidences, name = run.pop("confidences", None), run.pop("name", None)
        runs[int(number)] = RunReceipt(regions, seconds, Counters(**run), confidences, name)
    frames = FramesDigest(**fields["frames"]) if fields.get("frames") else None
    return Receipt(
        fields["annotations"], runs, fields["is_complete"], frames, fields.get("protocol", "")
    )


def frames_digest(sequence: Sequence, earlier: FramesDigest | None) -> FramesDigest:
    """Return the digest of a sequence's frames, which is the `earlier` one if none was touched."""
    try:
        files = sequence.source_files()
        stats = [(s.st_size, s.st_mtime_ns, s.st_ctime_ns) for s in map(os.stat, files)]
        stamps = hashlib.sha256(repr(stats).encode()).hexdigest()
        if earlier and earlier.stamps == stamps:
            return earlier
        return FramesDigest(stamps, _checksum(files, [size for size, _, _ in stats]))
    except OSError as error:
        raise TrackbenchError(f"cannot read a frame of {sequence.name}: {error}") from None


def _checksum(files: list[str], sizes: list[int]) -> str:
    checksum = 0
    for path, size in zip(files, sizes, strict=True):
        descriptor = os.open(path, os.O_RDONLY)  # A file object for each frame is slow.
        try:
            for done in range(0, size, READ_BYTES):
                checksum = zlib.crc32(os.read(descriptor, min(size - done, READ_BYTES)), checksum)
        finally:
            os.close(descriptor)
    return f"{sum(sizes)}-{checksum:08x}"


def annotations_digest(sequence: Sequence, experiment: Experiment) -> str:
    """Return a digest of all that a sequence's annotations decide about an experiment's runs."""
    absent = np.empty(0) if sequence.absent is None else np.flatnonzero(sequence.absent)
    more = sequence.fingerprint()
    if experiment.protocol and not experiment.repeats:
        starts = experiment.planned_starts(sequence)
        more += repr(
            [(int(one.frame), bool(one.is_backward), one.target) for one in starts]
        ).encode()
    if experiment.protocol and experiment.is_real_time:
        more += str(sequence.fps).encode()
    return _numbers_digest(np.append(sequence.truth, [*absent, len(sequence)]), DECIMALS, more)


def regions_digest(run: Trajectory) -> str:
    masks = run.masks.fingerprint() if run.masks else b""
    return _numbers_digest(np.append(run.regions, run.codes), DECIMALS, masks)


def seconds_digest(seconds: Floats) -> str:
    return _numbers_digest(seconds, SECONDS_DECIMALS)


def confidences_digest(confidences: Floats) -> str | None:
    if len(confidences) == 0:
        return None
    return hashlib.sha256(repr(confidences.tolist()).encode()).hexdigest()


def _numbers_digest(values: Floats, decimals: int, more: bytes = b"") -> str:
    """Digest the values and not the text, so that other line ends make no difference."""
    units = np.nan_to_num(np.rint(values * 10**decimals), nan=-(2**62))
    return hashlib.sha256(units.astype("<i8").tobytes() + more).hexdigest()
