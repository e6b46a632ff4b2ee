"""The training loop: seeded, resumable, in mixed precision, and in any number of processes."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import torch
from numpy.random import Generator
from torch import Tensor, distributed, nn
from torch.utils.data import DataLoader, Dataset

from trackbench import TrackbenchError
from trackbench_trackers.inference.precision import FLOAT_FORMATS, learning_precision, without_tf32
from trackbench_trackers.weights.checkpoint import Checkpoint

TRAINING_STREAM, STATISTICS_STREAM, VALIDATION_STREAM = range(3)

Draw = Callable[[int, Generator], tuple[Any, ...]]
"""Makes the example with a given number, as arrays."""


class Task(nn.Module, ABC):
    """A network with its loss. `forward` takes a batch, and returns `loss` and any other means.

    Attributes:
        gradient_limit: The norm to which gradients are clipped, if they are.
        examples_at_once: Into how large parts a batch is split, if it is. Their gradients are
            added up, which saves memory. The loss must then be a mean over the examples.
        starting_weights: The files that the network starts from or imitates, by name.
        frozen_precision: The number format of the layers that do not learn, if there are any.
    """

    gradient_limit: float | None = None
    examples_at_once: int | None = None

    def __init__(self) -> None:
        super().__init__()
        self.starting_weights: dict[str, Path] = {}
        self.frozen_precision: str | None = None

    @abstractmethod
    def optimisers(self) -> list[torch.optim.Optimizer]:
        """Make the optimisers, which together hold every parameter that learns."""

    @abstractmethod
    def rate_factor(self, progress: float) -> float:
        """Return what multiplies every learning rate once this share of the steps is done."""

    @abstractmethod
    def checkpoint(self) -> Checkpoint:
        """Return the weights in the form that tracking needs."""


@dataclass(frozen=True)
class Examples(Dataset[tuple[Any, ...]]):
    """Draws examples by number. Each depends only on the seed, the stream and its number."""

    draw: Draw
    seed: int
    stream: int = TRAINING_STREAM

    def __getitem__(self, number: int) -> tuple[Any, ...]:
        return self.draw(number, np.random.default_rng([self.seed, self.stream, number]))

    def batches(self, numbers: Iterable[range], workers: int = 0) -> Iterator[list[Tensor]]:
        """Yield a batch for each range of numbers, drawn in so many other processes."""
        return iter(DataLoader(self, batch_sampler=map(list, numbers), num_workers=workers))

    def first_batches(self, count: int, size: int) -> list[list[Tensor]]:
        """Return the first `count` batches of `size` examples."""
        return list(self.batches(range(n * size, (n + 1) * size) for n in range(count)))


def processes() -> tuple[int, int]:
    """Return this process's rank, and how many there are."""
    if distributed.is_initialized():
        return distributed.get_rank(), distributed.get_world_size()
    return 0, 1


class Training:
    """Takes a task's steps. Processes share each batch, so their number changes no recipe."""

    def __init__(
        self, task: Task, steps: int, batch_size: int, device: torch.device, precision: str
    ) -> None:
        self.task, self.steps = task.to(device), steps
        self.losses: list[float] = []
        self.validations: dict[int, dict[str, float]] = {}
        self.batch_size, self._device = batch_size, device
        self._rank, self._processes = processes()
        if batch_size % self._processes:
            raise TrackbenchError(
                f"{self._processes} processes cannot share a batch of {batch_size}; "
                "make --batch-size a multiple of their number"
            )
        self.precision = learning_precision(precision, device)
        dtype = FLOAT_FORMATS[self.precision]
        self._autocast = torch.autocast(device.type, dtype, enabled=dtype != torch.float32)
        self._scaler = torch.GradScaler(device.type, enabled=dtype == torch.float16)
        self._optimisers = task.optimisers()
        self._rates = [group["lr"] for group in self._groups()]
        self._forward: nn.Module = task
        self._without_exchange: Callable[[], AbstractContextManager[None]] = nullcontext
        if self._processes > 1:
            self._forward = nn.parallel.DistributedDataParallel(task)
            self._without_exchange = self._forward.no_sync

    @property
    def step(self) -> int:
        return len(self.losses)

    def remaining(self) -> Iterator[range]:
        """Yield this process's example numbers, for each step that is left."""
        size = self.batch_size
        for step in range(self.step, self.steps):
            yield range(step * size + self._rank, (step + 1) * size, self._processes)

    @without_tf32()
    def advance(self, batch: list[Tensor], seed: int) -> float:
        """Train on a batch and return its loss."""
        torch.manual_seed(hash((seed, self.step, self._rank)))  # for dropout
        for group, rate in zip(self._groups(), self._rates, strict=True):
            group["lr"] = rate * self.task.rate_factor(self.step / self.steps)
        self.task.train().zero_grad()
        loss = self._accumulate_gradients(batch) / self._processes
        if self._processes > 1:
            distributed.all_reduce(loss)
        if not loss.isfinite():
            raise TrackbenchError(f"the loss is {loss} at step {self.step}; lower --learning-rate")
        for optimiser in self._optimisers:
            self._scaler.unscale_(optimiser)
        if self._clip_gradients():
            for optimiser in self._optimisers:
                self._scaler.step(optimiser)
        self._scaler.update()
        self.losses.append(loss.item())
        return self.losses[-1]

    def _accumulate_gradients(self, batch: list[Tensor]) -> Tensor:
        """Compute the gradients of a batch, a part at a time, and return its loss."""
        parts, losses = self._parts(batch), []
        for part in parts:
            # Processes exchange their gradients only once, with the last part.
            with self._without_exchange() if part is not parts[-1] else nullcontext():
                with self._autocast:
                    loss = self._forward(*(one.to(self._device) for one in part))["loss"]
                loss = loss * (len(part[0]) / len(batch[0]))
                self._scaler.scale(loss).backward()
            losses.append(loss.detach())
        return torch.stack(losses).sum()

    def _parts(self, batch: list[Tensor]) -> list[tuple[Tensor, ...]]:
        size = self.task.examples_at_once or len(batch[0])
        return list(zip(*(tensor.split(size) for tensor in batch), strict=True))

    def _clip_gradients(self) -> bool:
        """Clip all gradients by their joint norm, and return whether to take the step."""
        if not self.task.gradient_limit:
            return True
        norm = nn.utils.clip_grad_norm_(self.task.parameters(), self.task.gradient_limit)
        # An overflow of float16 has now reached every optimiser, and the scaler knows of only one.
        return not self._scaler.is_enabled() or bool(norm.isfinite())

    @torch.no_grad()
    @without_tf32()
    def validate(self, batches: list[list[Tensor]]) -> dict[str, float]:
        """Record and return the task's means over held-out batches."""
        self.task.eval()
        parts = [part for batch in batches for part in self._parts(batch)]
        with self._autocast:
            found = [self.task(*(one.to(self._device) for one in part)) for part in parts]
        means = {key: float(np.mean([one[key].item() for one in found])) for key in found[0]}
        self.validations[self.step] = means
        return means

    def state(self) -> dict[str, Any]:
        """Return all that `restore` needs. Progress files hold it, so its keys must stay."""
        return {
            "losses": self.losses,
            "validations": self.validations,
            "task": self.task.state_dict(),
            "optimisers": [optimiser.state_dict() for optimiser in self._optimisers],
            "scaler": self._scaler.state_dict(),
        }

    def restore(self, state: Mapping[str, Any]) -> None:
        """Go back to the step at which `state` was taken."""
        self.losses, self.validations = state["losses"], state["validations"]
        self.task.load_state_dict(state["task"])
        self._scaler.load_state_dict(state["scaler"])
        for optimiser, saved in zip(self._optimisers, state["optimisers"], strict=True):
            optimiser.load_state_dict(saved)

    def _groups(self) -> list[dict[str, Any]]:
        return [group for optimiser in self._optimisers for group in optimiser.param_groups]
