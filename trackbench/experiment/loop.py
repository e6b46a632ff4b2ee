"""The one tracking loop: one pass, with resets, and in real time.

Resets follow the VOT toolkit 6.0.3, which produced the published tables.
The loop does not call the tracker. It yields each `Call` that it needs and is sent the `Answer`, so
that several runs can share one call of a tracker.
"""

from collections.abc import Generator, Iterator
from typing import NamedTuple

import numpy as np

from trackbench.core import regions
from trackbench.core.frame_cache import FrameCache
from trackbench.core.mask_list import MaskList
from trackbench.core.masks import Mask
from trackbench.core.overlap import Misses
from trackbench.core.prediction import Prediction
from trackbench.core.regions import Floats
from trackbench.core.sequence import Sequence
from trackbench.core.tracker import Image
from trackbench.core.trajectory import DECIMALS, Code, Counters, Trajectory
from trackbench.experiment.conventions import OFFICIAL, convention_named
from trackbench.experiment.job import Job
from trackbench.experiment.starts import perturbed

RESET_GAP_FRAMES = 5
EXACT_DECIMALS = 10  # Rounding to these gives back a file's number after 1 was taken off and added.


class Call(NamedTuple):
    """Asks for `init` on `first_region` or, without one, for `update`."""

    frame: int
    image: Image
    first_region: tuple[float, ...] | Mask | None = None


class Answer(NamedTuple):
    """What the tracker replied to a call, and the time that it took."""

    prediction: Prediction
    seconds: float


def loop(
    job: Job, wants_polygon: bool, wants_mask: bool, cache: FrameCache | None
) -> Generator[Call, Answer, Trajectory]:
    """Make one run. A step is a frame's place in the run, whichever way that goes."""
    experiment, frames = job.experiment, job.frames
    sequence = job.sequence.with_target(job.start.target)
    length = len(frames)
    reported: list[Floats | None] = [None] * length
    masks: dict[int, Mask] = {}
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
            if held_mask:
                masks[step] = held_mask
        return None

    held: Floats | None = None  # the latest region; None while the tracker awaits a start
    held_mask: Mask | None = None
    next_step = 0
    for step, (frame, image) in enumerate(zip(frames, _images(job, cache), strict=True)):
        if step < next_step or (held is None and not sequence.visible[frame]):
            continue
        if held is None:
            first_region = _first_region(job, sequence, frame, origin, wants_polygon)
            first_mask = (
                sequence.mask_at(frame) if wants_mask and not job.start.perturbation else None
            )
            yield from ask(step, Call(frame, image, first_mask or first_region))
            clock = experiment.clock(experiment.budget_on(sequence))
            clock.frames_lost(seconds[step])
            held = _from_zero(first_region, origin)
            reported[step], codes[step] = held, Code.INITIALISED
            held_mask = first_mask if experiment.keeps_masks else None
            continue

        prediction = yield from ask(step, Call(frame, image))
        lost = clock.frames_lost(seconds[step])
        landing = step + lost.before
        last = landing + lost.after
        dropped += min(last, length - 1) - step
        # The old region stands while the tracker is busy. If both miss, the later miss counts.
        early_miss = report(range(step, min(landing, length)), held)
        if prediction.region is not None:
            held = _from_zero(prediction.region, origin)
            held_mask = prediction.mask if experiment.keeps_masks else None
            if prediction.mask:  # Pixels have no origin.
                held = np.array(prediction.region)
        elif prediction.is_absent and experiment.keeps_masks:
            held, held_mask = np.zeros(4), prediction.mask
        else:
            unanswered += 1
        late_miss = report(range(landing, min(last + 1, length)), held)
        confidences[landing : last + 1] = prediction.confidence
        miss = early_miss if late_miss is None else late_miss
        next_step = last + 1
        if miss is not None:
            codes[miss], held, next_step = Code.FAILED, None, landing + RESET_GAP_FRAMES

    if np.isnan(confidences).all():
        confidences = np.empty(0)
    counters = Counters(unanswered, dropped)
    run = Trajectory(
        regions.stack(reported),
        codes,
        job.start,
        seconds,
        confidences,
        counters,
        MaskList.of(masks) if masks else None,
    )
    return experiment.files.as_stored(run)


def _images(job: Job, cache: FrameCache | None) -> Iterator[Image]:
    """Yield a run's images. They are kept only if runs from other starts need them too."""
    experiment, sequence = job.experiment, job.sequence
    if cache and not experiment.repeats and len(experiment.planned_starts(sequence)) > 1:
        return cache.images(sequence, job.frames)
    return sequence.images(job.frames)


def _first_region(
    job: Job, sequence: Sequence, frame: int, origin: int, wants_polygon: bool
) -> tuple[float, ...]:
    """Return what `init` is given on a frame, counted from `origin`."""
    if perturbation := job.start.perturbation:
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
