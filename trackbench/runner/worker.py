"""The process that an isolated tracker lives in. `isolation` starts it and talks to it."""

import faulthandler
import gc
import mmap
import os
import signal
import struct
import sys
import threading
import time
from multiprocessing.connection import Connection

from trackbench.errors import TrackbenchError
from trackbench.experiment.clock import Stopwatch
from trackbench.runner.host import Host


class Pulse(Stopwatch):
    """A clock that shows the parent, in shared memory, which call is under way and since when."""

    LAYOUT = struct.Struct("qd")

    def __init__(self, descriptor: int) -> None:
        os.ftruncate(descriptor, self.LAYOUT.size)
        self._memory = mmap.mmap(descriptor, self.LAYOUT.size)

    def show(self, frame: int, since: float = 0) -> None:
        self._memory[:] = self.LAYOUT.pack(frame, since)

    def read(self) -> tuple[int, float]:
        """The latest frame, or −1, and the monotonic time when its call began, or 0 if it ended."""
        frame, since = self.LAYOUT.unpack(self._memory[:])
        return frame, since

    def start(self, frame: int) -> None:
        self._frame = frame
        self.show(frame, time.monotonic())
        super().start(frame)

    def stop(self) -> float:
        seconds = super().stop()
        self.show(self._frame)
        return seconds


def serve(channel: int, lifeline: int, pulse: int, crash_log: int) -> None:
    """Answer a `Launch` with an `Identity` and each list of jobs with an `Outcome`, until None."""
    for descriptor in (channel, lifeline, pulse, crash_log):
        os.set_inheritable(descriptor, False)
    threading.Thread(target=_die_with_parent, args=[lifeline], daemon=True).start()
    faulthandler.enable(crash_log, all_threads=False)
    gc.freeze()  # Collections, in timed calls and at the end, then pass over the toolkit's modules.
    connection = Connection(channel)
    try:
        host = Host(connection.recv(), Pulse(pulse))
        connection.send(host.identify())
        for jobs in iter(connection.recv, None):
            connection.send(host.run(jobs))
        host.close()
    except TrackbenchError as error:
        connection.send(error)
    except (EOFError, ConnectionError):
        pass  # The parent is gone.


def _die_with_parent(lifeline: int) -> None:
    """The pipe closes when the parent ends, however it ends. Take the tracker's children along."""
    os.read(lifeline, 1)
    os.killpg(0, signal.SIGKILL)


if __name__ == "__main__":
    descriptors = list(map(int, sys.argv[1:]))
    del sys.argv[1:]  # Research code often parses the command line on import.
    serve(*descriptors)
