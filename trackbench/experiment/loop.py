"""The one tracking loop: one pass, with resets, and in real time.

Resets and the real-time clock follow the VOT toolkit 6.0.3, which produced the published tables.
The loop asks for tracker calls and `calls` makes them, so that several runs can share one.
"""

from collections.abc import Generator
from typing import NamedTuple

import numpy as np

from trackbench.core import regions
from trackbench.core.overlap import Misses
from trackbench.core.regions import Floats
from trackbench.core.sequence import Sequence
from trackbench.core.tracker import DECIMALS, Image
from trackbench.core.trajectory import Code, Trajectory
from trackbench.experiment.clock import Lateness
from trackbench.experiment.protocols import Experiment
from trackbench.experiment.starts import Start, perturbed

RESET_GAP_FRAMES = 5


class Call(NamedTuple):
    """Asks for `init` on the `target` or, without one, for `update`."""

    frame: int
    image: Image
    target: tuple[float, ...] | None = None


Answer = tuple[Floats | None, float]
"""The region that the tracker replied, if any, and the seconds that it took."""


def loop(
    sequence: Sequence, experiment: Experiment, start: Start, wants_polygon: bool
) -> Generator[Call, Answer, Trajectory]:
    """One run, from `start` to the end of the sequence."""
    length = len(sequence)
    reported: list[Floats | None] = [None] * length
    codes = np.full(length, Code.SKIPPED, dtype=np.int8)
    seconds = np.full(length, np.nan)
    unanswered = dropped = 0
    misses = Misses(sequence.truth, sequence.last_pixel) if experiment.resets else None

    def report(frames: range, region: Floats) -> int | None:
        """Report `region` on each frame until it misses the target; return where it did."""
        for frame in frames:
            if misses and sequence.visible[frame] and misses.at(frame, region):
                return frame
            reported[frame], codes[frame] = region, Code.REPORTED
        return None

    held: Floats | None = None  # the latest reply; None while the tracker awaits a start
    due = start.frame
    for frame, image in enumerate(sequence.frames.read(start.frame, length), start.frame):
        if frame < due or (held is None and not sequence.visible[frame]):
            continue
        if held is None:
            held = _first_region(sequence, frame, start, wants_polygon)
            _, seconds[frame] = yield Call(frame, image, tuple(held.tolist()))
            lateness = Lateness(experiment.budget_ms)
            lateness.frames_lost(seconds[frame])
            if experiment.is_one_pass:
                report(range(frame, frame + 1), held)
            else:
                codes[frame] = Code.INITIALISED
            continue
        reply, seconds[frame] = yield Call(frame, image)
        unanswered += reply is None
        landing = frame + lateness.frames_lost(seconds[frame])
        dropped += min(landing, length - 1) - frame
        # The old reply stands while the tracker is busy. If both miss, the later miss counts.
        early_miss = report(range(frame, min(landing, length)), held)
        held = held if reply is None else reply
        late_miss = report(range(landing, min(landing + 1, length)), held)
        miss = early_miss if late_miss is None else late_miss
        due = landing + 1
        if miss is not None:
            codes[miss], held, due = Code.FAILED, None, landing + RESET_GAP_FRAMES

    run = slice(start.frame, None)
    stacked = regions.stack(reported[run])
    kept = regions.enclosing_boxes(stacked) if experiment.is_one_pass else stacked
    return Trajectory(kept, codes[run], seconds[run], unanswered, dropped)


def _first_region(sequence: Sequence, frame: int, start: Start, wants_polygon: bool) -> Floats:
    if start.perturbation:
        return perturbed(sequence.boxes[frame], start.perturbation, sequence.size)
    rows = sequence.truth if wants_polygon else sequence.boxes
    return np.asarray(rows[frame][~np.isnan(rows[frame])].round(DECIMALS))
