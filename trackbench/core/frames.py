"""Where a sequence's images come from, and how they are decoded."""

import os
import re
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from itertools import chain, pairwise
from pathlib import Path

import numpy as np

from trackbench.core import limits
from trackbench.core.tracker import Image
from trackbench.errors import TrackbenchError

IMAGE_SUFFIXES = (".jpg", ".jpeg", ".png", ".bmp", ".webp", ".tif", ".tiff", ".ppm", ".pgm")
VIDEO_SUFFIXES = (".mp4", ".avi", ".mov", ".mkv", ".webm", ".m4v", ".mpg")
LAST_NUMBER = re.compile(r"(\d+)\D*$")
BLOCK_FRAMES = 64
BLOCK_BYTES = 64 * 2**20


def read_image(path: str | Path) -> Image:
    """Decode a file as RGB, even a grey one. Boxes refer to stored pixels, so EXIF is ignored."""
    import cv2

    try:
        # Unlike imread, imdecode refuses a truncated JPEG instead of filling it with grey.
        flags = cv2.IMREAD_COLOR_RGB | cv2.IMREAD_IGNORE_ORIENTATION
        with open(path, "rb", buffering=0) as file:  # noqa: PTH123 (a Path per frame is slow)
            image = cv2.imdecode(np.frombuffer(file.read(), np.uint8), flags)
    except (OSError, cv2.error):
        image = None
    if image is None:
        raise _unreadable(path)
    check_size((image.shape[1], image.shape[0]), path)
    return np.asarray(image, dtype=np.uint8)


def check_size(size: tuple[int, int], source: str | Path) -> tuple[int, int]:
    """Return `size`, the width and height, if it is within the limit."""
    if not 0 < min(size) <= max(size) <= limits.IMAGE_SIDE_PX:
        raise TrackbenchError(
            f"{source}: the image size is {size[0]}×{size[1]}, "
            f"and the limit is 1 to {limits.IMAGE_SIDE_PX} pixels a side"
        )
    return size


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
        return next((_header_size(self.path / name) for name in self.files()), None)

    def read(self, start: int, length: int) -> Iterator[Image]:
        """Frames from `start` on, each a new array.

        Blocks of frames are decoded in parallel between tracker calls and never during one,
        where they would take cores from the tracker and so change its measured speed.
        """
        import cv2

        names = self.files(length)
        if len(names) != length:
            raise TrackbenchError(f"{self.path} has {len(names)} frames now, and not {length}")
        width, height = _header_size(self.path / names[0])
        block = max(1, min(BLOCK_FRAMES, BLOCK_BYTES // (3 * width * height)))
        threads = max(1, cv2.getNumThreads())

        def decode(share: list[str]) -> list[Image]:
            return [read_image(f"{self.path}{os.sep}{name}") for name in share]

        with ThreadPoolExecutor(threads) as pool:
            for offset in range(start, len(names), block):
                batch = names[offset : offset + block]
                each = -(-len(batch) // threads)
                # The old block is freed only now, or its memory would go back to the system.
                shares = list(
                    pool.map(decode, (batch[i : i + each] for i in range(0, len(batch), each)))
                )
                yield from chain.from_iterable(shares)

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


def _header_size(path: Path) -> tuple[int, int]:
    from PIL import Image as Pillow

    try:
        with Pillow.open(path) as header:
            return check_size(header.size, path)
    except Pillow.DecompressionBombError as error:
        raise TrackbenchError(f"{path} is past the limit. {error}") from None
    except OSError:
        raise _unreadable(path) from None


def _number(name: str) -> int:
    match = LAST_NUMBER.search(name)
    return int(match[1]) if match else 0


def _unreadable(path: str | Path) -> TrackbenchError:
    return TrackbenchError(f"{path} is missing, damaged or not an image; fetch or copy it again")
