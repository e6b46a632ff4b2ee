"""A training run as its user sees it: progress, validation, a loss plot and a weights file."""

import os
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path

import click
import numpy as np
import torch
from matplotlib.figure import Figure
from rich.console import Console
from rich.progress import MofNCompleteColumn, Progress
from torch import distributed

from trackbench import TrackbenchError, replacing
from trackbench_trackers.inference.precision import choose_device
from trackbench_trackers.training.leaks import leak_warnings
from trackbench_trackers.training.loop import (
    VALIDATION_STREAM,
    Draw,
    Examples,
    Training,
    processes,
)
from trackbench_trackers.training.sources.mix import Item, Mix
from trackbench_trackers.weights.checkpoint import Checkpoint

SECONDS_BETWEEN_SAVES = 60
VALIDATIONS = 8
VALIDATION_BATCHES = 6


@dataclass(frozen=True)
class TrainingOptions:
    """The options that all trainers share and that are no part of a recipe."""

    data: Path
    out: Path
    vgg16: Path | None = None
    seed: int = 0
    device: str = "auto"
    precision: str = "auto"
    workers: int = 0
    bits: int = 16

    @property
    def progress(self) -> Path:
        return self.out.with_name(f"{self.out.name}.progress")

    @contextmanager
    def started(self) -> Iterator[torch.device]:
        """Join the other processes of `torchrun`, if any, and yield this one's device."""
        if self.out.exists():
            raise TrackbenchError(f"{self.out} exists; delete it or choose another --out")
        if self.out.suffix != ".safetensors":
            raise TrackbenchError(f"--out must end in .safetensors, unlike {self.out}")
        device = choose_device(self.device)
        if "LOCAL_RANK" in os.environ:
            if device.type == "cuda":
                torch.cuda.set_device(device := torch.device("cuda", int(os.environ["LOCAL_RANK"])))
            distributed.init_process_group("nccl" if device.type == "cuda" else "gloo")
        torch.manual_seed(self.seed)
        try:
            yield device
        finally:
            if distributed.is_initialized():
                distributed.destroy_process_group()

    def read(
        self, ratios: Mapping[str, float], reader: Callable[[str, Path], Sequence[Item]]
    ) -> Mix[Item]:
        """The sources of a mix, with a warning for each that overlaps a benchmark."""
        mix = Mix({name: reader(name, self.data) for name in ratios}, ratios)
        for warning in leak_warnings(mix, self.data) if is_first_process() else ():
            say(f"Warning: {warning}")
        return mix

    def fit(self, training: Training, draw: Draw, held_out: Draw | None, recipe: str) -> None:
        """Train to the end, from where an earlier run of the same `recipe` stopped."""
        identity = self.describe(recipe)
        if self.progress.exists():
            training.resume(self.progress, identity)
            say(f"Resuming at step {training.step}")
        is_first = is_first_process()
        validation = []
        if held_out and is_first:
            examples = Examples(held_out, self.seed, VALIDATION_STREAM)
            validation = examples.first_batches(VALIDATION_BATCHES, training.batch_size)
        stops = {-(-training.steps * n // VALIDATIONS) for n in range(1, VALIDATIONS + 1)}
        console, saved = Console(stderr=True), time.monotonic()
        columns = (*Progress.get_default_columns(), MofNCompleteColumn())
        with Progress(
            *columns, console=console, disable=not (is_first and console.is_terminal)
        ) as bar:
            line = bar.add_task("loss", total=training.steps, completed=training.step)
            for batch in Examples(draw, self.seed).batches(training.remaining(), self.workers):
                loss = training.advance(batch, self.seed)
                bar.update(line, advance=1, description=f"loss {loss:.4f}")
                if is_first and training.step in stops:
                    say(_status(training, training.validate(validation) if validation else {}))
                    plot_losses(training, self.out.with_suffix(".loss.png"))
                if is_first and time.monotonic() > saved + SECONDS_BETWEEN_SAVES:
                    training.save_progress(self.progress, identity)
                    saved = time.monotonic()

    def describe(self, recipe: object) -> str:
        # Checkpoints and progress files hold this text, so it keeps the first spelling.
        text = str(recipe).replace("pair_settings=PairSettings(", "views=Views(")
        return f"{text}, seed {self.seed}"

    def finish(self, checkpoint: Checkpoint, recipe: object) -> None:
        replace(checkpoint, recipe=self.describe(recipe)).save(self.out, self.bits)
        self.progress.unlink(missing_ok=True)
        say(f"Wrote {self.out}")


def is_first_process() -> bool:
    return processes()[0] == 0


def say(message: str) -> None:
    if is_first_process():
        click.echo(message, err=True)


def _status(training: Training, held_out: Mapping[str, float]) -> str:
    recent = np.mean(training.losses[-max(training.steps // VALIDATIONS, 1) :])
    scores = "".join(f", held-out {name} {value:.4f}" for name, value in held_out.items())
    return f"step {training.step} of {training.steps}: loss {recent:.4f}{scores}"


def plot_losses(training: Training, path: Path) -> None:
    """The training loss, as up to 200 means, and the held-out loss."""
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
