"""The command-line options that all trainers share. Nothing here imports torch."""

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass, fields, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

import click

if TYPE_CHECKING:
    from _typeshed import DataclassInstance

Command = TypeVar("Command", bound=Callable[..., Any])
Recipe = TypeVar("Recipe", bound="DataclassInstance")

EXISTING_FILE = click.Path(exists=True, dir_okay=False, path_type=Path)
POSITIVE = click.IntRange(min=1)


@dataclass(frozen=True)
class TrainingOptions:
    """The options that all trainers share and that are no part of a recipe."""

    data: Path
    out: Path
    imagenet: Path | None = None
    seed: int = 0
    device: str = "auto"
    precision: str = "auto"
    workers: int = 0
    bits: int = 16

    @property
    def progress(self) -> Path:
        """The file from which an interrupted training resumes."""
        return self.out.with_name(f"{self.out.name}.progress")


def _ratios(
    ctx: click.Context, param: click.Parameter, text: str | None
) -> dict[str, float] | None:
    if text is None:
        return None
    parts = [part.partition("=") for part in text.split(",")]
    ratios = {name.strip(): click.FLOAT(ratio or 1, param, ctx) for name, _, ratio in parts}
    if not all(name and 0 < ratio < math.inf for name, ratio in ratios.items()):
        raise click.BadParameter("give names with positive ratios, as in davis2016=2,duts=3")
    return ratios


def training_options(
    out: str, recipes: Mapping[str, object], backbone: str = "vgg16"
) -> Callable[[Command], Command]:
    """Add the options that `chosen` reads. Those without a default override the recipe."""
    return combined(
        click.option(
            "--recipe",
            type=click.Choice(list(recipes)),
            default=next(iter(recipes)),
            show_default=True,
            help="The default made the shipped weights, on a CPU.",
        ),
        click.option(
            "--data",
            type=Path,
            default="datasets",
            envvar="TRACKBENCH_DATA",
            help="Folder that holds the sources.  [default: $TRACKBENCH_DATA, else datasets]",
        ),
        click.option(
            "--mix", callback=_ratios, metavar="NAME=RATIO,…", help="Sources to train on."
        ),
        click.option("--out", type=Path, default=out, show_default=True),
        click.option(
            f"--{backbone}",
            "imagenet",
            type=EXISTING_FILE,
            help=f"ImageNet weights as safetensors.  [default: download timm/{backbone}.tv_in1k]",
        ),
        click.option("--batch-size", type=POSITIVE, help="Over all processes."),
        click.option("--learning-rate", type=click.FloatRange(min=0, min_open=True)),
        click.option("--seed", type=click.IntRange(min=0), default=0, show_default=True),
        click.option(
            "--device", default="auto", show_default=True, help="auto, cpu, cuda, cuda:N or mps."
        ),
        click.option(
            "--precision",
            type=click.Choice(["auto", "float32", "bfloat16", "float16"]),
            default="auto",
            help="Of the arithmetic.  [default: bfloat16 where the hardware has it]",
        ),
        click.option(
            "--workers",
            type=click.IntRange(min=0),
            default=0,
            show_default=True,
            help="Processes that prepare batches; a GPU needs several.",
        ),
        click.option(
            "--bits",
            type=click.Choice([8, 16]),
            default=16,
            show_default=True,
            help="Per stored weight.",
        ),
    )


def combined(*options: Callable[[Command], Command]) -> Callable[[Command], Command]:
    """Make one decorator of several options, in their order."""

    def decorate(command: Command) -> Command:
        for option in reversed(options):
            command = option(command)
        return command

    return decorate


def chosen(
    recipes: Mapping[str, Recipe], recipe: str, **given: Any
) -> tuple[TrainingOptions, Recipe]:
    """Sort a command's options into the shared ones, and its recipe with the user's changes."""
    shared = {field.name: given.pop(field.name) for field in fields(TrainingOptions)}
    changes = {name: value for name, value in given.items() if value is not None}
    return TrainingOptions(**shared), replace(recipes[recipe], **changes)
