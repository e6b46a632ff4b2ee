"""The process that a `SubprocessExecutor` starts, and does its jobs in."""

import gc
import struct
import sys
import time
from contextlib import suppress

from trackbench.errors import TrackbenchError
from trackbench.experiment.calls import CallObserver
from trackbench.experiment.loop import Call
from trackbench.plugins.portable.channel import SharedBytes, begin_as_child
from trackbench.runner.executors.in_process import InProcessExecutor


class Heartbeat(CallObserver):
    """Shows the parent, in shared memory, which call is under way and since when."""

    FIELDS = struct.Struct("qd")

    def __init__(self, shared: SharedBytes) -> None:
        self._memory = shared.at_least(self.FIELDS.size)

    def show(self, frame: int, since: float) -> None:
        self._memory[:] = self.FIELDS.pack(frame, since)

    def read(self) -> tuple[int, float]:
        """Return the latest frame, or −1, and when its call began, or 0 if that has ended."""
        frame, since = self.FIELDS.unpack(self._memory[:])
        return frame, since

    def before(self, call: Call) -> None:
        self.show(call.frame, time.monotonic())

    def after(self, call: Call) -> None:
        self.show(call.frame, 0)


def serve(descriptors: list[int]) -> None:
    """Load the tracker that the first message describes, and then do each list of jobs."""
    channel, shared = begin_as_child(descriptors)
    gc.freeze()  # Collections, in timed calls and at the end, then pass over the toolkit's modules.
    with suppress(EOFError, ConnectionError):  # The parent is gone.
        try:
            plan, python, timeout_seconds = channel.receive()
            executor = InProcessExecutor(plan, python, timeout_seconds, observer=Heartbeat(shared))
            channel.send(executor.identify())
            for jobs in iter(channel.receive, None):
                channel.send(executor.run(jobs))
            executor.close()
        except TrackbenchError as error:
            channel.send(error)


if __name__ == "__main__":
    numbers = list(map(int, sys.argv[1:]))
    del sys.argv[1:]  # Research code often parses the command line on import.
    serve(numbers)
