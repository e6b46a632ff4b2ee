"""A training from start to end: read the data, take the steps, report, and write the weights."""

import math
import os
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Generic, Protocol, TypeVar

import click
import numpy as np
import torch
from matplotlib.figure import Figure
from rich.console import Console
from rich.progress import MofNCompleteColumn, Progress
from torch import Tensor, distributed

from trackbench import TrackbenchError, replacing
from trackbench_trackers.inference.precision import choose_device, without_tf32
from trackbench_trackers.training.leaks import leak_warnings
from trackbench_trackers.training.loop import (
    STATISTICS_STREAM,
    VALIDATION_STREAM,
    Draw,
    Examples,
    Task,
    Training,
    processes,
)
from trackbench_trackers.training.options import TrainingOptions
from trackbench_trackers.training.resuming import Conditions, resume, save_progress
from trackbench_trackers.training.sources.mix import Item, Mix

SECONDS_BETWEEN_SAVES = 60
VALIDATIONS = 8
VALIDATION_BATCHES = 6


class AnyRecipe(Protocol):
    """What the recipes of all networks have."""

    @property
    def mix(self) -> Mapping[str, float]: ...

    @property
    def steps(self) -> int: ...

    @property
    def batch_size(self) -> int: ...


Recipe = TypeVar("Recipe", bound=AnyRecipe)


@dataclass(frozen=True)
class TaskInputs:
    """What a task may need to start its network.

    Attributes:
        examples: For measuring activations. They are drawn apart from those that are trained on.
        item_count: How many tracks or videos are trained on.
        imagenet: The user's file of the ImageNet network to start from, or None to download it.
    """

    examples: Examples
    item_count: int
    device: torch.device
    imagenet: Path | None


@dataclass(frozen=True)
class Trainer(Generic[Recipe, Item]):
    """Trains one kind of network.

    Attributes:
        read_source: Reads a training set, given its name and the data folder.
        make_sampler: Makes the function that draws examples from a mix.
        make_task: Makes the network with its loss.
    """

    read_source: Callable[[str, Path], Sequence[Item]]
    make_sampler: Callable[[Mix[Item], Recipe], Draw]
    make_task: Callable[[Recipe, TaskInputs], Task]

    def read_mix(self, recipe: Recipe, data: Path) -> Mix[Item]:
        """Read the sources that a recipe names."""
        return Mix({name: self.read_source(name, data) for name in recipe.mix}, recipe.mix)

    def train(self, options: TrainingOptions, recipe: Recipe) -> None:
        """Train by a recipe, from where it was interrupted if it was, and write the weights."""
        if options.out.exists():
            raise TrackbenchError(f"{options.out} exists; delete it or choose another --out")
        if options.out.suffix != ".safetensors":
            raise TrackbenchError(f"--out must end in .safetensors, unlike {options.out}")
        with _process_group(choose_device(options.device)) as device:
            everything = self.read_mix(recipe, options.data)
            if _is_first_process():
                for warning in leak_warnings(everything, options.data):
                    say(f"Warning: {warning}")
            mix, held_out = everything.split()

            torch.manual_seed(options.seed)
            sampler = self.make_sampler(mix, recipe)
            statistics = Examples(sampler, options.seed, STATISTICS_STREAM)
            inputs = TaskInputs(statistics, len(mix.everything()), device, options.imagenet)
            with without_tf32():
                task = self.make_task(recipe, inputs)
            training = Training(task, recipe.steps, recipe.batch_size, device, options.precision)

            settings = vars(recipe) | {
                "seed": options.seed,
                "precision": training.precision,
                "the precision of frozen layers": task.frozen_precision,
            }
            conditions = Conditions.of(settings, everything, task.starting_weights)
            if options.progress.exists():
                summary = describe(f"{recipe} on {mix}", options.seed)
                if not resume(options.progress, training, conditions, summary):
                    say(unchecked_warning(options.progress))
                say(f"Resuming at step {training.step}")

            validation = []
            if held_out.sources and _is_first_process():
                draw = self.make_sampler(held_out, recipe)
                examples = Examples(draw, options.seed, VALIDATION_STREAM)
                validation = examples.first_batches(VALIDATION_BATCHES, recipe.batch_size)
            _take_steps(training, Examples(sampler, options.seed), validation, options, conditions)

            if _is_first_process():
                with without_tf32():
                    checkpoint = replace(task.checkpoint(), recipe=describe(recipe, options.seed))
                checkpoint.save(options.out, options.bits)
                options.progress.unlink(missing_ok=True)
                say(f"Wrote {options.out}")


def describe(recipe: object, seed: int) -> str:
    """Return the text by which a checkpoint records how it was trained."""
    # Stored files are compared with this text, so it keeps the spelling of release 0.2.0.
    text = str(recipe).replace("pair_settings=PairSettings(", "views=Views(")
    return f"{text}, seed {seed}"


def unchecked_warning(path: Path) -> str:
    """Return the warning for a training that is continued without a record of its conditions."""
    return (
        f"Warning: {path} does not record its data, starting weights or precision, "
        "so they are taken to be the same as now"
    )


def say(message: str) -> None:
    """Print to standard error, once for all processes."""
    if _is_first_process():
        click.echo(message, err=True)


def _is_first_process() -> bool:
    rank, _ = processes()
    return rank == 0


@contextmanager
def _process_group(device: torch.device) -> Iterator[torch.device]:
    """Join the other processes of `torchrun`, if any, and yield this one's device."""
    if "LOCAL_RANK" in os.environ:
        if device.type == "cuda":  # Untested: this has never run on a GPU.
            device = torch.device("cuda", int(os.environ["LOCAL_RANK"]))
            torch.cuda.set_device(device)
        distributed.init_process_group("nccl" if device.type == "cuda" else "gloo")
    try:
        yield device
        if distributed.is_initialized():
            # Wait until the weights are written. A process that exits straight after its last
            # step can abort, and torchrun then stops the one that is still writing.
            distributed.barrier()
    finally:
        if distributed.is_initialized():
            distributed.destroy_process_group()


def _take_steps(
    training: Training,
    examples: Examples,
    validation: list[list[Tensor]],
    options: TrainingOptions,
    conditions: Conditions,
) -> None:
    """Take the steps that are left. The first process also validates, plots and saves progress."""
    is_first = _is_first_process()
    stops = {math.ceil(training.steps * n / VALIDATIONS) for n in range(1, VALIDATIONS + 1)}
    console, saved = Console(stderr=True), time.monotonic()
    columns = (*Progress.get_default_columns(), MofNCompleteColumn())
    with Progress(*columns, console=console, disable=not (is_first and console.is_terminal)) as bar:
        line = bar.add_task("loss", total=training.steps, completed=training.step)
        for batch in examples.batches(training.remaining(), options.workers):
            loss = training.advance(batch, options.seed)
            bar.update(line, advance=1, description=f"loss {loss:.4f}")
            if is_first and training.step in stops:
                say(_status(training, training.validate(validation) if validation else {}))
                _plot_losses(training, options.out.with_suffix(".loss.png"))
            if is_first and time.monotonic() > saved + SECONDS_BETWEEN_SAVES:
                save_progress(options.progress, training, conditions)
                saved = time.monotonic()


def _status(training: Training, held_out: Mapping[str, float]) -> str:
    recent = np.mean(training.losses[-max(training.steps // VALIDATIONS, 1) :])
    scores = "".join(f", held-out {name} {value:.4f}" for name, value in held_out.items())
    return f"step {training.step} of {training.steps}: loss {recent:.4f}{scores}"


def _plot_losses(training: Training, path: Path) -> None:
    """Plot the training loss, as up to 200 means, and the held-out loss."""
    figure = Figure(figsize=(6, 4), layout="constrained")
    axes = figure.add_subplot(xlabel="Step", ylabel="Loss")
    points = np.column_stack([np.arange(training.step) + 1, training.losses])
    means = [part.mean(axis=0) for part in np.array_split(points, min(training.step, 200))]
    axes.plot(*np.transpose(means), label="Training")
    if held_out := training.validations:
        axes.plot(
            list(held_out), [one["loss"] for one in held_out.values()], "o--", label="Held out"
        )
    axes.legend()
    with replacing(path) as draft:
        figure.savefig(draft, format="png", dpi=120)
