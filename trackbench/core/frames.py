"""Where a sequence's images come from."""

import os
import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path

import numpy as np

from trackbench.core.images import check_size, header_size, read_image, read_images
from trackbench.core.tracker import Image
from trackbench.errors import TrackbenchError

IMAGE_SUFFIXES = (".jpg", ".jpeg", ".png", ".bmp", ".webp", ".tif", ".tiff", ".ppm", ".pgm")
VIDEO_SUFFIXES = (".mp4", ".avi", ".mov", ".mkv", ".webm", ".m4v", ".mpg")
LAST_NUMBER = re.compile(r"(\d+)\D*$")


@dataclass(frozen=True)
class ImageFolder:
    """Images in order of their numbers.

    Those numbered below `first` are not part of the sequence. If it `is_excerpt`, it takes only
    as many numbers from `first` on as it has annotations. With `most`, it ends after that many.
    """

    path: Path
    first: int = 0
    is_excerpt: bool = False
    most: int | None = None

    def count(self, length: int | None = None) -> int:
        return len(self.files(length))

    def files(self, length: int | None = None) -> list[str]:
        names = os.listdir(self.path) if self.path.is_dir() else []  # noqa: PTH208 (much faster)
        numbered = sorted(
            (_number(name), name)
            for name in names
            if name.lower().endswith(IMAGE_SUFFIXES) and not name.startswith(".")
        )
        stop = self.first + length if self.is_excerpt and length else float("inf")
        return [name for number, name in numbered if self.first <= number < stop][: self.most]

    def first_gap(self) -> int | None:
        """The lowest number that is missing between two that are there."""
        numbers = [_number(name) for name in self.files()]
        return next((a + 1 for a, b in pairwise(numbers) if b > a + 1), None)

    def size(self) -> tuple[int, int] | None:
        """Width and height from the first image's header, if there is an image."""
        return next((header_size(self.path / name) for name in self.files()), None)

    def read(self, start: int, length: int) -> Iterator[Image]:
        """Frames from `start` on, each a new array."""
        names = self.files(length)
        if len(names) != length:
            raise TrackbenchError(f"{self.path} has {len(names)} frames now, and not {length}")
        return read_images([f"{self.path}{os.sep}{name}" for name in names[start:]])

    def pick(self, frames: list[int], length: int) -> Iterator[Image]:
        """Only these frames, which ascend."""
        names = self.files(length)
        return (read_image(self.path / names[frame]) for frame in frames)


@dataclass(frozen=True)
class VideoFile:
    """The frames of one video file."""

    path: Path

    def count(self, length: int | None = None) -> int:
        """Count by decoding, since a container's own figure is often an estimate."""
        import cv2

        capture = cv2.VideoCapture(str(self.path))
        return sum(1 for _ in iter(capture.grab, False))

    def first_gap(self) -> int | None:
        return None

    def size(self) -> tuple[int, int] | None:
        height, width = next(self.read(0, 1)).shape[:2]
        return check_size((width, height), self.path)

    def read(self, start: int, length: int) -> Iterator[Image]:
        import cv2

        capture = cv2.VideoCapture(str(self.path))
        for index in range(length):  # Seeking is not exact to the frame in every codec.
            found, image = capture.read()
            if not found:
                raise TrackbenchError(f"{self.path}: cannot decode frame {index + 1}")
            if index >= start:
                yield np.asarray(cv2.cvtColor(image, cv2.COLOR_BGR2RGB), dtype=np.uint8)

    def pick(self, frames: list[int], length: int) -> Iterator[Image]:
        wanted, images = set(frames), self.read(frames[0], frames[-1] + 1)
        return (image for frame, image in enumerate(images, frames[0]) if frame in wanted)

    def fps(self) -> float:
        import cv2

        return cv2.VideoCapture(str(self.path)).get(cv2.CAP_PROP_FPS)


def _number(name: str) -> int:
    match = LAST_NUMBER.search(name)
    return int(match[1]) if match else 0
