"""Run a tracker over a dataset and store the results, doing only what is missing."""

import math
import threading
from concurrent.futures import FIRST_EXCEPTION, ThreadPoolExecutor, wait
from contextlib import ExitStack
from dataclasses import dataclass, field
from pathlib import Path

from trackbench.catalogue.dataset import Dataset
from trackbench.errors import TrackbenchError
from trackbench.experiment.conventions import OFFICIAL, convention_named
from trackbench.experiment.experiment import Experiment
from trackbench.plugins.config import TrackerConfig
from trackbench.runner.dispatch import Dispatch
from trackbench.runner.executors.executor import Executor
from trackbench.runner.executors.placement import Placement, open_executors
from trackbench.runner.label_writer import LabelWriter
from trackbench.runner.listener import Listener
from trackbench.runner.resume import new_record, plan_resume, refuse_foreign_files
from trackbench.runner.staleness import first_difference, stored_runs
from trackbench.store.own import OwnResults
from trackbench.store.replaced import ReplacedResults

MOST_FAULTS_SHOWN = 10


@dataclass(frozen=True)
class RunPlan:
    """A tracker, what to run it on, and where its results go.

    Attributes:
        convention: Whose first box the tracker is given.
        force: Redo the chosen sequences, and set their stored results aside.
        accept_changes: Go on with stored results although the tracker's files or boxes differ.
    """

    config: TrackerConfig
    dataset: Dataset
    experiment: Experiment
    results: Path
    label: str
    placement: Placement = field(default_factory=Placement)
    convention: str = OFFICIAL
    force: bool = False
    accept_changes: bool = False

    def __post_init__(self) -> None:
        convention_named(self.convention)
        if self.config.batch > 1 and self.experiment.is_real_time:
            raise TrackbenchError(
                "a real-time score depends on how long each frame takes alone; drop --batch"
            )

    @property
    def folder(self) -> Path:
        return self.dataset.label_folder(self.results, self.label)


@dataclass(frozen=True)
class RunOutcome:
    """What went wrong, by sequence, and which sequences needed no run."""

    faults: dict[str, str]
    reused: list[str]


def run_tracker(plan: RunPlan, listener: Listener) -> RunOutcome:
    """Fill a label's folder. Stored results are reused if they were made the same way."""
    config, dataset, experiment = plan.config, plan.dataset, plan.experiment
    related = (root / plan.label for root in dataset.related_folders(plan.results))
    folders = [plan.folder, *filter(Path.is_dir, related)]
    count, stop = plan.placement.at_once(experiment), threading.Event()
    if experiment.repeats:  # A sequence is then one job at a time.
        count = min(count, math.ceil(len(dataset.sequences) / config.batch))
    replaced = ReplacedResults(plan.results)
    with ExitStack() as stack:
        stack.callback(_say_where_replaced, replaced, listener)
        executors = stack.enter_context(open_executors(config, plan.placement, count, stop))
        check_runnable(dataset, experiment)  # while the first worker starts
        own, *others = stores = [OwnResults(one, experiment, dataset.listing) for one in folders]
        refuse_foreign_files(stores, dataset)
        tracker = executors[0].identify()
        stores = [own, *filter(OwnResults.exists, others)]
        for store in stores:
            stack.enter_context(store.locked())

        is_object = plan.placement.built is not None
        now = new_record(config, tracker, experiment, plan.convention, is_object)
        resume = plan_resume(
            stores, dataset, now, executors[0], listener, plan.force, plan.accept_changes
        )
        writer = LabelWriter(stores, resume, replaced)
        dispatch = Dispatch(
            sorted(dataset.sequences, key=len),  # taken from the end, the longest first
            experiment,
            plan.convention,
            tracker.is_deterministic,
            writer,
            listener,
            stop,
        )
        listener.began(f"{plan.label} on {dataset.name}", len(dataset.sequences))
        _drive_all(dispatch, executors, config.batch)
        if writer.edited and not stop.is_set():
            _refuse_mixed_runs(plan, own, executors[0], writer)
    return RunOutcome(dispatch.faults, dispatch.reused)


def check_runnable(dataset: Dataset, experiment: Experiment) -> None:
    """Find every sequence that cannot run before any time is spent on the others."""
    faults = []
    for sequence in dataset.sequences:
        try:
            if sequence.is_withheld and experiment.needs_truth:
                raise TrackbenchError(
                    f"{sequence.name} has no public truth, which {experiment.name} needs"
                )
            if not sequence.visible.any():
                raise TrackbenchError(f"{sequence.name} has no annotated box to start from")
            sequence.check_frames()
            for target in {start.target for start in experiment.planned_starts(sequence)}:
                if not sequence.with_target(target).visible.any():
                    raise TrackbenchError(
                        f"{sequence.name} has no region of {target} to start from"
                    )
        except TrackbenchError as error:
            faults.append(str(error))
    if len(faults) > MOST_FAULTS_SHOWN:
        faults[MOST_FAULTS_SHOWN:] = [f"and {len(faults) - MOST_FAULTS_SHOWN} more sequences"]
    if faults:
        raise TrackbenchError("\n".join(faults))


def _drive_all(dispatch: Dispatch, executors: list[Executor], batch: int) -> None:
    if len(executors) == 1:  # On the main thread, where a debugger and Ctrl-C work as usual.
        dispatch.drive(executors[0], batch)
        return
    with ThreadPoolExecutor(len(executors)) as pool:
        try:
            drivers = [pool.submit(dispatch.drive, executor, batch) for executor in executors]
            for driver in wait(drivers, return_when=FIRST_EXCEPTION).done:
                driver.result()
        finally:
            dispatch.stop.set()


def _refuse_mixed_runs(
    plan: RunPlan, store: OwnResults, executor: Executor, writer: LabelWriter
) -> None:
    """Make runs again, the earliest first, to see whether the files edited meanwhile matter."""
    if writer.workers_disagree:  # This executor may hold what the files were before.
        executor.reload()
    runs = stored_runs(store, plan.convention, sorted(plan.dataset.sequences, key=len)[::-1])
    if difference := first_difference(writer.record, executor, runs):
        count = writer.set_aside_since_edit()
        raise TrackbenchError(
            f"{', '.join(sorted(writer.edited))} changed during the run, and "
            f"{difference}. The {count} sequences that were run since have been set "
            "aside. Undo the change and run again, or redo everything with --force"
        )
    writer.keep_since_edit()


def _say_where_replaced(replaced: ReplacedResults, listener: Listener) -> None:
    for root in replaced.roots:
        listener.note(f"the results that were replaced are kept in {root}")
