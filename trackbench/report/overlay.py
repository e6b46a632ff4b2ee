"""Draw regions on frames."""

from itertools import cycle
from typing import Any

import cv2
import numpy as np

from trackbench.core.regions import Floats, vertices
from trackbench.core.sequence import Sequence
from trackbench.core.tracker import Image
from trackbench.core.trajectory import Code, Trajectory
from trackbench.report.styles import Style
from trackbench.scoring.scorer import Scorer

TRUTH = Style("#FFFFFF")
LINE_PX = 2
FRACTION_BITS = 3  # OpenCV draws between pixels if the coordinates are shifted up.


def as_drawn(run: Trajectory, sequence: Sequence, scorer: Scorer[Any]) -> Trajectory:
    """Return a run as it is scored, with an entry for every frame of the sequence in order."""
    scored = scorer.regions(sequence, run)
    regions = np.full((len(sequence), scored.shape[1]), np.nan)
    codes = np.full(len(sequence), Code.SKIPPED, dtype=np.int8)
    regions[run.frames], codes[run.frames] = scored, run.codes
    return Trajectory(regions, codes)


def corners(region: Floats) -> Floats | None:
    """Return a box's or polygon's vertices, (vertices, 2); None if it is no region."""
    points = vertices(region[None])[..., 0].T
    return None if np.isnan(points).any() else points


def draw_outline(image: Image, points: Floats, style: Style) -> None:
    """Draw a closed line on a contrasting rim, which shows on any background."""
    reach = 4 * max(image.shape)  # A lost tracker's box can be anywhere.
    draw_line(image, np.vstack([points, points[:1]]).clip(-reach, reach), style)


def draw_line(image: Image, points: Floats, style: Style) -> None:
    colour = tuple(bytes.fromhex(style.colour[1:]))
    rim = (0, 0, 0) if sum(colour) > 300 else (255, 255, 255)
    # OpenCV puts a pixel's centre, not its corner, on whole numbers.
    pieces = [
        np.rint((piece - 0.5) * 2**FRACTION_BITS).astype(np.int32)
        for piece in (_dashed(points, style.dashes) if style.dashes else [points])
    ]
    for ink, width in ((rim, LINE_PX + 1), (colour, LINE_PX)):
        cv2.polylines(image, pieces, False, ink, width, cv2.LINE_AA, FRACTION_BITS)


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
