"""Small pictures of the frames on which trackers failed."""

from collections.abc import Mapping

import cv2
import numpy as np

from trackbench.core.sequence import Sequence
from trackbench.core.tracker import Image
from trackbench.report.overlay import TRUTH, corners, draw_region
from trackbench.report.page.timelines import Failure, Timeline
from trackbench.report.styles import Style

SIZE_PX = np.array([320, 240])
CONTEXT = 1.6
JPEG_QUALITY = 55

Pictures = dict[tuple[str, str | None], list[tuple[int, bytes]]]
"""By label and target, each picture's frame and JPEG."""


def thumbnails(
    sequence: Sequence,
    timelines: Mapping[str, list[Timeline]],
    styles: Mapping[str, Style],
    each: int,
    most: int,
) -> Pictures:
    """Picture the first `each` failures of every timeline, and no more than `most` in all."""
    turns = [
        (label, one.target, one.failures[turn])
        for turn in range(min(each, most))
        for label, own in timelines.items()
        for one in own
        if turn < len(one.failures)
    ][:most]
    found: Pictures = {}
    if not turns or not sequence.frames.count(len(sequence)):
        return found
    sequence.check_frames()
    frames = sorted({failure.frame for _, _, failure in turns})
    for frame, image in zip(frames, sequence.frames.pick(frames, len(sequence)), strict=True):
        for label, target, failure in turns:
            if failure.frame == frame:
                jpeg = _thumbnail(image, sequence.with_target(target), failure, styles[label])
                found.setdefault((label, target), []).append((frame, jpeg))
    return found


def _thumbnail(image: Image, sequence: Sequence, failure: Failure, style: Style) -> bytes:
    """Return the part of the frame around the target and the tracker."""
    truth = sequence.truth[failure.frame], sequence.mask_at(failure.frame), TRUTH
    regions = [truth, (failure.region, failure.mask, style)]
    outlines = [points for region, _, _ in regions if (points := corners(region)) is not None]
    size = np.array(image.shape[1::-1])
    whole_frame = np.array([(0, 0), size], dtype=np.float64)
    inside = np.vstack(outlines or [whole_frame]).clip(0, size)
    needed = np.maximum(CONTEXT * np.ptp(inside, axis=0), SIZE_PX / 3)
    window = np.minimum(SIZE_PX * (needed / SIZE_PX).max(), size).astype(int)
    centre = (inside.min(axis=0) + inside.max(axis=0)) / 2
    left, top = corner = (centre - window / 2).clip(0, size - window).astype(int)
    scale = (SIZE_PX / window).min()
    crop = image[top : top + window[1], left : left + window[0]]
    shape = np.ceil(window * scale).astype(int).tolist()
    small = np.asarray(
        cv2.resize(crop, shape, interpolation=cv2.INTER_AREA if scale < 1 else cv2.INTER_LINEAR),
        dtype=np.uint8,
    )
    for region, mask, look in regions:
        draw_region(small, region, mask, look, corner, scale)
    _, jpeg = cv2.imencode(".jpg", small[..., ::-1], [cv2.IMWRITE_JPEG_QUALITY, JPEG_QUALITY])
    return jpeg.tobytes()
