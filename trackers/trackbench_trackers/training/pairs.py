"""Exemplar and search crops of one object."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.random import Generator

from trackbench import Box, Image
from trackbench_trackers.inference.crops import crop
from trackbench_trackers.inference.geometry import EXEMPLAR_PX, exemplar_side
from trackbench_trackers.training.augmentation.paste import (
    CropWindow,
    TrainingObject,
    enclosing_box,
)
from trackbench_trackers.training.augmentation.photometric import ImageQuality
from trackbench_trackers.training.pair_settings import HardPairSettings, PairSettings
from trackbench_trackers.training.sources.mix import Mix, any_of
from trackbench_trackers.training.sources.track import Track

NO_BLUR = (1, 1)
NEIGHBOURS = (-3, -2, -1, 1, 2, 3)


@dataclass(frozen=True)
class PairSampler:
    """Draws an exemplar and a search image, each (3, side, side), and the box in each."""

    mix: Mix[Track]
    settings: PairSettings

    def __call__(self, number: int, rng: Generator) -> tuple[Any, ...]:
        tracks = self.mix.draw_source(rng)
        index = int(rng.integers(len(tracks)))
        if self.settings.is_varied and tracks[index].is_cutout:
            pair = self._from_still(index, tracks, rng)
        else:
            pair = self._from_video(tracks[index], rng)
        images = [image for image, _ in pair]
        boxes = np.array([box for _, box in pair], dtype=np.float32)
        if self.settings.is_varied:
            quality, is_mirrored = ImageQuality.draw(rng), rng.choice([False, True])
            images = [quality.apply(image, rng) for image in images]
            if is_mirrored:
                images = [image[:, ::-1] for image in images]
                boxes[:, 0] = [len(image) for image in images] - boxes[:, 0] - boxes[:, 2]
        return *(np.ascontiguousarray(image.transpose(2, 0, 1)) for image in images), *boxes

    def collage(
        self,
        target: TrainingObject,
        others: Sequence[Track],
        rng: Generator,
        distractor: TrainingObject | None = None,
    ) -> tuple[Image, Box]:
        """Paste the target and a distractor on another picture; return that and the target's box.

        The distractor keeps a network from simply looking for pasted edges.
        """
        settings = self.settings
        distractor = distractor or self._any_distractor(target, others, rng)
        shift, angle = self._shift(rng), rng.uniform(0, 2 * np.pi)
        distance_px = rng.uniform(40, 80) * settings.exemplar_px / EXEMPLAR_PX
        beside = shift + distance_px * np.array([np.cos(angle), np.sin(angle)])
        window = self._search_window(target, shift, rng)
        layers = [(distractor, self._search_window(distractor, beside, rng)), (target, window)]
        image = self._background(others, settings.search_px, rng)
        for item, its_window in reversed(layers) if rng.random() < 0.3 else layers:
            length = 2 * round(rng.uniform(3, 10) * settings.exemplar_px / EXEMPLAR_PX) + 1
            blur_px = (length, 3) if rng.random() < 0.5 else (3, length)
            is_blurred = settings.is_deformed and rng.random() < 0.2
            image = its_window.pasted(item, image, blur_px if is_blurred else NO_BLUR)
        return image, window.box(target)

    def _any_distractor(
        self, target: TrainingObject, others: Sequence[Track], rng: Generator
    ) -> TrainingObject:
        # A copy of the whole object would hide a target that is only a part of it.
        if self.settings.is_deformed and rng.random() < 0.2 and not target.is_part:
            return target.recoloured()
        return TrainingObject.of(any_of(others, rng), 0)

    def _loosened(self, items: list[TrainingObject], rng: Generator) -> list[TrainingObject]:
        """Now and then, draw the boxes of an object's views differently, all in the same way."""
        if isinstance(self.settings, HardPairSettings) and rng.random() < self.settings.loose_share:
            shift, growth = rng.normal(0, 0.05, 2), np.exp(rng.normal(-0.08, 0.14, 2))
            return [item.redrawn(shift, growth) for item in items]
        return items

    def _from_video(self, track: Track, rng: Generator) -> list[tuple[Image, Box]]:
        index = int(rng.integers(len(track)))
        gaps = np.abs(track.frame_numbers - track.frame_numbers[index])
        first = TrainingObject.of(track, index)
        second = TrainingObject.of(track, rng.choice(np.flatnonzero(gaps <= self.settings.max_gap)))
        first, second = self._loosened([first, second], rng)
        windows = (
            self._exemplar_window(first, rng),
            self._search_window(second, self._shift(rng), rng),
        )
        return [
            (window.in_place(item), window.box(item))
            for window, item in zip(windows, (first, second), strict=True)
        ]

    def _from_still(
        self, index: int, others: Sequence[Track], rng: Generator
    ) -> list[tuple[Image, Box]]:
        target = TrainingObject.of(others[index], 0)
        if rng.random() < self.settings.part_share:
            target = target.part(rng)
        (target,) = self._loosened([target], rng)
        window = self._exemplar_window(target, rng)
        if rng.random() < 0.5:
            exemplar = window.in_place(target)
        else:
            exemplar = window.pasted(target, self._background(others, window.size_px, rng), NO_BLUR)
        return [(exemplar, window.box(target)), self._still_search(target, index, others, rng)]

    def _still_search(
        self, target: TrainingObject, index: int, others: Sequence[Track], rng: Generator
    ) -> tuple[Image, Box]:
        settings, look_alike = self.settings, None
        if isinstance(settings, HardPairSettings):
            if rng.random() < settings.in_place_share:
                window = self._search_window(target, self._shift(rng), rng)
                return window.in_place(target), window.box(target)
            if rng.random() < settings.look_alike_share:
                look_alike = TrainingObject.of(
                    others[(index + rng.choice(NEIGHBOURS)) % len(others)], 0
                )
                if target.is_part:
                    look_alike = look_alike.part(rng)
        return self.collage(target, others, rng, look_alike)

    def _shift(self, rng: Generator) -> Any:
        return rng.uniform(-1, 1, 2) * self.settings.shift_px

    def _exemplar_window(self, item: TrainingObject, rng: Generator) -> CropWindow:
        x, y, width, height = enclosing_box(item.outline)
        centre, side = (x + width / 2, y + height / 2), exemplar_side(width, height)
        tilt = rng.normal(0, 4)  # Drawn even if unused, or a seed would give other weights.
        degrees = tilt if self.settings.is_varied else 0.0
        return CropWindow(centre, (side, side), self.settings.exemplar_px, degrees)

    def _search_window(self, item: TrainingObject, shift_px: Any, rng: Generator) -> CropWindow:
        settings, (x, y, width, height) = self.settings, enclosing_box(item.outline)
        stretch = settings.stretch ** rng.uniform(-1, 1, 2) * settings.zoom ** rng.uniform(-1, 1)
        degrees = 0.0
        if settings.is_deformed:
            stretch *= np.exp(rng.normal(0, 0.13) * np.array([1, -1]))
            degrees = rng.normal(0, 70 if rng.random() < 0.3 else 12)
        elif settings.is_varied:
            degrees = rng.normal(0, 12)
        unit = exemplar_side(width, height) / settings.exemplar_px * stretch
        cos, sin = np.cos(np.radians(degrees)), np.sin(np.radians(degrees))
        right, down = np.array([[cos, -sin], [sin, cos]]) @ (unit * shift_px)
        across, tall = unit * settings.search_px
        centre = (x + width / 2 - right, y + height / 2 - down)
        return CropWindow(centre, (across, tall), settings.search_px, degrees)

    def _background(self, scenes: Sequence[Track], size_px: int, rng: Generator) -> Image:
        image = any_of(scenes, rng).images(0)
        size = np.array(image.shape[1::-1])
        side = size.min() * rng.uniform(0.7, 1) * min(size_px / (2 * self.settings.exemplar_px), 1)
        x, y = rng.uniform(side / 2, size - side / 2)
        return crop(image, (x, y), (side, side), size_px, (0.0,) * 3)
