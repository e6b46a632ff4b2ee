"""Draw regions on frames."""

from itertools import cycle

import cv2
import numpy as np

from trackbench.core.regions import Floats, vertices
from trackbench.core.sequence import Sequence
from trackbench.core.tracker import Image
from trackbench.core.trajectory import Code, Trajectory
from trackbench.experiment.protocols import Experiment
from trackbench.report.styles import Style
from trackbench.scoring.one_pass import repaired

TRUTH = Style("#FFFFFF")
LINE_PX = 2
FRACTION_BITS = 3  # OpenCV draws between pixels if the coordinates are shifted up.


def as_drawn(run: Trajectory, sequence: Sequence, experiment: Experiment) -> Trajectory:
    """With a region or a code for every frame: a TRE run can start late, and a box be missing."""
    if not experiment.is_one_pass:
        return run
    before = len(sequence) - len(run), 0
    regions = np.pad(repaired(run, sequence), (before, (0, 0)), constant_values=np.nan)
    return Trajectory(regions, np.pad(run.codes, before, constant_values=Code.SKIPPED))


def corners(region: Floats) -> Floats | None:
    """A box's or polygon's vertices, (vertices, 2); None if it is no region."""
    points = vertices(region[None])[..., 0].T
    return None if np.isnan(points).any() else points


def draw_outline(image: Image, points: Floats, style: Style) -> None:
    """A closed line on a contrasting rim, which shows on any background."""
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
