"""Commands that turn stored results into tables: `score` and `compare`; and `pack`."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from trackbench.cli import options

if TYPE_CHECKING:
    from trackbench.report.selection import Remarks, Selection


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


@click.command()
@click.argument("dataset")
@click.option("--tracker", "label", metavar="LABEL", help="[default: the only one]")
@click.option(
    "--style",
    type=click.Choice(["submission", "got10k", "pysot"]),
    default="submission",
    show_default=True,
    help="A zip for the GOT-10k or TrackingNet server, or a copy that another toolkit reads.",
)
@click.option("--out", type=Path, help="[default: DATASET_LABEL.zip, or STYLE/DATASET/LABEL]")
@options.places
def pack(
    dataset: str,
    label: str | None,
    style: str,
    out: Path | None,
    data: Path | None,
    results: Path,
    sequences: str | None,
) -> None:
    """Pack one tracker's one-pass results on DATASET for a server or another toolkit."""
    from trackbench.catalogue import open_dataset
    from trackbench.store import pack as packing
    from trackbench.store.labels import find_labels

    opened = open_dataset(dataset, data, sequences)
    found = find_labels(opened, opened.experiment("ope"), results, [label] if label else [])
    if len(found) != 1:
        names = ", ".join(one.folder.name for one in found) or f"there is none in {results}"
        raise click.UsageError(f"choose a label with --tracker: {names}")
    label = found[0].folder.name
    default = (
        f"{opened.name}_{label}.zip" if style == "submission" else f"{style}/{opened.name}/{label}"
    )
    count = packing.pack(opened, found[0], style, out or Path(default))
    click.echo(f"Wrote {count} sequences to {out or default}", err=True)


def finish(*outcomes: "Remarks") -> None:
    """Say what a reader should know, and fail if any results could not be used."""
    for note in dict.fromkeys(note for one in outcomes for note in one.notes):
        click.echo(f"Note: {note}", err=True)
    if faults := dict.fromkeys(fault for one in outcomes for fault in one.faults):
        raise click.ClickException("\n".join(faults))


def selection_of(experiment: str | None, realtime: bool, **given: Any) -> "Selection":
    from trackbench.report.selection import Selection

    return Selection(experiment=options.experiment_name(experiment, realtime), **given)
