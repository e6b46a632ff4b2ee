"""Which files make a tracker what it is, so that a change to one of them is noticed."""

import os
import re
import site
import sys
import sysconfig
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from typing import Any

import trackbench
from trackbench.frames import IMAGE_SUFFIXES
from trackbench.store.record import Footprint, file_digest

MODEL_LIKE = re.compile(
    r"weight|model|checkpoint|config|\.(pth|pt|tar|safetensors|ckpt|onnx|pb|tflite|engine|h5|mat|"
    r"np[yz]|pkl|bin|caffemodel|prototxt|ya?ml|json|toml|ini|cfg)$",
    re.IGNORECASE,
)
_watching: list["Watcher"] = []


class Watcher:
    """Collects a tracker's source files and the data files that it depends on.

    Source is its own package, and whatever it imports from outside the installed libraries.
    A data file counts if two of three things hold: an argument or attribute names it, Python opens
    it for reading, or it is called like weights or configuration. Files that the tracker writes,
    such as a log, never count.
    """

    def __init__(self) -> None:
        self._earlier_modules = set(sys.modules)
        self._package = ""
        self._named: set[str] = set()
        self._inputs: set[str] = set()
        self._written: set[str] = set()
        self._digests: dict[str, str | None] = {}
        self._seen_modules: set[str] = set()

    @contextmanager
    def watching(self) -> Iterator[None]:
        _install_hook()
        _watching.append(self)
        try:
            yield
        finally:
            _watching.remove(self)

    def own(self, module: str) -> None:
        """Count this module's package as source, even if it is installed."""
        self._package = module.partition(".")[0]

    def name(self, values: Mapping[str, Any]) -> None:
        """Take note of those arguments or attributes that are paths of files."""
        for key, value in values.items():
            if isinstance(value, str | Path) and not key.startswith("__") and os.path.isfile(value):  # noqa: PTH113 (takes any text)
                path = _absolute(value)
                self._named.add(path)
                if MODEL_LIKE.search(f"{key} {Path(path).name}"):
                    self._inputs.add(path)

    def include(self, paths: list[Path]) -> None:
        self._inputs.update(map(_absolute, paths))

    def opened(self, path: str, is_writing: bool) -> None:
        if path.lower().endswith(IMAGE_SUFFIXES):
            return
        path = _absolute(path)
        if path in self._named or (MODEL_LIKE.search(Path(path).name) and not _is_library(path)):
            (self._written if is_writing else self._inputs).add(path)

    def footprint(self) -> Footprint:
        """Each file's digest as it was when first seen."""
        for name in sys.modules.keys() - self._seen_modules:
            self._seen_modules.add(name)
            path = getattr(sys.modules[name], "__dict__", {}).get("__file__")
            is_own = name.partition(".")[0] == self._package
            if path and (is_own or not (name in self._earlier_modules or _is_library(path))):
                self._inputs.add(_absolute(path))
        for path in self._inputs - self._digests.keys():
            self._digests[path] = file_digest(Path(path))
        return {
            path: None if path in self._written else digest
            for path, digest in sorted(self._digests.items())
            if digest
        }


def _absolute(path: str | Path) -> str:
    return os.path.abspath(path)  # noqa: PTH100 (resolving links would touch the disk in the hook)


def _is_library(path: str) -> bool:
    return path.startswith(_library_folders()) or path.endswith(".pyc") or ".pyc." in path


@cache
def _library_folders() -> tuple[str, ...]:
    installed = (sysconfig.get_path("stdlib"), *site.getsitepackages(), site.getusersitepackages())
    system = ("/proc", "/sys", "/dev", "/etc")
    return tuple(folder + os.sep for folder in (*installed, *trackbench.__path__, *system))


@cache
def _install_hook() -> None:
    def hook(event: str, arguments: tuple[Any, ...]) -> None:
        if event == "open" and _watching and not isinstance(arguments[0], int):
            is_writing = bool(arguments[2] & (os.O_WRONLY | os.O_RDWR))
            _watching[-1].opened(os.fsdecode(arguments[0]), is_writing)

    _library_folders()
    sys.addaudithook(hook)
