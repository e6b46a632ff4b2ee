"""Which settings to try: a grid, or Optuna's choices."""

import itertools
import re
from collections.abc import Iterator, Mapping
from typing import Any

from trackbench.errors import TrackbenchError
from trackbench.sweep.trials import Sweep, Trial

RANGE = re.compile(r"(log:)?(-?[\d.]*\d(?:e-?\d+)?)\.\.(-?[\d.]*\d(?:e-?\d+)?)")


def choices(text: str) -> list[str]:
    """Split `a,b,c` into its values. Commas inside brackets belong to one value."""
    return [value.strip() for value in re.findall(r"(?:[(\[].*?[)\]]|[^,])+", text)] or [""]


def grid(space: Mapping[str, str], sweep: Sweep) -> Iterator[Trial]:
    for key, text in space.items():
        if RANGE.fullmatch(text):
            raise TrackbenchError(f"{key}={text} is a range; add --trials N, or list its values")
    for values in itertools.product(*map(choices, space.values())):
        yield sweep.attempt(dict(zip(space, values, strict=True)))


def guided(space: Mapping[str, str], sweep: Sweep, count: int, seed: int) -> Iterator[Trial]:
    """Try Optuna's choices. Seeded, it retraces its steps over stored results, with no database."""
    try:
        import optuna
    except ImportError:
        raise TrackbenchError("--trials needs Optuna: pip install optuna") from None
    optuna.logging.set_verbosity(optuna.logging.WARNING)
    direction: Any = "minimize" if sweep.metric.lower_is_better else "maximize"
    study = optuna.create_study(direction=direction, sampler=optuna.samplers.TPESampler(seed=seed))
    for _ in range(count):
        asked = study.ask()
        trial = sweep.attempt({key: _suggest(asked, key, text) for key, text in space.items()})
        worst = float("inf") if sweep.metric.lower_is_better else 0
        study.tell(asked, worst if trial.tuned is None else trial.tuned)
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
