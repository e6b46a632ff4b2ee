"""One mask, run-length coded as in VOT's files.

This also runs in the tracker's own interpreter; see `plugins.portable`.
"""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np

RUN_TYPE = "<i4"


class Mask(NamedTuple):
    """An array of pixels with its top left corner at (x, y) in the image.

    Attributes:
        runs: The lengths of its runs, as `RUN_TYPE`. They fill the array row by row, and are
            background and foreground in turn. Pixels after the last run are background.

    Example:
        >>> pixels = np.array([[0, 0, 0], [0, 1, 1], [0, 1, 0]], dtype=bool)
        >>> mask = Mask.of_pixels(pixels)
        >>> mask[:4], mask.lengths.tolist()
        ((1, 1, 2, 2), [0, 3])
        >>> np.array_equal(mask.pixels(pixels.shape), pixels)
        True
    """

    x: int = 0
    y: int = 0
    width: int = 0
    height: int = 0
    runs: bytes = b""

    @classmethod
    def of_pixels(cls, pixels: Any) -> Mask:
        """Code a boolean image, cropped to its foreground; (height, width)."""
        rows = np.flatnonzero(pixels.any(axis=1))
        if len(rows) == 0:
            return cls()
        band = pixels[rows[0] : rows[-1] + 1]
        columns = np.flatnonzero(band.any(axis=0))
        crop = band[:, columns[0] : columns[-1] + 1]
        edges = np.flatnonzero(np.diff(crop.ravel(), prepend=False, append=False))
        runs = np.diff(edges, prepend=0).astype(RUN_TYPE).tobytes()
        return cls(int(columns[0]), int(rows[0]), crop.shape[1], crop.shape[0], runs)

    @property
    def lengths(self) -> Any:
        return np.frombuffer(self.runs, RUN_TYPE)

    def pixels(self, shape: tuple[int, ...]) -> Any:
        """Return the mask as a boolean image of this height and width."""
        lengths = self.lengths
        crop = np.zeros(self.height * self.width, dtype=bool)
        crop[: lengths.sum()] = np.repeat(np.arange(len(lengths)) % 2 == 1, lengths)
        inside = crop.reshape(self.height, self.width)[max(-self.y, 0) :, max(-self.x, 0) :]
        image = np.zeros(shape[:2], dtype=bool)
        place = image[max(self.y, 0) :, max(self.x, 0) :][: inside.shape[0], : inside.shape[1]]
        place[:] = inside[: place.shape[0], : place.shape[1]]
        return image
