"""The one tracking loop: one pass, with resets, and in real time.

Resets and the real-time clock follow the VOT toolkit 6.0.3, which produced the published tables.
"""

import math
import time
import traceback
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from typing import Any, Protocol

import numpy as np

from trackbench import regions
from trackbench.errors import TrackbenchError, TrackerError
from trackbench.overlap import Misses, raster_overlap
from trackbench.regions import Floats
from trackbench.sequence import Sequence
from trackbench.starts import Start, perturbed, spatial_starts, temporal_starts
from trackbench.tracker import DECIMALS, Tracker, as_region
from trackbench.trajectory import Code, Trajectory

RESET_GAP_FRAMES = 5
GRACE_CALLS = 3
DEFAULT_BUDGET_MS = 40.0
RUNS_THAT_SHOW_DETERMINISM = 3
SAME_REGION_OVERLAP = 0.999


@dataclass(frozen=True)
class Experiment:
    """A protocol. With a `budget_ms`, a tracker that takes longer per frame misses frames."""

    name: str
    resets: bool = False
    repetitions: int = 1
    budget_ms: float | None = None

    @property
    def title(self) -> str:
        return self.name if self.budget_ms is None else f"{self.name}, budget {self.budget_ms:g} ms"

    @property
    def is_one_pass(self) -> bool:
        """Whether it is one of OTB's, whose files hold only boxes, or of VOT's, with codes."""
        return self.name in ("ope", "tre", "sre")

    @property
    def repeats(self) -> bool:
        """Whether the runs on a sequence are repetitions, and not different starts."""
        return self.name not in ("tre", "sre")

    def starts(self, sequence: Sequence) -> list[Start]:
        """Where each run begins."""
        if self.repeats:
            return [Start()] * self.repetitions
        return temporal_starts(sequence) if self.name == "tre" else spatial_starts()

    def configured(self, budget_ms: float | None, repetitions: int | None) -> "Experiment":
        """This experiment with the user's choices."""
        if budget_ms is not None and self.budget_ms is None:
            raise TrackbenchError(f"a budget has no effect on {self.name}; add --realtime")
        if budget_ms is not None and not 0 < budget_ms < math.inf:
            raise TrackbenchError(f"the budget must be a positive number of ms, not {budget_ms}")
        if repetitions is not None and not 0 < repetitions <= (999 if self.repeats else 1):
            allowed = "1 to 999 times" if self.repeats else "once from each start"
            raise TrackbenchError(f"{self.name} runs {allowed}, not {repetitions} times")
        return replace(
            self, budget_ms=budget_ms or self.budget_ms, repetitions=repetitions or self.repetitions
        )


EXPERIMENTS: Mapping[str, Experiment] = {
    experiment.name: experiment
    for experiment in (
        Experiment("ope"),
        Experiment("tre"),
        Experiment("sre"),
        Experiment("baseline", resets=True, repetitions=15),
        Experiment("unsupervised"),
        Experiment("realtime", resets=True, budget_ms=DEFAULT_BUDGET_MS),
    )
}


class Clock(Protocol):
    """Times tracker calls, and is told which frame each is for."""

    def start(self, frame: int) -> None: ...

    def stop(self) -> float:
        """Seconds since `start`."""


class Stopwatch:
    """The real clock."""

    def start(self, frame: int) -> None:
        self._started = time.perf_counter()

    def stop(self) -> float:
        return time.perf_counter() - self._started


class Lateness:
    """VOT's simulated real-time clock, from one initialisation on. Nothing sleeps."""

    def __init__(self, budget_ms: float | None) -> None:
        self._budget_ms = budget_ms
        self._calls = 0
        self._excess_ms = 0.0
        self._frames = 0

    def frames_lost(self, seconds: float) -> int:
        """How many more frames went by during a call. Delay adds up, and speed earns no credit."""
        self._calls += 1
        if self._budget_ms is None or self._calls <= GRACE_CALLS:
            return 0
        self._excess_ms += max(1000 * seconds - self._budget_ms, 0)
        before, self._frames = self._frames, int(round(self._excess_ms / self._budget_ms, 9) + 0.5)
        return self._frames - before


def track(
    tracker: Tracker, sequence: Sequence, experiment: Experiment, start: Start, clock: Clock
) -> Trajectory:
    """Run a tracker from `start` to the end of the sequence."""
    length = len(sequence)
    reported: list[Floats | None] = [None] * length
    codes = np.full(length, Code.SKIPPED, dtype=np.int8)
    seconds = np.full(length, np.nan)
    unanswered = dropped = 0
    misses = Misses(sequence.truth, sequence.last_pixel) if experiment.resets else None

    def call(frame: int, method: Callable[..., object], *arguments: Any) -> object:
        clock.start(frame)
        try:
            return method(*arguments)
        except (Exception, SystemExit) as error:
            lines = traceback.format_exception(type(error), error, error.__traceback__.tb_next)  # type: ignore[union-attr]
            raise TrackerError("the tracker raised an exception\n" + "".join(lines)) from error
        finally:
            seconds[frame] = clock.stop()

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
        try:
            if held is None:
                held = _first_region(tracker, sequence, frame, start)
                call(frame, tracker.init, image, tuple(held.tolist()))
                lateness = Lateness(experiment.budget_ms)
                lateness.frames_lost(seconds[frame])
                if experiment.is_one_pass:
                    report(range(frame, frame + 1), held)
                else:
                    codes[frame] = Code.INITIALISED
                continue
            reply = as_region(call(frame, tracker.update, image))
        except TrackerError as error:
            raise TrackerError(f"{sequence.name}, frame {frame + 1}: {error}") from error.__cause__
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


def needs_another_run(
    experiment: Experiment, sequence: Sequence, runs: list[Trajectory], is_deterministic: bool
) -> bool:
    """Whether planned runs remain that could differ from those made."""
    if len(runs) >= len(experiment.starts(sequence)):
        return False
    if not experiment.repeats or not runs:
        return True
    if is_deterministic:
        return False
    return len(runs) != RUNS_THAT_SHOW_DETERMINISM or not all(
        _are_alike(runs[0], other, sequence) for other in runs[1:]
    )


def _are_alike(one: Trajectory, other: Trajectory, sequence: Sequence) -> bool:
    overlaps = raster_overlap(one.regions, other.regions, sequence.size)
    same_regions = not np.any(overlaps <= SAME_REGION_OVERLAP)
    return np.array_equal(one.codes, other.codes) and same_regions


def _first_region(tracker: Tracker, sequence: Sequence, frame: int, start: Start) -> Floats:
    if start.perturbation:
        return perturbed(sequence.boxes[frame], start.perturbation, sequence.size)
    rows = sequence.truth if getattr(tracker, "wants_polygon", False) else sequence.boxes
    return np.asarray(rows[frame][~np.isnan(rows[frame])].round(DECIMALS))
