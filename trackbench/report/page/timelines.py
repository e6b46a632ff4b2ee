"""A tracker's overlap over the course of a sequence, and where it failed."""

from dataclasses import dataclass

import numpy as np

from trackbench.core.overlap import box_overlap
from trackbench.core.regions import Floats
from trackbench.core.sequence import Sequence
from trackbench.core.trajectory import Code, Trajectory
from trackbench.experiment.protocols import Experiment
from trackbench.report.overlay import as_drawn
from trackbench.scoring.vot import OverlapRule

MOST_STEPS = 250
HEIGHT = 30


@dataclass(frozen=True)
class Failure:
    """`frame` counts from zero. A reset run stores no region for it, so that is the last before."""

    frame: int
    region: Floats


@dataclass(frozen=True)
class Timeline:
    """`steps` are overlaps. On a long sequence each is the lowest of several frames'."""

    steps: Floats
    failures: list[Failure]

    @property
    def outline(self) -> str:
        """An SVG path around the area under the steps, a unit each and `HEIGHT` high."""
        levels = np.rint(HEIGHT * (1 - self.steps)).astype(int)
        ends = np.flatnonzero(np.append(np.diff(levels), 1))
        pairs = zip(levels[ends].tolist(), (ends + 1).tolist(), strict=True)
        return f"M0 {HEIGHT}{''.join(f'V{y}H{x}' for y, x in pairs)}V{HEIGHT}Z"


def timeline(
    sequence: Sequence, run: Trajectory, experiment: Experiment, rule: OverlapRule
) -> Timeline:
    """With no resets, a failure is the start of each stretch that is wholly off the target."""
    start, run = len(sequence) - len(run), as_drawn(run, sequence, experiment)
    if experiment.is_one_pass:
        overlaps = np.nan_to_num(box_overlap(run.regions, sequence.boxes))
        overlaps[start] = 1  # as it is scored, whatever the file has there
        overlaps[:start] = overlaps[~sequence.visible] = np.nan
    else:
        overlaps = rule.for_accuracy(sequence, run)
    if experiment.resets:
        frames = np.flatnonzero(run.codes == Code.FAILED)
    else:
        judged = np.flatnonzero(~np.isnan(overlaps))
        frames = judged[np.diff(overlaps[judged] <= 0, prepend=0) > 0]
    failures = list(map(Failure, frames.tolist(), run.regions[frames - experiment.resets]))
    firsts = np.linspace(0, len(run), min(len(run), MOST_STEPS), endpoint=False, dtype=int)
    return Timeline(np.nan_to_num(np.fmin.reduceat(overlaps, firsts)), failures)
