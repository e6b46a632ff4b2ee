"""The one tracking loop: one pass, with resets, and in real time.

Resets and the real-time clock follow the VOT toolkit 6.0.3, which produced the published tables.
The loop does not call the tracker. It yields each `Call` that it needs and is sent the `Answer`, so
that several runs can share one call of a tracker.
"""

from collections.abc import Generator
from typing import NamedTuple

import numpy as np

from trackbench.core import regions
from trackbench.core.overlap import Misses
from trackbench.core.prediction import Prediction
from trackbench.core.regions import Floats
from trackbench.core.tracker import Image
from trackbench.core.trajectory import DECIMALS, Code, Counters, Trajectory
from trackbench.experiment.conventions import OFFICIAL, convention_named
from trackbench.experiment.job import Job
from trackbench.experiment.realtime_clock import RealTimeClock
from trackbench.experiment.starts import perturbed

RESET_GAP_FRAMES = 5
EXACT_DECIMALS = 10  # Rounding to these gives back a file's number after 1 was taken off and added.


class Call(NamedTuple):
    """Asks for `init` on `first_region` or, without one, for `update`."""

    frame: int
    image: Image
    first_region: tuple[float, ...] | None = None


class Answer(NamedTuple):
    """What the tracker replied to a call, and the time that it took."""

    prediction: Prediction
    seconds: float


def loop(job: Job, wants_polygon: bool) -> Generator[Call, Answer, Trajectory]:
    """Make one run. A step is a frame's place in the run, whichever way that goes."""
    sequence, experiment, frames = job.sequence, job.experiment, job.frames
    length = len(frames)
    reported: list[Floats | None] = [None] * length
    codes = np.full(length, Code.SKIPPED, dtype=np.int8)
    seconds, confidences = np.full((2, length), np.nan)
    unanswered = dropped = 0
    misses = Misses(sequence.truth, sequence.last_pixel) if experiment.resets else None
    origin = sequence.origin if convention_named(job.convention).keeps_origin else 0

    def ask(step: int, call: Call) -> Generator[Call, Answer, Prediction]:
        prediction, seconds[step] = yield call
        if job.recorded_seconds is not None:
            seconds[step] = np.nan_to_num(job.recorded_seconds[step])
        return prediction

    def report(steps: range, region: Floats) -> int | None:
        """Report `region` on each step until it misses the target; return where it did."""
        for step in steps:
            if misses and sequence.visible[frames[step]] and misses.at(frames[step], region):
                return step
            reported[step], codes[step] = region, Code.REPORTED
        return None

    held: Floats | None = None  # the latest region; None while the tracker awaits a start
    next_step = 0
    for step, (frame, image) in enumerate(zip(frames, sequence.images(frames), strict=True)):
        if step < next_step or (held is None and not sequence.visible[frame]):
            continue
        if held is None:
            first_region = _first_region(job, frame, origin, wants_polygon)
            yield from ask(step, Call(frame, image, first_region))
            clock = RealTimeClock(experiment.budget_ms)
            clock.frames_lost(seconds[step])
            held = _from_zero(first_region, origin)
            reported[step], codes[step] = held, Code.INITIALISED
            continue

        prediction = yield from ask(step, Call(frame, image))
        landing = step + clock.frames_lost(seconds[step])
        dropped += min(landing, length - 1) - step
        # The old region stands while the tracker is busy. If both miss, the later miss counts.
        early_miss = report(range(step, min(landing, length)), held)
        if prediction.region is None:
            unanswered += 1
        else:
            held = _from_zero(prediction.region, origin)
        late_miss = report(range(landing, min(landing + 1, length)), held)
        if landing < length:
            confidences[landing] = prediction.confidence
        miss = early_miss if late_miss is None else late_miss
        next_step = landing + 1
        if miss is not None:
            codes[miss], held, next_step = Code.FAILED, None, landing + RESET_GAP_FRAMES

    if np.isnan(confidences).all():
        confidences = np.empty(0)
    counters = Counters(unanswered, dropped)
    run = Trajectory(regions.stack(reported), codes, job.start, seconds, confidences, counters)
    return experiment.files.as_stored(run)


def _first_region(job: Job, frame: int, origin: int, wants_polygon: bool) -> tuple[float, ...]:
    """Return what `init` is given on a frame, counted from `origin`."""
    sequence, perturbation = job.sequence, job.start.perturbation
    if perturbation:
        region = perturbed(sequence.boxes[frame], perturbation, sequence.size)
    else:
        region = sequence.truth[frame][~np.isnan(sequence.truth[frame])]
    region = regions.shifted(region[None], origin)[0].round(EXACT_DECIMALS)
    if not (wants_polygon and len(region) > 4):
        region = convention_named(job.convention).first_box(region, job.experiment.resets)
    if job.convention == OFFICIAL:
        region = region.round(DECIMALS)
    return tuple(region.tolist())


def _from_zero(region: tuple[float, ...], origin: int) -> Floats:
    """Return a tracker's region counted from zero, and rounded as it will be stored."""
    values = np.array(region)
    if origin:
        values = regions.shifted(values[None], -origin)[0]
    return values.round(DECIMALS)
