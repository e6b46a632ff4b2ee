"""Describe how a tracker's results were made."""

from trackbench.evaluation.leaderboard import budget_text
from trackbench.experiment.conventions import OFFICIAL
from trackbench.store.privacy import file_name, readable
from trackbench.store.record import Record

DIGEST_CHARACTERS = 12


def facts(record: Record) -> dict[str, str]:
    """Return a record in words, by heading."""
    about = {key: str(value) for key, value in record.about.items()}
    settings = (f"{key}={readable(value)}" for key, value in record.settings.items())
    resolved = (f"{key}={value}" for key, value in record.resolved_settings.items())
    earlier = (
        " ".join(filter(None, map(one.get, ("started", "accepted")))) for one in record.earlier
    )
    found = {
        "Tracker": f"{record.tracker}, as {about.pop('target', record.tracker)}",
        "Settings": ", ".join(settings) or "the defaults",
        "Its own choices": ", ".join(resolved),
        "Adapter": record.adapter,
        "First box": None if record.convention == OFFICIAL else f"as {record.convention} gives it",
        "Device": record.device,
        "Budget": record.budget_ms and budget_text(record.budget_ms),
        "Repetitions": f"at most {record.repetitions}" if record.repetitions > 1 else "1",
        "Started": about.pop("started", None),
        "Continues runs of": "; ".join(earlier),
        "Accepted": about.pop("accepted", None),
        "Platform": about.pop("platform", None),
        "Processor": about.pop("processor", None),
        "Threads": about.pop("threads", None),
        "Versions": ", ".join(f"{name} {version}" for name, version in about.items()),
    }
    return {name: str(value) for name, value in found.items() if value}


def files(record: Record) -> list[tuple[str, str]]:
    """Return the names of the tracker's files, and the start of their SHA-256."""
    digests = record.files.digests.items()
    return [(file_name(name), digest[:DIGEST_CHARACTERS]) for name, digest in digests]
