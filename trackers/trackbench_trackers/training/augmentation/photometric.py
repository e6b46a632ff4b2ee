"""Vary the light, colour and sharpness of training images, as benchmark videos do."""

from dataclasses import dataclass

import cv2
import numpy as np
from numpy.random import Generator

from trackbench import Image

GREY_SHARE = 0.2  # a quarter of OTB's videos have no colour


@dataclass(frozen=True)
class ImageQuality:
    """What all frames of a video have in common: colour or none, and a share of full resolution."""

    is_grey: bool
    resolution: float

    @classmethod
    def draw(cls, rng: Generator) -> "ImageQuality":
        """Choose a quality at random."""
        # Benchmark targets are often a few dozen pixels wide, and so blurred by enlargement.
        return cls(rng.random() < GREY_SHARE, rng.uniform(0.25, 1) if rng.random() < 0.5 else 1.0)

    def apply(self, image: Image, rng: Generator) -> Image:
        """Return the image in this quality, with random lighting and motion blur of its own."""
        gain = np.exp(rng.normal(0, 0.25)) * rng.uniform(0.92, 1.08, 3)
        tones = 255 * gain * np.linspace(0, 1, 256)[:, None, None] ** np.exp(rng.normal(0, 0.2))
        pixels = cv2.LUT(image, tones.clip(0, 255).astype(np.uint8))
        if self.is_grey:
            pixels = cv2.cvtColor(cv2.cvtColor(pixels, cv2.COLOR_RGB2GRAY), cv2.COLOR_GRAY2RGB)
        scale = self.resolution
        small = cv2.resize(pixels, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA)
        blur = tuple(rng.integers(0, 5, 2) * 2 + 1) if rng.random() < 0.2 else (1, 1)
        return np.asarray(cv2.blur(cv2.resize(small, image.shape[1::-1]), blur), dtype=np.uint8)
