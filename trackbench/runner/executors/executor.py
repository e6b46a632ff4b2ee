"""What an executor is asked, and what it answers. All of it can be sent to another process."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Protocol

from trackbench.core.tracker import Image
from trackbench.core.trajectory import Trajectory
from trackbench.experiment.job import Job
from trackbench.store.tracker_files import TrackerFiles


class Cancelled(Exception):
    """All work is stopping."""


@dataclass(frozen=True)
class TrackerInfo:
    """What a tracker turned out to be once it was loaded, and has used since.

    Attributes:
        device: The kind of device that it was given, if it takes one.
        resolved_settings: What it chose by itself.
        roots: The folders that the names of its `files` start from.
        environment: The versions in its interpreter, and the kind of machine.
        edited: The files that it may read again, and that were written since it was loaded.
    """

    name: str
    device: str | None
    is_deterministic: bool
    resolved_settings: dict[str, str]
    files: TrackerFiles
    roots: list[str]
    environment: dict[str, str]
    edited: list[str]


@dataclass(frozen=True)
class Outcome:
    """The runs that have ended, by their job's place in the list, and any score maps by frame."""

    trajectories: dict[int, Trajectory]
    tracker: TrackerInfo
    score_maps: dict[int, Image] = field(default_factory=dict)


def ignore_frame(frame: int) -> None:
    """Stand in for a function that is told of progress."""


class Executor(Protocol):
    """Somewhere to do jobs: one at a time, or as many as the tracker's batch."""

    def identify(self) -> TrackerInfo:
        """Load the tracker, if that has not been done, and describe it."""

    def reload(self) -> None:
        """Have the next job done in a new process, if this executor starts its own."""

    def run(self, jobs: list[Job], on_frame: Callable[[int], None] = ignore_frame) -> Outcome:
        """Work until at least one job ends. Given again, the others go on from where they were.

        `on_frame` is told now and then which frame the first job is on.
        """
