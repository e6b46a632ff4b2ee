"""Do jobs on a Dask cluster. Each Dask thread drives an isolated worker, as `--jobs` does here."""

import threading
import uuid
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from typing import Any

from trackbench.core.trajectory import Trajectory
from trackbench.errors import TrackbenchError, TrackerError
from trackbench.runner.isolation import POLL_SECONDS, Cancelled, Isolated
from trackbench.runner.jobs import Identity, Job, Launch, Outcome

CONNECT_SECONDS = 10

# On a Dask worker: by thread, the run that it last served, its stop signal and its process.
_workers: dict[int, tuple[str, threading.Event, Isolated]] = {}
_busy: set[int] = set()


class Remote:
    """Hands jobs to whichever Dask worker is free. Dask redoes those of a worker that dies."""

    def __init__(self, client: Any, launch: Launch, stop: threading.Event) -> None:
        self._client, self._launch, self._stop = client, launch, stop
        self.token = uuid.uuid4().hex

    def identify(self) -> Identity:
        identity: Identity = self._ask([])
        return identity

    def run(self, jobs: list[Job], on_frame: Callable[[int], None]) -> Outcome:
        outcome: Outcome = self._ask(jobs)
        return outcome

    def _ask(self, jobs: list[Job]) -> Any:
        from distributed import CancelledError, KilledWorker

        priority = max((len(job.sequence) for job in jobs), default=0)
        future = self._client.submit(
            _serve, self.token, self._launch, jobs, pure=False, priority=priority
        )
        while not future.done():
            if self._stop.wait(POLL_SECONDS):
                raise Cancelled
        try:
            reply = future.result()
        except (KilledWorker, CancelledError, OSError) as error:
            raise TrackerError(f"the cluster could not do the job: {error!r}") from None
        if isinstance(reply, TrackbenchError):
            raise reply
        return reply


@contextmanager
def connected(address: str, launch: Launch, stop: threading.Event) -> Iterator[Remote]:
    try:
        from distributed import Client
    except ImportError:
        raise TrackbenchError("--scheduler needs Dask: pip install distributed") from None
    try:
        client: Any = Client(address, timeout=CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise TrackbenchError(f"cannot reach a Dask scheduler at {address}: {error}") from None
    remote = Remote(client, launch, stop)
    with client:
        try:
            yield remote
        finally:
            with suppress(OSError):
                client.run(_release, remote.token, on_error="ignore")


def _serve(token: str, launch: Launch, jobs: list[Job]) -> Identity | Outcome | TrackbenchError:
    thread = threading.get_ident()
    _busy.add(thread)
    try:
        if thread in _workers and _workers[thread][0] != token:
            _workers.pop(thread)[2].close()
        if thread not in _workers:
            stop = threading.Event()
            _workers[thread] = token, stop, Isolated(launch, {}, stop)
        worker = _workers[thread][2]
        return _run_all(worker, jobs) if jobs else worker.identify()
    except TrackbenchError as error:
        return error
    finally:
        _busy.remove(thread)


def _run_all(worker: Isolated, jobs: list[Job]) -> Outcome:
    """No job is left under way, since the next request may go to another worker."""
    ended: dict[int, Trajectory] = {}
    while left := [place for place in range(len(jobs)) if place not in ended]:
        outcome = worker.run([jobs[place] for place in left])
        ended |= {left[place]: run for place, run in outcome.trajectories.items()}
    return Outcome(ended, outcome.files)


def _release(token: str) -> None:
    for thread, (owner, stop, worker) in list(_workers.items()):
        if owner == token:
            stop.set()  # A busy thread ends its own process on seeing this.
            _workers.pop(thread, None)
            if thread not in _busy:
                worker.close()
