"""The named experiments, as data."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, replace

from trackbench.core.sequence import Sequence
from trackbench.errors import TrackbenchError
from trackbench.experiment.starts import Start, spatial_starts, temporal_starts

DEFAULT_BUDGET_MS = 40.0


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
        check_budget(budget_ms)
        if repetitions is not None and not 0 < repetitions <= (999 if self.repeats else 1):
            allowed = "1 to 999 times" if self.repeats else "once from each start"
            raise TrackbenchError(f"{self.name} runs {allowed}, not {repetitions} times")
        return replace(
            self, budget_ms=budget_ms or self.budget_ms, repetitions=repetitions or self.repetitions
        )


def check_budget(budget_ms: float | None) -> None:
    if budget_ms is not None and not 0 < budget_ms < math.inf:
        raise TrackbenchError(f"the budget must be a positive number of ms, not {budget_ms}")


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
