"""What an executor is asked to do, and what it answers. All of it can be sent to a process."""

import random
import sys
import zlib
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Protocol

import numpy as np

from trackbench.core.sequence import Sequence
from trackbench.core.tracker import Tracker
from trackbench.core.trajectory import Trajectory
from trackbench.errors import TrackbenchError
from trackbench.experiment.calls import track
from trackbench.experiment.clock import Clock
from trackbench.experiment.protocols import Experiment
from trackbench.experiment.starts import Start
from trackbench.plugins.factory import TrackerSpec
from trackbench.store.record import Footprint

DEFAULT_TIMEOUT_SECONDS = 600.0


@dataclass(frozen=True)
class Launch:
    """How to start a tracker. Relative paths in `spec` start from `folder`.

    `batch` is how many jobs it does at once. That decides no result, so it is not a setting.
    """

    spec: TrackerSpec
    device: str = "auto"
    timeout_seconds: float = DEFAULT_TIMEOUT_SECONDS
    batch: int = 1
    folder: Path = field(default_factory=Path.cwd)

    def __post_init__(self) -> None:
        if not (isinstance(self.batch, int) and self.batch >= 1):
            raise TrackbenchError(f"a batch is a whole number from 1 up, not {self.batch!r}")


@dataclass(frozen=True)
class Job:
    """One run on one sequence, numbered from 1."""

    sequence: Sequence
    experiment: Experiment
    number: int

    @property
    def seed(self) -> int:
        """From the sequence and the run alone, so that order and parallelism change nothing."""
        return zlib.crc32(f"{self.sequence.name}/{self.number}".encode()) >> 1

    @property
    def start(self) -> Start:
        return self.experiment.starts(self.sequence)[self.number - 1]

    def run(self, tracker: Tracker, clock: Clock) -> Trajectory:
        seed_globals(self.seed)
        return track(tracker, self.sequence, self.experiment, self.start, clock)


@dataclass(frozen=True)
class Identity:
    """What a tracker turned out to be once it was loaded."""

    name: str
    device: str | None
    is_deterministic: bool
    files: Footprint
    environment: dict[str, str]


@dataclass(frozen=True)
class Outcome:
    """The jobs that have ended, by their place in the list that was given."""

    trajectories: dict[int, Trajectory]
    files: Footprint


class Executor(Protocol):
    """Somewhere to do jobs: one at a time, or as many as the launch's `batch`."""

    def identify(self) -> Identity: ...

    def run(self, jobs: list[Job], on_frame: Callable[[int], None]) -> Outcome:
        """Work until at least one job ends. Given again, the others go on from where they were.

        `on_frame` is told now and then how far the first job is.
        """


def seed_globals(seed: int) -> None:
    """Seed the generators that a tracker may draw from without being handed one."""
    random.seed(seed)
    np.random.seed(seed)  # noqa: NPY002
    if torch := sys.modules.get("torch"):
        torch.manual_seed(seed)
    if cv2 := sys.modules.get("cv2"):
        cv2.setRNGSeed(seed)
