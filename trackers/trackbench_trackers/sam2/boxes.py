"""Turn masks into the boxes that an annotator would have drawn."""

import math

import cv2
import numpy as np

from trackbench import Box
from trackbench_trackers.sam2.regions import Pixels, Vector, box_corners, centre_and_size, edges_of

# A box's side, in standard deviations of the mask. A rectangle's is 3.46, and an ellipse's 4.
DEVIATIONS = 3.95
# Part of the difference between the first box and its mask is chance, and is not kept.
KEPT_RELATION = 0.75
# The relation fades as the mask's shape changes: by 1/e at this change of log(width / height).
SHAPE_TOLERANCE = 0.3
SIZE_RATE = 0.5
ASPECT_SLACK = 0.05  # Each side's log may differ from the first box's shape by this, unheeded.

ANGLES = np.radians(np.arange(-45, 45, 3))
TRIMMED_SHARE = 0.01  # Of a mask's pixels, this many may lie beyond each side of a rotated box.
TURN_COST = 0.1  # A box at 45° must have this much less area than the upright one.
KEPT_AREA = 0.5  # As `KEPT_RELATION`, for the area of a rotated box.
MOST_POINTS = 2000


def spread(mask: Pixels) -> tuple[Vector, Vector]:
    """Return a mask's centroid, and a width and height from its standard deviations.

    An outstretched arm moves these less than it moves the box around the mask.

    >>> centre, size = spread(np.ones((10, 20), dtype=bool))
    >>> centre.tolist(), size.round(1).tolist()
    ([10.0, 5.0], [22.8, 11.4])
    """
    left, top, right, bottom = edges_of(mask).astype(int)
    moments = cv2.moments(mask[top:bottom, left:right].astype(np.uint8))
    centre = np.array([moments["m10"], moments["m01"]]) / moments["m00"] + 0.5
    variance = np.array([moments["mu20"], moments["mu02"]]) / moments["m00"] + 1 / 12
    # A mask in two distant parts must not spread wider than a filled box around it would.
    variance = np.minimum(variance, np.square([right - left, bottom - top]) / 12)
    return np.add(centre, (left, top)), DEVIATIONS * np.sqrt(variance)


class UprightBoxes:
    """Fits a box to each mask, which lies on it as the first box lay on the first mask."""

    def __init__(self, edges: Vector, mask: Pixels) -> None:
        centre, size = centre_and_size(edges)
        mask_centre, self._mask_size = spread(mask)
        self._offset = KEPT_RELATION * (centre - mask_centre) / self._mask_size
        self._log_ratio = KEPT_RELATION * np.log(size / self._mask_size)
        self._log_size = self._first_log_size = np.log(size)

    def __call__(self, mask: Pixels) -> Box:
        centre, size = spread(mask)
        wider, taller = np.log(size / self._mask_size)
        likeness = math.exp(-(((wider - taller) / SHAPE_TOLERANCE) ** 2))
        centre += likeness * self._offset * size
        log_size = np.log(size) + likeness * self._log_ratio
        growth = log_size - self._first_log_size
        log_size -= np.clip(growth - growth.mean(), -ASPECT_SLACK, ASPECT_SLACK)
        self._log_size = self._log_size + SIZE_RATE * (log_size - self._log_size)
        size = np.exp(self._log_size)
        x, y, width, height = np.r_[centre - size / 2, size].tolist()
        return x, y, width, height


def rotated_box(mask: Pixels) -> Vector:
    """Return the corners of a small rectangle that holds nearly all of a mask; (4, 2)."""
    left, top, right, bottom = edges_of(mask).astype(int)
    part = mask[top:bottom, left:right]
    step = math.ceil(math.sqrt(part.sum() / MOST_POINTS))
    if not part[::step, ::step].any():
        step = 1
    points = np.argwhere(part[::step, ::step])[:, ::-1] * step + (left + 0.5, top + 0.5)
    cos, sin = np.cos(ANGLES), np.sin(ANGLES)
    axes = np.array([[cos, sin], [-sin, cos]]).transpose(2, 0, 1)
    near, far = np.quantile(axes @ points.T, [TRIMMED_SHARE, 1 - TRIMMED_SHARE], axis=2)
    near, far = near - step / 2, far + step / 2
    best = np.argmin((far - near).prod(axis=1) * (1 + TURN_COST * np.abs(np.sin(2 * ANGLES))))
    corners: Vector = box_corners(np.r_[near[best], far[best]]) @ axes[best]
    return corners


class RotatedBoxes:
    """Fits a rotated box to each mask, as loosely as the first polygon fitted the first mask."""

    def __init__(self, polygon: Vector, mask: Pixels) -> None:
        drawn, fitted = (
            cv2.contourArea(p.astype(np.float32)) for p in (polygon, rotated_box(mask))
        )
        self._scale = np.clip(drawn / fitted, 0.5, 2) ** (KEPT_AREA / 2)

    def __call__(self, mask: Pixels) -> Vector:
        corners = rotated_box(mask)
        centre = corners.mean(axis=0)
        return np.asarray(centre + self._scale * (corners - centre))
