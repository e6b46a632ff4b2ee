"""Search a tracker's parameters on some sequences, and report each trial on the others too."""

import hashlib
import itertools
import random
import re
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from trackbench.catalogue import Dataset
from trackbench.errors import TrackbenchError, TrackerError
from trackbench.experiment.protocols import Experiment
from trackbench.report.leaderboard import Leaderboard
from trackbench.runner.dispatch import Listener
from trackbench.runner.jobs import Launch
from trackbench.runner.placement import Placement
from trackbench.runner.run import run_tracker

Settings = dict[str, str]
RANGE = re.compile(r"(log:)?(-?[\d.]*\d(?:e-?\d+)?)\.\.(-?[\d.]*\d(?:e-?\d+)?)")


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


def choices(text: str) -> list[str]:
    """`a,b,c` as its values. Commas inside brackets belong to one value."""
    return [value.strip() for value in re.findall(r"(?:[(\[].*?[)\]]|[^,])+", text)] or [""]


def grid(space: Mapping[str, str], attempt: Callable[[Settings], Trial]) -> Iterator[Trial]:
    for key, text in space.items():
        if RANGE.fullmatch(text):
            raise TrackbenchError(f"{key}={text} is a range; add --trials N, or list its values")
    for values in itertools.product(*map(choices, space.values())):
        yield attempt(dict(zip(space, values, strict=True)))


def guided(
    space: Mapping[str, str], attempt: Callable[[Settings], Trial], count: int, seed: int
) -> Iterator[Trial]:
    """Optuna's TPE. Seeded, it retraces its steps over stored results, so it needs no database."""
    try:
        import optuna
    except ImportError:
        raise TrackbenchError("--trials needs Optuna: pip install optuna") from None
    optuna.logging.set_verbosity(optuna.logging.WARNING)
    study = optuna.create_study(direction="maximize", sampler=optuna.samplers.TPESampler(seed=seed))
    for _ in range(count):
        asked = study.ask()
        trial = attempt({key: _suggest(asked, key, text) for key, text in space.items()})
        study.tell(asked, trial.tuned or 0)
        yield trial


def _suggest(asked: Any, key: str, text: str) -> str:
    if not (match := RANGE.fullmatch(text)):
        return str(asked.suggest_categorical(key, choices(text)))
    is_log, ends = bool(match[1]), match.groups()[1:]
    try:
        if all(end.lstrip("-").isdigit() for end in ends):
            return str(asked.suggest_int(key, *map(int, ends), log=is_log))
        return repr(float(f"{asked.suggest_float(key, *map(float, ends), log=is_log):.5g}"))
    except ValueError as error:
        raise TrackbenchError(f"{key}={text} is not a usable range: {error}") from None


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
        folder = self.dataset.result_folders(self.results)[0] / trial_label(settings)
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
