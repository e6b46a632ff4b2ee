"""A loaded tracker that does jobs. Every way of running ends up here."""

import os
import platform
import random
import sys
import traceback
import warnings
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager, redirect_stdout
from dataclasses import dataclass, field
from pathlib import Path
from typing import Protocol

import numpy as np

from trackbench.core.sequence import Sequence
from trackbench.core.tracker import Tracker
from trackbench.core.trajectory import Trajectory
from trackbench.errors import TrackbenchError, TrackerError
from trackbench.experiment.calls import track
from trackbench.experiment.clock import Clock, Stopwatch
from trackbench.experiment.protocols import Experiment
from trackbench.plugins import Factory, TrackerSpec
from trackbench.runner import devices
from trackbench.runner.footprint import Watcher
from trackbench.store.record import Footprint

DEFAULT_TIMEOUT_SECONDS = 600.0


@dataclass(frozen=True)
class Launch:
    """How to start a tracker. Relative paths in `spec` start from `folder`."""

    spec: TrackerSpec
    device: str = "auto"
    timeout_seconds: float = DEFAULT_TIMEOUT_SECONDS
    folder: Path = field(default_factory=Path.cwd)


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

    def run(self, tracker: Tracker, clock: Clock) -> Trajectory:
        seed_globals(self.seed)
        start = self.experiment.starts(self.sequence)[self.number - 1]
        return track(tracker, self.sequence, self.experiment, start, clock)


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
    trajectory: Trajectory
    files: Footprint


class Executor(Protocol):
    """Somewhere to do jobs, one at a time."""

    def identify(self) -> Identity: ...

    def run(self, job: Job, on_frame: Callable[[int], None]) -> Outcome:
        """`on_frame` is told now and then how far the job is."""

    def close(self) -> None: ...


class Host:
    """Runs the tracker in this process.

    It is built once, unless its constructor takes a `seed`: a generator made from that would
    carry on from one sequence into the next, so such a tracker is built for every run.
    """

    def __init__(self, launch: Launch, clock: Clock | None = None) -> None:
        self._clock = clock or Stopwatch()
        self._watcher = watcher = Watcher()
        with self._tracker_code():
            self._factory = factory = Factory(launch.spec)
            self._device = devices.resolve(launch.device)
            defaults = {name: one.default for name, one in factory.parameters.items()}
            watcher.own(factory.maker.__module__)
            watcher.name(defaults | factory.arguments)
            self.tracker = self._build(seed=0)
        for holder in (sys.modules[factory.maker.__module__], factory.maker, self.tracker):
            watcher.name(getattr(holder, "__dict__", {}))
        watcher.include(getattr(self.tracker, "source_files", []))
        for path, text in getattr(self.tracker, "source_excerpts", {}).items():
            watcher.excerpt(path, text)

    def identify(self) -> Identity:
        libraries = {name: sys.modules.get(name) for name in ("numpy", "cv2", "torch")}
        return Identity(
            getattr(self._factory.maker, "__qualname__", "tracker"),
            self._device.partition(":")[0] if "device" in self._factory.parameters else None,
            bool(getattr(self.tracker, "deterministic", False)),
            self._watcher.footprint(),
            {"python": platform.python_version(), "platform": platform.platform()}
            | {name: str(module.__version__) for name, module in libraries.items() if module},
        )

    def run(self, job: Job, on_frame: Callable[[int], None] = lambda frame: None) -> Outcome:
        if "seed" in self._factory.parameters:
            with self._tracker_code():
                self.close()
                self.tracker = self._build(job.seed)
        with self._watcher.watching(is_loading=False), redirect_stdout(sys.stderr):
            trajectory = job.run(self.tracker, self._clock)
        return Outcome(trajectory, self._watcher.footprint())

    def close(self) -> None:
        """The results are safe by now, so a fault in the tracker's `close` is only a warning."""
        try:
            getattr(self.tracker, "close", lambda: None)()
        except Exception as error:
            warnings.warn(f"the tracker's close() raised {error!r}", stacklevel=1)

    def _build(self, seed: int) -> Tracker:
        seed_globals(seed)
        return self._factory.build(device=self._device, seed=seed)

    @contextmanager
    def _tracker_code(self) -> Iterator[None]:
        """Standard output is for scores, so what a tracker prints goes to standard error."""
        try:
            with self._watcher.watching(is_loading=True), redirect_stdout(sys.stderr):
                yield
        except TrackbenchError:
            raise
        except (Exception, SystemExit) as error:
            report = traceback.TracebackException.from_exception(error)
            toolkit = f"{Path(__file__).parents[1]}{os.sep}"
            report.stack[:] = [
                frame for frame in report.stack[1:] if not frame.filename.startswith(toolkit)
            ]
            raise TrackerError("the tracker failed to load\n" + "".join(report.format())) from error


def seed_globals(seed: int) -> None:
    """Seed the generators that a tracker may draw from without being handed one."""
    random.seed(seed)
    np.random.seed(seed)  # noqa: NPY002
    if torch := sys.modules.get("torch"):
        torch.manual_seed(seed)
    if cv2 := sys.modules.get("cv2"):
        cv2.setRNGSeed(seed)
