"""Where jobs run: in this process, in workers, or on a cluster."""

import threading
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from dataclasses import dataclass

from trackbench.errors import TrackbenchError
from trackbench.experiment.protocols import Experiment
from trackbench.runner import cluster, devices
from trackbench.runner.host import Host
from trackbench.runner.isolation import Isolated
from trackbench.runner.jobs import Executor, Launch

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


@contextmanager
def open_executors(
    launch: Launch, placement: Placement, count: int, stop: threading.Event
) -> Iterator[list[Executor]]:
    """`count` executors, which are closed afterwards."""
    with ExitStack() as stack:
        if placement.in_process:
            yield [stack.enter_context(closing(Host(launch)))]
        elif placement.scheduler:
            yield [
                stack.enter_context(cluster.connected(placement.scheduler, launch, stop))
            ] * count
        else:
            shares = devices.shares(count, launch.device)
            workers = [stack.enter_context(closing(Isolated(launch, one, stop))) for one in shares]
            workers[0].start()
            yield [*workers]
