"""`trackbench train siamvgg` and `trackbench train siamfc`."""

from collections.abc import Mapping
from typing import Any

import click

from trackbench_trackers.siamese.recipes import SIAMFC, SIAMVGG, Recipe
from trackbench_trackers.training.options import POSITIVE, chosen, training_options


def _command(name: str, recipes: Mapping[str, Recipe], summary: str) -> click.Command:
    @click.command(name, help=f"{summary} Repeat the command to resume.")
    @training_options(f"checkpoints/{name}.safetensors", recipes)
    @click.option("--pairs", type=POSITIVE, help="How many to train on, over all epochs.")
    @click.option("--batch-norm/--no-batch-norm", default=None, help="In the backbone.")
    @click.option(
        "--response",
        type=click.Choice(["cellwise", "cosine", "plain", "standardised"]),
        help="How the two embeddings are compared.",
    )
    @click.option("--response-bias/--no-response-bias", default=None)
    def command(**options: Any) -> None:
        from trackbench_trackers.siamese.training import TRAINER

        TRAINER.train(*chosen(recipes, **options))

    return command


siamvgg = _command("siamvgg", SIAMVGG, "Train SiamVGG, starting from VGG-16.")
siamfc = _command("siamfc", SIAMFC, "Train SiamFC's AlexNet from scratch.")
