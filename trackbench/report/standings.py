"""A leaderboard as rows of figures: what JSON, CSV and pandas get, and tables are made from."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

from trackbench.errors import TrackbenchError
from trackbench.report import published
from trackbench.report.leaderboard import Entry, Leaderboard
from trackbench.scoring import uncertainty

Row = dict[str, Any]


@dataclass(frozen=True)
class Standings:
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
        self.board.require(self.by)
        if self.by and (self.quotes_papers or self.has_intervals):
            raise TrackbenchError("--published and --intervals are for whole datasets; drop --by")

    @cached_property
    def quotes(self) -> list[published.Quote]:
        return published.quotes(self.board) if self.quotes_papers else []

    @cached_property
    def rows(self) -> list[Row]:
        """The best first. Incomplete runs and figures that are not comparable come last."""
        rows = [row for entry in self.board.entries for row in self._rows_of(entry)]
        return self._with_quotes(rows) if self.quotes_papers else rows

    @property
    def footnotes(self) -> list[str]:
        """What must stay with a table wherever it is pasted."""
        notes, board = [], self.board
        if sources := dict.fromkeys(row["source"] for row in self.rows if row.get("quoted")):
            notes.append(f"Rows marked (quoted) are not measured but from {'; '.join(sources)}.")
            if obstacle := published.obstacle(board):
                notes.append(f"Quoted figures on {board.dataset.name} are not ranked: {obstacle}.")
            if board.experiment.budget_ms is not None:
                notes.append("Quoted real-time figures depend on their authors' machines.")
        if self.quotes_papers and not self.quotes:
            notes.append(
                f"No figures are quoted for {board.dataset.name}, {board.experiment.name}."
            )
        if self.has_intervals:
            notes.append(interval_note(board, self.seed))
        return notes

    def _rows_of(self, entry: Entry) -> list[Row]:
        board = self.board
        context: Row = {"complete": entry.is_complete}
        if board.experiment.budget_ms is not None:
            context["budget_ms"] = entry.budget_ms
        if board.interval:
            context["eao_low"], context["eao_high"] = board.interval
        context["synthetic"] = board.dataset.benchmark.is_synthetic
        if self.by:
            return [
                {
                    "tracker": entry.label,
                    self.by: name,
                    "sequences": count,
                    **part.metrics,
                    **context,
                }
                for name, (count, part) in board.parts(entry, self.by).items()
            ]
        figures: Row = dict(entry.summary.metrics)
        for name, ratio in board.ratios(entry).items() if self.has_intervals else ():
            ends = uncertainty.interval(ratio, self.seed) or (None, None)
            figures[f"{name}_ci_low"], figures[f"{name}_ci_high"] = ends
        who = {"tracker": entry.label, "sequences": entry.sequences}
        return [{**who, **figures, **entry.effort, **context}]

    def _with_quotes(self, measured: list[Row]) -> list[Row]:
        board, is_comparable = self.board, not published.obstacle(self.board)
        rows = [
            row | {"ranked": row["complete"], "quoted": False, "source": None} for row in measured
        ]
        rows += [
            dict.fromkeys(rows[0])
            | {"tracker": quote.tracker, "sequences": board.dataset.benchmark.size, **quote.metrics}
            | {"complete": True, "synthetic": False, "ranked": is_comparable}
            | {"quoted": True, "source": quote.source}
            for quote in self.quotes
            if not (is_comparable and any(map(quote.is_reproduced_by, board.entries)))
        ]
        headline = next(iter(board.entries[0].summary.metrics))

        def order(row: Row) -> tuple[bool, bool, float]:
            return not row["ranked"], row["quoted"] and not row["ranked"], -(row[headline] or 0)

        return sorted(rows, key=order)


def interval_note(board: Leaderboard, seed: int) -> str:
    """What a table's brackets hold, and how far to trust them."""
    count = len(board.sequences)
    if count < uncertainty.FEWEST_SEQUENCES:
        return f"Intervals need at least {uncertainty.FEWEST_SEQUENCES} sequences."
    warning = f" On only {count} they tend to be too narrow." * (
        count < uncertainty.AMPLE_SEQUENCES
    )
    return f"Brackets hold 95% bootstrap intervals over sequences (seed {seed}).{warning}"


def all_rows(standings: list[Standings]) -> list[Row]:
    """The rows of several datasets say which each is for, and all have the same keys."""
    if len(standings) == 1:
        return standings[0].rows
    rows = [{"dataset": one.board.dataset.name, **row} for one in standings for row in one.rows]
    blank = dict.fromkeys(key for row in rows for key in row)
    return [blank | row for row in rows]
