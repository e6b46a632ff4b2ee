"""`trackbench run` and `trackbench check`."""

from typing import TYPE_CHECKING, Any

import click

from trackbench.cli import options
from trackbench.cli.diagnostics import reported

if TYPE_CHECKING:
    from trackbench.runner.run import RunPlan


@click.command()
@options.run
@options.table_format
def run(format: str, **given: Any) -> None:
    """Run a tracker on a dataset and print its scores. A rerun does only what is missing."""
    from trackbench.api.running import run_and_score
    from trackbench.cli.progress import progress
    from trackbench.report.tables.scores import render_scores

    plan = plan_of(given)
    with progress(is_animated=not plan.placement.in_process) as listener:
        scores, outcome, found = run_and_score(plan, listener)
    total = len(plan.dataset.sequences)
    if reused := len(outcome.reused):
        click.echo(f"Reused the stored results of {reused} of {total} sequences.", err=True)
    with reported() as diagnostics:
        diagnostics.add(found)
        if scores:
            click.echo(render_scores([scores], format))
        if failed := sorted(outcome.faults):
            diagnostics.faults.append(
                f"{len(failed)} of {total} sequences failed: {', '.join(failed)}. "
                "A rerun tries only those; with --in-process, pdb works."
            )


@click.command()
@click.argument("tracker")
@options.launch
def check(tracker: str, in_process: bool, **given: Any) -> None:
    """Try TRACKER on a few generated frames, as a real run would, and explain any fault."""
    from trackbench.plugins.config import TrackerConfig
    from trackbench.runner.check import try_tracker
    from trackbench.runner.executors.placement import Placement

    findings = try_tracker(TrackerConfig(tracker, **given), Placement(in_process=in_process))
    for finding in findings:
        click.echo(f"{'ok   ' if finding.is_fine else 'FAULT'} {finding.text.rstrip()}")
    if not all(finding.is_fine for finding in findings):
        raise click.ClickException(f"{tracker} is not ready to run")


def plan_of(given: dict[str, Any]) -> "RunPlan":
    """Turn the options of `run` into a plan, and say where its jobs will wait."""
    from trackbench.api.running import RunRequest

    plan = RunRequest(**given).plan()
    placement = plan.placement
    if placement.at_once(plan.experiment) < placement.most_jobs:
        click.echo(
            "Real-time runs go one at a time, since contention changes their score; "
            "--share-machine overrides that.",
            err=True,
        )
    if address := placement.scheduler:
        click.echo(f"Sending jobs to {address}; they wait there until it has workers.", err=True)
    return plan
