"""Hand out the missing runs to executors, and store what comes back."""

import threading
from collections.abc import Iterator
from contextlib import nullcontext, suppress
from dataclasses import dataclass, field
from functools import partial

from trackbench.core.sequence import Sequence
from trackbench.core.trajectory import Trajectory
from trackbench.errors import TrackbenchError
from trackbench.experiment.experiment import Experiment
from trackbench.experiment.job import Job
from trackbench.experiment.repetitions import needs_another_run
from trackbench.runner.executors.executor import Cancelled, Executor
from trackbench.runner.label_writer import LabelWriter
from trackbench.runner.listener import Listener


class _UnlikeWorker(Exception):
    """A worker's tracker is not the record's, so none of its runs could be stored."""


@dataclass(eq=False)
class _Task:
    """The work on one sequence. Several threads may share it, and hold its `lock` to change it.

    Attributes:
        stored: Its runs by number, once it `is_begun`.
        waiting: The numbers of the runs that can be made now, and that no executor has taken.
        under_way: How many runs executors have taken and not yet answered for.
        made: How many of the stored runs are new.
    """

    sequence: Sequence
    is_begun: bool = False
    stored: dict[int, Trajectory] = field(default_factory=dict)
    waiting: list[int] = field(default_factory=list)
    under_way: int = 0
    made: int = 0
    lock: threading.Lock = field(default_factory=threading.Lock)


@dataclass
class Dispatch:
    """The work that is left, which a thread for each executor takes from.

    Runs from different starts are separate jobs, which any executor may take. Repetitions are made
    one after another, since each decides whether the next is needed.

    Only these threads write results, never the workers. The `queue` is taken from its end. `faults`
    says what went wrong, by sequence, and `reused` names the sequences that needed no run.
    """

    queue: list[Sequence]
    experiment: Experiment
    convention: str
    is_deterministic: bool
    writer: LabelWriter
    listener: Listener
    stop: threading.Event
    faults: dict[str, str] = field(default_factory=dict)
    reused: list[str] = field(default_factory=list)
    _open: dict[Sequence, _Task] = field(default_factory=dict)
    _lock: threading.Lock = field(default_factory=threading.Lock)
    _filling: threading.Lock = field(default_factory=threading.Lock)

    def drive(self, executor: Executor, batch: int) -> None:
        """Keep an executor busy with `batch` jobs until none are left."""
        jobs: list[Job] = []
        latest: list[Job] = []
        with suppress(Cancelled, _UnlikeWorker):
            while not self.stop.is_set():
                # Threads that filled their batches at once could leave them all short.
                with self._filling if batch > 1 else nullcontext():
                    while len(jobs) < batch and (job := self._take([*jobs, *latest])):
                        jobs.append(job)
                if not jobs:
                    return
                if not latest:  # A worker that does not match is found before it spends any time.
                    self.writer.check(executor.identify())
                latest, jobs = jobs, self._advance(executor, jobs)

    def _take(self, recent: list[Job]) -> Job | None:
        """Return the next job for an executor that has had these jobs."""
        for task in self._tasks_by_preference(recent):
            with task.lock:
                if not task.is_begun:
                    self._begin(task)
                if task.waiting:
                    task.under_way += 1
                    return Job(task.sequence, self.experiment, task.waiting.pop(0), self.convention)
        return None

    def _tasks_by_preference(self, recent: list[Job]) -> Iterator[_Task]:
        """Yield an executor's own sequences, whose frames it may still hold, and then new ones.

        When there are no more of those, it helps with the sequence that has the most work left.
        """
        yield from filter(None, (self._open.get(job.sequence) for job in recent))
        yield from iter(self._open_next, None)
        with self._lock:
            others = list(self._open.values())
        yield from sorted(others, key=lambda task: -len(task.waiting) * len(task.sequence))

    def _open_next(self) -> _Task | None:
        with self._lock:
            if not self.queue or self.stop.is_set():
                return None
            sequence = self.queue.pop()
            return self._open.setdefault(sequence, _Task(sequence))

    def _begin(self, task: _Task) -> None:
        task.is_begun = True
        try:
            task.stored = self.writer.begin(task.sequence)
        except TrackbenchError as error:
            self._fail(task, str(error))
        self._go_on(task)

    def _go_on(self, task: _Task) -> None:
        """Line up a sequence's missing runs, once none is in hand. With none, it is finished."""
        if task.waiting or task.under_way:
            return
        sequence, fault = task.sequence, self.faults.get(task.sequence.name)
        if not fault:
            needed = self._needed(sequence, task.stored)
            task.waiting = [number for number in needed if number not in task.stored]
            if task.waiting:
                return
            self.writer.finish(sequence, len(needed))
            if not task.made:
                self.reused.append(sequence.name)
        with self._lock:
            del self._open[sequence]
        self.listener.finished(sequence, task.made, fault)

    def _needed(self, sequence: Sequence, stored: dict[int, Trajectory]) -> range:
        """Return the numbers of the runs that a sequence is known to need."""
        if not self.experiment.repeats:
            return range(1, len(self.experiment.planned_starts(sequence)) + 1)
        runs: list[Trajectory] = []
        while needs_another_run(self.experiment, sequence, runs, self.is_deterministic):
            if len(runs) + 1 not in stored:
                return range(1, len(runs) + 2)
            runs.append(stored[len(runs) + 1])
        return range(1, len(runs) + 1)

    def _advance(self, executor: Executor, jobs: list[Job]) -> list[Job]:
        """Work until some of the jobs end, and return the others."""
        try:
            outcome = executor.run(jobs, partial(self.listener.advanced, jobs[0]))
        except TrackbenchError as error:
            self._recover(executor, jobs, str(error).rstrip())
            return []
        try:
            self.writer.accept(outcome.tracker)
        except TrackbenchError as error:
            for job in jobs:
                self._end(job, str(error))
            raise _UnlikeWorker from None
        for place, trajectory in outcome.trajectories.items():
            self._end(jobs[place], trajectory)
        return [job for place, job in enumerate(jobs) if place not in outcome.trajectories]

    def _recover(self, executor: Executor, jobs: list[Job], fault: str) -> None:
        """Charge a fault to one sequence. A batch's jobs are redone alone to find which."""
        if len(jobs) == 1:
            self._end(jobs[0], fault)
            return
        names = ", ".join(dict.fromkeys(job.sequence.name for job in jobs))
        self.listener.note(f"a batch failed, so {names} run one at a time: {fault}")
        for job in jobs:
            if earlier := self.faults.get(job.sequence.name):
                self._end(job, earlier)
            else:
                self._advance(executor, [job])

    def _end(self, job: Job, run_or_fault: Trajectory | str) -> None:
        task = self._open[job.sequence]
        with task.lock:
            task.under_way -= 1
            if isinstance(run_or_fault, str):
                self._fail(task, run_or_fault)
            else:
                self._save(task, job.number, run_or_fault)
            self._go_on(task)

    def _save(self, task: _Task, number: int, run: Trajectory) -> None:
        try:
            self.writer.save(task.sequence, number, run)
        except TrackbenchError as error:
            self._fail(task, str(error))
        else:
            task.stored[number] = run
            task.made += 1

    def _fail(self, task: _Task, fault: str) -> None:
        """Give up a sequence's waiting runs, which would most likely meet the same fault."""
        name = task.sequence.name
        is_named = fault.startswith((f"{name},", f"{name}:"))
        self.faults.setdefault(name, fault if is_named else f"{name}: {fault}")
        task.waiting = []
