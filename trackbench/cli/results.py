"""`trackbench score` and `trackbench compare`."""

from typing import Any

import click

from trackbench.cli import options
from trackbench.cli.diagnostics import reported


def _names(ctx: click.Context, option: click.Parameter, pairs: tuple[str, ...]) -> dict[str, str]:
    for pair in pairs:
        if not all(pair.rpartition("=")):
            raise click.BadParameter(f"{pair!r} is not LABEL=NAME")
    return {label: name for label, _, name in (pair.rpartition("=") for pair in pairs)}


quote = click.option(
    "--quote",
    metavar="NAME",
    multiple=True,
    help="Only these published trackers: a name, with * for any text, or a year; repeatable.",
)
for_paper = options.together(
    click.option(
        "--rename",
        metavar="LABEL=NAME",
        multiple=True,
        callback=_names,
        help="What to call a tracker; repeatable.",
    ),
    click.option("--top", type=click.IntRange(1), help="Only the best so many, and ours."),
    click.option("--percent", is_flag=True, help="65.4 in place of 0.654."),
)


@click.command()
@click.argument("datasets", metavar="DATASET...", nargs=-1, required=True)
@options.labels
@options.stored
@click.option(
    "--by", type=click.Choice(["sequence", "attribute", "tag"]), help="Scores for each of them."
)
@options.published
@quote
@click.option(
    "--extra",
    type=options.FILE,
    help="A CSV of quoted rows, servers' scores and further columns; a heading such as "
    "`got10k_test ao` says what a figure is.",
)
@click.option("--intervals", is_flag=True, help="Add 95% bootstrap intervals over sequences.")
@options.seed
@click.option("--columns", metavar="A,B", help="Only these figures, by their keys in JSON.")
@click.option("--ours", metavar="LABEL", multiple=True, help="Mark as our own; repeatable.")
@for_paper
@click.option("--caption", help="In place of the title, which becomes a footnote.")
@click.option("--label", metavar="KEY", help="For \\ref in LaTeX, such as tab:main.")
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
