"""`trackbench train siamvgg-rt`."""

from typing import Any

import click

from trackbench_trackers.siamvgg_rt.recipes import SIAMVGG_RT
from trackbench_trackers.training.options import POSITIVE, chosen, training_options


@click.command()
@training_options("checkpoints/siamvgg-rt.safetensors")
@click.option("--pairs", type=POSITIVE, help="How many to train on.")
def train(**options: Any) -> None:
    """Train the box head of siamvgg-rt on VGG-16. Repeat the command to resume."""
    from trackbench_trackers.siamvgg_rt.training import TRAINER

    if options["recipe"] not in SIAMVGG_RT:
        raise click.UsageError("siamvgg-rt is from no paper; its only recipe is short")
    TRAINER.train(*chosen(SIAMVGG_RT, **options))
