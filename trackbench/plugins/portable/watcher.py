"""Collect the paths of the files that make a tracker what it is."""

from __future__ import annotations

import os
import re
import site
import sys
import sysconfig
from functools import lru_cache
from pathlib import Path
from types import FrameType
from typing import Any, Iterable, Mapping

MODEL_SUFFIX = re.compile(
    r"\.(pth|pt|tar|safetensors|ckpt|onnx|pb|tflite|engine|h5|mat|np[yz]|pkl|bin|caffemodel|"
    r"prototxt|ya?ml|json|toml|cfg|ini)$",
    re.IGNORECASE,
)
MODEL_WORD = re.compile(r"weight|model|checkpoint|config", re.IGNORECASE)
IMAGE_SUFFIXES = (".jpg", ".jpeg", ".png", ".bmp", ".webp", ".tif", ".tiff", ".ppm", ".pgm")
TOOLKIT_PACKAGES = ("trackbench", "trackbench_trackers")
TOOLKIT_FOLDER = f"{Path(__file__).parents[2]}{os.sep}"
MOST_FILES = 500  # of each kind: a tracker may read or write a file for every frame

active: list[Watcher] = []
"""The watcher whose tracker is running now, if any."""


class Watcher:
    """Sorts the files that a tracker uses into two kinds.

    Its *inputs* are sure to matter: its own modules, the weights and configuration that its
    arguments name, and its `source_files`. What else it *opens* may matter or not, and only its
    behaviour can tell. Files that it writes, such as a log, are neither.
    """

    def __init__(self) -> None:
        self._earlier_modules = set(sys.modules)
        self._seen_modules: set[str] = set()
        self._package = ""
        self._modules: set[str] = set()
        self._named: set[str] = set()
        self._inputs: set[str] = set()
        self._opened: set[str] = set()
        self._written: set[str] = set()
        _install_hook()

    def own_package(self, module: str) -> None:
        """Count this module's package as the tracker's own, even if it is installed."""
        self._package = module.partition(".")[0]

    def add_arguments(self, arguments: Mapping[str, Any]) -> None:
        """Take note of the constructor's arguments that are paths."""
        for key, value in arguments.items():
            for item in value if isinstance(value, (list, tuple)) else [value]:
                if isinstance(item, (str, Path)) and item:
                    self._add_argument(key, _absolute(item))

    def add_inputs(self, paths: Iterable[str | Path]) -> None:
        self._inputs.update(map(_absolute, paths))

    def on_open(self, path: str, is_writing: bool) -> None:
        path = _absolute(path)
        if path not in self._named and (
            path.lower().endswith((*IMAGE_SUFFIXES, ".py", ".pyc")) or _is_library(path)
        ):
            return
        if is_writing:
            is_known = path in self._named or path in self._inputs or path in self._opened
            if is_known or len(self._written) < MOST_FILES:
                self._written.add(path)
        elif path in self._named:
            self._inputs.add(path)
        elif len(self._opened) < MOST_FILES and not _is_library_starting():
            self._opened.add(path)

    def paths(self) -> dict[str, list[str]]:
        """Return the absolute paths of each kind, and the `roots` that imports start from."""
        for name in sys.modules.keys() - self._seen_modules:
            self._seen_modules.add(name)
            if (path := _file_of(name)) and self._is_own(name, path):
                self._modules.add(path)
        self._inputs |= self._modules
        self._written = {path for path in self._written if Path(path).exists()}
        return {
            "inputs": sorted(self._inputs - self._written),
            "modules": sorted(self._modules),
            "opened": sorted((self._opened | self._named) - self._inputs - self._written),
            "written": sorted(self._written),
            "roots": [_absolute(root) for root in sys.path],
        }

    def _add_argument(self, key: str, path: str) -> None:
        self._named.add(path)
        is_model = MODEL_SUFFIX.search(path) or MODEL_WORD.search(f"{key} {Path(path).name}")
        # Unlike pathlib, os.path takes text that is too long to be a path.
        if is_model and os.path.isdir(path):  # noqa: PTH112
            self.add_inputs(file for file in Path(path).iterdir() if MODEL_SUFFIX.search(file.name))
        elif is_model:
            self._inputs.add(path)

    def _is_own(self, module: str, path: str) -> bool:
        package = module.partition(".")[0]
        if package == self._package:
            return True
        if package.replace("plugin_", "").startswith(TOOLKIT_PACKAGES):
            return False
        # A library can generate modules outside its folder, as torch.compile does in its cache.
        is_library = _is_library(path) or _is_library(_file_of(package))
        return not (module in self._earlier_modules or is_library)


def _file_of(module: str) -> str:
    path = getattr(sys.modules.get(module), "__dict__", {}).get("__file__")
    return _absolute(path) if path else ""


def _absolute(path: str | Path) -> str:
    return os.path.abspath(path)  # noqa: PTH100 (resolving links would touch the disk in the hook)


def _is_library(path: str) -> bool:
    is_metadata = ".egg-info" in path or ".dist-info" in path
    return path.startswith(_library_folders()) or "__pycache__" in path or is_metadata


def _is_library_starting() -> bool:
    """Tell whether a library opens the file while it is imported, as matplotlib its font cache."""
    frame: FrameType | None = sys._getframe()
    while frame and (_is_library(frame.f_code.co_filename) or frame.f_code.co_filename[0] == "<"):
        if frame.f_code.co_name == "<module>" and frame.f_globals.get("__name__") != "__main__":
            return True
        frame = frame.f_back
    return False


@lru_cache(maxsize=None)
def _library_folders() -> tuple[str, ...]:
    installed = (sysconfig.get_path("stdlib"), *site.getsitepackages(), site.getusersitepackages())
    system = ("/proc", "/sys", "/dev", "/etc", "/usr/lib", "/usr/share", "/var/run", "/run/user")
    return (TOOLKIT_FOLDER, *(folder + os.sep for folder in (*installed, *system)))


@lru_cache(maxsize=None)
def _install_hook() -> None:
    def hook(event: str, arguments: tuple[Any, ...]) -> None:
        if event == "open" and active and not isinstance(arguments[0], int):
            is_writing = bool(arguments[2] & (os.O_WRONLY | os.O_RDWR))
            active[-1].on_open(os.fsdecode(arguments[0]), is_writing)

    _library_folders()
    sys.addaudithook(hook)
