"""Find trackers by name, as `file.py:Class` or as `module:Class`, and build them."""

import ast
import inspect
import sys
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import reduce
from importlib import import_module, util
from pathlib import Path
from typing import Any, cast

from trackbench.core.tracker import Tracker
from trackbench.errors import TrackbenchError
from trackbench.registry import ADAPTERS, TRACKERS, registered

TRUTH_WORDS = {"true": True, "false": False, "none": None}


@dataclass(frozen=True)
class TrackerSpec:
    """How to build a tracker, in a form that can be sent to another process.

    Attributes:
        target: A registered name, `file.py:Class` or `module:Class`.
        settings: Constructor arguments. Text is read as a literal unless the argument is text.
        adapter: The registered adapter for another toolkit's interface, `auto` or `none`.
    """

    target: str
    settings: Mapping[str, Any] = field(default_factory=dict)
    adapter: str = "auto"

    @property
    def label(self) -> str:
        return self.target.rpartition(":")[2]

    def resolved(self) -> "TrackerSpec":
        """`trackers.ini:Name` is short for the `trax` tracker with that entry."""
        source, _, name = self.target.rpartition(":")
        if not source.endswith(".ini"):
            return self
        return TrackerSpec("trax", {"ini": source, "entry": name, **self.settings}, self.adapter)


class Factory:
    """An imported tracker class, or function that returns a tracker, with its arguments."""

    def __init__(self, spec: TrackerSpec, batch: int = 1) -> None:
        self._spec = spec = spec.resolved()
        self._batch = batch
        self.maker = _import(spec.target)
        parameters = inspect.signature(self.maker).parameters
        self.parameters = {
            name: one for name, one in parameters.items() if one.kind != one.VAR_POSITIONAL
        }
        self.arguments = {
            key: _typed(value, parameters.get(key)) for key, value in spec.settings.items()
        }
        if batch > 1:
            self._require("slots" in self.parameters, "its constructor has no `slots` argument")
            self._require("slots" not in self.arguments, "--set slots contradicts it")
            self._require("seed" not in self.parameters, "a `seed` serves one sequence at a time")
            self.arguments["slots"] = batch

    def build(self, **offered: object) -> Tracker:
        """A new tracker, which is also given whichever of `offered` its constructor names."""
        arguments = {k: v for k, v in offered.items() if k in self.parameters} | self.arguments
        try:
            inspect.signature(self.maker).bind(**arguments)
        except TypeError as error:
            raise TrackbenchError(
                f"{self._spec.label}: {error}. Its arguments, which --set key=value fills: "
                + (", ".join(self.parameters) or "none")
            ) from None
        tracker = adapted(self.maker(**arguments), self._spec.adapter)
        if self._batch > 1:
            self._require(hasattr(tracker, "update_slots"), "it has no update_slots method")
            self._require(
                getattr(tracker, "deterministic", False),
                "it does not declare `deterministic = True`, and random numbers would make each "
                "sequence's boxes depend on the others",
            )
        return tracker

    def _require(self, is_met: bool, obstacle: str) -> None:
        if not is_met:
            raise TrackbenchError(f"{self._spec.label} cannot run with --batch: {obstacle}")


def adapted(candidate: object, adapter: str = "auto") -> Tracker:
    """A tracker as it is, or wrapped if it was written for another toolkit."""
    adapters = registered(ADAPTERS)
    if adapter in adapters:
        return cast(Tracker, adapters[adapter].load()(candidate))
    if adapter not in ("auto", "none"):
        raise TrackbenchError(f"no adapter {adapter!r}; choose auto, none, {', '.join(adapters)}")
    for wrapper in [point.load() for point in adapters.values() if adapter == "auto"]:
        if wrapper.fits(candidate):
            return cast(Tracker, wrapper(candidate))
    if missing := [name for name in ("init", "update") if not hasattr(candidate, name)]:
        raise TrackbenchError(
            f"{type(candidate).__name__} has no {' or '.join(missing)} method; "
            "a tracker needs init(image, box) and update(image) -> box"
        )
    return cast(Tracker, candidate)


def _import(target: str) -> Callable[..., object]:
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


def _typed(value: object, parameter: inspect.Parameter | None) -> object:
    """`--set` gives text: `3` becomes a number and `true` a bool, unless text is expected."""
    wants_text = parameter is not None and (
        parameter.annotation in (str, "str")
        or (parameter.annotation is parameter.empty and isinstance(parameter.default, str))
    )
    if not isinstance(value, str) or wants_text:
        return value
    try:
        return (
            TRUTH_WORDS[value.lower()] if value.lower() in TRUTH_WORDS else ast.literal_eval(value)
        )
    except (ValueError, SyntaxError):
        return value
