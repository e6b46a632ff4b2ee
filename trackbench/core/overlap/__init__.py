"""Intersection over union, as each benchmark defines it."""

from trackbench.core.overlap.geometric import box_overlap, exact_overlap
from trackbench.core.overlap.raster import Misses, raster_overlap

__all__ = ["Misses", "box_overlap", "exact_overlap", "raster_overlap"]
