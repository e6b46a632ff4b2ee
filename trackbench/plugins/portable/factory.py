"""Build a tracker from its settings, and wrap one that was written for another toolkit."""

from __future__ import annotations

import ast
import inspect
from contextlib import suppress
from typing import Any, Callable, Mapping, NamedTuple

from ...errors import TrackbenchError
from .importing import import_adapter, import_target

WORDS = {"true": True, "false": False, "none": None}


class BuildPlan(NamedTuple):
    """How to build a tracker, in plain values that any interpreter can be sent.

    Attributes:
        label: What messages call the tracker.
        target: `file.py:Name` or `module:Name`.
        file: The source of that module, if the tracker is a registered one.
        settings: Constructor arguments. Text is read as a literal unless the argument is text.
        adapter: The name of an adapter, `auto` or `none`.
        adapters: The target and the file of each registered adapter.
        device: `auto`, or a device as torch names it.
        batch: How many runs it serves at once.
    """

    label: str
    target: str
    file: str | None
    settings: dict[str, Any]
    adapter: str
    adapters: dict[str, tuple[str, str | None]]
    device: str
    batch: int


class Factory:
    """An imported tracker class, or function that returns a tracker, with its arguments."""

    def __init__(self, plan: BuildPlan) -> None:
        self._plan = plan
        self.maker = import_target(plan.target, plan.file)
        self.parameters = parameters_of(self.maker)
        self.arguments = {
            key: _typed(value, self.parameters.get(key)) for key, value in plan.settings.items()
        }
        if plan.batch > 1:
            self._require("slots" in self.parameters, "its constructor has no `slots` argument")
            self._require("slots" not in self.arguments, "--set slots contradicts it")
            self._require("seed" not in self.parameters, "a `seed` serves one sequence at a time")
            self.arguments["slots"] = plan.batch

    def build(self, **offers: object) -> Any:
        """Return a new tracker, which is also given whichever `offers` its constructor names."""
        arguments = {key: value for key, value in offers.items() if key in self.parameters}
        arguments.update(self.arguments)
        try:
            inspect.signature(self.maker).bind(**arguments)
        except TypeError as error:
            raise TrackbenchError(
                f"{self._plan.label}: {error}. Its arguments, which --set key=value fills: "
                + (", ".join(self.parameters) or "none")
            ) from None
        return self.maker(**arguments)

    def check_batch(self, tracker: object) -> None:
        """Refuse a tracker that cannot serve the batch that was asked for."""
        if self._plan.batch > 1:
            self._require(hasattr(tracker, "update_slots"), "it has no update_slots method")
            self._require(
                getattr(tracker, "deterministic", False),
                "it does not declare `deterministic = True`, and random numbers would make each "
                "sequence's boxes depend on the others",
            )

    def _require(self, is_met: bool, cause: str) -> None:
        if not is_met:
            raise TrackbenchError(f"{self._plan.label} cannot run with --batch: {cause}")


def adapted(tracker: object, adapter: str, adapters: Mapping[str, tuple[str, str | None]]) -> Any:
    """Return a tracker as it is, or wrapped if it was written for another toolkit."""
    if adapter in adapters:
        return import_adapter(*adapters[adapter])(tracker)
    if adapter not in ("auto", "none"):
        raise TrackbenchError(f"no adapter {adapter!r}; choose auto, none, {', '.join(adapters)}")
    if adapter == "auto":
        for target, file in adapters.values():
            wrapper: Any = None
            with suppress(ImportError):  # Then its toolkit is not here, so it cannot be the one.
                wrapper = import_adapter(target, file)
            if wrapper and wrapper.fits(tracker):
                return wrapper(tracker)
    if missing := [name for name in ("init", "update") if not hasattr(tracker, name)]:
        raise TrackbenchError(
            f"{type(tracker).__name__} has no {' or '.join(missing)} method; "
            "a tracker needs init(image, box) and update(image) -> box"
        )
    return tracker


def parameters_of(function: Callable[..., Any]) -> dict[str, inspect.Parameter]:
    """Return a function's parameters by name; none for native code that does not tell them."""
    try:
        parameters = inspect.signature(function).parameters
    except (TypeError, ValueError):
        return {}
    return {name: one for name, one in parameters.items() if one.kind != one.VAR_POSITIONAL}


def _typed(value: object, parameter: inspect.Parameter | None) -> object:
    """Read the text of `--set`: `3` as a number and `true` as a bool, unless text is expected."""
    wants_text = parameter is not None and (
        parameter.annotation in (str, "str")
        or (parameter.annotation is parameter.empty and isinstance(parameter.default, str))
    )
    if not isinstance(value, str) or wants_text:
        return value
    try:
        return WORDS[value.lower()] if value.lower() in WORDS else ast.literal_eval(value)
    except (ValueError, SyntaxError):
        return value
