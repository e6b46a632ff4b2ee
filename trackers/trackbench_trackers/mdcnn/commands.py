"""`trackbench train mdnet`, `salience-mdcnn` and `salience-ablation`."""

from typing import Any

import click

from trackbench_trackers.mdcnn.recipes import MDNET, SALIENCE_MDCNN
from trackbench_trackers.training.options import (
    EXISTING_FILE,
    POSITIVE,
    chosen,
    combined,
    training_options,
)

LAYERS = click.IntRange(0, 4)
SALIENCE = click.option("--start", type=EXISTING_FILE, help="Salience weights.  [default: shipped]")
multi_domain_options = combined(
    click.option("--steps", type=POSITIVE),
    click.option(
        "--peak",
        type=click.FloatRange(0, 1),
        help="Where in a group of frames most samples come from.  [default: 0.5]",
    ),
    click.option(
        "--spread",
        type=click.FloatRange(min=0, min_open=True),
        help="Their deviation as a share of the group; inf is uniform.  [default: 0.1]",
    ),
)


@click.command()
@training_options("checkpoints/mdnet.safetensors", MDNET)
@multi_domain_options
@click.option(
    "--start",
    type=EXISTING_FILE,
    help="VGG-M or MDNet weights, for the paper recipe's convolutions.  [default: shipped]",
)
def mdnet(**options: Any) -> None:
    """Train MDNet's shared layers. Repeat the command to resume."""
    from trackbench_trackers.mdcnn.training import TRAINER

    if options["start"] and options["recipe"] != "paper":
        raise click.UsageError("--start needs --recipe paper; short learns from VGG-16")
    TRAINER.train(*chosen(MDNET, **options))


@click.command()
@training_options("checkpoints/salience-mdcnn.safetensors", SALIENCE_MDCNN)
@multi_domain_options
@SALIENCE
@click.option("--transferred", type=LAYERS, help="Layers from the salience network.  [default: 3]")
def salience_mdcnn(**options: Any) -> None:
    """Train the salience multi-domain CNN's shared layers. Repeat the command to resume."""
    from trackbench_trackers.mdcnn.training import TRAINER

    TRAINER.train(*chosen(SALIENCE_MDCNN, **options))


@click.command()
@training_options("checkpoints/salience-ablation", SALIENCE_MDCNN)
@multi_domain_options
@SALIENCE
@click.option("--layers", default="0,1,2,3,4", show_default=True, help="Counts to compare.")
@click.option("--seeds", type=POSITIVE, default=3, show_default=True, help="Tracking runs of each.")
@click.option("--dataset", default="otb100", show_default=True, help="To track on.")
@click.option("--sequences", metavar="A,B", help="Only these.")
def ablation(layers: str, seeds: int, dataset: str, sequences: str | None, **options: Any) -> None:
    """Train and score salience-mdcnn with 0 to 4 layers transferred. --out is a folder."""
    from trackbench_trackers.mdcnn.ablation import ablate

    counts = [LAYERS(count) for count in layers.split(",")]
    names = sequences.split(",") if sequences else None
    table = ablate(*chosen(SALIENCE_MDCNN, **options), counts, seeds, dataset, names)
    click.echo(table.to_string(float_format="{:.3f}".format))
