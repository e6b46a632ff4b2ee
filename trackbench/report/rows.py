"""A leaderboard as rows of figures: what JSON, CSV and pandas get, and tables are made from."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

from trackbench.errors import TrackbenchError
from trackbench.evaluation.entry import Entry
from trackbench.evaluation.leaderboard import Leaderboard
from trackbench.experiment.conventions import OFFICIAL
from trackbench.report import published
from trackbench.scoring import uncertainty
from trackbench.scoring.declarations import Metric
from trackbench.scoring.speed import SPEED_METRICS

Row = dict[str, Any]
COUNTS = (
    Metric("sequences", "Sequences", is_score=False),
    Metric("frames", "Frames", is_score=False),
)


@dataclass(frozen=True)
class ScoreRows:
    """A leaderboard, with what was asked for beside its scores.

    Attributes:
        by: A row for each sequence, attribute or tag of each tracker.
        quotes_papers: Add the published figures that no entry reproduces.
        has_intervals: Add bootstrap intervals, drawn with `seed`.
    """

    board: Leaderboard
    by: str | None = None
    quotes_papers: bool = False
    has_intervals: bool = False
    seed: int = 0

    def __post_init__(self) -> None:
        if self.by and not self.board.has(self.by):
            raise TrackbenchError(f"{self.board.dataset.name} has no {self.by}s; try --by sequence")
        if self.by and (self.quotes_papers or self.has_intervals):
            raise TrackbenchError("--published and --intervals are for whole datasets; drop --by")

    @cached_property
    def quotes(self) -> list[published.Quote]:
        return published.quotes(self.board) if self.quotes_papers else []

    @cached_property
    def rows(self) -> list[Row]:
        """The best first. Unranked runs and figures that are not comparable come last."""
        rows = [row for entry in self.board.entries for row in self._rows_of(entry)]
        return self._with_quotes(rows) if self.quotes_papers else rows

    @cached_property
    def metrics(self) -> dict[str, Metric]:
        """The figures that the rows have, by name, in the order of a table's columns."""
        known = (*COUNTS, *self.board.scorer.metrics, *SPEED_METRICS)
        return {one.name: one for one in known if any(one.name in row for row in self.rows[:1])}

    @property
    def footnotes(self) -> list[str]:
        """What must stay with a table wherever it is pasted."""
        board = self.board
        notes = board.footnotes
        for entry in board.entries:
            if (convention := _convention(entry)) != OFFICIAL:
                notes.append(f"{entry.label} was given its first box as {convention} gives it.")
        if any(entry.used_language for entry in board.entries):
            notes.append("A tracker marked (language) read a description of the target.")
        if sources := dict.fromkeys(row["source"] for row in self.rows if row.get("quoted")):
            notes.append(f"Rows marked (quoted) are not measured but from {'; '.join(sources)}.")
            if cause := published.why_not_comparable(board):
                notes.append(f"Quoted figures on {board.dataset.name} are not ranked: {cause}.")
            if board.experiment.is_real_time:
                notes.append("Quoted real-time figures depend on their authors' machines.")
        if self.quotes_papers and not self.quotes:
            notes.append(
                f"No figures are quoted for {board.dataset.name}, {board.experiment.name}."
            )
        if self.has_intervals:
            notes.append(interval_note(board, self.seed))
        return notes

    def _rows_of(self, entry: Entry) -> list[Row]:
        context = self._context(entry)
        if self.by:
            return [
                {"tracker": entry.label, self.by: name, "sequences": count} | part.metrics | context
                for name, (count, part) in entry.parts(self.by).items()
            ]
        figures: Row = dict(entry.summary.metrics)
        for name, ratio in entry.ratios().items() if self.has_intervals else ():
            ends = uncertainty.interval(ratio, self.seed) or (None, None)
            figures[f"{name}_ci_low"], figures[f"{name}_ci_high"] = ends
        who: Row = {"tracker": entry.label, "sequences": entry.sequences}
        return [who | figures | entry.speed | context]

    def _context(self, entry: Entry) -> Row:
        """Return the keys that say how far an entry's figures can be compared."""
        board = self.board
        context: Row = {"complete": entry.is_complete, "ranked": entry.is_ranked}
        if board.experiment.is_real_time:
            context |= {"budget_ms": entry.budget_ms, "disturbed_sequences": len(entry.disturbed)}
        if any(one.used_language for one in board.entries):
            context["used_language"] = entry.used_language
        if any(_convention(one) != OFFICIAL for one in board.entries):
            context["run_convention"] = entry.record.convention if entry.record else None
        context |= self._scorer_context
        return context | {
            "rules": board.scorer.rules,
            "convention": board.convention,
            "synthetic": board.dataset.benchmark.is_synthetic,
        }

    @cached_property
    def _scorer_context(self) -> Row:
        return self.board.scorer.context(self.board.sequences)

    def _with_quotes(self, measured: list[Row]) -> list[Row]:
        board, is_comparable = self.board, not published.why_not_comparable(self.board)
        rows = [row | {"quoted": False, "source": None} for row in measured]
        rows += [
            dict.fromkeys(rows[0])
            | {"tracker": quote.tracker, "sequences": board.dataset.benchmark.size, **quote.metrics}
            | {"complete": True, "synthetic": False, "ranked": is_comparable}
            | {"quoted": True, "source": quote.source}
            for quote in self.quotes
            if not (is_comparable and any(map(quote.is_reproduced_by, board.entries)))
        ]
        metric = board.primary_metric

        def order(row: Row) -> tuple[bool, bool, float]:
            is_apart = row["quoted"] and not row["ranked"]
            return not row["ranked"], is_apart, metric.rank_key(row[metric.name])

        return sorted(rows, key=order)


def interval_note(board: Leaderboard, seed: int) -> str:
    """Say what a table's brackets hold, and how far to trust them."""
    count = len(board.sequences)
    if count < uncertainty.FEWEST_SEQUENCES:
        return f"Intervals need at least {uncertainty.FEWEST_SEQUENCES} sequences."
    note = f"Brackets hold 95% bootstrap intervals over sequences (seed {seed})."
    if count < uncertainty.AMPLE_SEQUENCES:
        note += f" On only {count} they tend to be too narrow."
    return note


def all_rows(datasets: list[ScoreRows]) -> list[Row]:
    """Return the rows of one or several datasets. All have the same keys."""
    if len(datasets) == 1:
        rows = datasets[0].rows
    else:
        rows = [{"dataset": one.board.dataset.name, **row} for one in datasets for row in one.rows]
    blank = dict.fromkeys(key for row in rows for key in row)
    return [blank | row for row in rows]


def _convention(entry: Entry) -> str:
    return entry.record.convention if entry.record else OFFICIAL
