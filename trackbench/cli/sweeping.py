"""`trackbench sweep`."""

from dataclasses import replace
from typing import Any

import click

from trackbench.cli import options
from trackbench.cli.running import plan_of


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
def sweep(trials: int | None, held_out: float, seed: int, format: str, **given: Any) -> None:
    """Search over --set values and rank the trials. An interrupted search resumes.

    \b
    --set rate=0.4,0.6,0.8    these values
    --set rate=0.3..0.9       a range, with --trials; 1..8 is whole numbers
    --set rate=log:1e-4..0.1  a range on a logarithmic scale
    """
    from trackbench.cli.progress import Notes
    from trackbench.sweep.ranking import render_ranking
    from trackbench.sweep.search import grid, guided
    from trackbench.sweep.trials import Sweep, split

    plan, space = plan_of(given), given["settings"]
    if not space:
        raise click.UsageError("there is nothing to search; give --set key=a,b,c")
    splits, root = split(plan.dataset, held_out, seed), plan.results / "sweeps" / plan.label
    search = Sweep(replace(plan, results=root), splits, Notes())
    made = {}
    for trial in guided(space, search, trials, seed) if trials else grid(space, search):
        text = " ".join(f"{key}={value}" for key, value in trial.settings.items())
        click.echo(f"{text}: {trial.fault or f'{trial.tuned:.3f}'}", err=True)
        made[text] = trial
    click.echo(render_ranking(search, made.values(), format))
    click.echo(
        f"Held out: {','.join(splits[1].chosen)}. The trials' results are in {root}.", err=True
    )
    if failed := sum(trial.fault is not None for trial in made.values()):
        raise click.ClickException(f"{failed} of {len(made)} trials failed")
