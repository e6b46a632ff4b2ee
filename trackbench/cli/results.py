"""`trackbench score` and `trackbench compare`."""

from typing import Any

import click

from trackbench.cli import options
from trackbench.cli.remarks import finish
from trackbench.cli.request import selection_of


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
def score(
    datasets: tuple[str, ...],
    by: str | None,
    published: bool,
    intervals: bool,
    seed: int,
    columns: str | None,
    style: str,
    **given: Any,
) -> None:
    """Score stored results on each DATASET, ours or another toolkit's. No frames are needed."""
    from trackbench.report.tables.scores import render_scores

    standings = selection_of(**given).standings(datasets, by, published, intervals, seed)
    click.echo(render_scores(standings, style, options.words(columns)))
    finish(*(one.board for one in standings))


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
def compare(
    dataset: str, a: str, b: str, metric: str | None, top: int, seed: int, style: str, **given: Any
) -> None:
    """Test whether the labels A and B differ on DATASET, and show on which sequences."""
    from trackbench.report import comparison
    from trackbench.report.tables.layouts import render

    found = comparison.compare(selection_of(**given), dataset, (a, b), metric, seed)
    click.echo(render(found.tables(top), found.rows, style))
    finish(found.board)
