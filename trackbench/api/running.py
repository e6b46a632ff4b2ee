"""Run a tracker from Python, and get its scores."""

from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any

from trackbench.api.conventions import finish, frame_of
from trackbench.catalogue import open_dataset
from trackbench.core.sequence import Sequence
from trackbench.core.tracker import Tracker
from trackbench.core.trajectory import Trajectory
from trackbench.errors import TrackbenchError, TrackerError
from trackbench.experiment.clock import Stopwatch
from trackbench.experiment.repetitions import needs_another_run
from trackbench.plugins.factory import TrackerSpec, adapted
from trackbench.report.leaderboard import Leaderboard
from trackbench.report.standings import Standings
from trackbench.runner.dispatch import Listener
from trackbench.runner.jobs import DEFAULT_TIMEOUT_SECONDS, Job, Launch
from trackbench.runner.placement import Placement
from trackbench.runner.run import check_runnable, run_tracker

if TYPE_CHECKING:
    from pandas import DataFrame


def evaluate(
    tracker: Tracker,
    dataset: str,
    *,
    experiment: str | None = None,
    data: str | Path | None = None,
    sequences: Iterable[str] | None = None,
    budget_ms: float | None = None,
    repetitions: int | None = None,
    name: str | None = None,
    by: str | None = None,
) -> "DataFrame":
    """Run a tracker object in this process and score it. No results are stored or reused.

    `by` gives a row per `sequence`, `attribute` or `tag`.
    """
    if isinstance(tracker, str | type):
        raise TrackbenchError("evaluate takes a tracker object; build one, or give run() its name")
    opened = open_dataset(dataset, data, sequences)
    protocol = opened.experiment(experiment, budget_ms, repetitions)
    board, runnable = Leaderboard(opened, protocol, is_detailed=bool(by)), adapted(tracker)
    standings = Standings(board, by)
    check_runnable(opened, protocol)
    is_deterministic = getattr(runnable, "deterministic", False)

    def all_runs() -> Iterator[tuple[Sequence, list[Trajectory]]]:
        for sequence in board.sequences:
            runs: list[Trajectory] = []
            while needs_another_run(protocol, sequence, runs, is_deterministic):
                runs.append(Job(sequence, protocol, len(runs) + 1).run(runnable, Stopwatch()))
            yield sequence, runs

    board.add(name or type(tracker).__name__, all_runs(), protocol.budget_ms)
    finish(board)
    return frame_of(standings.rows, title=board.title)


def run(
    tracker: str,
    dataset: str,
    *,
    settings: Mapping[str, Any] | None = None,
    experiment: str | None = None,
    data: str | Path | None = None,
    results: str | Path = "results",
    sequences: Iterable[str] | None = None,
    budget_ms: float | None = None,
    repetitions: int | None = None,
    name: str | None = None,
    jobs: int = 1,
    batch: int = 1,
    device: str = "auto",
    timeout_seconds: float = DEFAULT_TIMEOUT_SECONDS,
    force: bool = False,
) -> "DataFrame":
    """As `trackbench run`: isolated, stored and resumed. Raises at the end if a sequence failed."""
    if not isinstance(tracker, str):
        raise TrackbenchError("run takes a name or file.py:Class; for an object, use evaluate()")
    opened = open_dataset(dataset, data, sequences)
    protocol = opened.experiment(experiment, budget_ms, repetitions)
    launch = Launch(TrackerSpec(tracker, settings or {}), device, timeout_seconds, batch)
    folder = opened.label_folder(Path(results), name or launch.spec.label)
    if faults := run_tracker(launch, opened, protocol, folder, Placement(jobs), Listener(), force):
        raise TrackerError("\n".join(faults.values()))
    board = Leaderboard(opened, protocol).add_stored(Path(results), [folder.name])
    finish(board)
    return frame_of(Standings(board).rows, title=board.title)
