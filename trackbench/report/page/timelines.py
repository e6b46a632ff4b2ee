"""A tracker's overlap over the course of a sequence, and where it failed."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from trackbench.core.regions import Floats
from trackbench.core.sequence import Sequence
from trackbench.core.trajectory import Code, Trajectory
from trackbench.scoring.scorer import Scorer

MOST_STEPS = 250
HEIGHT = 30


@dataclass(frozen=True)
class Failure:
    """A frame, from zero, and the tracker's region there or, if it has none, just before."""

    frame: int
    region: Floats


@dataclass(frozen=True)
class Timeline:
    """Overlaps as `steps`. On a long sequence each is the lowest of several frames'."""

    steps: Floats
    failures: list[Failure]

    @property
    def outline(self) -> str:
        """An SVG path around the area under the steps, a unit each and `HEIGHT` high."""
        levels = np.rint(HEIGHT * (1 - self.steps)).astype(int)
        ends = np.flatnonzero(np.append(np.diff(levels), 1))
        pairs = zip(levels[ends].tolist(), (ends + 1).tolist(), strict=True)
        return f"M0 {HEIGHT}{''.join(f'V{y}H{x}' for y, x in pairs)}V{HEIGHT}Z"


def timeline(sequence: Sequence, run: Trajectory, scorer: Scorer[Any]) -> Timeline:
    """Return a run's overlaps and failures, as the scorer sees them."""
    overlaps, regions = scorer.overlaps(sequence, run), scorer.regions(sequence, run)
    frames, failures = range(len(sequence))[run.frames], []
    for step in scorer.failures(run, overlaps):
        shown = step - 1 if run.codes[step] == Code.FAILED else step
        failures.append(Failure(frames[step], regions[shown]))
    per_frame = np.full(len(sequence), np.nan)
    per_frame[run.frames] = overlaps
    count = min(len(sequence), MOST_STEPS)
    firsts = np.linspace(0, len(sequence), count, endpoint=False, dtype=int)
    return Timeline(np.nan_to_num(np.fmin.reduceat(per_frame, firsts)), failures)
