"""Run a tracker over a dataset and store the results, doing only what is missing."""

import threading
from collections.abc import Iterator
from concurrent.futures import FIRST_EXCEPTION, ThreadPoolExecutor, wait
from contextlib import ExitStack, closing, contextmanager, suppress
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from functools import partial
from importlib.metadata import version
from pathlib import Path

from trackbench.catalogue import Dataset
from trackbench.core.sequence import Sequence
from trackbench.core.trajectory import Trajectory
from trackbench.errors import TrackbenchError
from trackbench.experiment.protocols import Experiment
from trackbench.experiment.repetitions import needs_another_run
from trackbench.runner import cluster, devices
from trackbench.runner.host import Executor, Host, Identity, Job, Launch
from trackbench.runner.isolation import Cancelled, Isolated
from trackbench.store.foreign import ForeignResults
from trackbench.store.own import OwnResults
from trackbench.store.record import Footprint, Record

MOST_CLUSTER_JOBS = 256


@dataclass(frozen=True)
class Placement:
    """Where jobs run. Without `jobs`, it is one at a time here, or all that a cluster takes."""

    jobs: int | None = None
    in_process: bool = False
    scheduler: str | None = None
    share_machine: bool = False

    def __post_init__(self) -> None:
        if self.in_process and ((self.jobs or 1) > 1 or self.scheduler):
            raise TrackbenchError("--in-process runs one job here; drop --jobs and --scheduler")

    def at_once(self, experiment: Experiment) -> int:
        """Real-time runs go one at a time, since contention changes their score."""
        if experiment.budget_ms is not None and not self.share_machine:
            return 1
        return self.jobs or (MOST_CLUSTER_JOBS if self.scheduler else 1)


class Listener:
    """Told how a run is going, from any thread. This one ignores it."""

    def advanced(self, job: Job, frame: int) -> None: ...

    def finished(self, sequence: Sequence, runs_made: int, fault: str | None) -> None: ...


def run_tracker(
    launch: Launch,
    dataset: Dataset,
    experiment: Experiment,
    folder: Path,
    placement: Placement,
    listener: Listener,
    force: bool = False,
) -> dict[str, str]:
    """Fill a label's `folder`, and return what went wrong by sequence.

    Stored results are reused if they were made the same way. If not, this refuses, or with
    `force` discards them.
    """
    check_runnable(dataset, experiment)
    store, stop = OwnResults(folder, experiment), threading.Event()
    count = min(placement.at_once(experiment), len(dataset.sequences))
    with _executors(launch, placement, count, stop) as executors:
        identity = executors[0].identify()
        with store.locked():
            record = _reconcile(store, dataset, _describe(launch, identity, experiment), force)
            run = _Run(store, record, identity.is_deterministic, listener, stop)
            queue = sorted(dataset.sequences, key=len)  # taken from the end, the longest first
            if count == 1:  # On the main thread, where a debugger and Ctrl-C work as usual.
                run.drive(executors[0], queue)
                return run.faults
            with ThreadPoolExecutor(count) as pool:
                try:
                    drivers = [pool.submit(run.drive, one, queue) for one in executors]
                    for driver in wait(drivers, return_when=FIRST_EXCEPTION).done:
                        driver.result()
                finally:
                    stop.set()
            return run.faults


def check_runnable(dataset: Dataset, experiment: Experiment) -> None:
    """Find every sequence that cannot run before any time is spent on the others."""
    faults = []
    for sequence in dataset.sequences:
        try:
            if sequence.is_withheld and experiment.name != "ope":
                raise TrackbenchError(f"{sequence.name} has no public truth, so only ope can run")
            if not sequence.visible.any():
                raise TrackbenchError(f"{sequence.name} has no annotated box to start from")
            sequence.check_frames()
            experiment.starts(sequence)
        except TrackbenchError as error:
            faults.append(str(error))
    if faults:
        more = [f"and {len(faults) - 10} more sequences"] * (len(faults) > 10)
        raise TrackbenchError("\n".join(faults[:10] + more))


class _Run:
    """The state that the drivers share. Only they write results, never the workers."""

    def __init__(
        self,
        store: OwnResults,
        record: Record,
        is_deterministic: bool,
        listener: Listener,
        stop: threading.Event,
    ) -> None:
        self.faults: dict[str, str] = {}
        self._store, self._record, self._is_deterministic = store, record, is_deterministic
        self._listener, self._stop, self._lock = listener, stop, threading.Lock()

    def drive(self, executor: Executor, queue: list[Sequence]) -> None:
        with suppress(Cancelled):
            while not self._stop.is_set():
                with self._lock:
                    if not queue:
                        return
                    sequence = queue.pop()
                try:
                    self._listener.finished(sequence, self._complete(executor, sequence), None)
                except TrackbenchError as error:
                    text = str(error).rstrip()
                    named = text if text.startswith(sequence.name) else f"{sequence.name}: {text}"
                    self.faults[sequence.name] = named
                    self._listener.finished(sequence, 0, named)

    def _complete(self, executor: Executor, sequence: Sequence) -> int:
        """Make a sequence's missing runs, and return how many those were."""
        experiment, stored = self._store.experiment, self._store.whole_runs(sequence)
        runs: list[Trajectory] = []
        made = 0
        while needs_another_run(experiment, sequence, runs, self._is_deterministic):
            job = Job(sequence, experiment, len(runs) + 1)
            if job.number not in stored:
                outcome = executor.run(job, partial(self._listener.advanced, job))
                self._note_files(outcome.files)
                self._store.save(sequence, job.number, outcome.trajectory)
                stored[job.number] = outcome.trajectory
                made += 1
            runs.append(stored[job.number])
        self._store.finish(sequence, len(runs))
        return made

    def _note_files(self, files: Footprint) -> None:
        with self._lock:
            grown = replace(self._record, files=self._record.files.merged(files))
            if grown != self._record:
                self._store.save_record(grown)
                self._record = grown


@contextmanager
def _executors(
    launch: Launch, placement: Placement, count: int, stop: threading.Event
) -> Iterator[list[Executor]]:
    with ExitStack() as stack:
        executors: list[Executor]
        if placement.in_process:
            executors = [Host(launch)]
        elif placement.scheduler:
            executors = [stack.enter_context(cluster.connected(placement.scheduler, launch, stop))]
            executors *= count
        else:
            executors = [
                Isolated(launch, one, stop) for one in devices.shares(count, launch.device)
            ]
        yield [stack.enter_context(closing(executor)) for executor in executors]


def _describe(launch: Launch, identity: Identity, experiment: Experiment) -> Record:
    return Record(
        identity.name,
        {key: str(value) for key, value in sorted(launch.spec.resolved().settings.items())},
        launch.spec.adapter,
        identity.device,
        experiment.budget_ms,
        experiment.repetitions,
        identity.files,
        {
            "target": launch.spec.target,
            "started": datetime.now(UTC).isoformat(timespec="seconds"),
            "trackbench": version("trackbench"),
            **identity.environment,
        },
    )


def _reconcile(store: OwnResults, dataset: Dataset, now: Record, force: bool) -> Record:
    """Decide what becomes of the stored results, and return the record to go on with."""
    before, stored = store.record(), store.sequence_names()
    theirs: list[str] = []
    if not store.exists():
        foreign = ForeignResults(store.folder, store.experiment, dataset.listing)
        theirs = foreign.sequence_names()
    changes = []
    if theirs:
        changes = ["they have no record of how they were made"]
    elif stored:
        changes = before.changes(now) if before else [f"{store.record_path} is missing or damaged"]
    stale = [one.name for one in dataset.sequences if store.is_stale(one)]
    doomed = stored if changes else sorted(set(stored) & set(dataset.chosen))
    if (changes or stale) and not force:
        causes = changes + [f"the annotations of {name} have changed" for name in stale]
        raise TrackbenchError(
            f"{store.folder} has {store.experiment.name} results that this run cannot continue:\n"
            + "".join(f"  {cause}\n" for cause in causes[:10])
            + "Keep them and choose another label with --name, or use --force, which discards "
            f"those of {len(theirs or doomed)} sequences."
        )
    if force:
        store.discard(doomed)
        for path in foreign.text_files() if theirs else ():
            path.unlink()
    if before is None or not store.sequence_names():
        before = now
    store.save_record(before)
    return before
