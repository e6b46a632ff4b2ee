"""Run a tracker in a process of its own, so that a crash or a hang costs one sequence."""

import os
import signal
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Callable, Mapping
from contextlib import ExitStack, suppress
from itertools import takewhile
from multiprocessing.connection import Pipe
from typing import Any

from trackbench.errors import TrackbenchError, TrackerError
from trackbench.runner.jobs import Identity, Job, Launch, Outcome
from trackbench.runner.worker import Pulse

POLL_SECONDS = 0.05
LOADING_SECONDS = 60  # at least: importing torch can outlast a tight limit on calls
PARTING_SECONDS = 2


class Cancelled(Exception):
    """The run as a whole is stopping."""


class Isolated:
    """A worker process, started on first use and again after any fault."""

    def __init__(
        self, launch: Launch, environment: Mapping[str, str], stop: threading.Event
    ) -> None:
        self._launch, self._environment, self._stop = launch, environment, stop
        self._identity: Identity | None = None
        self._is_started = False
        self._cleanup = ExitStack()

    def identify(self) -> Identity:
        if self._identity is None:
            self.start()
            self._identity = self._ask(self._launch, None, lambda frame: None)
        assert self._identity is not None
        return self._identity

    def run(self, jobs: list[Job], on_frame: Callable[[int], None] = lambda frame: None) -> Outcome:
        self.identify()
        outcome: Outcome = self._ask(jobs, " or ".join(job.sequence.name for job in jobs), on_frame)
        return outcome

    def close(self) -> None:
        """Let an idle worker finish by itself, so that the tracker's own files are flushed."""
        try:
            if self._identity is not None:
                with suppress(OSError, subprocess.TimeoutExpired):
                    self._connection.send(None)
                    self._process.wait(PARTING_SECONDS)
        finally:
            self._kill()

    def start(self) -> None:
        """Have Python start up in the background. The tracker is not loaded until it is needed."""
        if self._is_started:
            return
        keep = self._cleanup.enter_context
        self._connection, far_end = Pipe()
        keep(self._connection)
        lifeline, our_end = os.pipe()
        self._cleanup.callback(os.close, our_end)
        shared, self._crash_log = (keep(tempfile.TemporaryFile()) for _ in range(2))  # noqa: SIM115
        self._pulse = Pulse(shared.fileno())
        descriptors = (far_end.fileno(), lifeline, shared.fileno(), self._crash_log.fileno())
        try:
            self._process = subprocess.Popen(
                # -P: files in the user's folder must not shadow the toolkit's own imports.
                [sys.executable, "-uPm", "trackbench.runner.worker", *map(str, descriptors)],
                stdin=subprocess.DEVNULL,
                stdout=2,
                cwd=self._launch.folder,
                env={**os.environ, **self._environment},
                pass_fds=descriptors,
                start_new_session=True,
            )
        finally:
            far_end.close()
            os.close(lifeline)
        self._cleanup.callback(_kill_group, self._process)
        self._is_started = True

    def _kill(self) -> None:
        self._identity, self._is_started = None, False
        self._cleanup.close()

    def _ask(self, request: object, sequence: str | None, on_frame: Callable[[int], None]) -> Any:
        self._pulse.show(-1, time.monotonic())  # Until its first call, a tracker is loading.
        try:
            self._connection.send(request)
            while not self._connection.poll(POLL_SECONDS):
                frame, since = self._pulse.read()
                on_frame(frame)
                if self._stop.is_set():
                    raise Cancelled
                if self._process.poll() is not None and not self._connection.poll():
                    raise EOFError  # A child of the tracker can keep the pipe open.
                limit = max(self._launch.timeout_seconds, LOADING_SECONDS if frame < 0 else 0)
                if since and time.monotonic() - since > limit:
                    self._process.send_signal(signal.SIGABRT)  # It answers with a traceback.
                    raise self._fault(sequence, f"timed out after {limit:g} s (--timeout)")
            reply = self._connection.recv()
            if isinstance(reply, TrackbenchError):
                raise reply
            return reply
        except BaseException as error:
            fault = (
                self._fault(sequence) if isinstance(error, EOFError | ConnectionError) else error
            )
            self._kill()
            raise fault from None

    def _fault(self, sequence: str | None, what: str | None = None) -> TrackerError:
        """What became of the worker, where, and with Python's last traceback if it left one."""
        with suppress(subprocess.TimeoutExpired):
            self._process.wait(PARTING_SECONDS)
        status = self._process.returncode or 0
        what = what or (
            f"crashed with signal {-status} ({signal.strsignal(-status)})"
            if status < 0
            else f"ended its process with status {status}"
        )
        frame, _ = self._pulse.read()
        place = f"{sequence}, frame {frame + 1}" if frame >= 0 else "while loading"
        self._crash_log.seek(0)
        lines = self._crash_log.read().decode(errors="replace").splitlines()
        calls = [line for line in lines if line.startswith("  File")]
        own = takewhile(
            lambda line: f"{os.sep}trackbench{os.sep}experiment{os.sep}" not in line, calls
        )
        stack = ["Traceback (most recent call last):", *reversed(list(own))] if calls else []
        return TrackerError("\n".join([f"{place}: the tracker {what}", *stack]))


def _kill_group(process: subprocess.Popen[bytes]) -> None:
    with suppress(ProcessLookupError, PermissionError):
        os.killpg(process.pid, signal.SIGKILL)
    process.wait()
