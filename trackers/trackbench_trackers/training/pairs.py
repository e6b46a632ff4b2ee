"""Exemplar and search crops of one object."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.random import Generator

from trackbench import Box, Image
from trackbench_trackers.inference.crops import crop
from trackbench_trackers.inference.geometry import EXEMPLAR_PX, exemplar_side
from trackbench_trackers.training.footage import Camera
from trackbench_trackers.training.sources.mix import Mix, any_of
from trackbench_trackers.training.sources.track import Track
from trackbench_trackers.training.subjects import Shot, Subject, enclosing_box
from trackbench_trackers.training.views import Views

SHARP = (1, 1)


@dataclass(frozen=True)
class PairSampler:
    """Draws an exemplar and a search image, each (3, side, side), and the box in each."""

    mix: Mix[Track]
    views: Views

    def __call__(self, number: int, rng: Generator) -> tuple[Any, ...]:
        tracks = self.mix.draw_source(rng)
        track = any_of(tracks, rng)
        if self.views.is_varied and track.is_cutout:
            pair = self._from_still(Subject.of(track, 0), tracks, rng)
        else:
            pair = self._from_video(track, rng)
        images = [image for image, _ in pair]
        if self.views.is_varied:
            camera, order = Camera.draw(rng), rng.choice([1, -1])
            images = [camera.film(image, rng)[:, ::order] for image in images]
        boxes = np.array([box for _, box in pair], dtype=np.float32)
        if self.views.is_varied and order < 0:
            boxes[:, 0] = [len(image) for image in images] - boxes[:, 0] - boxes[:, 2]
        return *(np.ascontiguousarray(image.transpose(2, 0, 1)) for image in images), *boxes

    def collage(
        self, target: Subject, others: Sequence[Track], rng: Generator
    ) -> tuple[Image, Box]:
        """A search image: the target and a distractor, pasted on another picture.

        The distractor keeps a network from simply looking for pasted edges.
        """
        views = self.views
        if views.is_deformed and rng.random() < 0.2 and not target.is_part:  # A twin would hide it.
            distractor = target.recoloured()
        else:
            distractor = Subject.of(any_of(others, rng), 0)
        shift, angle = self._shift(rng), rng.uniform(0, 2 * np.pi)
        distance_px = rng.uniform(40, 80) * views.exemplar_px / EXEMPLAR_PX
        beside = shift + distance_px * np.array([np.cos(angle), np.sin(angle)])
        shot = self._search_shot(target, shift, rng)
        layers = [(distractor, self._search_shot(distractor, beside, rng)), (target, shot)]
        image = self._background(others, views.search_px, rng)
        for subject, its_shot in reversed(layers) if rng.random() < 0.3 else layers:
            length = 2 * round(rng.uniform(3, 10) * views.exemplar_px / EXEMPLAR_PX) + 1
            smear = (length, 3) if rng.random() < 0.5 else (3, length)
            is_smeared = views.is_deformed and rng.random() < 0.2
            image = its_shot.pasted(subject, image, smear if is_smeared else SHARP)
        return image, shot.box(target)

    def _from_video(self, track: Track, rng: Generator) -> list[tuple[Image, Box]]:
        index = int(rng.integers(len(track)))
        gaps = np.abs(track.frame_numbers - track.frame_numbers[index])
        first = Subject.of(track, index)
        second = Subject.of(track, rng.choice(np.flatnonzero(gaps <= self.views.max_gap)))
        shots = self._exemplar_shot(first, rng), self._search_shot(second, self._shift(rng), rng)
        return [
            (shot.in_place(subject), shot.box(subject))
            for shot, subject in zip(shots, (first, second), strict=True)
        ]

    def _from_still(
        self, target: Subject, others: Sequence[Track], rng: Generator
    ) -> list[tuple[Image, Box]]:
        if rng.random() < self.views.part_share:
            target = target.part(rng)
        shot = self._exemplar_shot(target, rng)
        if rng.random() < 0.5:
            exemplar = shot.in_place(target)
        else:
            exemplar = shot.pasted(target, self._background(others, shot.size_px, rng), SHARP)
        return [(exemplar, shot.box(target)), self.collage(target, others, rng)]

    def _shift(self, rng: Generator) -> Any:
        return rng.uniform(-1, 1, 2) * self.views.shift_px

    def _exemplar_shot(self, subject: Subject, rng: Generator) -> Shot:
        x, y, width, height = enclosing_box(subject.outline)
        side, degrees = exemplar_side(width, height), rng.normal(0, 4) * self.views.is_varied
        return Shot((x + width / 2, y + height / 2), (side, side), self.views.exemplar_px, degrees)

    def _search_shot(self, subject: Subject, shift_px: Any, rng: Generator) -> Shot:
        views, (x, y, width, height) = self.views, enclosing_box(subject.outline)
        stretch = views.stretch ** rng.uniform(-1, 1, 2) * views.zoom ** rng.uniform(-1, 1)
        degrees = 0.0
        if views.is_deformed:
            stretch *= np.exp(rng.normal(0, 0.13) * np.array([1, -1]))
            degrees = rng.normal(0, 70 if rng.random() < 0.3 else 12)
        elif views.is_varied:
            degrees = rng.normal(0, 12)
        unit = exemplar_side(width, height) / views.exemplar_px * stretch
        cos, sin = np.cos(np.radians(degrees)), np.sin(np.radians(degrees))
        right, down = np.array([[cos, -sin], [sin, cos]]) @ (unit * shift_px)
        across, tall = unit * views.search_px
        centre = (x + width / 2 - right, y + height / 2 - down)
        return Shot(centre, (across, tall), views.search_px, degrees)

    def _background(self, scenes: Sequence[Track], size_px: int, rng: Generator) -> Image:
        image = any_of(scenes, rng).images(0)
        size = np.array(image.shape[1::-1])
        side = size.min() * rng.uniform(0.7, 1) * min(size_px / (2 * self.views.exemplar_px), 1)
        x, y = rng.uniform(side / 2, size - side / 2)
        return crop(image, (x, y), (side, side), size_px, (0.0,) * 3)
