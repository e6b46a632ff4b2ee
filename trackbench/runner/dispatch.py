"""Hand out the missing runs to executors, and store what comes back."""

import threading
from contextlib import suppress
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


@dataclass
class _Task:
    """A sequence, with its stored runs by number and how many of them are new."""

    sequence: Sequence
    stored: dict[int, Trajectory]
    made: int = 0


@dataclass
class Dispatch:
    """The work that is left, which a thread for each executor takes from.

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
    _lock: threading.Lock = field(default_factory=threading.Lock)

    def drive(self, executor: Executor, batch: int) -> None:
        """Keep an executor busy with `batch` sequences until none are left."""
        under_way: dict[Job, _Task] = {}
        with suppress(Cancelled):
            while not self.stop.is_set():
                while len(under_way) < batch and (sequence := self._take()):
                    under_way |= self._next_job(_Task(sequence, self.writer.begin(sequence)))
                if not under_way:
                    return
                under_way = self._advance(executor, under_way)

    def _take(self) -> Sequence | None:
        with self._lock:
            return self.queue.pop() if self.queue else None

    def _next_job(self, task: _Task) -> dict[Job, _Task]:
        """Return a sequence's first missing run. If it has none, the sequence is finished."""
        runs: list[Trajectory] = []
        while needs_another_run(self.experiment, task.sequence, runs, self.is_deterministic):
            if (number := len(runs) + 1) not in task.stored:
                return {Job(task.sequence, self.experiment, number, self.convention): task}
            runs.append(task.stored[number])
        self.writer.finish(task.sequence, len(runs))
        if not task.made:
            self.reused.append(task.sequence.name)
        self.listener.finished(task.sequence, task.made, None)
        return {}

    def _advance(self, executor: Executor, tasks: dict[Job, _Task]) -> dict[Job, _Task]:
        """Work until some of the jobs end, and return those that their sequences need next."""
        jobs = list(tasks)
        try:
            outcome = executor.run(jobs, partial(self.listener.advanced, jobs[0]))
            self.writer.accept(outcome.tracker)
        except TrackbenchError as error:
            return self._recover(executor, tasks, str(error).rstrip())
        following = {job: tasks[job] for i, job in enumerate(jobs) if i not in outcome.trajectories}
        for place, trajectory in outcome.trajectories.items():
            job, task = jobs[place], tasks[jobs[place]]
            try:
                self.writer.save(job.sequence, job.number, trajectory)
                task.stored[job.number] = trajectory
                task.made += 1
                following |= self._next_job(task)
            except TrackbenchError as error:
                self._fail(job.sequence, str(error))
        return following

    def _recover(self, executor: Executor, tasks: dict[Job, _Task], fault: str) -> dict[Job, _Task]:
        """Charge a fault to one sequence. A batch's jobs are redone alone to find which."""
        jobs, following = list(tasks), dict[Job, _Task]()
        if len(jobs) == 1:
            self._fail(jobs[0].sequence, fault)
        else:
            names = ", ".join(job.sequence.name for job in jobs)
            self.listener.note(f"a batch failed, so {names} run one at a time: {fault}")
            for job in jobs:
                following |= self._advance(executor, {job: tasks[job]})
        return following

    def _fail(self, sequence: Sequence, fault: str) -> None:
        is_named = fault.startswith((f"{sequence.name},", f"{sequence.name}:"))
        self.faults[sequence.name] = fault if is_named else f"{sequence.name}: {fault}"
        self.listener.finished(sequence, 0, self.faults[sequence.name])
