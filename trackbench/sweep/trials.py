"""Run a tracker with one choice of settings, and score it on both splits."""

import hashlib
import random
import re
from dataclasses import dataclass, replace
from pathlib import Path

from trackbench.catalogue import Dataset
from trackbench.errors import TrackbenchError, TrackerError
from trackbench.experiment.protocols import Experiment
from trackbench.report.leaderboard import Leaderboard
from trackbench.runner.dispatch import Listener
from trackbench.runner.jobs import Launch
from trackbench.runner.placement import Placement
from trackbench.runner.run import run_tracker

Settings = dict[str, str]


@dataclass(frozen=True)
class Trial:
    """One choice of settings with its headline score on both splits, or why it has none."""

    settings: Settings
    metric: str | None = None
    tuned: float | None = None
    held_out: float | None = None
    fault: str | None = None


def split(dataset: Dataset, share: float, seed: int) -> tuple[Dataset, Dataset]:
    """Sequences to tune on, and sequences held out. Targets of one video stay together."""
    videos = sorted({sequence.frames.path for sequence in dataset.sequences})
    if len(videos) < 2:
        raise TrackbenchError("a sweep holds some sequences out, so it needs at least two videos")
    count = min(max(round(share * len(videos)), 1), len(videos) - 1)
    held = set(random.Random(seed).sample(videos, count))
    tuning, held_out = (
        replace(
            dataset,
            chosen=tuple(s.name for s in dataset.sequences if (s.frames.path in held) == side),
        )
        for side in (False, True)
    )
    return tuning, held_out


@dataclass(frozen=True)
class Sweep:
    """Runs trials, each as an ordinary label under the results root `results`."""

    launch: Launch
    experiment: Experiment
    dataset: Dataset
    splits: tuple[Dataset, Dataset]
    results: Path
    placement: Placement
    force: bool = False

    def attempt(self, settings: Settings) -> Trial:
        launch = replace(self.launch, spec=replace(self.launch.spec, settings=settings))
        folder = self.dataset.label_folder(self.results, trial_label(settings))
        try:
            faults = run_tracker(
                launch,
                self.dataset,
                self.experiment,
                folder,
                self.placement,
                Listener(),
                self.force,
            )
        except TrackerError as error:  # These values may be the cause; others may load.
            faults = {"": str(error)}
        if faults:
            return Trial(settings, fault=next(iter(faults.values())))
        tuned, held_out = (
            Leaderboard(part, self.experiment).add_stored(self.results, [folder.name]).entries[0]
            for part in self.splits
        )
        return Trial(settings, next(iter(tuned.summary.metrics)), tuned.headline, held_out.headline)


def trial_label(settings: Settings) -> str:
    text = ",".join(f"{key}={value}" for key, value in sorted(settings.items()))
    readable = re.sub(r"[^\w=,.+-]", "_", text, flags=re.ASCII)[:120]
    return f"{readable}_{hashlib.sha256(text.encode()).hexdigest()[:8]}"
