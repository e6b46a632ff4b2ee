"""Choose where jobs are done, and open the executors there."""

import threading
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from dataclasses import dataclass
from numbers import Integral
from pathlib import Path

from trackbench.errors import TrackbenchError
from trackbench.experiment.experiment import Experiment
from trackbench.plugins.config import TrackerConfig
from trackbench.runner import devices
from trackbench.runner.executors import on_dask
from trackbench.runner.executors.executor import Executor
from trackbench.runner.executors.in_process import InProcessExecutor
from trackbench.runner.executors.in_worker import SubprocessExecutor

MOST_CLUSTER_JOBS = 256


@dataclass(frozen=True)
class Placement:
    """Where jobs are done. Without `jobs`, one at a time here, or all that a cluster takes.

    `built` is a tracker object, which stands for the configuration's target and runs `in_process`.
    """

    jobs: int | None = None
    in_process: bool = False
    scheduler: str | None = None
    share_machine: bool = False
    built: object = None

    def __post_init__(self) -> None:
        if self.jobs is not None and not (isinstance(self.jobs, Integral) and self.jobs >= 1):
            raise TrackbenchError(f"jobs is a whole number from 1 up, not {self.jobs!r}")
        if self.is_in_process and ((self.jobs or 1) > 1 or self.scheduler):
            raise TrackbenchError("--in-process runs one job here; drop --jobs and --scheduler")

    @property
    def is_in_process(self) -> bool:
        return self.in_process or self.built is not None

    @property
    def most_jobs(self) -> int:
        return self.jobs or (MOST_CLUSTER_JOBS if self.scheduler else 1)

    def at_once(self, experiment: Experiment) -> int:
        """Return how many jobs go at once. Real-time ones go alone: contention changes a score."""
        return 1 if experiment.is_real_time and not self.share_machine else self.most_jobs


@contextmanager
def open_executors(
    config: TrackerConfig, placement: Placement, count: int = 1, stop: threading.Event | None = None
) -> Iterator[list[Executor]]:
    """Open `count` executors, which give up when `stop` is set and are closed afterwards."""
    stop = stop or threading.Event()
    with ExitStack() as stack:
        if placement.is_in_process:
            python = config.expanded().python
            executor = InProcessExecutor(
                config.plan(), Path(python) if python else None, built=placement.built
            )
            yield [stack.enter_context(closing(executor))]
        elif placement.scheduler:
            yield [
                stack.enter_context(on_dask.connected(placement.scheduler, config, stop))
            ] * count
        else:
            workers = [
                stack.enter_context(closing(SubprocessExecutor(config, share, stop)))
                for share in devices.shares(count, config.device)
            ]
            workers[0].start()
            yield [*workers]
