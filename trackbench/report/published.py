"""Figures quoted from papers. Nothing here was measured by trackbench."""

import csv
from dataclasses import dataclass
from importlib.resources import files

from trackbench.core.names import spelling
from trackbench.evaluation.entry import Entry
from trackbench.evaluation.leaderboard import Leaderboard

LAST_DIGIT = 0.001  # of a printed AUC or EAO; papers round some and cut others
BUDGETS_MS = (40, 50)  # The SiamVGG paper states the first, and the toolkit it names had the other.


@dataclass(frozen=True)
class Quote:
    """One tracker's row in a paper's table. The metrics are in the paper's order."""

    tracker: str
    metrics: dict[str, float]
    source: str

    def is_reproduced_by(self, entry: Entry) -> bool:
        """Tell whether an entry is this result, and not the same tracker trained again."""
        printed = self.metrics[entry.scorer.metrics[0].name]
        is_same_name = spelling(entry.label) == spelling(self.tracker)
        return entry.is_ranked and is_same_name and abs(entry.primary_score - printed) < LAST_DIGIT


def quotes(board: Leaderboard) -> list[Quote]:
    """Return all that is published for the leaderboard's dataset and experiment."""
    found: list[Quote] = []
    if board.dataset.like:
        return found
    text = files("trackbench.report").joinpath("published.csv").read_text(encoding="utf-8")
    for row in csv.DictReader(text.splitlines()):
        if (row.pop("dataset"), row.pop("experiment")) == (
            board.dataset.name,
            board.experiment.name,
        ):
            tracker, source = row.pop("tracker"), row.pop("source")
            found.append(Quote(tracker, {k: float(v) for k, v in row.items() if v}, source))
    return found


def why_not_comparable(board: Leaderboard) -> str | None:
    """Say why the leaderboard cannot be ranked against published figures, if it cannot."""
    count, full = len(board.sequences), board.dataset.benchmark.size
    if count != full:
        return f"they are for all {full} sequences, and the others for {count}"
    if cause := board.scorer.why_not_published(board.sequences):
        return cause
    if any(entry.budget_ms not in (None, *BUDGETS_MS) for entry in board.entries):
        return "they are for a budget of {} or {} ms".format(*BUDGETS_MS)
    return None
