"""How a run was made, without what should not leave the machine: folders and secrets."""

import re
from pathlib import PureWindowsPath

from trackbench.report.leaderboard import budget_text
from trackbench.store.record import Record

HIDDEN = "(hidden)"
SECRET_NAME = re.compile(r"key|token|secret|pass|pwd|auth|cred|login|user|cookie", re.IGNORECASE)
NUMBERS = re.compile(r"[-+\d.e, ()\[\]]{0,60}")
WORD = re.compile(r"[\w.+-]{1,15}", re.ASCII)  # too short for an access token
FILE = re.compile(r"(?:[A-Z]:)?[\w~./\\ -]+\.[a-z][a-z\d]{0,11}")
DIGEST_CHARACTERS = 12


def facts(record: Record) -> dict[str, str]:
    about = {key: str(value) for key, value in record.about.items()}
    settings = (f"{key}={_setting(key, value)}" for key, value in record.settings.items())
    found = {
        "Tracker": f"{record.tracker}, as {_file_name(about.pop('target', record.tracker))}",
        "Settings": ", ".join(settings) or "the defaults",
        "Adapter": record.adapter,
        "Device": record.device,
        "Budget": record.budget_ms and budget_text(record.budget_ms),
        "Repetitions": f"at most {record.repetitions}" if record.repetitions > 1 else "1",
        "Started": about.pop("started", None),
        "Platform": about.pop("platform", None),
        "Versions": ", ".join(f"{name} {version}" for name, version in about.items()),
    }
    return {name: str(value) for name, value in found.items() if value}


def files(record: Record) -> list[tuple[str, str]]:
    """The names of the source and weights, and the start of their SHA-256."""
    inputs = record.files.inputs.items()
    return [(_file_name(path), digest[:DIGEST_CHARACTERS]) for path, digest in inputs]


def _setting(key: str, value: str) -> str:
    """Only what is known to be harmless: a command or an address can hold anything."""
    if SECRET_NAME.search(key):
        return HIDDEN
    if NUMBERS.fullmatch(value) or WORD.fullmatch(value):
        return value
    return _file_name(value) if FILE.fullmatch(value) and " -" not in value else HIDDEN


def _file_name(path: str) -> str:
    return PureWindowsPath(path).name  # which splits at both kinds of slash
