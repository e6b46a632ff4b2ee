"""Seed, wait for and describe the libraries that a tracker has loaded. None is imported here."""

from __future__ import annotations

import os
import platform
import random
import re
import shutil
import subprocess
import sys

import numpy as np


def seed_globals(seed: int) -> None:
    """Seed the generators that a tracker may draw from without being handed one."""
    random.seed(seed)
    np.random.seed(seed)  # noqa: NPY002
    if torch := sys.modules.get("torch"):
        torch.manual_seed(seed)
    if cv2 := sys.modules.get("cv2"):
        cv2.setRNGSeed(seed)


def gpus() -> list[str]:
    """Return the GPUs that this process may use, as CUDA_VISIBLE_DEVICES names them."""
    if (visible := os.environ.get("CUDA_VISIBLE_DEVICES")) is not None:
        return [gpu for gpu in visible.split(",") if gpu not in ("", "-1")]
    if shutil.which("nvidia-smi") is None:
        return []
    listing = subprocess.run(["nvidia-smi", "-L"], capture_output=True, text=True).stdout
    return re.findall(r"^GPU (\d+):", listing, re.MULTILINE)


def resolve_device(device: str, takes_auto: bool = False) -> str:
    """Turn `auto` into `cuda` or `cpu`, which any tracker understands. torch decides if loaded.

    A tracker that `takes_auto` itself is ready for any device, and so can also get `mps`.
    """
    if device != "auto":
        return device
    torch = sys.modules.get("torch")
    if torch.cuda.is_available() if torch else gpus():
        return "cuda"
    apple = getattr(torch.backends, "mps", None) if torch and takes_auto else None
    return "mps" if apple and apple.is_available() else "cpu"


def uses_cuda() -> bool:
    """Tell whether torch has put anything on a GPU."""
    torch = sys.modules.get("torch")
    return bool(torch and torch.cuda.is_initialized())


def wait_for_gpu(device: str) -> None:
    """Return once the work that torch has queued is done. Untested on a real GPU."""
    torch = sys.modules.get("torch")
    if torch is None:
        return
    if device == "mps":
        torch.mps.synchronize()
    elif uses_cuda() and device.startswith("cuda:"):
        torch.cuda.synchronize(device)
    elif uses_cuda():
        torch.cuda.synchronize()


def versions() -> dict[str, str]:
    """Return the versions of this interpreter and of the usual libraries, where loaded."""
    found = {"python": platform.python_version()}
    for name in ("numpy", "cv2", "torch"):
        if name in sys.modules:
            found[name] = str(getattr(sys.modules[name], "__version__", "unknown"))
    return found
