"""The plug-ins that installed packages declare as entry points."""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from importlib.metadata import EntryPoint

TRACKERS = "trackbench.trackers"
ADAPTERS = "trackbench.adapters"
BENCHMARKS = "trackbench.benchmarks"
TRAINERS = "trackbench.trainers"
COMMANDS = "trackbench.commands"


def registered(group: str) -> dict[str, "EntryPoint"]:
    """Return a group's plug-ins by name. None of them is imported."""
    from importlib.metadata import entry_points  # It would add a third to the time of `--help`.

    return {point.name: point for point in sorted(entry_points(group=group), key=lambda p: p.name)}
