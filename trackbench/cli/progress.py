"""Show a run's progress on standard error: bars on a terminal, a line per sequence in a log."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager

from rich.console import Console
from rich.progress import (
    BarColumn,
    MofNCompleteColumn,
    Progress,
    TaskID,
    TextColumn,
    TimeElapsedColumn,
)

from trackbench.core.sequence import Sequence
from trackbench.runner.dispatch import Listener
from trackbench.runner.jobs import Job


class RunProgress(Listener):
    def __init__(self, bars: Progress, title: str, total: int) -> None:
        self.reused = 0
        self._bars, self._total = bars, total
        self._overall = bars.add_task(title, total=total)
        self._active: dict[str, TaskID] = {}

    def advanced(self, job: Job, frame: int) -> None:
        name = job.sequence.name
        if name not in self._active:
            self._active[name] = self._bars.add_task(name, total=len(job.sequence))
        text = f"  {name}" + f", run {job.number}" * (job.number > 1)
        self._bars.update(self._active[name], completed=max(frame, 0), description=text)

    def warn(self, message: str) -> None:
        self._bars.console.out(f"Note: {message}", highlight=False)

    def finished(self, sequence: Sequence, runs_made: int, fault: str | None) -> None:
        if sequence.name in self._active:
            self._bars.remove_task(self._active.pop(sequence.name))
        self._bars.advance(self._overall)
        self.reused += not (runs_made or fault)
        count = f"[{self._bars.tasks[0].completed:.0f}/{self._total}]"
        if fault or (runs_made and self._bars.disable):
            self._bars.console.out(f"{count} {fault or sequence.name}", highlight=False)


@contextmanager
def run_progress(title: str, total: int, is_animated: bool) -> Iterator[RunProgress]:
    with _bars(is_animated) as bars:
        yield RunProgress(bars, title, total)


@contextmanager
def frame_progress(sequence: Sequence, is_animated: bool) -> Iterator[Callable[[int], None]]:
    """Yields a function to tell which frame the tracker is on."""
    with _bars(is_animated) as bars:
        task = bars.add_task(sequence.name, total=len(sequence))
        yield lambda frame: bars.update(task, completed=frame + 1)


def _bars(is_animated: bool) -> Progress:
    console = Console(stderr=True)
    return Progress(
        TextColumn("{task.description}", markup=False),
        BarColumn(),
        MofNCompleteColumn(),
        TimeElapsedColumn(),
        console=console,
        transient=True,
        refresh_per_second=4,
        disable=not (is_animated and console.is_terminal),
    )
