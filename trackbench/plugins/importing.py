"""Import a tracker's class by its registered name, as `file.py:Class` or as `module:Class`."""

import inspect
import sys
from collections.abc import Callable
from functools import reduce
from importlib import import_module, util
from pathlib import Path
from typing import cast

from trackbench.errors import TrackbenchError
from trackbench.plugins.registry import TRACKERS, registered


def import_maker(target: str) -> Callable[..., object]:
    source, _, name = target.rpartition(":")
    if not source:
        if name not in (trackers := registered(TRACKERS)):
            raise TrackbenchError(
                f"no tracker {name!r}; give file.py:Class, module:Class or one of "
                + ", ".join(trackers)
            )
        return cast(Callable[..., object], trackers[name].load())
    module = _import_file(Path(source)) if source.endswith(".py") else _import_module(source)
    try:
        return cast(Callable[..., object], reduce(getattr, name.split("."), module))
    except AttributeError:
        classes = [key for key, value in vars(module).items() if inspect.isclass(value)]
        raise TrackbenchError(
            f"{source} has no {name!r}; its classes: {', '.join(classes) or 'none'}"
        ) from None


def _import_module(name: str) -> object:
    if str(Path.cwd()) not in sys.path:
        sys.path.append(str(Path.cwd()))
    if util.find_spec(name.partition(".")[0]) is None:
        raise TrackbenchError(f"no module {name!r}; install it, or give a file as file.py:Class")
    return import_module(name)


def _import_file(path: Path) -> object:
    """Run a file as a module that can import the files beside it."""
    if not path.is_file():
        raise TrackbenchError(f"{path} does not exist; give the tracker as file.py:Class")
    path = path.resolve()
    sys.path.insert(0, str(path.parent))
    # Under its own name, processes that the tracker spawns can import it too.
    is_free = path.stem.isidentifier() and path.stem not in {*sys.modules, *sys.stdlib_module_names}
    spec = util.spec_from_file_location(path.stem if is_free else f"plugin_{path.stem}", path)
    assert spec is not None
    module = sys.modules[spec.name] = util.module_from_spec(spec)
    exec(compile(path.read_bytes(), path, "exec"), vars(module))
    return module
