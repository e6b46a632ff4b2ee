"""`trackbench data`: get datasets, and check copies of them."""

from functools import partial
from pathlib import Path

import click

from trackbench.cli import options
from trackbench.errors import TrackbenchError


@click.group()
def data() -> None:
    """Download a dataset, or check a copy of one."""


@data.command()
@click.argument("dataset")
@options.data_root
@options.sequences
@click.option("--url", help="A mirror: the address of the zip files, or of VOT's description.json.")
@click.option("--attributes", is_flag=True, help="Only the attributes, for a copy that is there.")
def fetch(
    dataset: str, data: Path | None, sequences: str | None, url: str | None, attributes: bool
) -> None:
    """Download DATASET, if it is OTB, VOT, LaSOT or TC128; or else say where to get it.

    A rerun resumes, and replaces frames that are missing or damaged.
    """
    from rich.console import Console
    from rich.progress import DownloadColumn, Progress, TextColumn, TransferSpeedColumn

    from trackbench.api.fetching import fetch_attributes, fetch_dataset

    if attributes:
        click.echo(f"Fetched {fetch_attributes(dataset, data, url)} attribute files.", err=True)
        return
    console = Console(stderr=True)
    columns = TextColumn("Downloaded"), DownloadColumn(), TransferSpeedColumn()
    with Progress(
        *columns, console=console, transient=True, disable=not console.is_terminal
    ) as progress:
        fetch_dataset(
            dataset,
            data,
            sequences,
            url,
            on_note=partial(console.out, highlight=False),
            on_bytes=partial(progress.advance, progress.add_task("", total=None)),
        )


@data.command()
@click.argument("dataset")
@options.data_root
@options.like
@options.sequences
def check(dataset: str, data: Path | None, like: str | None, sequences: str | None) -> None:
    """Name the bad rows and the missing or unreadable frames in DATASET."""
    from trackbench.catalogue.finding import open_dataset
    from trackbench.datasets.check import faults

    opened, faulty = open_dataset(dataset, data, sequences, like=like), 0
    for note in opened.notes:
        click.echo(f"Note: {note}", err=True)
    for load in filter(None, map(opened.listing.get, opened.chosen)):
        found = faults(load)
        faulty += bool(found)
        for fault in found:
            click.echo(fault)
    count = len(opened.chosen)
    if faulty:
        raise TrackbenchError(f"{faulty} of {count} sequences have faults")
    click.echo(f"{opened.name}: {count} of {opened.full_size} sequences checked, and all are sound")
