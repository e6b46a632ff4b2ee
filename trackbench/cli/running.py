"""Commands that run trackers: `run`, `check` and `sweep`."""

from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from trackbench.cli import options
from trackbench.cli.results import finish

if TYPE_CHECKING:
    from trackbench.catalogue import Dataset
    from trackbench.experiment import Experiment
    from trackbench.runner.host import Launch
    from trackbench.runner.run import Placement


@dataclass(frozen=True)
class Request:
    """What the options of `run` and `sweep` ask for."""

    launch: "Launch"
    dataset: "Dataset"
    experiment: "Experiment"
    placement: "Placement"
    label: str


@click.command()
@options.run
@options.table_format
def run(results: Path, force: bool, style: str, **given: Any) -> None:
    """Run a tracker on a dataset and print its scores. A rerun does only what is missing."""
    from trackbench.cli.progress import run_progress
    from trackbench.report.leaderboard import Leaderboard
    from trackbench.report.tables import render
    from trackbench.runner.run import run_tracker

    request = _request(**given)
    dataset, experiment, placement = request.dataset, request.experiment, request.placement
    folder, total = dataset.result_folders(results)[0] / request.label, len(dataset.sequences)
    title = f"{request.label} on {dataset.name}"
    with run_progress(title, total, is_animated=not placement.in_process) as progress:
        faults = run_tracker(
            request.launch, dataset, experiment, folder, placement, progress, force
        )
    if progress.reused:
        click.echo(
            f"Reused the stored results of {progress.reused} of {total} sequences.", err=True
        )
    if any(sequence.is_withheld for sequence in dataset.sequences):
        click.echo(
            f"For the withheld sequences, submit `trackbench pack {dataset.name}`.", err=True
        )
    if any(not (one.is_withheld or one.name in faults) for one in dataset.sequences):
        board = Leaderboard(dataset, experiment).add_stored(results, [request.label])
        click.echo(render(board, style))
        finish(board)
    if faults:
        raise click.ClickException(
            f"{len(faults)} of {total} sequences failed: {', '.join(sorted(faults))}. "
            "A rerun tries only those; with --in-process, pdb works."
        )


@click.command()
@click.argument("tracker")
@options.launch
def check(in_process: bool, **given: Any) -> None:
    """Try TRACKER on a few generated frames, as a real run would, and explain any fault."""
    from trackbench.runner.run import Placement
    from trackbench.runner.trial import try_tracker

    findings = try_tracker(_launch(**given), Placement(in_process=in_process))
    for finding in findings:
        click.echo(f"{'ok   ' if finding.is_fine else 'FAULT'} {finding.text.rstrip()}")
    if not all(finding.is_fine for finding in findings):
        raise click.ClickException(f"{given['tracker']} is not ready to run")


@click.command()
@options.run
@click.option("--trials", type=click.IntRange(1), help="Let Optuna choose this many; else a grid.")
@click.option(
    "--held-out",
    type=click.FloatRange(0, 1, min_open=True, max_open=True),
    default=0.3,
    show_default=True,
    help="Share of the videos that play no part in the ranking.",
)
@click.option("--seed", type=click.IntRange(0), default=0, help="For the split and for Optuna.")
@options.table_format
def sweep(
    results: Path,
    force: bool,
    trials: int | None,
    held_out: float,
    seed: int,
    style: str,
    **given: Any,
) -> None:
    """Search over --set values and rank the trials. An interrupted search resumes.

    \b
    --set rate=0.4,0.6,0.8    these values
    --set rate=0.3..0.9       a range, with --trials; 1..8 is whole numbers
    --set rate=log:1e-4..0.1  a range on a logarithmic scale
    """
    from trackbench import sweep as sweeps
    from trackbench.report.tables import render_rows

    request, space = _request(**given), given["settings"]
    if not space:
        raise click.UsageError("there is nothing to search; give --set key=a,b,c")
    splits = sweeps.split(request.dataset, held_out, seed)
    root = results / "sweeps" / request.label
    attempt = sweeps.Sweep(
        request.launch, request.experiment, request.dataset, splits, root, request.placement, force
    ).attempt
    made: dict[str, sweeps.Trial] = {}
    for trial in (
        sweeps.guided(space, attempt, trials, seed) if trials else sweeps.grid(space, attempt)
    ):
        text = " ".join(f"{key}={value}" for key, value in trial.settings.items())
        click.echo(f"{text}: {trial.fault or f'{trial.tuned:.3f}'}", err=True)
        made[text] = trial
    ranked = sorted(made.values(), key=lambda trial: (trial.tuned is None, -(trial.tuned or 0)))
    metric = ranked[0].metric or "score"
    rows = [
        {
            "rank": rank,
            **one.settings,
            f"tuned_{metric}": one.tuned,
            f"held_out_{metric}": one.held_out,
        }
        for rank, one in enumerate(ranked, start=1)
    ]
    title = (
        f"{request.label} on {request.dataset.title}, {request.experiment.title}: tuned on "
        f"{len(splits[0].chosen)} sequences, with {len(splits[1].chosen)} held out"
    )
    click.echo(render_rows(title, {key: key for key in rows[0]}, rows, style))
    click.echo(
        f"Held out: {','.join(splits[1].chosen)}. The trials' results are in {root}.", err=True
    )
    if failed := sum(trial.fault is not None for trial in ranked):
        raise click.ClickException(f"{failed} of {len(ranked)} trials failed")


def _launch(
    tracker: str, settings: dict[str, str], adapter: str, device: str, timeout: float
) -> "Launch":
    from trackbench.plugins import TrackerSpec
    from trackbench.runner.host import Launch

    return Launch(TrackerSpec(tracker, settings, adapter), device, timeout)


def _request(
    *,
    dataset: str,
    data: Path | None,
    sequences: str | None,
    experiment: str | None,
    realtime: bool,
    budget_ms: float | None,
    repetitions: int | None,
    name: str | None,
    jobs: int | None,
    in_process: bool,
    scheduler: str | None,
    share_machine: bool,
    **given: Any,
) -> Request:
    from trackbench.catalogue import open_dataset
    from trackbench.names import safe_name
    from trackbench.runner.run import Placement

    launch, placement = _launch(**given), Placement(jobs, in_process, scheduler, share_machine)
    label = safe_name(launch.spec.label if name is None else name, "label")
    opened = open_dataset(dataset, data, sequences)
    protocol = opened.experiment(
        options.experiment_name(experiment, realtime), budget_ms, repetitions
    )
    if (scheduler or (jobs or 1) > 1) and placement.at_once(protocol) == 1 and jobs != 1:
        click.echo(
            "Real-time runs go one at a time, since contention changes their score; "
            "--share-machine overrides that.",
            err=True,
        )
    if scheduler:
        click.echo(f"Sending jobs to {scheduler}; they wait there until it has workers.", err=True)
    return Request(launch, opened, protocol, placement, label)
