"""A loaded tracker that does jobs. Every way of running ends up here."""

import os
import platform
import sys
import traceback
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager, redirect_stdout
from pathlib import Path
from typing import cast

from trackbench.core.tracker import BatchTracker, Tracker
from trackbench.core.trajectory import Trajectory
from trackbench.errors import TrackbenchError, TrackerError
from trackbench.experiment.batch import Batch
from trackbench.experiment.calls import Run
from trackbench.experiment.clock import Clock, Stopwatch
from trackbench.plugins.factory import Factory
from trackbench.runner import devices
from trackbench.runner.footprint import Watcher
from trackbench.runner.jobs import Identity, Job, Launch, Outcome, seed_globals


class Host:
    """Runs the tracker in this process.

    It is built once, unless its constructor takes a `seed`: a generator made from that would
    carry on from one sequence into the next, so such a tracker is built for every run.
    """

    def __init__(self, launch: Launch, clock: Clock | None = None) -> None:
        self._clock = clock or Stopwatch()
        self._watcher = watcher = Watcher()
        with self._tracker_code():
            self._factory = factory = Factory(launch.spec, launch.batch)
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
        is_batched = launch.batch > 1
        self._batch = Batch(cast(BatchTracker, self.tracker), self._clock) if is_batched else None
        self._under_way: dict[tuple[str, int], Run] = {}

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

    def run(self, jobs: list[Job], on_frame: Callable[[int], None] = lambda frame: None) -> Outcome:
        if "seed" in self._factory.parameters:
            with self._tracker_code():
                self.close()
                self.tracker = self._build(jobs[0].seed)
        with self._watcher.watching(is_loading=False), redirect_stdout(sys.stderr):
            if self._batch:
                ended = self._advance(self._batch, jobs)
            else:
                ended = {0: jobs[0].run(self.tracker, self._clock)}
        return Outcome(ended, self._watcher.footprint())

    def close(self) -> None:
        """The results are safe by now, so a fault in the tracker's `close` is only a warning."""
        try:
            getattr(self.tracker, "close", lambda: None)()
        except Exception as error:
            warnings.warn(f"the tracker's close() raised {error!r}", stacklevel=1)

    def _advance(self, batch: Batch, jobs: list[Job]) -> dict[int, Trajectory]:
        earlier, self._under_way = self._under_way, {}  # After a fault, every job starts afresh.
        keys = [(job.sequence.name, job.number) for job in jobs]
        runs = [
            earlier.get(key) or Run(self.tracker, job.sequence, job.experiment, job.start)
            for key, job in zip(keys, jobs, strict=True)
        ]
        ended = batch.advance(runs)
        self._under_way = {keys[i]: run for i, run in enumerate(runs) if i not in ended}
        return ended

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
