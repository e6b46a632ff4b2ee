"""Draw regions on frames."""

from itertools import cycle
from typing import Any

import cv2
import numpy as np
from numpy.typing import ArrayLike

from trackbench.core.mask_list import MaskList
from trackbench.core.masks import Mask
from trackbench.core.regions import Floats, vertices
from trackbench.core.sequence import Sequence
from trackbench.core.tracker import Image
from trackbench.core.trajectory import Code, Trajectory
from trackbench.report.styles import Style
from trackbench.scoring.scorer import Scorer

TRUTH = Style("#FFFFFF")
LINE_PX = 2
FRACTION_BITS = 3  # OpenCV draws between pixels if the coordinates are shifted up.
MASK_OPACITY = 0.25


def as_drawn(run: Trajectory, sequence: Sequence, scorer: Scorer[Any]) -> Trajectory:
    """Return a run as it is scored, with an entry for every frame of the sequence in order."""
    scored = scorer.regions(sequence, run)
    regions = np.full((len(sequence), scored.shape[1]), np.nan)
    codes = np.full(len(sequence), Code.SKIPPED, dtype=np.int8)
    regions[run.frames], codes[run.frames] = scored, run.codes
    frames, by_step = range(len(sequence))[run.frames], run.masks.by_row() if run.masks else {}
    masks = MaskList.of({frames[step]: mask for step, mask in by_step.items()})
    return Trajectory(regions, codes, masks=masks or None)


def corners(region: Floats) -> Floats | None:
    """Return a box's or polygon's vertices, (vertices, 2); None if it is no region, or a point."""
    points = vertices(region[None])[..., 0].T
    return None if np.isnan(points).any() or not np.ptp(points, axis=0).any() else points


def draw_region(
    image: Image,
    region: Floats,
    mask: Mask | None,
    style: Style,
    corner: ArrayLike = (0, 0),
    scale: ArrayLike = 1,
) -> bool:
    """Draw a mask or, without one, a box or polygon; return whether there was anything to draw.

    `image` shows the frame from `corner` on, enlarged by `scale`.
    """
    if (points := corners(region)) is None:
        return False
    if mask:
        _draw_mask(image, mask, style, np.asarray(corner), np.broadcast_to(scale, 2))
    else:
        draw_outline(image, (points - np.asarray(corner)) * np.asarray(scale), style)
    return True


def _draw_mask(image: Image, mask: Mask, style: Style, corner: Floats, scale: Floats) -> None:
    """Tint the foreground, and draw a line around each of its parts and holes."""
    pixels = mask._replace(x=1, y=1).pixels((mask.height + 2, mask.width + 2))
    shift = (np.array(mask[:2]) - 0.5 - corner) * scale - 0.5
    warp = np.column_stack([np.diag(scale), shift])
    is_inside = cv2.warpAffine(pixels.astype(np.uint8) * 255, warp, image.shape[1::-1]) > 127
    image[is_inside] = image[is_inside] * (1 - MASK_OPACITY) + MASK_OPACITY * np.array(_rgb(style))
    outlines, _ = cv2.findContours(is_inside.view(np.uint8), cv2.RETR_LIST, cv2.CHAIN_APPROX_SIMPLE)
    for outline in outlines:
        draw_outline(image, outline[:, 0].astype(np.float64) + 0.5, style)


def draw_outline(image: Image, points: Floats, style: Style) -> None:
    """Draw a closed line on a contrasting rim, which shows on any background."""
    reach = 4 * max(image.shape)  # A lost tracker's box can be anywhere.
    draw_line(image, np.vstack([points, points[:1]]).clip(-reach, reach), style)


def draw_line(image: Image, points: Floats, style: Style) -> None:
    colour = _rgb(style)
    rim = (0, 0, 0) if sum(colour) > 300 else (255, 255, 255)
    # OpenCV puts a pixel's centre, not its corner, on whole numbers.
    pieces = [
        np.rint((piece - 0.5) * 2**FRACTION_BITS).astype(np.int32)
        for piece in (_dashed(points, style.dashes) if style.dashes else [points])
    ]
    for ink, width in ((rim, LINE_PX + 1), (colour, LINE_PX)):
        cv2.polylines(image, pieces, False, ink, width, cv2.LINE_AA, FRACTION_BITS)


def _rgb(style: Style) -> tuple[int, ...]:
    return tuple(bytes.fromhex(style.colour[1:]))


def _dashed(points: Floats, dashes: tuple[float, ...]) -> list[Floats]:
    along = np.append(0, np.hypot(*np.diff(points, axis=0).T).cumsum())
    pieces, start = [], 0.0
    for dash, gap in cycle(zip(dashes[::2], dashes[1::2], strict=True)):
        stop = start + 2 * LINE_PX * dash - LINE_PX
        stops = [start, *along[(start < along) & (along < stop)], stop]
        pieces.append(np.transpose([np.interp(stops, along, axis) for axis in points.T]))
        if (start := stop + LINE_PX + 2 * LINE_PX * gap) >= along[-1]:
            break
    return pieces
