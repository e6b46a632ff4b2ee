"""Save a training's progress, and resume it only under the conditions in which it began."""

import hashlib
import math
import pickle
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

import torch

from trackbench import TrackbenchError, replacing
from trackbench_trackers.training.loop import Training
from trackbench_trackers.training.sources.mix import Item, Mix
from trackbench_trackers.weights.loading import MALFORMED, read_pytorch

# Per source, of images and of masks each. Reading all of ILSVRC VID would take too long.
MOST_FILES_READ = 25_000


@dataclass(frozen=True)
class Conditions:
    """Everything that decides a training's weights, but for the hardware.

    It holds no paths, so data and weights can be moved. Progress files store its keys, and so
    renaming one of them, or a field of a recipe, needs a migration.

    Attributes:
        settings: The recipe's fields, the seed, the number formats and each source's size.
        digests: SHA-256 of each source's images and annotations, and of the starting weights.
    """

    settings: dict[str, str]
    digests: dict[str, str]

    @classmethod
    def of(
        cls, settings: Mapping[str, object], mix: Mix[Item], starting_weights: Mapping[str, Path]
    ) -> "Conditions":
        """Read the data and the weights. A setting that is a path is left to `starting_weights`."""
        texts = {
            name: str(value)
            for name, value in settings.items()
            if value is not None and not isinstance(value, Path)
        }
        digests = {}
        for name, items in mix.sources.items():
            texts[f"the size of {name}"] = str(len(items))
            digests[f"the images of {name}"] = _files_digest(items, lambda one: one.image_files())
            digests[f"the annotations of {name}"] = _annotations_digest(items)
        for name, path in starting_weights.items():
            digests[f"the weights of {name}"] = _content_digest(path).hex()
        return cls(texts, digests)

    def changes(self, now: "Conditions") -> list[str]:
        """Return a phrase for each thing that is different `now`."""
        changes = []
        for name in self.settings | now.settings:
            before, after = (one.settings.get(name, "none") for one in (self, now))
            if before != after:
                changes.append(f"{name} was {before}, and is {after}")
        for name, digest in self.digests.items():
            # One that is gone belongs to a changed setting, such as the mix.
            if now.digests.get(name, digest) != digest:
                changes.append(f"{name} have changed")
        return changes


def refuse_changes(path: Path, changes: Sequence[str]) -> None:
    """Raise if there are any `changes` since the training at `path` began."""
    if changes:
        listed = "".join(f"  {change}\n" for change in changes)
        raise TrackbenchError(
            f"{path} comes from a different training, and is left as it is:\n{listed}"
            "Undo these changes to resume it, or choose another --out."
        )


def save_progress(path: Path, training: Training, conditions: Conditions) -> None:
    """Write a progress file, atomically."""
    with replacing(path) as draft:
        torch.save({"conditions": asdict(conditions), **training.state()}, draft)


def resume(path: Path, training: Training, conditions: Conditions, summary: str) -> bool:
    """Restore `training` from a progress file, unless that was written under other conditions.

    Args:
        path: The progress file.
        training: A training that has not taken a step yet.
        conditions: Those of `training`.
        summary: Its recipe, the sizes of its sources and its seed. Release 0.2.0 stored only this.

    Returns:
        Whether the file had conditions to compare, which those of 0.2.0 do not.
    """
    try:
        state = read_pytorch(path)
        if "conditions" in state:
            changes = Conditions(**state["conditions"]).changes(conditions)
        else:
            changes = _changes_since_0_2_0(state, summary, training.precision)
    except PermissionError:
        raise TrackbenchError(f"cannot read {path}; check its permissions") from None
    except (*MALFORMED, KeyError, pickle.UnpicklingError):
        raise TrackbenchError(f"{path} is damaged; delete it to start again") from None
    refuse_changes(path, changes)
    training.restore(state)
    return "conditions" in state


def _changes_since_0_2_0(state: Mapping[str, Any], summary: str, precision: str) -> list[str]:
    if state["identity"] != summary:
        return [f"it was {state['identity']}", f"and is {summary}"]
    was_float16 = bool(state["scaler"])  # No other format scales its loss.
    if was_float16 and precision != "float16":
        return [f"precision was float16, and is {precision}"]
    if not was_float16 and precision == "float16":
        return ["precision was float32 or bfloat16, and is float16"]
    return []


def _annotations_digest(items: Sequence[Item]) -> str:
    digest = hashlib.sha256(_files_digest(items, lambda one: one.mask_files()).encode())
    for item in items:
        digest.update(item.annotations())
    return digest.hexdigest()


def _files_digest(items: Sequence[Item], files_of: Callable[[Item], Iterable[str]]) -> str:
    """Digest the size of every file, and the content of up to `MOST_FILES_READ` evenly spaced."""
    count = sum(1 for item in items for _ in files_of(item))
    stride, digest = math.ceil(count / MOST_FILES_READ), hashlib.sha256()
    for number, path in enumerate(Path(file) for item in items for file in files_of(item)):
        try:
            digest.update(path.stat().st_size.to_bytes(8))
            if number % stride == 0:
                digest.update(_content_digest(path))
        except OSError:  # Training reports it, if the file is ever drawn.
            digest.update(b"unreadable")
    return digest.hexdigest()


def _content_digest(path: Path) -> bytes:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").digest()
