"""Share the machine's cores and GPUs among workers."""

import os
import shutil
import subprocess
import sys

THREAD_VARIABLES = (
    "OMP_NUM_THREADS",
    "MKL_NUM_THREADS",
    "OPENBLAS_NUM_THREADS",
    "OPENCV_FOR_THREADS_NUM",
)


def cores() -> int:
    """How many this process may use."""
    return len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count() or 1


def gpus() -> list[str]:
    """The GPUs that this process may use, as CUDA_VISIBLE_DEVICES names them."""
    if (visible := os.environ.get("CUDA_VISIBLE_DEVICES")) is not None:
        return [gpu for gpu in visible.split(",") if gpu not in ("", "-1")]
    if shutil.which("nvidia-smi") is None:
        return []
    listing = subprocess.run(["nvidia-smi", "-L"], capture_output=True, text=True).stdout
    return [str(index) for index in range(listing.count("GPU "))]


def resolve(device: str) -> str:
    """`auto` as `cuda` or `cpu`, which any tracker understands. torch decides if it is loaded."""
    if device != "auto":
        return device
    torch = sys.modules.get("torch")
    return "cuda" if (torch.cuda.is_available() if torch else gpus()) else "cpu"


def shares(workers: int, device: str) -> list[dict[str, str]]:
    """Each worker's environment variables. A thread count that the user has set stands."""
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
