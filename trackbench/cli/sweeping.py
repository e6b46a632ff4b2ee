"""`trackbench sweep`."""

from pathlib import Path
from typing import Any

import click

from trackbench.cli import options
from trackbench.cli.request import request_of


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
    from trackbench.sweep.ranking import render_ranking
    from trackbench.sweep.search import grid, guided
    from trackbench.sweep.trials import Sweep, split

    request, space = request_of(**given), given["settings"]
    if not space:
        raise click.UsageError("there is nothing to search; give --set key=a,b,c")
    splits = split(request.dataset, held_out, seed)
    root = results / "sweeps" / request.label
    plan = Sweep(
        request.launch, request.experiment, request.dataset, splits, root, request.placement, force
    )
    made = {}
    for trial in guided(space, plan.attempt, trials, seed) if trials else grid(space, plan.attempt):
        text = " ".join(f"{key}={value}" for key, value in trial.settings.items())
        click.echo(f"{text}: {trial.fault or f'{trial.tuned:.3f}'}", err=True)
        made[text] = trial
    click.echo(render_ranking(request.label, plan, made.values(), style))
    click.echo(
        f"Held out: {','.join(splits[1].chosen)}. The trials' results are in {root}.", err=True
    )
    if failed := sum(trial.fault is not None for trial in made.values()):
        raise click.ClickException(f"{failed} of {len(made)} trials failed")
