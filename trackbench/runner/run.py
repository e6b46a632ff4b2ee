"""Run a tracker over a dataset and store the results, doing only what is missing."""

import math
import threading
from concurrent.futures import FIRST_EXCEPTION, ThreadPoolExecutor, wait
from pathlib import Path

from trackbench.catalogue import Dataset
from trackbench.errors import TrackbenchError
from trackbench.experiment.protocols import Experiment
from trackbench.runner.dispatch import Dispatch, Listener
from trackbench.runner.jobs import Launch
from trackbench.runner.placement import Placement, open_executors
from trackbench.runner.reuse import describe, reconcile
from trackbench.store.own import OwnResults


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
    if launch.batch > 1 and experiment.budget_ms is not None:
        raise TrackbenchError(
            "a real-time score depends on how long each frame takes alone; drop --batch"
        )
    store, stop = OwnResults(folder, experiment), threading.Event()
    count = min(placement.at_once(experiment), math.ceil(len(dataset.sequences) / launch.batch))
    with open_executors(launch, placement, count, stop) as executors:
        check_runnable(dataset, experiment)  # while the first worker starts
        identity = executors[0].identify()
        with store.locked():
            record = reconcile(store, dataset, describe(launch, identity, experiment), force)
            queue = sorted(dataset.sequences, key=len)  # taken from the end, the longest first
            run = Dispatch(queue, store, record, identity.is_deterministic, listener, stop)
            if count == 1:  # On the main thread, where a debugger and Ctrl-C work as usual.
                run.drive(executors[0], launch.batch)
                return run.faults
            with ThreadPoolExecutor(count) as pool:
                try:
                    drivers = [pool.submit(run.drive, one, launch.batch) for one in executors]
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
