"""Training sets by name, mixed by ratio, with a share of each held out."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Generic, TypeVar

import numpy as np
from numpy.random import Generator

from trackbench import TrackbenchError
from trackbench_trackers.training.sources import boxes, masks
from trackbench_trackers.training.sources.masks import MaskedVideo
from trackbench_trackers.training.sources.track import Track

Item = TypeVar("Item", Track, MaskedVideo)

# A folder's name gives its layout. Each reader's docstring describes that layout to users.
MASK_READERS: dict[str, Callable[[Path], list[MaskedVideo]]] = {
    "davis": masks.read_davis,
    "duts": masks.read_duts,
    "fbms": masks.read_fbms,
    "segtrack": masks.read_segtrack,
}
BOX_READERS: dict[str, Callable[[Path], list[Track]]] = {
    "ilsvrc": boxes.read_vid,
    "youtube": boxes.read_youtube_bb,
}
HOLD_OUT_EVERY = 10


def read_masked(name: str, data: Path) -> list[MaskedVideo]:
    """Read the source `data / name`, which must have masks."""
    if videos := _read(MASK_READERS, name, data):
        return videos
    raise TrackbenchError(
        f"{name} has no masks; its name must start with {', '.join(MASK_READERS)}"
    )


def read_tracks(name: str, data: Path) -> list[Track]:
    """Read the source `data / name` as tracks, whatever its layout."""
    if videos := _read(MASK_READERS, name, data):
        tracks = masks.as_tracks(videos)
    else:
        tracks = _read(BOX_READERS, name, data) or boxes.read_dataset(name, data)
    if not tracks:
        raise TrackbenchError(f"{data / name} has no object that is large enough to train on")
    return tracks


def _read(readers: Mapping[str, Callable[[Path], list[Item]]], name: str, data: Path) -> list[Item]:
    for prefix, reader in readers.items():
        if name.lower().startswith(prefix):
            if found := reader(data / name):
                return found
            raise TrackbenchError(f"no training data in {data / name}: expected {reader.__doc__}")
    return []


def any_of(items: Sequence[Item], rng: Generator) -> Item:
    """Choose an item at random."""
    return items[int(rng.integers(len(items)))]


@dataclass(frozen=True)
class Mix(Generic[Item]):
    """Sources by name, and how often each is drawn from."""

    sources: Mapping[str, Sequence[Item]]
    ratios: Mapping[str, float]

    def __str__(self) -> str:
        return ", ".join(f"{len(items)} of {name}" for name, items in self.sources.items())

    def everything(self) -> list[Item]:
        """Return the items of all sources."""
        return [item for items in self.sources.values() for item in items]

    def draw_source(self, rng: Generator) -> Sequence[Item]:
        """Choose a source by the ratios, and return its items."""
        ratios = np.array([self.ratios[name] for name in self.sources])
        return list(self.sources.values())[rng.choice(len(ratios), p=ratios / ratios.sum())]

    def draw(self, rng: Generator) -> Item:
        """Choose a source by the ratios, and then any of its items."""
        return any_of(self.draw_source(rng), rng)

    def split(self) -> tuple["Mix[Item]", "Mix[Item]"]:
        """Return what to train on, and every tenth video to validate on. No video is in both."""
        training, held_out = {}, {}
        for name, items in self.sources.items():
            held = set(sorted({item.video for item in items})[1::HOLD_OUT_EVERY])
            training[name] = [item for item in items if item.video not in held]
            if held:
                held_out[name] = [item for item in items if item.video in held]
        return Mix(training, self.ratios), Mix(held_out, self.ratios)
