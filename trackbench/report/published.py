"""Figures that trackbench did not measure: those of papers, and those that the user gives."""

import csv
from collections.abc import Iterable
from dataclasses import dataclass
from fnmatch import fnmatchcase
from functools import cache
from importlib.resources import files

from trackbench.core.names import spelling
from trackbench.errors import TrackbenchError
from trackbench.evaluation.entry import Entry
from trackbench.evaluation.leaderboard import Leaderboard
from trackbench.experiment.conventions import OFFICIAL

LAST_DIGIT = 0.001  # of a printed AUC or EAO; papers round some and cut others
BUDGETS_MS = (40, 50)  # The SiamVGG paper states the first, and the toolkit it names had the other.
SERVER = "server"


@dataclass(frozen=True)
class Quote:
    """One tracker's figures on one benchmark.

    Attributes:
        metrics: In the order of the paper's columns.
        source: Where they stand. It is `SERVER` for the user's own, from the benchmark's server.
        remark: What a reader must know before comparing them.
        is_own: The tracker is one of the user's labels, so that the figures belong in its row.
        is_official: It was scored by the benchmark's own toolkit, and not as most papers now do.
    """

    tracker: str
    metrics: dict[str, float]
    source: str
    remark: str = ""
    year: str = ""
    is_own: bool = False
    is_official: bool = False

    def is_reproduced_by(self, entry: Entry) -> bool:
        """Tell whether an entry is this result, and not the same tracker trained again."""
        printed = self.metrics.get(entry.scorer.metrics[0].name)
        if printed is None or spelling(entry.label) != spelling(self.tracker):
            return False
        return entry.is_ranked and abs(entry.primary_score - printed) < LAST_DIGIT

    def is_named_by(self, pattern: str) -> bool:
        """Match the tracker's name, in any spelling and with `*` for any text, or else the year."""
        return fnmatchcase(spelling(self.tracker), spelling(pattern)) or (
            pattern[:1].isdigit() and fnmatchcase(self.year, pattern)
        )


def published_quotes(boards: list[Leaderboard], patterns: Iterable[str]) -> list[list[Quote]]:
    """Return each leaderboard's published figures. With `patterns`, only those that match one."""
    offered = [
        []
        if board.dataset.like
        else _packaged().get((board.dataset.name, board.experiment.name), [])
        for board in boards
    ]
    every, patterns = [quote for quotes in offered for quote in quotes], list(patterns)
    for pattern in patterns:
        if not any(quote.is_named_by(pattern) for quote in every):
            names = ", ".join(sorted({quote.tracker for quote in every})) or "none"
            raise TrackbenchError(
                f"no published tracker here matches {pattern!r}; there are {names}"
            )
    return [
        [quote for quote in quotes if any(map(quote.is_named_by, patterns or ["*"]))]
        for quotes in offered
    ]


def without_reproduced(boards: list[Leaderboard], quotes: list[list[Quote]]) -> list[list[Quote]]:
    """Drop the trackers whose measured results reproduce their quotes on every leaderboard."""
    needed = {
        quote.tracker
        for board, own in zip(boards, quotes, strict=True)
        for quote in own
        if why_not_comparable(board) or not any(map(quote.is_reproduced_by, board.entries))
    }
    return [[quote for quote in own if quote.tracker in needed] for own in quotes]


def why_not_comparable(board: Leaderboard) -> str | None:
    """Say why the leaderboard cannot be ranked against published figures, if it cannot."""
    if not board.entries:
        return None
    if board.dataset.benchmark.has_withheld_test_set:
        return "they are for the test set"
    count, full = len(board.sequences), board.dataset.full_size
    if count != full:
        return f"they are for all {full} sequences, and the others for {count}"
    if cause := board.scorer.why_not_published(board.sequences):
        return cause
    if any(entry.budget_ms not in (None, *BUDGETS_MS) for entry in board.entries):
        return "they are for a budget of {} or {} ms".format(*BUDGETS_MS)
    return None


def why_not_ranked(board: Leaderboard, quote: Quote) -> str | None:
    """Say why a quote cannot be ranked with the leaderboard's entries, if it cannot."""
    if cause := why_not_comparable(board):
        return cause
    if quote.is_official or quote.source == SERVER:
        return None if board.convention == OFFICIAL else "they are by the official rules"
    gaps = board.gaps_to_papers.items()
    if any(gap >= LAST_DIGIT and metric.name in quote.metrics for metric, gap in gaps):
        return f"they compare with those of --convention {board.papers_convention}"
    return None


@cache
def _packaged() -> dict[tuple[str, str], list[Quote]]:
    """Return the quotes that come with trackbench, by dataset and experiment.

    Those without a year are from the SiamVGG paper's tables.
    """
    found: dict[tuple[str, str], list[Quote]] = {}
    text = files("trackbench.report").joinpath("published.csv").read_text(encoding="utf-8")
    for row in csv.DictReader(text.splitlines()):
        quotes = found.setdefault((row.pop("dataset"), row.pop("experiment")), [])
        tracker, source, remark, year = map(row.pop, ("tracker", "source", "remark", "year"))
        figures = {name: float(value) for name, value in row.items() if value}
        quotes.append(Quote(tracker, figures, source, remark, year, is_official=not year))
    return found
