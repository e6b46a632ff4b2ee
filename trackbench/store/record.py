"""The record: how one label's results for one experiment were made."""

import json
import re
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
BUDGETS = {False: "fixed", True: "each sequence's frame time"}
FORMS = {False: "given by name", True: "given as an object"}

FONT_CACHE = re.compile(r"/fontlist-[^/]*\.json$")  # matplotlib's

Stored = TypeVar("Stored")


@dataclass(frozen=True)
class Record:
    """What decides a tracker's results, and holds no secret and no folder.

    Attributes:
        settings: The constructor's arguments, as `privacy.public_setting` gives them.
        resolved_settings: What the tracker chose by itself, such as its precision.
        about: When, and with which versions on which kind of machine, the latest run began.
        earlier: The same for runs before it, where that differs.
        protocol: Tells the experiment from others of its name.
        follows_frame_rate: Each sequence's frame rate set its budget.
        is_object: The tracker was handed over already built, so its state is unknown.
        unchecked: The sequences that were run after one of the tracker's files was edited, until
            it is known whether that mattered.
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
    protocol: str = ""
    follows_frame_rate: bool = False
    is_object: bool = False
    unchecked: list[str] = field(default_factory=list)

    def differences(self, now: "Record") -> list[str]:
        """Say what differs in another run, apart from the tracker's files."""
        aspects = ("tracker", "adapter", "device", "budget_ms", "repetitions", "convention")
        pairs: dict[str, tuple[object, ...]] = {
            aspect: (getattr(self, aspect), getattr(now, aspect)) for aspect in aspects
        }
        pairs["the run"] = tuple(f"under {protocol_text(one.protocol)}" for one in (self, now))
        pairs["the budget"] = tuple(BUDGETS[one.follows_frame_rate] for one in (self, now))
        pairs["the tracker"] = tuple(FORMS[one.is_object] for one in (self, now))
        for key in sorted(self.resolved_settings.keys() & now.resolved_settings.keys()):
            pairs[key] = self.resolved_settings[key], now.resolved_settings[key]
        found = [f"{aspect} was {a}, and is {b}" for aspect, (a, b) in pairs.items() if a != b]
        for key in sorted({*self.settings, *now.settings}):
            a, b = (record.settings.get(key, "not set") for record in (self, now))
            if readable(a) != readable(b):
                found.append(f"the setting {key} was {readable(a)}, and is {readable(b)}")
        return found + self.hidden_differences(now)

    def hidden_differences(self, now: "Record") -> list[str]:
        """Say which settings differ only in their digest, as a new key or a moved file does."""
        return [
            f"the setting {key} has another value"
            for key, value in self.settings.items()
            if (other := now.settings.get(key, value)) != value
            and readable(other) == readable(value)
        ]


def protocol_text(protocol: str) -> str:
    return f"the rules of {protocol}" if protocol else "the rules of OTB and of VOT until 2019"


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
        inputs = fields["files"].pop("inputs").items()
        fields["files"]["opened"] = {k: v for k, v in inputs if not FONT_CACHE.search(k)}
        fields["about"]["target"] = file_name(fields["about"].get("target", ""))
    fields["files"] = TrackerFiles(**fields["files"])
    return Record(**fields)
