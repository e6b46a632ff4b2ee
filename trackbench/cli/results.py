"""Commands that read stored results: `score`, `plot` and `pack`."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from trackbench.cli import options

if TYPE_CHECKING:
    from trackbench.report.leaderboard import Leaderboard

selection = options.together(
    click.argument("dataset"),
    options.experiment,
    click.option("--tracker", "labels", metavar="LABEL", multiple=True, help="[default: all]"),
    click.option(
        "--overlap",
        type=click.Choice(["raster", "exact"]),
        default="raster",
        show_default=True,
        help="For VOT's experiments: count pixels as the challenge does, or use polygon geometry.",
    ),
    options.places,
)


@click.command()
@selection
@click.option("--by", type=click.Choice(["sequence", "attribute", "tag"]), help="A row for each.")
@options.table_format
def score(style: str, **given: Any) -> None:
    """Score stored results on DATASET, ours or another toolkit's. No frames are needed."""
    from trackbench.report.tables import render

    board = _leaderboard(**given)
    click.echo(render(board, style))
    finish(board)


@click.command()
@selection
@click.option("--out", type=options.FOLDER, default="plots", show_default=True)
def plot(out: Path, **given: Any) -> None:
    """Draw the plots of DATASET as PNG and PDF."""
    from trackbench.report.plots import save_plots

    board = _leaderboard(**given)
    for path in save_plots(board, out):
        click.echo(f"Wrote {path}", err=True)
    finish(board)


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


def finish(board: "Leaderboard") -> None:
    """Say what a reader should know, and fail if any results could not be used."""
    for note in board.notes:
        click.echo(f"Note: {note}", err=True)
    if board.faults:
        raise click.ClickException("\n".join(board.faults))


def _leaderboard(
    dataset: str,
    experiment: str | None,
    realtime: bool,
    labels: tuple[str, ...],
    overlap: str,
    data: Path | None,
    results: Path,
    sequences: str | None,
    by: str | None = None,
) -> "Leaderboard":
    from trackbench.catalogue import open_dataset
    from trackbench.report.leaderboard import Leaderboard

    opened = open_dataset(dataset, data, sequences)
    protocol = opened.experiment(options.experiment_name(experiment, realtime))
    return Leaderboard(opened, protocol, by, overlap).add_stored(results, labels)
