"""Run a tracker with one choice of settings, and score it on both splits."""

import hashlib
import random
import re
from dataclasses import dataclass, replace

from trackbench.catalogue.dataset import Dataset
from trackbench.errors import TrackbenchError, TrackerError
from trackbench.evaluation.selection import Selection
from trackbench.runner.listener import Listener
from trackbench.runner.run import RunPlan, run_tracker
from trackbench.scoring.declarations import Metric
from trackbench.store.privacy import public_setting, readable

Settings = dict[str, str]


@dataclass(frozen=True)
class Trial:
    """One choice of settings with its primary score on both splits, or why it has none."""

    settings: Settings
    tuned: float | None = None
    held_out: float | None = None
    fault: str | None = None


def split(dataset: Dataset, share: float, seed: int) -> tuple[Dataset, Dataset]:
    """Return the sequences to tune on, and those held out. A video's targets stay together."""
    if withheld := [sequence.name for sequence in dataset.sequences if sequence.is_withheld]:
        raise TrackbenchError(f"{withheld[0]} has no public truth, so no trial can be scored on it")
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
    """Runs trials, each as the `plan` with other settings and a label of its own."""

    plan: RunPlan
    splits: tuple[Dataset, Dataset]
    listener: Listener

    @property
    def metric(self) -> Metric:
        """What trials rank by."""
        return self.plan.dataset.evaluation(self.plan.experiment.name).scorer.metrics[0]

    def attempt(self, settings: Settings) -> Trial:
        config = replace(self.plan.config, settings=settings)
        plan = replace(self.plan, config=config, label=self._label(settings))
        try:
            faults = run_tracker(plan, self.listener).faults
        except TrackerError as error:  # These values may be the cause; others may load.
            faults = {"": str(error)}
        if faults:
            return Trial(settings, fault=next(iter(faults.values())))
        selection = Selection(
            plan.results,
            experiment=plan.experiment.name,
            labels=(plan.label,),
            convention=plan.convention,
        )
        boards = [selection.leaderboard(part, is_detailed=False) for part in self.splits]
        tuned, held_out = (board.entries[0] for board in boards)
        if not (tuned.is_ranked and held_out.is_ranked):
            return Trial(settings, fault="other programs disturbed it; a rerun redoes that part")
        return Trial(settings, tuned.primary_score, held_out.primary_score)

    def _label(self, settings: Settings) -> str:
        """Return a trial's label, which gives no secret away. Its digest finds a stored trial."""
        public = {key: public_setting(key, value) for key, value in settings.items()}
        folder = self.plan.dataset.result_folders(self.plan.results)[0]
        for stored in sorted(folder.glob(f"*_{_digest(settings)}")):  # as 0.2.0 named it
            return stored.name
        words = ",".join(f"{key}={readable(value)}" for key, value in sorted(public.items()))
        return re.sub(r"[^\w=,.+-]", "_", words, flags=re.ASCII)[:120] + f"_{_digest(public)}"


def _digest(settings: Settings) -> str:
    text = ",".join(f"{key}={value}" for key, value in sorted(settings.items()))
    return hashlib.sha256(text.encode()).hexdigest()[:8]
