"""Exemplar and search crops of one object, with the object at the centre of both."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import cv2
import numpy as np
from numpy.random import Generator

from trackbench import Box, Image
from trackbench_trackers.inference.crops import crop, mean_colour
from trackbench_trackers.siamese.geometry import EXEMPLAR_PX, SEARCH_PX, exemplar_side
from trackbench_trackers.siamese.recipes import Views
from trackbench_trackers.training.footage import Camera
from trackbench_trackers.training.sources.mix import Mix
from trackbench_trackers.training.sources.track import Track

BLACK = (0.0, 0.0, 0.0)


@dataclass(frozen=True)
class PairSampler:
    """Draws an exemplar and a search image, each (3, side, side)."""

    mix: Mix[Track]
    views: Views

    def __call__(self, number: int, rng: Generator) -> tuple[Image, ...]:
        tracks = self.mix.draw_source(rng)
        track = tracks[rng.integers(len(tracks))]
        if self.views.is_varied and track.masks and len(track) == 1:
            pair = self._from_still(track, tracks, rng)
        else:
            pair = self._from_video(track, rng)
        if self.views.is_varied:
            camera, order = Camera.draw(rng), rng.choice([1, -1])
            pair = tuple(camera.film(image, rng)[:, ::order] for image in pair)
        return tuple(np.ascontiguousarray(image.transpose(2, 0, 1)) for image in pair)

    def _from_video(self, track: Track, rng: Generator) -> tuple[Image, ...]:
        first = int(rng.integers(len(track)))
        gaps = np.abs(track.frame_numbers - track.frame_numbers[first])
        second = rng.choice(np.flatnonzero(gaps <= self.views.max_gap))
        return (
            self._view(*track.frame(first), EXEMPLAR_PX, rng),
            self._view(*track.frame(second), self.views.search_px, rng),
        )

    def _from_still(
        self, target: Track, others: Sequence[Track], rng: Generator
    ) -> tuple[Image, ...]:
        distractor, scene, other_scene = (others[i] for i in rng.integers(len(others), size=3))
        if rng.random() < 0.5:
            exemplar = self._view(*target.frame(0), EXEMPLAR_PX, rng)
        else:
            exemplar = self._paste(target, _background(other_scene, EXEMPLAR_PX, rng), rng)
        # A second pasted object keeps the network from simply looking for pasted edges.
        angle, distance_px = rng.uniform(0, 2 * np.pi), rng.uniform(40, 80)
        offset = (distance_px * np.cos(angle), distance_px * np.sin(angle))
        search = _background(scene, self.views.search_px, rng)
        if self.views.is_deformed and rng.random() < 0.2:
            distractor = replace(
                target, images=lambda index: np.roll(target.images(index), 1, axis=2)
            )
        layers = [(distractor, offset), (target, (0.0, 0.0))]
        for item, where in reversed(layers) if rng.random() < 0.3 else layers:
            search = self._paste(item, search, rng, where)
        return exemplar, search

    def _placement(
        self, box: Box, size_px: int, rng: Generator, offset_px: tuple[float, float] = (0.0, 0.0)
    ) -> tuple[tuple[float, float], tuple[float, float]]:
        """Centre and extent of a crop. Only search images are stretched."""
        x, y, width, height = box
        zoom = exemplar_side(width, height) / EXEMPLAR_PX
        stretch = self.views.stretch ** (rng.uniform(-1, 1, 2) * (size_px != EXEMPLAR_PX))
        right, down = (rng.uniform(-1, 1, 2) * self.views.shift_px - offset_px) * zoom
        if self.views.is_deformed and size_px != EXEMPLAR_PX:
            stretch *= np.exp(rng.normal(0, 0.13) * np.array([1, -1]))
        across, tall = stretch * zoom * size_px
        return (x + width / 2 + right, y + height / 2 + down), (across, tall)

    def _view(self, image: Image, box: Box, size_px: int, rng: Generator) -> Image:
        placement = self._placement(box, size_px, rng)
        degrees = self._degrees(size_px, rng) if self.views.is_deformed else 0
        return crop(image, *placement, size_px, mean_colour(image), degrees)

    def _degrees(self, size_px: int, rng: Generator) -> float:
        if size_px == EXEMPLAR_PX:
            return rng.normal(0, 4)
        is_tumbling = self.views.is_deformed and rng.random() < 0.3
        return rng.normal(0, 70 if is_tumbling else 12)

    def _paste(
        self,
        item: Track,
        background: Image,
        rng: Generator,
        offset_px: tuple[float, float] = (0.0, 0.0),
    ) -> Image:
        assert item.masks
        size_px = len(background)
        image, box = item.frame(0)
        placement = self._placement(box, size_px, rng, offset_px)
        degrees = self._degrees(size_px, rng)
        cutout = np.dstack([image, item.masks(0) * np.uint8(255)])
        cutout = crop(cutout, *placement, size_px, BLACK, degrees)
        if self.views.is_deformed and size_px != EXEMPLAR_PX and rng.random() < 0.2:
            cutout = np.asarray(
                cv2.blur(cutout, rng.permutation([rng.integers(3, 11) * 2 + 1, 3]).tolist()),
                dtype=np.uint8,
            )
        change = np.subtract(cutout[..., :3], background, dtype=np.int16)
        return np.asarray(background + cutout[..., 3:] / 255 * change, dtype=np.uint8)


def _background(scene: Track, size_px: int, rng: Generator) -> Image:
    image = scene.images(0)
    height, width = image.shape[:2]
    side = min(height, width) * rng.uniform(0.7, 1) * size_px / SEARCH_PX
    centre = (rng.uniform(side / 2, width - side / 2), rng.uniform(side / 2, height - side / 2))
    return crop(image, centre, (side, side), size_px, BLACK)
