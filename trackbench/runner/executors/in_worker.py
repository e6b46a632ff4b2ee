"""Do jobs in a process of their own, so that a crash or a hang costs one sequence."""

import os
import sys
import threading
import time
from collections.abc import Callable, Mapping
from typing import Any

from trackbench.errors import TrackbenchError, TrackerError
from trackbench.experiment.job import Job
from trackbench.plugins.child_process import LOADING_SECONDS, ChildProcess
from trackbench.plugins.config import TrackerConfig
from trackbench.runner.executors.executor import Cancelled, Outcome, TrackerInfo, ignore_frame
from trackbench.runner.executors.worker import Heartbeat

# -P: files in the user's folder must not shadow the toolkit's own imports.
COMMAND = [sys.executable, "-uPm", "trackbench.runner.executors.worker"]


class SubprocessExecutor:
    """A worker process, which is started on first use and again after any fault."""

    def __init__(
        self, config: TrackerConfig, environment: Mapping[str, str], stop: threading.Event
    ) -> None:
        self._config, self._environment, self._stop = config.expanded(), environment, stop
        self._worker: ChildProcess | None = None
        self._tracker: TrackerInfo | None = None

    def start(self) -> ChildProcess:
        """Have Python start up in the background. The tracker is not loaded until it is needed."""
        if self._worker is None:
            environment = {**os.environ, **self._environment}
            self._worker = ChildProcess(COMMAND, environment, self._config.folder, leads_group=True)
            self._heartbeat = Heartbeat(self._worker.shared)
        return self._worker

    def identify(self) -> TrackerInfo:
        if self._tracker is None:
            config = self._config
            request = config.plan(), config.python, config.timeout_seconds
            self._tracker = self._ask(request, "", ignore_frame)
        assert self._tracker is not None
        return self._tracker

    def reload(self) -> None:
        self.close()

    def run(self, jobs: list[Job], on_frame: Callable[[int], None] = ignore_frame) -> Outcome:
        self.identify()
        outcome: Outcome = self._ask(jobs, " or ".join(job.sequence.name for job in jobs), on_frame)
        return outcome

    def close(self) -> None:
        if self._worker and self._tracker:
            self._worker.close()
        elif self._worker:
            self._worker.kill()
        self._worker = self._tracker = None

    def _ask(self, request: object, sequence: str, on_frame: Callable[[int], None]) -> Any:
        worker = self.start()
        self._heartbeat.show(-1, time.monotonic())  # Until its first call, a tracker is loading.

        def while_waiting() -> None:
            frame, since = self._heartbeat.read()
            on_frame(frame)
            if self._stop.is_set():
                raise Cancelled
            limit = max(self._config.timeout_seconds, LOADING_SECONDS if frame < 0 else 0)
            # A tracker in its own interpreter is timed out by the worker, which has its traceback.
            if since and time.monotonic() - since > limit and not self._config.python:
                raise worker.time_out(limit)

        try:
            try:
                reply = worker.ask(request, while_waiting)
            except TrackerError as error:
                frame, _ = self._heartbeat.read()
                place = f"{sequence}, frame {frame + 1}" if frame >= 0 else "while loading"
                raise TrackerError(f"{place}: {error}") from None
            if isinstance(reply, TrackbenchError):
                raise reply
        except BaseException:
            self._tracker = None
            self.close()
            raise
        return reply
