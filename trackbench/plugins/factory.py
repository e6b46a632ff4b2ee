"""Build a tracker from its name and settings."""

import ast
import inspect
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, cast

from trackbench.core.tracker import Tracker
from trackbench.errors import TrackbenchError
from trackbench.plugins.importing import import_maker
from trackbench.plugins.registry import ADAPTERS, registered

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
        self.maker = import_maker(spec.target)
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
