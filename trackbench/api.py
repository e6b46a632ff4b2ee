"""Run and score trackers from Python. Every function returns a pandas table."""

import warnings
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any

from trackbench.catalogue import open_dataset
from trackbench.errors import TrackbenchError, TrackerError
from trackbench.experiment import Stopwatch, needs_another_run
from trackbench.names import safe_name
from trackbench.plugins import TrackerSpec, adapted
from trackbench.report.leaderboard import Leaderboard
from trackbench.runner.host import DEFAULT_TIMEOUT_SECONDS, Job, Launch
from trackbench.runner.run import Listener, Placement, check_runnable, run_tracker
from trackbench.sequence import Sequence
from trackbench.tracker import Tracker
from trackbench.trajectory import Trajectory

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
    board, runnable = Leaderboard(opened, protocol, by), adapted(tracker)
    check_runnable(opened, protocol)
    is_deterministic = getattr(runnable, "deterministic", False)

    def all_runs() -> Iterator[tuple[Sequence, list[Trajectory]]]:
        for sequence in board.sequences:
            runs: list[Trajectory] = []
            while needs_another_run(protocol, sequence, runs, is_deterministic):
                runs.append(Job(sequence, protocol, len(runs) + 1).run(runnable, Stopwatch()))
            yield sequence, runs

    board.add(name or type(tracker).__name__, all_runs(), protocol.budget_ms)
    return _table(board)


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
    device: str = "auto",
    timeout_seconds: float = DEFAULT_TIMEOUT_SECONDS,
    force: bool = False,
) -> "DataFrame":
    """As `trackbench run`: isolated, stored and resumed. Raises at the end if a sequence failed."""
    if not isinstance(tracker, str):
        raise TrackbenchError("run takes a name or file.py:Class; for an object, use evaluate()")
    opened = open_dataset(dataset, data, sequences)
    protocol = opened.experiment(experiment, budget_ms, repetitions)
    launch = Launch(TrackerSpec(tracker, settings or {}), device, timeout_seconds)
    label = safe_name(name or launch.spec.label, "label")
    folder = opened.result_folders(Path(results))[0] / label
    if faults := run_tracker(launch, opened, protocol, folder, Placement(jobs), Listener(), force):
        raise TrackerError("\n".join(faults.values()))
    return _table(Leaderboard(opened, protocol).add_stored(Path(results), [label]))


def score(
    dataset: str,
    *,
    trackers: Iterable[str] = (),
    experiment: str | None = None,
    data: str | Path | None = None,
    results: str | Path = "results",
    sequences: Iterable[str] | None = None,
    by: str | None = None,
    overlap: str = "raster",
) -> "DataFrame":
    """As `trackbench score`: stored results, ours or another toolkit's, with the best first."""
    opened = open_dataset(dataset, data, sequences)
    board = Leaderboard(opened, opened.experiment(experiment), by, overlap)
    labels = [trackers] if isinstance(trackers, str) else trackers
    return _table(board.add_stored(Path(results), labels))


def _table(board: Leaderboard) -> "DataFrame":
    from pandas import DataFrame

    if board.faults:
        raise TrackbenchError("\n".join(board.faults))
    for note in board.notes:
        warnings.warn(note, stacklevel=3)
    table = DataFrame(board.rows())
    table.attrs["title"] = board.title
    return table
