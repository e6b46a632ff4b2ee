"""`trackbench train siamvgg-rt` and `trackbench train resnet-rt`."""

from collections.abc import Mapping
from typing import Any

import click

from trackbench_trackers.siamvgg_rt.recipes import RESNET_RT, SIAMVGG_RT, Recipe
from trackbench_trackers.training.options import POSITIVE, chosen, training_options


def _command(name: str, recipes: Mapping[str, Recipe], backbone: str) -> click.Command:
    @click.command(name, help=f"Train the box head of {name}. Repeat the command to resume.")
    @training_options(f"checkpoints/{name}.safetensors", recipes, backbone)
    @click.option("--pairs", type=POSITIVE, help="How many to train on.")
    def command(**options: Any) -> None:
        from trackbench_trackers.siamvgg_rt.training import TRAINER

        TRAINER.train(*chosen(recipes, **options))

    return command


train = _command("siamvgg-rt", SIAMVGG_RT, "vgg16")
resnet_rt = _command("resnet-rt", RESNET_RT, "resnet18")
