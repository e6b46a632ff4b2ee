"""Show progress on standard error: bars on a terminal, and a line per sequence in a log."""

from collections.abc import Iterator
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
from trackbench.experiment.job import Job
from trackbench.runner.listener import Listener


class Notes(Listener):
    """Prints only the notes."""

    def __init__(self, console: Console | None = None) -> None:
        self._console = console or Console(stderr=True)

    def note(self, message: str) -> None:
        self._console.out(f"Note: {message}", highlight=False)

    def wrote(self, text: str) -> None:
        self._console.out(f"Wrote {text}", highlight=False)


class Bars(Notes):
    """Shows a bar for the dataset, and one for each sequence under way."""

    def __init__(self, bars: Progress) -> None:
        super().__init__(bars.console)
        self._bars = bars
        self._active: dict[str, TaskID] = {}

    def began(self, title: str, total: int) -> None:
        self._overall, self._total = self._bars.add_task(title, total=total), total

    def advanced(self, job: Job, frame: int) -> None:
        name = job.sequence.name
        if name not in self._active:
            self._active[name] = self._bars.add_task(name, total=len(job.sequence))
        text = f"  {name}, run {job.number}" if job.number > 1 else f"  {name}"
        self._bars.update(self._active[name], completed=max(frame, 0), description=text)

    def finished(self, sequence: Sequence, runs_made: int, fault: str | None) -> None:
        if sequence.name in self._active:
            self._bars.remove_task(self._active.pop(sequence.name))
        self._bars.advance(self._overall)
        count = f"[{self._bars.tasks[0].completed:.0f}/{self._total}]"
        if fault or (runs_made and self._bars.disable):
            self._console.out(f"{count} {fault or sequence.name}", highlight=False)


@contextmanager
def progress(is_animated: bool) -> Iterator[Bars]:
    console = Console(stderr=True)
    with Progress(
        TextColumn("{task.description}", markup=False),
        BarColumn(),
        MofNCompleteColumn(),
        TimeElapsedColumn(),
        console=console,
        transient=True,
        refresh_per_second=4,
        disable=not (is_animated and console.is_terminal),
    ) as bars:
        yield Bars(bars)
