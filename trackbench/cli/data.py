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
@click.option("--url", help="A mirror: the address of OTB's zip files or VOT's description.json.")
def fetch(dataset: str, data: Path | None, sequences: str | None, url: str | None) -> None:
    """Download an OTB or VOT DATASET; for the others, say where to get them. A rerun resumes."""
    from rich.console import Console
    from rich.progress import DownloadColumn, Progress, TextColumn, TransferSpeedColumn

    from trackbench import catalogue
    from trackbench.benchmarks import BENCHMARKS
    from trackbench.datasets import fetch as fetching

    name, root = dataset.lower(), catalogue.data_root(data)
    if name not in BENCHMARKS:
        raise TrackbenchError(f"no benchmark {dataset!r}; choose from {', '.join(BENCHMARKS)}")
    benchmark = BENCHMARKS[name]
    if benchmark.is_synthetic:
        click.echo(
            f"Generated {len(catalogue.open_dataset(name, root).chosen)} sequences.", err=True
        )
        return
    if not benchmark.fetched_as:
        raise TrackbenchError(f"{name} has no direct download. {catalogue.how_to_get(name, root)}")

    url = url or benchmark.source
    is_otb = benchmark.fetched_as == "otb"
    offered = fetching.otb_downloads(url, name) if is_otb else fetching.vot_downloads(url)
    chosen = catalogue.choose([one.name for one in offered], sequences, name)
    # OTB's subsets all go to one folder, so that no video is downloaded twice.
    folder = catalogue.subfolder(root, "otb100" if is_otb else name)
    console, failed = Console(stderr=True), []
    for number, download in enumerate((one for one in offered if one.name in chosen), start=1):
        step = f"[{number}/{len(chosen)}] {download.name}"
        columns = (
            TextColumn("{task.description}", markup=False),
            DownloadColumn(),
            TransferSpeedColumn(),
        )
        try:
            if not fetching.is_complete(folder / download.name):
                with Progress(
                    *columns, console=console, transient=True, disable=not console.is_terminal
                ) as bar:
                    task = bar.add_task(step, total=None)
                    fetching.fetch(download, folder, partial(bar.advance, task))
            click.echo(step, err=True)
        except TrackbenchError as error:
            click.echo(f"{step}: {error}", err=True)
            failed.append(download.name)
    if not is_otb:
        fetching.write_list(folder, offered)
    if failed:
        raise TrackbenchError(f"could not fetch {', '.join(failed)}; a rerun tries only those")


@data.command()
@click.argument("dataset")
@options.data_root
@options.sequences
def check(dataset: str, data: Path | None, sequences: str | None) -> None:
    """Name the bad rows and the missing or unreadable frames in DATASET."""
    from trackbench.catalogue import open_dataset
    from trackbench.datasets.check import faults

    opened, faulty = open_dataset(dataset, data, sequences), 0
    for load in filter(None, map(opened.listing.get, opened.chosen)):
        found = faults(load)
        faulty += bool(found)
        for fault in found:
            click.echo(fault)
    count = len(opened.chosen)
    if faulty:
        raise TrackbenchError(f"{faulty} of {count} sequences have faults")
    click.echo(f"{opened.name}: {count} of {opened.full_size} sequences checked, and all are sound")
