"""Which tracker to run, and how: what the user chose."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from importlib import util
from pathlib import Path
from typing import TYPE_CHECKING, Any

from trackbench.errors import TrackbenchError
from trackbench.plugins.interpreter import find_interpreter
from trackbench.plugins.portable.factory import BuildPlan
from trackbench.plugins.registry import ADAPTERS, TRACKERS, registered

if TYPE_CHECKING:
    from importlib.metadata import EntryPoint

DEFAULT_TIMEOUT_SECONDS = 600.0
ANY_FACTORY = re.compile(r"(build|make|create|get|load|new)(_?tracker)?|tracker|factory|main")


@dataclass(frozen=True)
class TrackerConfig:
    """A tracker and how to start it, in a form that can be sent to another process.

    Attributes:
        target: A registered name, `file.py:Class`, `module:Class` or `trackers.ini:Name`.
        settings: Constructor arguments.
        adapter: The registered adapter for another toolkit's interface, `auto` or `none`.
        device: `auto`, or a device as torch names it.
        timeout_seconds: The limit on each call.
        batch: How many jobs it does at once. That decides no result, so it is not a setting.
        python: The interpreter, or environment folder, to run it in; by default trackbench's.
        folder: Where relative paths start from.
    """

    target: str
    settings: Mapping[str, Any] = field(default_factory=dict)
    adapter: str = "auto"
    device: str = "auto"
    timeout_seconds: float = DEFAULT_TIMEOUT_SECONDS
    batch: int = 1
    python: str | Path | None = None
    folder: Path = field(default_factory=Path.cwd)

    def __post_init__(self) -> None:
        if not (isinstance(self.batch, int) and self.batch >= 1):
            raise TrackbenchError(f"a batch is a whole number from 1 up, not {self.batch!r}")
        if not (isinstance(self.timeout_seconds, int | float) and self.timeout_seconds > 0):
            raise TrackbenchError(
                f"a timeout is a positive number of seconds, not {self.timeout_seconds!r}"
            )
        if self.python is not None:
            object.__setattr__(self, "python", find_interpreter(self.python))

    @property
    def name(self) -> str:
        """The registered name, or that of the class, function or entry."""
        return self.target.rpartition(":")[2]

    @property
    def label(self) -> str:
        """The default label: the name or, for a function called like `build`, that of its file."""
        source = self.target.rpartition(":")[0]
        if source and not source.endswith(".ini") and ANY_FACTORY.fullmatch(self.name):
            return Path(source).name.removesuffix(".py").rpartition(".")[2]
        return self.name

    def expanded(self) -> "TrackerConfig":
        """Spell out `trackers.ini:Name`, which is short for the `trax` tracker with that entry.

        A TraX program is a process of its own already, so `python` becomes its interpreter.
        """
        source, config = self.target.rpartition(":")[0], self
        if source.endswith(".ini"):
            settings = {"ini": source, "entry": self.name, **self.settings}
            config = replace(self, target="trax", settings=settings)
        if config.target == "trax" and config.python:
            settings = {**config.settings, "python": str(config.python)}
            config = replace(config, settings=settings, python=None)
        return config

    def plan(self) -> BuildPlan:
        """Look up the registered names, for an interpreter that may know none of them."""
        config = self.expanded()
        target, file = config.target, None
        if ":" not in target:
            if target not in (trackers := registered(TRACKERS)):
                raise TrackbenchError(
                    f"no tracker {target!r}; give file.py:Class, module:Class or one of "
                    + ", ".join(trackers)
                )
            target, file = _located(trackers[target])
        return BuildPlan(
            config.label,
            target,
            file,
            dict(config.settings),
            config.adapter,
            registered_adapters(),
            config.device,
            config.batch,
        )


def registered_adapters() -> dict[str, tuple[str, str | None]]:
    return {name: _located(point) for name, point in registered(ADAPTERS).items()}


def _located(point: "EntryPoint") -> tuple[str, str | None]:
    """Return an entry point's `module:Name`, and the module's file."""
    spec = util.find_spec(point.module)
    return f"{point.module}:{point.attr}", spec.origin if spec else None
