"""`trackbench plot` and `trackbench report`."""

from itertools import groupby
from typing import Any

import click

from trackbench.cli import options
from trackbench.cli.diagnostics import reported
from trackbench.cli.results import for_paper, quote

drawing = options.together(
    click.argument("dataset"),
    options.labels,
    options.stored,
    click.option(
        "--budget-ms",
        type=float,
        help="The budget to mark for runs that record none.  [default: 40]",
    ),
    options.seed,
)


@click.command()
@drawing
@click.option("--out", type=options.FOLDER, default="plots", show_default=True)
@click.option("--format", "formats", metavar="A,B", default="png,pdf,svg", show_default=True)
@click.option("--only", metavar="A,B", help="Only these plots, such as success,precision.")
@click.option(
    "--size",
    help="For print, with all text 7 pt or more: column, half-column, or a width in inches.",
)
@click.option("--title", help="In place of each plot's own, for which {plot} in it stands.")
@click.option("--highlight", "--ours", metavar="LABEL", help="Make this tracker stand out.")
@for_paper
def plot(formats: str, only: str | None, **given: Any) -> None:
    """Draw every plot that the results on DATASET allow."""
    from trackbench.api import figures

    with reported() as diagnostics:
        given |= {"formats": options.words(formats), "only": options.words(only)}
        paths = figures.plot(diagnostics=diagnostics, **given)
        for stem, files in groupby(paths, lambda path: path.with_suffix("")):
            click.echo(f"Wrote {stem}{', '.join(path.suffix for path in files)}", err=True)


@click.command()
@drawing
@click.option("--out", type=options.FILE, default="report.html", show_default=True)
@options.published
@quote
@click.option("--ours", metavar="LABEL", help="Open with sequences sorted by its loss.")
@click.option(
    "--thumbnails",
    type=click.IntRange(0),
    default=3,
    show_default=True,
    help="Failures to picture for each tracker and sequence; 0 keeps your frames out of the file.",
)
def report(**given: Any) -> None:
    """Write the tables, plots and failures on DATASET as one HTML file that works offline."""
    from trackbench.api import figures

    with reported() as diagnostics:
        path = figures.write_report(diagnostics=diagnostics, **given)
        click.echo(f"Wrote {path}", err=True)
