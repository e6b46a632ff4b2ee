"""Which files make a tracker what it is, so that a change to one of them is noticed."""

import hashlib
import os
import re
import site
import sys
import sysconfig
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from typing import Any

import trackbench
from trackbench.core.frames import IMAGE_SUFFIXES
from trackbench.store.record import Footprint, file_digest

MODEL_SUFFIX = (
    r"\.(?:pth|pt|tar|safetensors|ckpt|onnx|pb|tflite|engine|h5|mat|np[yz]|pkl|bin|caffemodel|"
    r"prototxt|ya?ml|json|toml|cfg)"
)
MODEL_LIKE = re.compile(rf"weight|model|checkpoint|config|{MODEL_SUFFIX}$", re.IGNORECASE)
MENTION = re.compile(rf"""["']([\w./-]+{MODEL_SUFFIX})["']""")
_watching: list["Watcher"] = []


class Watcher:
    """Collects a tracker's source files and the data files that it depends on.

    Source is its own package, and whatever it imports from outside the installed libraries. Data
    is what Python opens while it loads and, later, what is called like weights or configuration.
    Native code opens files unseen, so those that arguments or the source name count too. Files
    that the tracker writes, such as a log, never count.
    """

    def __init__(self) -> None:
        self._earlier_modules = set(sys.modules)
        self._seen_modules: set[str] = set()
        self._package = ""
        self._is_loading = False
        self._named: set[str] = set()
        self._inputs: set[str] = set()
        self._outputs: set[str] = set()
        self._digests: dict[str, str | None] = {}

    @contextmanager
    def watching(self, is_loading: bool) -> Iterator[None]:
        _install_hook()
        self._is_loading = is_loading
        _watching.append(self)
        try:
            yield
        finally:
            _watching.remove(self)

    def own(self, module: str) -> None:
        """Count this module's package as source, even if it is installed."""
        self._package = module.partition(".")[0]

    def name(self, values: Mapping[str, Any]) -> None:
        """Take note of those arguments or attributes that are paths."""
        for key, value in values.items():
            if isinstance(value, str | Path) and value and not key.startswith("__"):
                path = _absolute(value)
                self._named.add(path)
                if MODEL_LIKE.search(f"{key} {Path(path).name}") and os.path.exists(path):  # noqa: PTH110
                    self._inputs.update(_model_files(path))

    def include(self, paths: Iterable[str | Path]) -> None:
        """Count these files, and the weights and configuration whose names they spell out."""
        for path in map(_absolute, paths):
            self._inputs.add(path)
            if path.endswith((".py", ".m")) and Path(path).is_file():
                self._inputs.update(_mentioned(Path(path)))

    def excerpt(self, path: Path, text: str) -> None:
        """Let `text` stand for a file of which only that part matters."""
        self._digests[_absolute(path)] = hashlib.sha256(text.encode()).hexdigest()

    def opened(self, path: str, is_writing: bool) -> None:
        if path.lower().endswith(IMAGE_SUFFIXES):
            return
        path = _absolute(path)
        could_matter = self._is_loading or MODEL_LIKE.search(Path(path).name)
        if path in self._named or (could_matter and not _is_library(path)):
            if is_writing:
                self._outputs.add(path)
            else:
                self._inputs.add(path)

    def footprint(self) -> Footprint:
        """Each file's digest as it was when first seen."""
        for name in sys.modules.keys() - self._seen_modules:
            self._seen_modules.add(name)
            path = getattr(sys.modules[name], "__dict__", {}).get("__file__")
            is_own = name.partition(".")[0] == self._package
            if path and (is_own or not (name in self._earlier_modules or _is_library(path))):
                self.include([path])
        for path in self._inputs - self._digests.keys():
            self._digests[path] = file_digest(Path(path))
        inputs = {path: digest for path, digest in self._digests.items() if digest}
        outputs = [path for path in self._outputs if Path(path).exists()]
        return Footprint().merged(Footprint(inputs, outputs))


def _model_files(path: str) -> list[str]:
    """The file itself, or those in a folder that have a model's suffix."""
    if not Path(path).is_dir():
        return [path]
    return [str(file) for file in Path(path).iterdir() if re.fullmatch(MODEL_SUFFIX, file.suffix)]


def _mentioned(source: Path) -> Iterator[str]:
    """Files named in quotes, from the current folder, the source's, or one inside the source's."""
    for name in MENTION.findall(source.read_text(errors="replace")):
        yield _absolute(name)
        yield _absolute(source.parent / name)
        yield from map(str, source.parent.glob(f"[!.]*/{Path(name).name}"))


def _absolute(path: str | Path) -> str:
    return os.path.abspath(path)  # noqa: PTH100 (resolving links would touch the disk in the hook)


def _is_library(path: str) -> bool:
    is_metadata = ".egg-info" in path or ".dist-info" in path
    return path.startswith(_library_folders()) or "__pycache__" in path or is_metadata


@cache
def _library_folders() -> tuple[str, ...]:
    installed = (sysconfig.get_path("stdlib"), *site.getsitepackages(), site.getusersitepackages())
    system = ("/proc", "/sys", "/dev", "/etc", "/usr/lib", "/usr/share", "/var/run", "/run")
    return tuple(folder + os.sep for folder in (*installed, *trackbench.__path__, *system))


@cache
def _install_hook() -> None:
    def hook(event: str, arguments: tuple[Any, ...]) -> None:
        if event == "open" and _watching and not isinstance(arguments[0], int):
            is_writing = bool(arguments[2] & (os.O_WRONLY | os.O_RDWR))
            _watching[-1].opened(os.fsdecode(arguments[0]), is_writing)

    _library_folders()
    sys.addaudithook(hook)
