"""Read a sequence's frames from a folder of images. `VideoFile` does the same for a video."""

import os
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cache
from itertools import pairwise
from pathlib import Path
from threading import Lock

import numpy as np

from trackbench.core.frame_order import AmbiguousOrderError, FrameOrder, frame_order
from trackbench.core.images import decode, header_size, read_images, scale_of_files
from trackbench.core.tracker import Image
from trackbench.core.video_file import VIDEO_SUFFIXES, VideoFile
from trackbench.errors import TrackbenchError

__all__ = ["IMAGE_SUFFIXES", "VIDEO_SUFFIXES", "ImageFolder", "VideoFile", "image_names"]

IMAGE_SUFFIXES = (".jpg", ".jpeg", ".png", ".bmp", ".webp", ".tif", ".tiff", ".ppm", ".pgm")


@dataclass(frozen=True)
class ImageFolder:
    """The images in a folder, in the order of their names.

    Attributes:
        first: Images numbered below this are not part of the sequence. Images that are named by
            time have no numbers, so they are counted from 1.
        is_excerpt: The sequence takes only as many numbers from `first` on as it has annotations.
        is_upright: Frames are turned as their EXIF orientation says. Benchmarks leave this off,
            since their boxes refer to the stored pixels.

    Example:
        >>> import PIL.Image
        >>> Path("clip").mkdir()
        >>> for name in ("frame10.png", "frame9.png"):
        ...     PIL.Image.new("RGB", (64, 48)).save(f"clip/{name}")
        >>> ImageFolder(Path("clip")).files(), ImageFolder(Path("clip")).size()
        (['frame9.png', 'frame10.png'], (64, 48))
    """

    path: Path
    first: int = 0
    is_excerpt: bool = False
    is_upright: bool = False

    def count(self, length: int | None = None) -> int:
        """Count the frames of a sequence with `length` annotations."""
        if self.first == 0 and not self.is_excerpt:  # Their order does not matter then.
            return len(image_names(self.path))
        return len(self.files(length))

    def files(self, length: int | None = None) -> list[str]:
        """Return the file names of a sequence with `length` annotations, in order."""
        order = self._order()
        excerpt = length if self.is_excerpt else None
        if order.numbers is not None:
            stop = self.first + excerpt if excerpt else float("inf")
            numbered = zip(order.numbers, order.names, strict=True)
            names = [name for number, name in numbered if self.first <= number < stop]
        elif len(order.names) == length:  # The folder is already cut to the annotated part.
            names = list(order.names)
        else:
            names = list(order.names[max(self.first - 1, 0) :][:excerpt])
        return names

    def first_gap(self) -> int | None:
        """Return the lowest number that is missing, if the images are numbered one by one."""
        numbers = [number for number in self._order().numbers or () if number >= self.first]
        pairs = list(pairwise(numbers))
        gaps = [before + 1 for before, after in pairs if after > before + 1]
        return gaps[0] if 0 < len(gaps) <= (len(pairs) + 1) / 2 else None

    def size(self) -> tuple[int, int] | None:
        """Return the width and height of the first frame, or None if there are no images."""
        if not (names := self.files()):
            return None
        if not self.is_upright:
            return header_size(self.path / names[0])
        height, width = decode(self.path / names[0], is_upright=True).shape[:2]
        return width, height

    def is_as_stored(self) -> bool:
        """Tell whether the first frame is neither turned nor scaled to 8 bits when it is read."""
        first = self.path / self.files()[0]
        stored, read = decode(first), decode(first, is_upright=self.is_upright)
        return stored.dtype == "uint8" and np.array_equal(stored, read)

    def read(self, start: int, length: int) -> Iterator[Image]:
        """Yield the frames from index `start` up to `length`, each a new array."""
        names = self.files(length)
        if len(names) != length:
            raise TrackbenchError(f"{self.path} has {len(names)} frames now, and not {length}")
        paths = [f"{self.path}{os.sep}{name}" for name in names[start:]]
        return read_images(paths, self._reader())

    def pick(self, frames: list[int], length: int) -> Iterator[Image]:
        """Yield only the frames with these indices, which must ascend."""
        names, read = self.files(length), self._reader()
        return (read(f"{self.path}{os.sep}{names[frame]}") for frame in frames)

    def _order(self) -> FrameOrder:
        try:
            return frame_order(image_names(self.path))
        except AmbiguousOrderError as error:
            raise TrackbenchError(
                f"cannot tell the order of the images in {self.path}: {error}; "
                "move out what is no frame, or number the frames 0001, 0002 and so on"
            ) from None

    def _reader(self) -> Callable[[str], Image]:
        """Return a function that decodes one frame. It finds the folder's scale if it needs one."""
        scale = cache(lambda: scale_of_files([self.path / name for name in self._order().names]))
        lock = Lock()

        def read(path: str) -> Image:
            pixels = decode(path, is_upright=self.is_upright)
            if pixels.dtype == "uint8":
                return pixels
            with lock:  # Several threads decode, and one of them is enough to find the scale.
                found = scale()
            return found.apply(pixels)

        return read


def image_names(folder: Path) -> list[str]:
    """List the image files in a folder, in no order and without hidden ones."""
    names = os.listdir(folder) if folder.is_dir() else []  # noqa: PTH208 (much faster)
    return [
        name for name in names if name.lower().endswith(IMAGE_SUFFIXES) and not name.startswith(".")
    ]
