"""What every training set is read into."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Protocol

import numpy as np
from numpy.typing import NDArray

from trackbench import Box, Image, read_image


class Images(Protocol):
    """Images or masks by index, which are read only when asked for."""

    def __call__(self, index: int) -> Image: ...

    def files(self) -> Iterable[str]:
        """Return the paths of the files that they are read from."""


@dataclass(frozen=True)
class ImageFiles:
    """The images in a folder. Names are text, because millions of `Path`s would take gigabytes."""

    folder: Path
    names: Sequence[str]

    def __call__(self, index: int) -> Image:
        return read_image(self.folder / self.names[index])

    def files(self) -> Iterable[str]:
        return (f"{self.folder}/{name}" for name in self.names)


@dataclass(frozen=True, eq=False)
class Track:
    """One object, in the frames of a video where it can be seen. A still is a track of one frame.

    Attributes:
        frame_numbers: Ascending positions in the video; (frames,).
        boxes: (frames, 4), in pixels or, if `is_relative`, in fractions of the image.
        masks: Nonzero on the object; (height, width).
        tag_changes: Indices at which the dataset's per-frame tags change.
    """

    video: str
    frame_numbers: NDArray[np.int64]
    boxes: NDArray[np.float64]
    images: Images
    masks: Images | None = None
    is_relative: bool = False
    tag_changes: tuple[int, ...] = ()

    def __len__(self) -> int:
        return len(self.boxes)

    @property
    def is_cutout(self) -> bool:
        """Whether this is a still whose object can be pasted on other images."""
        return self.masks is not None and len(self) == 1

    def frame(self, index: int) -> tuple[Image, Box]:
        """Read an image, and return it with the object's box in pixels."""
        image = self.images(index)
        unit = np.tile(image.shape[1::-1], 2) if self.is_relative else 1
        x, y, width, height = (self.boxes[index] * unit).tolist()
        return image, (x, y, width, height)

    def image_files(self) -> Iterable[str]:
        return self.images.files()

    def mask_files(self) -> Iterable[str]:
        return self.masks.files() if self.masks else ()

    def annotations(self) -> bytes:
        """Return everything but the pixels, in a form that can be compared."""
        numbers = np.concatenate([self.frame_numbers, self.boxes.ravel(), self.tag_changes])
        return f"{self.video} {len(self)} ".encode(errors="replace") + numbers.tobytes()
