"""Import a tracker's class, or a function that builds one, from a file or a module."""

from __future__ import annotations

import inspect
import sys
from functools import lru_cache, reduce
from importlib import import_module, util
from pathlib import Path
from typing import Any, Callable

from ...errors import TrackbenchError

BUILT_IN_PACKAGE = "trackbench_trackers"


def import_target(target: str, fallback_file: str | None = None) -> Callable[..., Any]:
    """Import `file.py:Name` or `module:Name`.

    `fallback_file` is the module's source, for an interpreter in which it is not installed.
    """
    source, _, name = target.rpartition(":")
    if source.endswith(".py"):
        module = _import_script(Path(source))
    elif fallback_file and not _is_installed(source):
        module = _run_as_plugin(fallback_file, source)
    else:
        module = _import_module(source)
    return _member(module, source, name)


def import_adapter(target: str, file: str | None) -> Callable[..., Any]:
    """Import a registered adapter, as `import_target` does a tracker.

    Built-in ones always come from their `file`, since the tracker's environment may hold another
    release of trackbench.
    """
    source, _, name = target.rpartition(":")
    if file and source.partition(".")[0] == BUILT_IN_PACKAGE:
        return _member(_run_as_plugin(file, source), source, name)
    return import_target(target, file)


def _member(module: Any, source: str, name: str) -> Callable[..., Any]:
    try:
        found: Callable[..., Any] = reduce(getattr, name.split("."), module)
    except AttributeError:
        classes = [key for key, value in vars(module).items() if inspect.isclass(value)]
        raise TrackbenchError(
            f"{source} has no {name!r}; its classes: {', '.join(classes) or 'none'}"
        ) from None
    if not callable(found):
        raise TrackbenchError(f"{source}:{name} is no class, and no function that builds a tracker")
    return found


def _is_installed(module: str) -> bool:
    return util.find_spec(module.partition(".")[0]) is not None


def _import_module(name: str) -> Any:
    if str(Path.cwd()) not in sys.path:
        sys.path.append(str(Path.cwd()))
    if not _is_installed(name):
        raise TrackbenchError(f"no module {name!r}; install it, or give a file as file.py:Class")
    return import_module(name)


def _import_script(path: Path) -> Any:
    """Run a file as a module that can import the files beside it."""
    if not path.is_file():
        raise TrackbenchError(f"{path} does not exist; give the tracker as file.py:Class")
    path, name = path.resolve(), path.stem
    is_free = name.isidentifier() and name not in sys.modules
    if is_free and (namesake := util.find_spec(name)):
        is_free = namesake.origin is not None and Path(namesake.origin).resolve() == path
    sys.path.insert(0, str(path.parent))
    # Under its own name, processes that the tracker spawns can import it too.
    return _run_file(path, name if is_free else f"plugin_{name}")


@lru_cache(maxsize=None)
def _run_as_plugin(file: str, module: str) -> Any:
    return _run_file(Path(file), "plugin_" + module.replace(".", "_"))


def _run_file(path: Path, name: str) -> Any:
    """Compile a file afresh, since cached bytecode can miss an edit made within a second."""
    spec = util.spec_from_file_location(name, path)
    assert spec is not None
    module = sys.modules[name] = util.module_from_spec(spec)
    exec(compile(path.read_bytes(), str(path), "exec", dont_inherit=True), vars(module))
    return module
