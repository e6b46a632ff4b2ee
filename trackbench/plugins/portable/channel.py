"""Messages and frames between a process and the child in which a tracker runs."""

from __future__ import annotations

import faulthandler
import fcntl
import importlib
import io
import mmap
import operator
import os
import pathlib
import pickle
import select
import signal
import struct
import threading
import time
from typing import Any

import numpy as np

from ...errors import TrackbenchError

PICKLE_PROTOCOL = 4  # the newest that every Python from 3.8 on has by default
LENGTH = struct.Struct("<Q")
EAGER_SECONDS = 0.0002  # Falling asleep and being woken costs more than a very fast tracker's call.


class _Pickler(pickle.Pickler):
    """Writes arrays and paths so that older releases can read them.

    Left to themselves, they name modules that only numpy 2 or Python 3.13 has.
    """

    def reducer_override(self, value: Any) -> Any:
        if isinstance(value, (np.number, np.bool_)):
            return operator.getitem, (np.asarray(value), ())
        if type(value) is np.ndarray and value.dtype.kind in "biuf":
            return np.ndarray, (value.shape, value.dtype.str, bytearray(value.tobytes()))
        if isinstance(value, pathlib.Path):
            return operator.methodcaller("Path", str(value)), (pathlib,)
        if value is pathlib:
            return importlib.import_module, ("pathlib",)
        return NotImplemented


class Channel:
    """One end of a socket that carries pickled messages."""

    def __init__(self, descriptor: int) -> None:
        self._descriptor = descriptor
        self._stream = io.BytesIO()
        self._pickler = _Pickler(self._stream, PICKLE_PROTOCOL)
        self._poller = select.poll()
        self._poller.register(descriptor, select.POLLIN)

    def send(self, message: object) -> None:
        self._stream.seek(0)
        self._stream.truncate()
        try:
            self._pickler.dump(message)
        except (pickle.PicklingError, AttributeError, TypeError) as error:
            raise TrackbenchError(
                f"a value cannot be sent to another process ({error}); give settings as plain "
                "values, or build the tracker yourself and pass the object"
            ) from None
        finally:
            self._pickler.clear_memo()
        body = self._stream.getvalue()
        left = memoryview(LENGTH.pack(len(body)) + body)
        while left:
            left = left[os.write(self._descriptor, left) :]

    def wait(self, seconds: float | None = None) -> bool:
        """Wait until a message can be received, or the other end is gone; False if time is up."""
        eager_until = time.perf_counter() + EAGER_SECONDS
        while time.perf_counter() < eager_until:
            if self._poller.poll(0):
                return True
            os.sched_yield()
        return bool(self._poller.poll(None if seconds is None else 1000 * seconds))

    def receive(self) -> Any:
        """Return the next message. EOFError if the other end is gone."""
        (length,) = LENGTH.unpack(self._read(LENGTH.size))
        return pickle.loads(self._read(length))

    def _read(self, count: int) -> bytes:
        pieces = []
        while count:
            pieces.append(os.read(self._descriptor, count))
            if not pieces[-1]:
                raise EOFError
            count -= len(pieces[-1])
        return b"".join(pieces)


class SharedBytes:
    """A file that two processes both map into memory. It grows as needed, and never shrinks."""

    def __init__(self, descriptor: int) -> None:
        self._descriptor = descriptor
        self._memory: mmap.mmap | None = None

    def at_least(self, size: int) -> mmap.mmap:
        if self._memory is None or len(self._memory) < size:
            if os.fstat(self._descriptor).st_size < size:
                os.ftruncate(self._descriptor, size)
            self._memory = mmap.mmap(self._descriptor, size)
        return self._memory


def begin_as_child(descriptors: list[int]) -> tuple[Channel, SharedBytes]:
    """Take up what `plugins.child_process` hands over, and end when the parent does."""
    channel, parent_pipe, shared, crash_log = descriptors
    for descriptor in descriptors:
        os.set_inheritable(descriptor, False)
    faulthandler.enable(crash_log, all_threads=False)
    # The pipe closes when the parent ends, however it ends. A group's leader takes it along.
    to_kill = -os.getpid() if os.getpgid(0) == os.getpid() else os.getpid()
    if hasattr(fcntl, "F_SETSIG"):  # Linux then sends the signal, even if no thread can run.
        fcntl.fcntl(parent_pipe, fcntl.F_SETOWN, to_kill)
        fcntl.fcntl(parent_pipe, fcntl.F_SETSIG, signal.SIGKILL)
        fcntl.fcntl(parent_pipe, fcntl.F_SETFL, os.O_ASYNC)

    def end_with_parent() -> None:
        os.read(parent_pipe, 1)
        os.kill(to_kill, signal.SIGKILL)

    threading.Thread(target=end_with_parent, daemon=True).start()
    return Channel(channel), SharedBytes(shared)
