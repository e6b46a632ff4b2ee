"""`trackbench run` and `trackbench check`."""

import gc
from pathlib import Path
from typing import Any

import click

from trackbench.cli import options
from trackbench.cli.remarks import finish
from trackbench.cli.request import launch_of, request_of


@click.command()
@options.run
@options.table_format
def run(results: Path, force: bool, style: str, **given: Any) -> None:
    """Run a tracker on a dataset and print its scores. A rerun does only what is missing."""
    from trackbench.cli.progress import run_progress
    from trackbench.report.leaderboard import Leaderboard
    from trackbench.report.standings import Standings
    from trackbench.report.tables.scores import render_scores
    from trackbench.runner.run import run_tracker

    gc.freeze()  # Sweeping the toolkit's modules at exit would take a tenth of a short run.
    request = request_of(**given)
    dataset, experiment, placement = request.dataset, request.experiment, request.placement
    folder, total = dataset.label_folder(results, request.label), len(dataset.sequences)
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
        click.echo(render_scores([Standings(board)], style))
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
    from trackbench.runner.check import try_tracker
    from trackbench.runner.placement import Placement

    findings = try_tracker(launch_of(**given), Placement(in_process=in_process))
    for finding in findings:
        click.echo(f"{'ok   ' if finding.is_fine else 'FAULT'} {finding.text.rstrip()}")
    if not all(finding.is_fine for finding in findings):
        raise click.ClickException(f"{given['tracker']} is not ready to run")
