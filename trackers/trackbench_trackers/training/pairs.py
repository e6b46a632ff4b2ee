"""Exemplar and search crops of one object, with the object at the centre of both."""

from dataclasses import dataclass

import cv2
import numpy as np
from numpy.random import Generator

from trackbench import Box, Image
from trackbench_trackers.siamese.crops import (
    EXEMPLAR_PX,
    SEARCH_PX,
    crop,
    exemplar_side,
    mean_colour,
)
from trackbench_trackers.training.masks import MaskedImage

VIDEO_SHARE = 0.4
GREY_SHARE = 0.2  # a quarter of OTB's videos have no colour
MAX_FRAME_GAP = 10
BLACK = (0.0, 0.0, 0.0)


@dataclass(frozen=True)
class PairSampler:
    """Draws pairs from real videos, and from stills whose object is pasted on other backgrounds."""

    videos: list[list[MaskedImage]]
    stills: list[MaskedImage]

    def draw(self, rng: Generator) -> tuple[Image, Image]:
        """An exemplar (127, 127, 3) and a search image (255, 255, 3)."""
        pair = self._from_video(rng) if rng.random() < VIDEO_SHARE else self._from_still(rng)
        grey, mirrored = rng.random() < GREY_SHARE, rng.random() < 0.5
        # Benchmark targets are often a few dozen pixels wide, and so blurred by enlargement.
        resolution = rng.uniform(0.25, 1) if rng.random() < 0.5 else 1.0
        exemplar, search = (_degrade(image, rng, grey, resolution) for image in pair)
        return (exemplar[:, ::-1], search[:, ::-1]) if mirrored else (exemplar, search)

    def _from_video(self, rng: Generator) -> tuple[Image, Image]:
        video = self.videos[rng.integers(len(self.videos))]
        first = int(rng.integers(len(video)))
        second = rng.integers(
            max(first - MAX_FRAME_GAP, 0), min(first + MAX_FRAME_GAP + 1, len(video))
        )
        return _view(video[first], EXEMPLAR_PX, rng), _view(video[second], SEARCH_PX, rng)

    def _from_still(self, rng: Generator) -> tuple[Image, Image]:
        target, distractor, scene, other_scene = (
            self.stills[index] for index in rng.integers(len(self.stills), size=4)
        )
        if rng.random() < 0.5:
            exemplar = _view(target, EXEMPLAR_PX, rng)
        else:
            exemplar = _paste(target, _background(other_scene, EXEMPLAR_PX, rng), rng)
        # A second pasted object keeps the network from simply looking for pasted edges.
        angle, distance_px = rng.uniform(0, 2 * np.pi), rng.uniform(40, 80)
        offset = (distance_px * np.cos(angle), distance_px * np.sin(angle))
        search = _background(scene, SEARCH_PX, rng)
        layers = [(distractor, offset), (target, (0.0, 0.0))]
        for item, where in reversed(layers) if rng.random() < 0.3 else layers:
            search = _paste(item, search, rng, where)
        return exemplar, search


def _placement(
    box: Box, size_px: int, rng: Generator, offset_px: tuple[float, float] = (0.0, 0.0)
) -> tuple[tuple[float, float], tuple[float, float]]:
    """Centre and extent of a crop; the paper's stretch of 1.04^±3 goes on search images only."""
    x, y, width, height = box
    zoom = exemplar_side(width, height) / EXEMPLAR_PX
    stretch = 1.04 ** rng.uniform(-3, 3, 2) if size_px == SEARCH_PX else np.ones(2)
    right, down = (rng.uniform(-2, 2, 2) - offset_px) * zoom
    across, tall = stretch * zoom * size_px
    return (x + width / 2 + right, y + height / 2 + down), (across, tall)


def _view(item: MaskedImage, size_px: int, rng: Generator) -> Image:
    image = item.image()
    return crop(image, *_placement(item.box, size_px, rng), size_px, mean_colour(image))


def _background(scene: MaskedImage, size_px: int, rng: Generator) -> Image:
    image = scene.image()
    height, width = image.shape[:2]
    side = min(height, width) * rng.uniform(0.7, 1) * size_px / SEARCH_PX
    centre = (rng.uniform(side / 2, width - side / 2), rng.uniform(side / 2, height - side / 2))
    return crop(image, centre, (side, side), size_px, BLACK)


def _paste(
    item: MaskedImage,
    background: Image,
    rng: Generator,
    offset_px: tuple[float, float] = (0.0, 0.0),
) -> Image:
    size_px = len(background)
    placement = _placement(item.box, size_px, rng, offset_px)
    degrees = rng.normal(0, 12 if size_px == SEARCH_PX else 4)
    pixels = crop(item.image(), *placement, size_px, BLACK, degrees)
    alpha = crop(item.mask(), *placement, size_px, BLACK, degrees) / 255
    return np.asarray(alpha * pixels + (1 - alpha) * background, dtype=np.uint8)


def _degrade(image: Image, rng: Generator, grey: bool, resolution: float) -> Image:
    """Vary the lighting, the sharpness and the camera's motion blur."""
    size = image.shape[:2]
    gain = np.exp(rng.normal(0, 0.25)) * rng.uniform(0.92, 1.08, 3)
    pixels = (255 * gain * (image / 255) ** np.exp(rng.normal(0, 0.2))).astype(np.float32)
    if grey:
        pixels = pixels.mean(axis=2, keepdims=True).repeat(3, axis=2)
    small = cv2.resize(pixels, None, fx=resolution, fy=resolution, interpolation=cv2.INTER_AREA)
    blur = tuple(rng.integers(0, 5, 2) * 2 + 1) if rng.random() < 0.2 else (1, 1)
    return np.asarray(np.clip(cv2.blur(cv2.resize(small, size), blur), 0, 255), dtype=np.uint8)
