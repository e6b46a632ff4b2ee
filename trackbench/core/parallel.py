"""Share work among the cores, once it has shown itself long enough to pay for the processes."""

import gc
import os
import signal
import sys
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from typing import Any, TypeVar

TRIAL_SECONDS = 0.01
WORTH_SECONDS = 0.3
MOST_PROCESSES = 8

Item = TypeVar("Item")
Result = TypeVar("Result")

_job: Callable[[int], Any]  # in a forked process


def in_parallel(
    function: Callable[[Item], Result], items: Sequence[Item], most: int | None = None
) -> Iterator[Result]:
    """Yield what `map` would, in at `most` so many processes.

    The first items are done here, and the rest perhaps elsewhere. The other processes are forked,
    so only the results are pickled, and what `function` changes may be lost. That takes Linux, and
    a program with one thread; any other does all the work here.
    """
    started = time.process_time()
    for done, item in enumerate(items):
        spent, left = time.process_time() - started, len(items) - done
        is_long = done and spent >= TRIAL_SECONDS and spent / done * left >= WORTH_SECONDS
        if is_long and (processes := min(_usable_cores(), left, most or left)) > 1:
            yield from _forked(lambda i: function(items[i]), range(done, len(items)), processes)
            return
        yield function(item)


def in_parts(items: list[Item], count: int) -> list[list[Item]]:
    """Cut a list into at most `count` parts of about the same length.

    Example:
        >>> in_parts([1, 2, 3, 4, 5], 2)
        [[1, 2, 3], [4, 5]]
    """
    length = max(-(-len(items) // count), 1)
    return [items[first : first + length] for first in range(0, len(items), length)]


def _usable_cores() -> int:
    if sys.platform != "linux" or threading.active_count() > 1:
        return 1
    import multiprocessing

    if multiprocessing.current_process().daemon:  # It may have no children.
        return 1
    return min(len(os.sched_getaffinity(0)), MOST_PROCESSES)


def _forked(job: Callable[[int], Result], indices: range, processes: int) -> Iterator[Result]:
    import multiprocessing
    from concurrent.futures import ProcessPoolExecutor

    pool = ProcessPoolExecutor(processes, multiprocessing.get_context("fork"), _begin, (job,))
    try:
        yield from pool.map(_do, indices)
    finally:
        pool.shutdown(cancel_futures=True)


def _begin(job: Callable[[int], Any]) -> None:
    global _job
    _job = job
    gc.freeze()  # A collection would touch, and so copy, all of the parent's objects.
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # The parent answers Ctrl-C.
    end_with_parent()


def _do(index: int) -> Any:
    return _job(index)


def end_with_parent() -> None:
    """Have a process of a pool end when its parent does, even if that is killed."""
    import multiprocessing

    def wait() -> None:
        if parent := multiprocessing.parent_process():
            parent.join()
            os._exit(1)

    threading.Thread(target=wait, daemon=True).start()
