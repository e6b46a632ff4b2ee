"""Do jobs on a Dask cluster. Each Dask thread drives a worker process, as `--jobs` does here."""

import logging
import threading
import uuid
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from typing import Any

from trackbench.core.trajectory import Trajectory
from trackbench.errors import TrackbenchError, TrackerError
from trackbench.experiment.job import Job
from trackbench.plugins.child_process import POLL_SECONDS
from trackbench.plugins.config import TrackerConfig
from trackbench.runner.devices import gpu_share
from trackbench.runner.executors.executor import Cancelled, Outcome, TrackerInfo, ignore_frame
from trackbench.runner.executors.in_worker import SubprocessExecutor

CONNECT_SECONDS = 10

# On a Dask worker: by thread, the client that it last served, its stop signal and its process.
_executors: dict[int, tuple[str, threading.Event, SubprocessExecutor]] = {}
_busy: set[int] = set()


class DaskExecutor:
    """Hands jobs to whichever Dask worker is free. Dask redoes those of a worker that dies."""

    def __init__(self, client: Any, config: TrackerConfig, stop: threading.Event) -> None:
        self._client, self._config, self._stop = client, config, stop
        self.token = uuid.uuid4().hex
        self.is_lost = False
        self._tracker: TrackerInfo | None = None

    def identify(self) -> TrackerInfo:
        tracker: TrackerInfo = self._tracker or self._ask([])
        self._tracker = tracker
        return tracker

    def reload(self) -> None:
        """Do nothing: the processes belong to the cluster's workers."""

    def run(self, jobs: list[Job], on_frame: Callable[[int], None] = ignore_frame) -> Outcome:
        outcome: Outcome = self._ask(jobs)
        return outcome

    def _ask(self, jobs: list[Job]) -> Any:
        priority = max((len(job.sequence) for job in jobs), default=0)
        try:
            future = self._client.submit(
                _serve, self.token, self._config, jobs, pure=False, priority=priority
            )
            while not future.done():
                if self._stop.wait(POLL_SECONDS) or self._client.status != "running":
                    raise Cancelled
            reply = future.result()
        except Exception as error:  # Dask has many ways to say that its scheduler is gone.
            if self._client.status != "running" or "scheduler" in str(error).lower():
                self.is_lost = True
                self._stop.set()
            if self._stop.is_set():
                raise Cancelled from None
            raise TrackerError(f"the cluster could not do the job: {error!r}") from None
        if isinstance(reply, TrackbenchError):
            raise reply
        return reply


@contextmanager
def connected(address: str, config: TrackerConfig, stop: threading.Event) -> Iterator[DaskExecutor]:
    """Connect to a scheduler, and end the workers' processes afterwards."""
    try:
        from distributed import Client
    except ImportError:
        raise TrackbenchError("--scheduler needs Dask: pip install distributed") from None
    with _quiet("distributed"):
        try:
            client: Any = Client(address, timeout=CONNECT_SECONDS, set_as_default=False)
        except (OSError, ValueError) as error:
            raise TrackbenchError(f"cannot reach a Dask scheduler at {address}: {error}") from None
        executor = DaskExecutor(client, config, stop)
        try:
            with suppress(Cancelled):
                yield executor
        finally:
            with suppress(Exception):  # The scheduler may go at any moment.
                if not executor.is_lost:
                    client.run(_release, executor.token, on_error="ignore")
            with suppress(Exception):
                client.close(timeout=CONNECT_SECONDS)
    if executor.is_lost:
        raise TrackbenchError(
            f"lost the Dask scheduler at {address}. The finished runs are stored, and the same "
            "command carries on from there"
        )


@contextmanager
def _quiet(name: str) -> Iterator[None]:
    """Keep a library from logging the tracebacks of faults that are reported here in a line."""
    loggers = [logging.getLogger(f"{name}.{part}") for part in ("client", "batched", "core")]
    levels = [logger.level for logger in loggers]
    for logger in loggers:
        logger.setLevel(logging.CRITICAL)
    try:
        yield
    finally:
        for logger, level in zip(loggers, levels, strict=True):
            logger.setLevel(level)


def _serve(
    token: str, config: TrackerConfig, jobs: list[Job]
) -> TrackerInfo | Outcome | TrackbenchError:
    thread = threading.get_ident()
    _busy.add(thread)
    try:
        if thread in _executors and _executors[thread][0] != token:
            _executors.pop(thread)[2].close()
        if thread not in _executors:
            stop, share = threading.Event(), gpu_share(thread, config.device)
            _executors[thread] = token, stop, SubprocessExecutor(config, share, stop)
        executor = _executors[thread][2]
        return _run_all(executor, jobs) if jobs else executor.identify()
    except TrackbenchError as error:
        return error
    finally:
        _busy.remove(thread)


def _run_all(executor: SubprocessExecutor, jobs: list[Job]) -> Outcome:
    """Finish every job, since the next request may go to another worker."""
    ended: dict[int, Trajectory] = {}
    while left := [place for place in range(len(jobs)) if place not in ended]:
        outcome = executor.run([jobs[place] for place in left])
        ended |= {left[place]: run for place, run in outcome.trajectories.items()}
    return Outcome(ended, outcome.tracker)


def _release(token: str) -> None:
    for thread, (owner, stop, executor) in list(_executors.items()):
        if owner == token:
            stop.set()  # A busy thread ends its own process on seeing this.
            _executors.pop(thread, None)
            if thread not in _busy:
                executor.close()
