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
    from trackbench import sweep as sweeps
    from trackbench.report.tables.layouts import render
    from trackbench.report.tables.model import Table, plain_column

    request, space = request_of(**given), given["settings"]
    if not space:
        raise click.UsageError("there is nothing to search; give --set key=a,b,c")
    splits = sweeps.split(request.dataset, held_out, seed)
    root = results / "sweeps" / request.label
    attempt = sweeps.Sweep(
        request.launch, request.experiment, request.dataset, splits, root, request.placement, force
    ).attempt
    made: dict[str, sweeps.Trial] = {}
    search = sweeps.guided(space, attempt, trials, seed) if trials else sweeps.grid(space, attempt)
    for trial in search:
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
    columns = [plain_column(key, (row[key] for row in rows)) for key in rows[0]]
    click.echo(render([Table(title, columns)], rows, style))
    click.echo(
        f"Held out: {','.join(splits[1].chosen)}. The trials' results are in {root}.", err=True
    )
    if failed := sum(trial.fault is not None for trial in ranked):
        raise click.ClickException(f"{failed} of {len(ranked)} trials failed")
