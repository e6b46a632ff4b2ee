"""Training examples for multi-domain learning: boxes on and off the target, all from one video."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import torch
from numpy.random import Generator

from trackbench import Box, Image
from trackbench_trackers.mdcnn.allocation import samples_per_frame
from trackbench_trackers.mdcnn.boxes import Boxes, BoxSampler, centred
from trackbench_trackers.mdcnn.classifier import NEGATIVES, POSITIVES
from trackbench_trackers.mdcnn.features import SearchRegion, crops
from trackbench_trackers.mdcnn.network import TrunkGeometry
from trackbench_trackers.mdcnn.recipes import Recipe
from trackbench_trackers.training.augmentation.paste import TrainingObject
from trackbench_trackers.training.augmentation.photometric import ImageQuality
from trackbench_trackers.training.pair_settings import PairSettings
from trackbench_trackers.training.pairs import PairSampler
from trackbench_trackers.training.sources.mix import Mix
from trackbench_trackers.training.sources.track import Track

ON_TARGET = BoxSampler("uniform", 0.1, 1.3, overlap=(0.7, 1))
OFF_TARGET = BoxSampler("uniform", 2, 1.6, overlap=(0, 0.5))
MINED_FROM = 3 * NEGATIVES
COLLAGES = PairSettings(search_px=255, stretch=1.1, is_varied=True, is_deformed=True)
PART_SHARE = 0.3
OFF_CENTRE = 0.15  # of the target's size, so that position does not tell target from background


@dataclass(frozen=True)
class DomainSampler:
    """Draws a track's number, images (n, 3, side, side) and cells (frames, boxes, 9, 2).

    Each frame's boxes are its positives and then its negatives. Without a region there is an image
    for every box, and the cells mean nothing. A still's frames are collages.
    """

    mix: Mix[Track]
    recipe: Recipe
    geometry: TrunkGeometry

    @cached_property
    def _numbers(self) -> dict[Track, int]:
        return {track: number for number, track in enumerate(self.mix.everything())}

    def __call__(self, number: int, rng: Generator) -> tuple[Any, ...]:
        tracks = self.mix.draw_source(rng)
        cycle, place = divmod(number, len(tracks))
        track = tracks[np.random.default_rng(cycle).permutation(len(tracks))[place]]
        quality, geometry, images, cells = ImageQuality.draw(rng), self.geometry, [], []
        for image, box in self._frames(track, tracks, rng):
            target = centred(box)
            middle = target[:2] + target[2:] * rng.uniform(-OFF_CENTRE, OFF_CENTRE, 2)
            region = SearchRegion(
                np.append(middle, target[2:]), geometry, self.recipe.region_px or 2**16
            )
            boxes = self._boxes(target, region, image.shape[1::-1], rng)
            if not self.recipe.is_published:
                image = quality.apply(image, rng)
            is_pooled = self.recipe.region_px is not None
            images.append(region.pixels(image) if is_pooled else crops(image, boxes, geometry))
            cells.append(region.cells(boxes))
        return self._numbers[track], torch.cat(images), np.array(cells)

    def _frames(
        self, track: Track, others: Sequence[Track], rng: Generator
    ) -> Iterator[tuple[Image, Box]]:
        recipe = self.recipe
        if track.is_cutout:
            item = TrainingObject.of(track, 0)
            item = item.part(rng) if rng.random() < PART_SHARE else item
            for _ in range(recipe.frames):
                yield PairSampler(self.mix, COLLAGES).collage(item, others, rng)
        else:
            # Drawing frames by their allotment is drawing from all of the allotted samples.
            allotted = samples_per_frame(track, recipe.peak, recipe.spread)
            yield from map(
                track.frame, rng.choice(len(track), recipe.frames, p=allotted / allotted.sum())
            )

    def _boxes(
        self, target: Boxes, region: SearchRegion, size: tuple[int, ...], rng: Generator
    ) -> Boxes:
        beside = target + np.array([target[2], 0, 0, 0])
        found = []
        for sampler, total, spare in (
            (ON_TARGET, POSITIVES, target),
            (OFF_TARGET, MINED_FROM, beside),
        ):
            count = total // self.recipe.frames
            boxes = sampler.draw(target, 8 * count, size, rng)
            # A target that fills its frame leaves too few, and a batch needs them all.
            found.append(np.resize(np.vstack([boxes[region.covers(boxes)], spare]), (count, 4)))
        return np.vstack(found)
