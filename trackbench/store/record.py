"""The record: how one label's results for one experiment were made."""

import json
from collections.abc import Callable, Mapping
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path
from typing import Any, TypeVar

from trackbench.core.atomic import replacing
from trackbench.errors import TrackbenchError
from trackbench.experiment.conventions import OFFICIAL
from trackbench.store.privacy import file_name, public_setting, readable
from trackbench.store.tracker_files import TrackerFiles

FORMAT = 2

Stored = TypeVar("Stored")


@dataclass(frozen=True)
class Record:
    """What decides a tracker's results, and holds no secret and no folder.

    Attributes:
        settings: The constructor's arguments, as `privacy.public_setting` gives them.
        resolved_settings: What the tracker chose by itself, such as its precision.
        about: When, and with which versions on which kind of machine, the latest run began.
        earlier: The same for runs before it, where that differs.
    """

    tracker: str
    settings: Mapping[str, str]
    adapter: str
    device: str | None
    budget_ms: float | None
    repetitions: int
    files: TrackerFiles
    about: Mapping[str, Any] = field(default_factory=dict)
    convention: str = OFFICIAL
    resolved_settings: Mapping[str, str] = field(default_factory=dict)
    earlier: list[Mapping[str, Any]] = field(default_factory=list)

    def differences(self, now: "Record") -> list[str]:
        """Say what differs in another run, apart from the tracker's files."""
        aspects = ("tracker", "adapter", "device", "budget_ms", "repetitions", "convention")
        pairs = {aspect: (getattr(self, aspect), getattr(now, aspect)) for aspect in aspects}
        for key in sorted(self.resolved_settings.keys() & now.resolved_settings.keys()):
            pairs[key] = self.resolved_settings[key], now.resolved_settings[key]
        found = [f"{aspect} was {a}, and is {b}" for aspect, (a, b) in pairs.items() if a != b]
        for key in sorted({*self.settings, *now.settings}):
            a, b = (record.settings.get(key, "not set") for record in (self, now))
            if readable(a) != readable(b):
                found.append(f"the setting {key} was {readable(a)}, and is {readable(b)}")
            elif a != b:
                found.append(f"the setting {key} has another value")
        return found


def save_record(path: Path, record: Record) -> None:
    save_json(path, asdict(replace(record, files=record.files.without_folders())))


def load_record(path: Path) -> Record | None:
    """Read a record of any format; None if it is missing or damaged."""
    return load_json(path, _record)


def save_json(path: Path, fields: Mapping[str, Any]) -> None:
    with replacing(path) as draft:
        draft.write_text(json.dumps({"format": FORMAT, **fields}, indent=1) + "\n")


def load_json(path: Path, build: Callable[[int, dict[str, Any]], Stored]) -> Stored | None:
    """Build a value from a file's format and fields; None if the file is missing or damaged."""
    try:
        fields = json.loads(path.read_bytes())
        if (stated := fields.pop("format")) > FORMAT:
            raise TrackbenchError(f"{path} is from a newer trackbench; upgrade to read it")
        return build(stated, fields)
    except (FileNotFoundError, ValueError, KeyError, TypeError, AttributeError):
        return None


def _record(stated_format: int, fields: dict[str, Any]) -> Record:
    if stated_format == 1:
        # It held settings in clear, and under `inputs` every file that might matter.
        fields["settings"] = {k: public_setting(k, v) for k, v in fields["settings"].items()}
        fields["files"]["opened"] = fields["files"].pop("inputs")
        fields["about"]["target"] = file_name(fields["about"].get("target", ""))
    fields["files"] = TrackerFiles(**fields["files"])
    return Record(**fields)
