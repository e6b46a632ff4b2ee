"""Crop an object where it is, or paste it on another image."""

from dataclasses import dataclass, replace

import cv2
import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

from trackbench import Box, Image
from trackbench_trackers.inference.crops import crop, crop_matrix, mean_colour
from trackbench_trackers.training.sources.track import Track

_ANGLES = np.linspace(0, 2 * np.pi, 16, endpoint=False)
UNIT_CIRCLE = np.column_stack([np.cos(_ANGLES), np.sin(_ANGLES)])


@dataclass(frozen=True)
class TrainingObject:
    """An object in a training image.

    Attributes:
        outline: Points on its edge, which give its box after any rotation; (points, 2).
        mask: 1 on the object, if its source has masks.
        is_part: Whether the outline is that of a part of what the mask covers.
    """

    image: Image
    outline: NDArray[np.float64]
    mask: Image | None
    is_part: bool = False

    @classmethod
    def of(cls, track: Track, index: int) -> "TrainingObject":
        """Read the object in a track's frame. Without a mask, it is the ellipse in its box."""
        image, box = track.frame(index)
        if track.masks is None:
            size = np.array(box[2:])
            return cls(image, box[:2] + (UNIT_CIRCLE + 1) * size / 2, None)
        mask = track.masks(index)
        contours, _ = cv2.findContours(mask, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)
        pixels = np.concatenate(contours)[:, 0].astype(np.float64)
        return cls(image, np.concatenate([pixels, pixels + 1]), mask)

    def part(self, rng: Generator) -> "TrainingObject":
        """Choose an ellipse on the object, more often near its top. The whole is still pasted."""
        assert self.mask is not None
        pixels = np.argwhere(self.mask[::2, ::2])[:, ::-1] * 2
        centre = pixels[int(len(pixels) * rng.uniform(0.15, 0.95) ** 2)]
        radius = max(np.sqrt(len(pixels)) * rng.uniform(0.3, 0.6), 12)
        radii = radius * np.exp(rng.normal(0.05, 0.15) * np.array([-1, 1]))
        return replace(self, outline=centre + UNIT_CIRCLE * radii, is_part=True)

    def redrawn(self, shift: NDArray[np.float64], growth: NDArray[np.float64]) -> "TrainingObject":
        """Move the outline by `shift` times its size, and stretch it by `growth`; each (2,)."""
        corner, size = np.reshape(enclosing_box(self.outline), (2, 2))
        centre = corner + size / 2
        return replace(self, outline=centre + shift * size + (self.outline - centre) * growth)

    def recoloured(self) -> "TrainingObject":
        """Return the object with its colour channels swapped round."""
        return replace(self, image=np.roll(self.image, 1, axis=2))


def enclosing_box(points: NDArray[np.float64]) -> Box:
    """Return the smallest upright box around points (n, 2)."""
    (left, top), (width, height) = points.min(axis=0).tolist(), np.ptp(points, axis=0).tolist()
    return left, top, width, height


@dataclass(frozen=True)
class CropWindow:
    """Where a square crop is taken from: the arguments of `crops.crop`."""

    centre: tuple[float, float]
    extent: tuple[float, float]
    size_px: int
    degrees: float

    def box(self, item: TrainingObject) -> Box:
        """Return the object's box in the crop."""
        matrix = crop_matrix(self.centre, self.extent, self.size_px, self.degrees)
        points = np.linalg.solve(matrix[:, :2], (item.outline - 0.5 - matrix[:, 2]).T).T
        return enclosing_box(points + 0.5)

    def in_place(self, item: TrainingObject) -> Image:
        """Crop the object with its own surroundings."""
        return self._of(item.image, mean_colour(item.image))

    def pasted(self, item: TrainingObject, background: Image, blur_px: tuple[int, int]) -> Image:
        """Crop the object alone, blur it across and down, and paste it on `background`."""
        assert item.mask is not None
        with_alpha = np.asarray(cv2.cvtColor(item.image, cv2.COLOR_RGB2RGBA), dtype=np.uint8)
        with_alpha[..., 3] = item.mask * np.uint8(255)
        cutout = self._of(with_alpha, (0.0,) * 3)
        blurred = cv2.blur(cutout, blur_px)
        share = blurred[..., 3] * np.float32(1 / 255)
        colours = cv2.cvtColor(blurred, cv2.COLOR_RGBA2RGB)
        return np.asarray(cv2.blendLinear(colours, background, share, 1 - share), dtype=np.uint8)

    def _of(self, image: Image, fill: tuple[float, ...]) -> Image:
        return crop(image, self.centre, self.extent, self.size_px, fill, self.degrees)
