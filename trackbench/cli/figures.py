"""`trackbench plot` and `trackbench report`."""

from itertools import groupby
from pathlib import Path
from typing import Any

import click

from trackbench.cli import options
from trackbench.cli.remarks import finish
from trackbench.cli.request import selection_of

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
def plot(
    dataset: str, budget_ms: float | None, seed: int, out: Path, formats: str, **given: Any
) -> None:
    """Draw every plot that the results on DATASET allow."""
    from trackbench.report.plots.gallery import Gallery
    from trackbench.runner.devices import cores

    selection = selection_of(**given)
    board = selection.board(selection.dataset(dataset))
    paths = Gallery(board, selection, budget_ms, seed, cores()).save(out, options.words(formats))
    for stem, files in groupby(paths, lambda path: path.with_suffix("")):
        click.echo(f"Wrote {stem}{', '.join(path.suffix for path in files)}", err=True)
    finish(board)


@click.command()
@drawing
@click.option("--out", type=options.FILE, default="report.html", show_default=True)
@options.published
@click.option(
    "--thumbnails",
    type=click.IntRange(0),
    default=3,
    show_default=True,
    help="Failures to picture for each tracker and sequence; 0 keeps your frames out of the file.",
)
def report(
    dataset: str,
    budget_ms: float | None,
    seed: int,
    out: Path,
    published: bool,
    thumbnails: int,
    **given: Any,
) -> None:
    """Write the tables, plots and failures on DATASET as one HTML file that works offline."""
    from trackbench.report.page.document import Contents, write_report
    from trackbench.runner.devices import cores

    contents = Contents(published, thumbnails, budget_ms, seed)
    board = write_report(selection_of(**given), dataset, out, contents, cores())
    click.echo(f"Wrote {out}", err=True)
    finish(board)
