"""`trackbench pack`."""

from pathlib import Path

import click

from trackbench.cli import options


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
