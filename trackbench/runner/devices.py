"""Share the machine's cores and GPUs among workers."""

import os
import platform
import re
import sys
import tempfile
import zlib
from contextlib import suppress
from functools import cache
from itertools import count
from pathlib import Path

from trackbench.plugins.portable.libraries import gpus

THREAD_VARIABLES = (
    "OMP_NUM_THREADS",
    "MKL_NUM_THREADS",
    "OPENBLAS_NUM_THREADS",
    "OPENCV_FOR_THREADS_NUM",
)
SHARED_OUT_VARIABLES = (*THREAD_VARIABLES, "CUDA_VISIBLE_DEVICES")


def cores() -> int:
    """Return how many cores this process may use."""
    return len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count() or 1


def machine() -> dict[str, str]:
    """Describe what, besides the libraries' versions, can change the last digits of a result."""
    processor = platform.machine()
    with suppress(OSError), Path("/proc/cpuinfo").open() as file:
        if match := re.search(r"model\s*: (\d+)\nmodel name\s*: (.*)", file.read(1000)):
            processor = f"{match[2]}, model {match[1]}"
    threads = os.environ.get("OMP_NUM_THREADS", str(cores()))
    return {"platform": platform.platform(), "processor": processor, "threads": threads}


def shares(workers: int, device: str) -> list[dict[str, str]]:
    """Return each worker's environment variables. A thread count that the user has set stands."""
    if workers == 1:
        return [{}]
    threads = {
        name: os.environ.get(name, str(max(cores() // workers, 1))) for name in THREAD_VARIABLES
    }
    cards = gpus() if device in ("auto", "cuda") else []
    return [
        threads | ({"CUDA_VISIBLE_DEVICES": cards[index % len(cards)]} if cards else {})
        for index in range(workers)
    ]


def gpu_share(thread: int, device: str) -> dict[str, str]:
    """Return the variable that gives a cluster worker's thread one of its host's GPUs in turn."""
    cards = gpus() if device in ("auto", "cuda") else []
    if len(cards) < 2:
        return {}
    turn, _ = _take_turn(thread, ",".join(cards))
    return {"CUDA_VISIBLE_DEVICES": cards[turn % len(cards)]}


@cache  # A thread keeps its turn, and its lock, for as long as the process lives.
def _take_turn(thread: int, cards: str) -> tuple[int, object]:
    """Lock the lowest number that no other thread or process with these GPUs holds."""
    from filelock import FileLock, Timeout

    name = f"trackbench-gpu-{zlib.crc32(f'{platform.node()} {Path.home()} {cards}'.encode())}"
    for turn in count():
        lock = FileLock(Path(tempfile.gettempdir(), f"{name}-{turn}.lock"), thread_local=False)
        with suppress(Timeout):
            lock.acquire(timeout=0)
            break
    return turn, lock
