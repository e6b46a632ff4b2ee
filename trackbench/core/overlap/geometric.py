"""Overlap of regions as continuous shapes."""

import numpy as np

from trackbench.core.regions import Floats, Regions, is_present, vertices


def box_overlap(first: Regions, second: Regions) -> Floats:
    """Return the intersection over union of upright boxes, wherever the image ends.

    Args:
        first: x, y, width and height; (frames, 4).
        second: The same.

    Returns:
        The overlaps, (frames,): NaN where a box is missing, and 0 for two empty ones.

    Example:
        >>> box_overlap(np.array([[0.0, 0, 10, 10]]), np.array([[0.0, 0, 5, 10]])).tolist()
        [0.5]
    """
    # OTB's way of writing it, with the last pixel at x + width − 1, decides ties at thresholds.
    one, other = first.T.copy(), second.T.copy()
    near = np.maximum(one[:2], other[:2])
    far = np.minimum(one[:2] + one[2:] - 1, other[:2] + other[2:] - 1)
    width, height = np.maximum(far - near + 1, 0)
    shared = width * height
    return _ratio(shared, one[2] * one[3] + other[2] * other[3] - shared)


def exact_overlap(first: Regions, second: Regions, size: tuple[int, int] | None) -> Floats:
    """Return the intersection over union of boxes or polygons, by their areas.

    Args:
        first: A region for each frame.
        second: The same.
        size: The image's width and height, if what lies outside it is not to count.

    Returns:
        The overlaps, (frames,): NaN where a region is missing.

    Example:
        >>> square, diamond = np.array([[0.0, 0, 4, 4]]), np.array([[2.0, 0, 4, 2, 2, 4, 0, 2]])
        >>> exact_overlap(square, diamond, None).tolist()
        [0.5]
    """
    import shapely

    present = is_present(first) & is_present(second)
    one, other = (
        shapely.make_valid(np.asarray(shapely.polygons(vertices(regions[present]).T)))
        for regions in (first, second)
    )
    if size is not None:
        image = shapely.box(0, 0, *size)
        one, other = shapely.intersection(one, image), shapely.intersection(other, image)
    shared = shapely.area(shapely.intersection(one, other))
    union = shapely.area(one) + shapely.area(other) - shared
    overlaps = np.full(len(first), np.nan)
    overlaps[present] = _ratio(shared, union)
    return overlaps


def _ratio(shared: Floats, union: Floats) -> Floats:
    """Divide, with 0 for two empty regions, and never above 1 through rounding."""
    return np.minimum(shared / np.maximum(union, np.finfo(float).tiny), 1)
