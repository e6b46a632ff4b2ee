"""A process that runs a tracker's code, and what to say if it crashes or hangs."""

import os
import signal
import socket
import subprocess
import tempfile
from collections.abc import Callable, Mapping
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import Any

from trackbench.errors import TrackerError
from trackbench.plugins.portable.channel import Channel, SharedBytes
from trackbench.plugins.portable.watcher import TOOLKIT_FOLDER

POLL_SECONDS = 0.05
LOADING_SECONDS = 60  # at least: importing torch can outlast a tight limit on calls
PARTING_SECONDS = 2


class ChildProcess:
    """Starts a command that calls `portable.channel.begin_as_child`, and asks it things.

    If it `leads_group`, the processes that it starts end with it.
    """

    def __init__(
        self, command: list[str], environment: Mapping[str, str], folder: Path, leads_group: bool
    ) -> None:
        self._leads_group = leads_group
        with ExitStack() as cleanup, ExitStack() as far_ends:
            near, far = socket.socketpair()
            parent_pipe, our_end = os.pipe()
            cleanup.enter_context(near)
            cleanup.callback(os.close, our_end)
            far_ends.enter_context(far)
            far_ends.callback(os.close, parent_pipe)
            shared = _memory_file()
            cleanup.callback(os.close, shared)
            self._crash_log = cleanup.enter_context(tempfile.TemporaryFile())
            descriptors = (far.fileno(), parent_pipe, shared, self._crash_log.fileno())
            self._process = subprocess.Popen(
                [*command, *map(str, descriptors)],
                stdin=subprocess.DEVNULL if leads_group else None,
                stdout=2,  # Standard output is for scores.
                cwd=folder,
                env=environment,
                pass_fds=descriptors,
                start_new_session=leads_group,
            )
            self._channel, self.shared = Channel(near.fileno()), SharedBytes(shared)
            self._cleanup = cleanup.pop_all()

    def ask(self, request: object, while_waiting: Callable[[], None]) -> Any:
        """Send a request and return the reply. `while_waiting` is called often, and may raise.

        Raises:
            TrackerError: The process has ended.
        """
        try:
            self._channel.send(request)
            while not self._channel.wait(POLL_SECONDS):
                while_waiting()
                if self._process.poll() is not None and not self._channel.wait(0):
                    raise EOFError  # A child of the tracker can keep the socket open.
            return self._channel.receive()
        except (EOFError, ConnectionError):
            raise self._fault() from None

    def time_out(self, limit_seconds: float) -> TrackerError:
        """Stop a process that hangs, and return an error that says where it was."""
        self._process.send_signal(signal.SIGABRT)  # It answers with a traceback.
        return self._fault(f"timed out after {limit_seconds:g} s (--timeout)")

    def close(self) -> None:
        """Let an idle process finish by itself, so that the tracker's own files are flushed."""
        try:
            with suppress(OSError, subprocess.TimeoutExpired):
                self._channel.send(None)
                self._process.wait(PARTING_SECONDS)
        finally:
            self.kill()

    def kill(self) -> None:
        with suppress(ProcessLookupError, PermissionError):
            if self._leads_group:
                os.killpg(self._process.pid, signal.SIGKILL)
            self._process.kill()
        self._process.wait()
        self._cleanup.close()

    def _fault(self, what: str | None = None) -> TrackerError:
        """Say what became of the process, with Python's last traceback if it left one."""
        with suppress(subprocess.TimeoutExpired):
            self._process.wait(PARTING_SECONDS)
        status = self._process.returncode or 0
        self._crash_log.seek(0)
        log = self._crash_log.read().decode(errors="replace")
        if log and not log.startswith("Fatal Python error"):  # It left a message of its own.
            return TrackerError(f"the tracker's interpreter {log}")
        if what is None and status < 0:
            what = f"crashed with signal {-status} ({signal.strsignal(-status)})"
        lines = [f"the tracker {what or f'ended its process with status {status}'}"]
        calls = [line for line in log.splitlines() if line.startswith("  File")]
        if own := [call for call in calls if TOOLKIT_FOLDER not in call and "<frozen" not in call]:
            lines += ["Traceback (most recent call last):", *reversed(own)]
        return TrackerError("\n".join(lines))


def _memory_file() -> int:
    """Return the descriptor of a nameless file, which on Linux never touches a disk."""
    if hasattr(os, "memfd_create"):
        return os.memfd_create("trackbench")
    with tempfile.TemporaryFile() as file:
        return os.dup(file.fileno())
