"""`trackbench score` and `trackbench compare`."""

from typing import Any

import click

from trackbench.cli import options
from trackbench.cli.diagnostics import reported


@click.command()
@click.argument("datasets", metavar="DATASET...", nargs=-1, required=True)
@options.labels
@options.stored
@click.option(
    "--by", type=click.Choice(["sequence", "attribute", "tag"]), help="Scores for each of them."
)
@options.published
@click.option("--intervals", is_flag=True, help="Add 95% bootstrap intervals over sequences.")
@options.seed
@click.option("--columns", metavar="A,B", help="Only these figures, by their keys in JSON.")
@options.table_format
def score(datasets: tuple[str, ...], columns: str | None, **given: Any) -> None:
    """Score stored results on each DATASET, ours or another toolkit's. No frames are needed."""
    from trackbench.api.results import table

    with reported() as diagnostics:
        click.echo(
            table(datasets, columns=options.words(columns), diagnostics=diagnostics, **given)
        )


@click.command()
@click.argument("dataset")
@click.argument("a")
@click.argument("b")
@options.stored
@click.option("--metric", help="The one to explain.  [default: the one that trackers rank by]")
@click.option(
    "--top", type=click.IntRange(1), default=10, show_default=True, help="Sequences to list."
)
@options.seed
@options.table_format
def compare(**given: Any) -> None:
    """Test whether the labels A and B differ on DATASET, and show on which sequences."""
    from trackbench.api.results import comparison_text

    with reported() as diagnostics:
        click.echo(comparison_text(diagnostics=diagnostics, **given))
