"""Hand out the missing runs to executors, and store what comes back."""

import threading
import warnings
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import partial

from trackbench.core.sequence import Sequence
from trackbench.core.trajectory import Trajectory
from trackbench.errors import TrackbenchError
from trackbench.experiment.repetitions import needs_another_run
from trackbench.runner.isolation import Cancelled
from trackbench.runner.jobs import Executor, Job
from trackbench.store.own import OwnResults
from trackbench.store.record import Footprint, Record


class Listener:
    """Told how a run is going, from any thread. This one passes on only the warnings."""

    def advanced(self, job: Job, frame: int) -> None: ...

    def warn(self, message: str) -> None:
        warnings.warn(message, stacklevel=1)

    def finished(self, sequence: Sequence, runs_made: int, fault: str | None) -> None: ...


@dataclass
class _Task:
    """A sequence, with its stored runs by number and how many of them are new."""

    sequence: Sequence
    stored: dict[int, Trajectory]
    made: int = 0


@dataclass
class Dispatch:
    """What the drivers share, one for each executor. Only they write results, never the workers.

    The `queue` is taken from its end. `faults` says what went wrong, by sequence.
    """

    queue: list[Sequence]
    store: OwnResults
    record: Record
    is_deterministic: bool
    listener: Listener
    stop: threading.Event
    faults: dict[str, str] = field(default_factory=dict)
    _lock: threading.Lock = field(default_factory=threading.Lock)

    def drive(self, executor: Executor, batch: int) -> None:
        """Keep an executor busy with `batch` sequences until none are left."""
        under_way: dict[Job, _Task] = {}
        with suppress(Cancelled):
            while not self.stop.is_set():
                while len(under_way) < batch and (sequence := self._take()):
                    under_way |= self._next_job(_Task(sequence, self.store.whole_runs(sequence)))
                if not under_way:
                    return
                under_way = self._advance(executor, under_way)

    def _take(self) -> Sequence | None:
        with self._lock:
            return self.queue.pop() if self.queue else None

    def _next_job(self, task: _Task) -> dict[Job, _Task]:
        """A sequence's first missing run. If it has none, the sequence is finished."""
        experiment, runs = self.store.experiment, list[Trajectory]()
        while needs_another_run(experiment, task.sequence, runs, self.is_deterministic):
            if (number := len(runs) + 1) not in task.stored:
                return {Job(task.sequence, experiment, number): task}
            runs.append(task.stored[number])
        self.store.finish(task.sequence, len(runs))
        self.listener.finished(task.sequence, task.made, None)
        return {}

    def _advance(self, executor: Executor, tasks: dict[Job, _Task]) -> dict[Job, _Task]:
        """Work until some of the jobs end, and return those that their sequences need next."""
        jobs = list(tasks)
        try:
            outcome = executor.run(jobs, partial(self.listener.advanced, jobs[0]))
            self._note_files(outcome.files)
        except TrackbenchError as error:
            return self._recover(executor, tasks, str(error).rstrip())
        following = {job: tasks[job] for i, job in enumerate(jobs) if i not in outcome.trajectories}
        for place, trajectory in outcome.trajectories.items():
            job, task = jobs[place], tasks[jobs[place]]
            try:
                self.store.save(job.sequence, job.number, trajectory)
                task.stored[job.number] = trajectory
                task.made += 1
                following |= self._next_job(task)
            except TrackbenchError as error:
                self._fail(job.sequence, str(error))
        return following

    def _recover(self, executor: Executor, tasks: dict[Job, _Task], fault: str) -> dict[Job, _Task]:
        """A fault costs one sequence, so the jobs of a batch are done again alone to find which."""
        jobs, following = list(tasks), dict[Job, _Task]()
        if len(jobs) == 1:
            self._fail(jobs[0].sequence, fault)
        else:
            names = ", ".join(job.sequence.name for job in jobs)
            self.listener.warn(f"a batch failed, so {names} run one at a time: {fault}")
            for job in jobs:
                following |= self._advance(executor, {job: tasks[job]})
        return following

    def _fail(self, sequence: Sequence, fault: str) -> None:
        named = fault if fault.startswith(sequence.name) else f"{sequence.name}: {fault}"
        self.faults[sequence.name] = named
        self.listener.finished(sequence, 0, named)

    def _note_files(self, files: Footprint) -> None:
        with self._lock:
            grown = replace(self.record, files=self.record.files.merged(files))
            if grown != self.record:
                self.store.save_record(grown)
                self.record = grown
