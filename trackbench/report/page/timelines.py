"""A tracker's overlap over the course of a sequence, and where it failed."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from trackbench.core.masks import Mask
from trackbench.core.regions import Floats
from trackbench.core.sequence import Sequence
from trackbench.core.trajectory import Code, Start, Trajectory
from trackbench.scoring.scorer import Scorer

MOST_STEPS = 250
HEIGHT = 30


@dataclass(frozen=True)
class Failure:
    """A frame, from zero, and the tracker's region there or, if it has none, just before."""

    frame: int
    region: Floats
    mask: Mask | None


@dataclass(frozen=True)
class Timeline:
    """The first run on one target.

    Attributes:
        target: Which of the sequence's objects that is, if it has several.
        steps: Overlaps, or NaN. On a long sequence each is the lowest of several frames'.
        other_runs: The frames on which each further run failed, by a description of the run.
    """

    target: str | None
    steps: Floats
    failures: list[Failure]
    other_runs: dict[str, list[int]]

    @property
    def has_failures(self) -> bool:
        return bool(self.failures or self.other_runs)

    @property
    def outline(self) -> str:
        """An SVG path around the area under the steps, a unit each and `HEIGHT` high."""
        return _path(np.nan_to_num(self.steps))

    @property
    def gaps(self) -> str:
        """The same around the steps on which nothing is judged, if there are any."""
        is_gap = np.isnan(self.steps)
        return _path(is_gap.astype(np.float64)) if is_gap.any() else ""


def timelines(sequence: Sequence, runs: list[Trajectory], scorer: Scorer[Any]) -> list[Timeline]:
    """Return a tracker's overlaps and failures on each target, as the scorer sees them."""
    by_target: dict[str | None, list[Trajectory]] = {}
    for run in runs:
        by_target.setdefault(run.start.target, []).append(run)
    return [_timeline(sequence, own, scorer) for own in by_target.values()]


def _timeline(sequence: Sequence, runs: list[Trajectory], scorer: Scorer[Any]) -> Timeline:
    first, frames = runs[0], range(len(sequence))
    overlaps, regions, failures = scorer.overlaps(sequence, first), None, []
    for step in scorer.failures(first, overlaps):
        regions = scorer.regions(sequence, first) if regions is None else regions
        shown = step - 1 if first.codes[step] == Code.FAILED else step
        mask = first.masks.get(shown) if first.masks else None
        failures.append(Failure(frames[first.frames][step], regions[shown].copy(), mask))
    other_runs = {}
    for number, run in enumerate(runs[1:], start=2):
        if run.start == first.start and np.array_equal(run.regions, first.regions, equal_nan=True):
            continue
        if steps := scorer.failures(run, scorer.overlaps(sequence, run)):
            other_runs[_run_name(number, run.start)] = [frames[run.frames][one] for one in steps]
    per_frame = np.full(len(sequence), np.nan)
    per_frame[first.frames] = overlaps
    count = min(len(sequence), MOST_STEPS)
    firsts = np.linspace(0, len(sequence), count, endpoint=False, dtype=int)
    return Timeline(first.start.target, np.fmin.reduceat(per_frame, firsts), failures, other_runs)


def _run_name(number: int, start: Start) -> str:
    if start.is_backward:
        return f"Run {number}, back from frame {start.frame + 1}"
    if start.perturbation:
        return f"Run {number}, {start.perturbation}"
    return f"Run {number}, from frame {start.frame + 1}" if start.frame else f"Run {number}"


def _path(steps: Floats) -> str:
    levels = np.rint(HEIGHT * (1 - steps)).astype(int)
    ends = np.flatnonzero(np.append(np.diff(levels), 1))
    pairs = zip(levels[ends].tolist(), (ends + 1).tolist(), strict=True)
    return f"M0 {HEIGHT}{''.join(f'V{y}H{x}' for y, x in pairs)}V{HEIGHT}Z"
