"""`trackbench salience` and `trackbench train salience`."""

import json
from pathlib import Path
from typing import Any

import click

from trackbench_trackers.salience.recipes import SALIENCE
from trackbench_trackers.training.options import EXISTING_FILE, POSITIVE, chosen, training_options

EXISTING = click.Path(exists=True, path_type=Path)
HEADINGS = ("Overall error", "Average error", "MAE", "F-measure")


@click.command("salience")
@training_options("checkpoints/salience.safetensors", SALIENCE)
@click.option("--steps", type=POSITIVE)
def train(**options: Any) -> None:
    """Train the salience network, starting from VGG-16. Repeat the command to resume."""
    from trackbench_trackers.salience.training import TRAINER

    TRAINER.train(*chosen(SALIENCE, **options))


@click.command()
@click.argument("image_or_folder", type=EXISTING)
@click.option("--masks", type=EXISTING, help="A mask, or a folder of masks named like the images.")
@click.option("--out", type=Path, default="salience", show_default=True, help="For the maps.")
@click.option("--weights", type=EXISTING_FILE, help="From `train salience`.  [default: shipped]")
@click.option("--device", default="auto", show_default=True, help="auto, cpu, cuda or cuda:N.")
@click.option("--format", "style", type=click.Choice(["table", "json"]), default="table")
def salience(
    image_or_folder: Path,
    masks: Path | None,
    out: Path,
    weights: Path | None,
    device: str,
    style: str,
) -> None:
    """Write salience maps and, given masks, score them."""
    from rich.console import Console
    from rich.table import Column, Table

    from trackbench_trackers.salience.maps import Salience, find_videos, write_maps
    from trackbench_trackers.salience.metrics import all_background, mean_scores

    videos = find_videos(image_or_folder, masks)
    histograms = write_maps(Salience(weights, device), videos, out)
    click.echo(f"Wrote {sum(len(video.images) for video in videos)} maps to {out}", err=True)
    if not histograms:
        return
    rows = {
        "salience": mean_scores(histograms),
        "all background": mean_scores(map(all_background, histograms)),
    }
    if style == "json":
        click.echo(json.dumps([{"map": name, **scores} for name, scores in rows.items()], indent=2))
        return
    table = Table("Map", *(Column(heading, justify="right") for heading in HEADINGS), box=None)
    for name, scores in rows.items():
        table.add_row(name, *(f"{value:.3f}" for value in scores.values()))
    Console().print(table)
