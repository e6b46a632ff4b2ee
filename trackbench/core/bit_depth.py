"""Map images with more than 8 bits a channel, or with floats, to the 8 bits that trackers take."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from trackbench.core.tracker import Image

Pixels = NDArray[Any]
"""(height, width, 3), in RGB and in the file's own number type."""

# What 8-bit values are multiplied by to store them deeper. The first that fits is taken.
WIDENING_FACTORS = (257, 1 / 255, 1, 4, 16, 64, 256)
FULL_SCALES = (1, 2**8 - 1, 2**10 - 1, 2**12 - 1, 2**14 - 1, 2**16 - 1)
OUTLIER_PERCENT = 0.1


@dataclass(frozen=True)
class Scale:
    """The stored values that become 0 and 255."""

    black: float
    white: float

    def apply(self, pixels: Pixels) -> Image:
        """Return the pixels in 8 bits. Values beyond the ends are clipped, and NaN is black."""
        levels = (pixels.astype(np.float64) - self.black) * (255 / (self.white - self.black))
        return np.asarray(np.rint(np.nan_to_num(levels).clip(0, 255)), dtype=np.uint8)


def common_scale(images: Iterable[Pixels]) -> Scale:
    """Choose one scale for these images, so that brightness does not jump between frames.

    8-bit values that were only widened come back exactly. Values that use at least half of a usual
    range, such as 12 bits or 0 to 1, keep that range. Any others are stretched.
    """
    factors, ranges = list(WIDENING_FACTORS), []
    for image in images:
        values = image[np.isfinite(image)]
        if values.size:
            factors = [factor for factor in factors if _is_widened(values, factor)]
            ranges.append(np.percentile(values, (0, OUTLIER_PERCENT, 100 - OUTLIER_PERCENT, 100)))
    if factors:
        return Scale(0, 255 * factors[0])
    least, low = np.min(ranges, axis=0)[:2].tolist()
    high, most = np.max(ranges, axis=0)[2:].tolist()
    if low < high:  # A few dead or hot pixels must not flatten all the others.
        margin = (high - low) / 2
        least, most = max(least, low - margin), min(most, high + margin)
    full = next((full for full in FULL_SCALES if most <= full), None)
    if full and least >= 0 and (most - least >= full / 2 or least == most):
        return Scale(0, full)
    return Scale(least, most if least < most else least + 1)


def _is_widened(values: Pixels, factor: float) -> bool:
    """Say whether every value is `factor` times a whole number from 0 to 255."""
    if values.min() < 0 or float(values.max()) > 255.001 * factor:
        return False
    levels = values.astype(np.float64) / factor
    return np.allclose(levels, np.rint(levels), rtol=1e-6, atol=0)
