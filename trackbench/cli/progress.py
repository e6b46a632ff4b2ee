"""Show progress on standard error: bars on a terminal, and a line per sequence in a log."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

import click

from trackbench.core.sequence import Sequence
from trackbench.experiment.job import Job
from trackbench.runner.listener import Listener

if TYPE_CHECKING:
    from rich.progress import Progress, TaskID


class Notes(Listener):
    """Prints only the notes."""

    def note(self, message: str) -> None:
        self._print(f"Note: {message}")

    def wrote(self, text: str) -> None:
        self._print(f"Wrote {text}")

    def _print(self, line: str) -> None:
        click.echo(line, err=True)


class Lines(Notes):
    """Also prints a line for each sequence that was run."""

    def began(self, title: str, total: int) -> None:
        self._finished, self._total = list[Sequence](), total

    def finished(self, sequence: Sequence, runs_made: int, fault: str | None) -> None:
        self._finished.append(sequence)
        if fault or runs_made:
            self._print(f"[{len(self._finished)}/{self._total}] {fault or sequence.name}")


class Bars(Lines):
    """Shows a bar for the dataset and one for each sequence under way, and a line for a fault."""

    def __init__(self, bars: "Progress") -> None:
        self._bars = bars
        self._active: dict[str, TaskID] = {}

    def began(self, title: str, total: int) -> None:
        super().began(title, total)
        self._overall = self._bars.add_task(title, total=total)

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
        super().finished(sequence, 0, fault)

    def _print(self, line: str) -> None:
        self._bars.console.out(line, highlight=False)


@contextmanager
def progress(is_animated: bool) -> Iterator[Listener]:
    if not (is_animated and sys.stderr.isatty()):
        yield Lines()
        return
    from rich.console import Console
    from rich.progress import BarColumn, MofNCompleteColumn, Progress, TextColumn, TimeElapsedColumn

    with Progress(
        TextColumn("{task.description}", markup=False),
        BarColumn(),
        MofNCompleteColumn(),
        TimeElapsedColumn(),
        console=Console(stderr=True),
        transient=True,
        refresh_per_second=4,
    ) as bars:
        yield Bars(bars)
