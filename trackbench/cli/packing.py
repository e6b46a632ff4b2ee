"""`trackbench pack`."""

from pathlib import Path
from typing import Any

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
    help="A zip for the benchmark's server, or one-pass results as another toolkit reads them.",
)
@click.option("--out", type=Path, help="[default: DATASET_LABEL.zip, or STYLE/DATASET/LABEL]")
@options.places
def pack(**given: Any) -> None:
    """Pack one tracker's results on DATASET for a server or another toolkit."""
    from trackbench.api import packing

    path, count = packing.pack(**given)
    click.echo(f"Wrote {count} sequences to {path}", err=True)
