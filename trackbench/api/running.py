"""Run a tracker, and get its scores."""

from collections.abc import Iterable, Iterator, Mapping
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

from trackbench.api.arguments import data_frame, deliver
from trackbench.catalogue.finding import open_dataset
from trackbench.core.names import safe_name
from trackbench.core.sequence import Sequence
from trackbench.core.tracker import Tracker
from trackbench.core.trajectory import Trajectory
from trackbench.errors import TrackbenchError
from trackbench.evaluation.diagnostics import Diagnostics
from trackbench.evaluation.entry import score_entry
from trackbench.evaluation.leaderboard import Leaderboard
from trackbench.evaluation.selection import Selection
from trackbench.experiment.conventions import OFFICIAL
from trackbench.experiment.job import Job
from trackbench.experiment.repetitions import needs_another_run
from trackbench.plugins.config import DEFAULT_TIMEOUT_SECONDS, TrackerConfig
from trackbench.report.rows import ScoreRows
from trackbench.runner.executors.in_process import InProcessExecutor
from trackbench.runner.executors.placement import Placement
from trackbench.runner.listener import Listener
from trackbench.runner.run import RunOutcome, RunPlan, check_runnable, run_tracker
from trackbench.store.own import OwnResults

if TYPE_CHECKING:
    from pandas import DataFrame


def run(
    tracker: str | Tracker,
    dataset: str,
    *,
    settings: Mapping[str, Any] | None = None,
    experiment: str | None = None,
    data: str | Path | None = None,
    results: str | Path = "results",
    sequences: Iterable[str] | None = None,
    like: str | None = None,
    convention: str = OFFICIAL,
    budget_ms: float | None = None,
    repetitions: int | None = None,
    name: str | None = None,
    python: str | Path | None = None,
    adapter: str = "auto",
    device: str = "auto",
    timeout_seconds: float = DEFAULT_TIMEOUT_SECONDS,
    jobs: int | None = None,
    batch: int = 1,
    scheduler: str | None = None,
    share_machine: bool = False,
    in_process: bool = False,
    force: bool = False,
    accept_changes: bool = False,
) -> "DataFrame":
    """Run a tracker, store its results and score them, as `trackbench run` does.

    Only the runs that are missing are made.

    Args:
        tracker: A registered name, `file.py:Class`, `module:Class` or `trackers.ini:Name`. Or an
            object, which runs in this process and is closed afterwards. Its state cannot be
            recorded, so running it again redoes its sequences, and sets the old results aside.
        dataset: A benchmark, or a folder under the data root.
        settings: The constructor's arguments.
        experiment: By default, the dataset's usual one.
        data: The data root. By default it is `$TRACKBENCH_DATA`, or else `datasets`.
        results: The results root.
        sequences: Only these.
        like: A benchmark by whose rules to read, run and score the folder.
        convention: Give the tracker its first box, and score it, as this toolkit would.
        budget_ms: The time between frames, in a real-time experiment.
        repetitions: The most runs on each sequence.
        name: The label to store the results under. By default it is the tracker's name.
        python: The interpreter, or environment folder, that the tracker runs in.
        adapter: The toolkit that the tracker was written for, `auto` or `none`.
        device: For a tracker that takes one: `auto`, `cpu`, `cuda` or `cuda:N`.
        timeout_seconds: The limit on each call of the tracker.
        jobs: How many sequences to run at once.
        batch: How many sequences share each call of a tracker that has slots.
        scheduler: The address of a Dask cluster to run on.
        share_machine: Let real-time runs go in parallel too.
        in_process: Use no worker process and no timeout, so that a debugger works.
        force: Redo the chosen sequences, and set their stored results aside.
        accept_changes: Go on with stored results although the tracker's files or boxes differ.

    Returns:
        One row of scores, or none if the truth is withheld. `attrs["title"]` says what was scored.

    Raises:
        TrackbenchError: A sequence failed. The others are done and stored first.

    Example:
        >>> run("static", "demo", experiment="baseline")[["tracker", "sequences"]]
          tracker  sequences
        0  static          6
    """
    request = RunRequest(**locals())
    scores, outcome, diagnostics = run_and_score(request.plan(), Listener())
    diagnostics.faults[:0] = outcome.faults.values()
    deliver(None, diagnostics)
    return data_frame(scores.rows, title=scores.board.title) if scores else data_frame([], title="")


@dataclass(frozen=True)
class RunRequest:
    """The arguments of `run`, which are also the options of the commands `run` and `sweep`."""

    tracker: str | Tracker
    dataset: str
    settings: Mapping[str, Any] | None
    experiment: str | None
    data: str | Path | None
    results: str | Path
    sequences: Iterable[str] | None
    like: str | None
    convention: str
    budget_ms: float | None
    repetitions: int | None
    name: str | None
    python: str | Path | None
    adapter: str
    device: str
    timeout_seconds: float
    jobs: int | None
    batch: int
    scheduler: str | None
    share_machine: bool
    in_process: bool
    force: bool
    accept_changes: bool

    def plan(self) -> RunPlan:
        """Open the dataset, and check what was asked for."""
        built = None if isinstance(self.tracker, str) else self.tracker
        if isinstance(built, type):
            raise TrackbenchError(f"run takes an object, not a class; give it {built.__name__}()")
        if built is not None and (self.settings or self.python or self.device != "auto"):
            raise TrackbenchError("an object is built already; drop settings, python and device")
        config = TrackerConfig(
            self.tracker if isinstance(self.tracker, str) else f":{type(built).__name__}",
            self.settings or {},
            self.adapter,
            self.device,
            self.timeout_seconds,
            self.batch,
            self.python,
        )
        placement = Placement(self.jobs, self.in_process, self.scheduler, self.share_machine, built)
        dataset = open_dataset(self.dataset, self.data, self.sequences, like=self.like)
        evaluation = dataset.evaluation(self.experiment, self.budget_ms, self.repetitions)
        results = Path(self.results).resolve()
        label = self.name
        if label is None:
            # Results that are stored under a function's own name, such as `build`, go on there.
            stored = OwnResults(dataset.label_folder(results, config.name), evaluation.experiment)
            record = stored.record()
            is_stored = record and record.about.get("target") == Path(config.target).name
            label = config.name if is_stored else config.label
        return RunPlan(
            config,
            dataset,
            evaluation.experiment,
            results,
            safe_name(label, "label"),
            placement,
            self.convention,
            self.force,
            self.accept_changes,
        )


def run_and_score(
    plan: RunPlan, listener: Listener
) -> tuple[ScoreRows | None, RunOutcome, Diagnostics]:
    """Make the missing runs, and score the label if any of its sequences can be scored."""
    dataset, outcome, diagnostics = plan.dataset, run_tracker(plan, listener), Diagnostics()
    if any(sequence.is_withheld for sequence in dataset.sequences):
        diagnostics.notes.append(
            f"for the withheld sequences, submit `trackbench pack {dataset.name}`"
        )
    if all(one.is_withheld or one.name in outcome.faults for one in dataset.sequences):
        return None, outcome, diagnostics
    selection = Selection(
        plan.results,
        experiment=plan.experiment.name,
        labels=(plan.label,),
        convention=plan.convention,
    )
    board = selection.leaderboard(dataset, is_detailed=False)
    diagnostics.add(board.diagnostics)
    return ScoreRows(board), outcome, diagnostics


def evaluate(
    tracker: Tracker,
    dataset: str,
    *,
    experiment: str | None = None,
    data: str | Path | None = None,
    sequences: Iterable[str] | None = None,
    like: str | None = None,
    convention: str = OFFICIAL,
    budget_ms: float | None = None,
    repetitions: int | None = None,
    name: str | None = None,
    adapter: str = "auto",
    by: str | None = None,
) -> "DataFrame":
    """Run a tracker object in this process, score it, and call its `close` if it has one.

    No results are stored or reused, since an object's state cannot be recorded.

    Args:
        tracker: An object with `init` and `update`.
        by: `sequence`, `attribute` or `tag`, for a row for each of them.
        dataset, experiment, data, sequences, like, convention, budget_ms, repetitions, name,
            adapter: As for `run`.

    Returns:
        The scores. `attrs["title"]` says what was scored.

    Example:
        >>> class Still:
        ...     def init(self, image, box):
        ...         self.box = box
        ...
        ...     def update(self, image):
        ...         return self.box
        >>> evaluate(Still(), "demo", by="sequence")["sequence"][0]
        'blur'
    """
    if isinstance(tracker, str | type):
        raise TrackbenchError("evaluate takes a tracker object; build one, or give run() its name")
    opened = open_dataset(dataset, data, sequences, like=like)
    board = Leaderboard.empty(
        opened, opened.evaluation(experiment, budget_ms, repetitions, convention)
    )
    scores, label = ScoreRows(board, by), name or type(tracker).__name__
    check_runnable(opened, board.experiment)
    plan = TrackerConfig(f":{label}", adapter=adapter).plan()
    with closing(InProcessExecutor(plan, built=tracker)) as executor:
        runs = _runs_in_memory(executor, board, convention)
        budget_ms = board.experiment.budget_ms
        if entry := score_entry(label, runs, board.scorer, board.sequences, budget_ms):
            board.add(entry)
    deliver(None, board.diagnostics)
    return data_frame(scores.rows, title=board.title)


def _runs_in_memory(
    executor: InProcessExecutor, board: Leaderboard, convention: str
) -> Iterator[tuple[Sequence, list[Trajectory]]]:
    is_deterministic = executor.identify().is_deterministic
    for sequence in board.sequences:
        runs: list[Trajectory] = []
        while needs_another_run(board.experiment, sequence, runs, is_deterministic):
            job = Job(sequence, board.experiment, len(runs) + 1, convention)
            runs.append(executor.run([job]).trajectories[0])
        yield sequence, runs
