"""An experiment: where its runs start, what happens on a failure, and how its files look."""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, NamedTuple, Protocol

from trackbench.core.names import NameIndex
from trackbench.core.sequence import Sequence
from trackbench.core.trajectory import Start, Trajectory
from trackbench.errors import TrackbenchError
from trackbench.experiment.realtime_clock import RealTimeClock

DEFAULT_BUDGET_MS = 40.0
MOST_REPETITIONS = 999  # A run's number has three digits in its file's name.

FilesBySequence = dict[str, list[list[Path]]]
"""For each sequence, the files of its runs. More than one set of them is ambiguous."""


class RunPaths(NamedTuple):
    """The files of one run."""

    regions: Path
    seconds: Path
    confidences: Path


class ResultFiles(Protocol):
    """The paths and the format of an experiment's results. Regions are as the files count them."""

    def paths(self, folder: Path, experiment: str, sequence: str, number: Any) -> RunPaths:
        """Return where a run is written under a label's folder.

        `number` counts from 1, or is the `name` of the run's start where that has one.
        """

    def as_stored(self, run: Trajectory) -> Trajectory:
        """Return a run with only what these files can hold."""

    def format(self, run: Trajectory) -> str:
        """Return the text of a run's file."""

    def read(self, path: Path) -> Trajectory:
        """Read one file."""

    def find(self, folder: Path, experiment: str, names: NameIndex) -> FilesBySequence:
        """Find the files under a label's folder, wherever another toolkit would put them."""

    def read_foreign(
        self, paths: list[Path], sequence: Sequence, experiment: "Experiment"
    ) -> list[tuple[Path, Trajectory]]:
        """Read one set of the files that `find` found; return each run with its file."""


@dataclass(frozen=True)
class Experiment:
    """A way to run a tracker on a sequence.

    Attributes:
        name: What `--experiment` and its folder are called. It means something only within its
            benchmark.
        files: How its results are stored: `BOX_FILES`, `VOT_FILES`, or an object like them.
        starts: A function that gives a sequence's starts, with one run from each. It must be
            importable. Without it, every run starts on the first frame, and runs are repetitions.
        resets: A tracker that loses the target is started again, as in VOT until 2019.
        repetitions: The most runs from the first frame.
        budget_ms: The time between frames. With it, a slower tracker misses frames.
        clock: The rule by which it misses them.
        follows_frame_rate: The budget is one over a sequence's own frame rate, where it has one.
        keeps_masks: Masks and absences are stored as they come. Otherwise a mask becomes its box,
            and the previous region stands for an absence.
        follows_objects: The `starts` are one for each of a sequence's objects, on its first frame.
        needs_confidences: Its runs cannot be scored without their confidences.
        protocol: Tells its stored runs from those of another experiment with the same name.

    Example:
        >>> import trackbench
        >>> def both_ends(sequence):
        ...     return [Start(0), Start(len(sequence) - 1, is_backward=True)]
        >>> experiment = Experiment("both-ways", trackbench.BOX_FILES, starts=both_ends)
        >>> blur = trackbench.open_dataset("demo", sequences=["blur"]).sequences[0]
        >>> [start.frame for start in experiment.planned_starts(blur)]
        [0, 31]
    """

    name: str
    files: ResultFiles
    starts: Callable[[Sequence], list[Start]] | None = None
    resets: bool = False
    repetitions: int = 1
    budget_ms: float | None = None
    clock: type[RealTimeClock] = RealTimeClock
    follows_frame_rate: bool = False
    keeps_masks: bool = False
    follows_objects: bool = False
    needs_confidences: bool = False
    protocol: str = ""

    @property
    def title(self) -> str:
        return f"{self.name}, budget {self.budget_ms:g} ms" if self.is_real_time else self.name

    @property
    def is_real_time(self) -> bool:
        return self.budget_ms is not None

    @property
    def repeats(self) -> bool:
        """Whether the runs on a sequence are repetitions, and not different starts."""
        return self.starts is None

    @property
    def needs_truth(self) -> bool:
        """Whether running needs more of the truth than the first frame's."""
        return self.resets or not (self.repeats or self.follows_objects)

    def budget_on(self, sequence: Sequence) -> float | None:
        """Return the time between a sequence's frames in ms, if this is a real-time experiment."""
        return 1000 / sequence.fps if self.follows_frame_rate and sequence.fps else self.budget_ms

    def planned_starts(self, sequence: Sequence) -> list[Start]:
        """Return the start of every run that a sequence may need."""
        if sequence.objects and not self.follows_objects:
            raise TrackbenchError(
                f"{sequence.name} has {len(sequence.objects)} objects, but {self.name} takes 1; "
                "use --like vots2023, or --experiment vots"
            )
        return self.starts(sequence) if self.starts else [Start()] * self.repetitions

    def starts_of(self, sequence: Sequence, count: int, source: Path) -> list[Start]:
        """Return the starts of the `count` runs in `source`, or refuse if some are missing."""
        starts = replace(self, repetitions=count).planned_starts(sequence)
        if len(starts) != count:
            raise TrackbenchError(f"{source} has {count} runs, and {self.name} has {len(starts)}")
        return starts

    def configured(self, budget_ms: float | None, repetitions: int | None) -> "Experiment":
        """Return this experiment with the user's choices."""
        if budget_ms is not None and not self.is_real_time:
            raise TrackbenchError(f"a budget has no effect on {self.name}; add --realtime")
        check_budget(budget_ms)
        most = MOST_REPETITIONS if self.repeats else 1
        if repetitions is not None and not 0 < repetitions <= most:
            allowed = f"1 to {most} times" if self.repeats else "once from each start"
            raise TrackbenchError(f"{self.name} runs {allowed}, not {repetitions} times")
        return replace(
            self,
            follows_frame_rate=self.follows_frame_rate and not budget_ms,
            budget_ms=budget_ms or self.budget_ms,
            repetitions=repetitions or self.repetitions,
        )


def check_budget(budget_ms: float | None) -> None:
    if budget_ms is not None and not 0 < budget_ms < math.inf:
        raise TrackbenchError(f"the budget must be a positive number of ms, not {budget_ms}")
