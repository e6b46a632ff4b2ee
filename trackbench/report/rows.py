"""A leaderboard as rows of figures: what JSON, CSV and pandas get, and tables are made from."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

from trackbench.errors import TrackbenchError
from trackbench.evaluation.entry import Entry
from trackbench.evaluation.leaderboard import Leaderboard
from trackbench.experiment.conventions import OFFICIAL
from trackbench.report.published import SERVER, Quote, why_not_ranked
from trackbench.report.wording import dataset_name, in_words
from trackbench.scoring import uncertainty
from trackbench.scoring.declarations import Metric
from trackbench.scoring.speed import SPEED_METRICS

Row = dict[str, Any]
COUNTS = (
    Metric("sequences", "Sequences", is_score=False),
    Metric("frames", "Frames", is_score=False),
)


MOST_SOURCES = 6


class RowKey(NamedTuple):
    """Whose a row is. A paper's row stands beside that of a measured tracker of the same name."""

    tracker: str
    is_quoted: bool


@dataclass(frozen=True)
class ScoreRows:
    """A leaderboard, with what was asked for beside its scores.

    Attributes:
        by: A row for each sequence, attribute or tag of each tracker.
        quotes: Figures to add that were not measured here, if any were asked for.
        offered: The same before those that an entry reproduces were dropped.
        shown: The only rows to keep.
        has_intervals: Add bootstrap intervals, drawn with `seed`.
    """

    board: Leaderboard
    by: str | None = None
    has_intervals: bool = False
    seed: int = 0
    quotes: Sequence[Quote] | None = None
    offered: Sequence[Quote] = ()
    shown: frozenset[RowKey] | None = None

    def __post_init__(self) -> None:
        if self.by and not self.board.has(self.by):
            raise TrackbenchError(self.board.why_not_by(self.by))
        if self.by and (self.quotes is not None or self.has_intervals):
            raise TrackbenchError(
                "quoted figures and --intervals are for whole datasets; drop --by"
            )

    @cached_property
    def rows(self) -> list[Row]:
        """The best first. Unranked runs and figures that are not comparable come last."""
        rows = [row for entry in self.board.entries for row in self._rows_of(entry)]
        if self.quotes is not None:
            rows = self._with_quotes(rows, self.quotes)
        return [row for row in rows if self.shown is None or self.key(row) in self.shown]

    def key(self, row: Row) -> RowKey:
        return RowKey(row["tracker"], bool(row.get("quoted")) and row["tracker"] not in self._own)

    @cached_property
    def _own(self) -> set[str]:
        return {quote.tracker for quote in self.quotes or () if quote.is_own}

    @cached_property
    def metrics(self) -> dict[str, Metric]:
        """The figures that the rows have, by name, in the order of a table's columns."""
        scores = self.board.scorer.metrics
        given = self.rows[0] if self.rows else [one.name for one in scores]
        return {one.name: one for one in (*COUNTS, *scores, *SPEED_METRICS) if one.name in given}

    @property
    def footnotes(self) -> list[str]:
        """What must stay with a table wherever it is pasted."""
        board = self.board
        notes = board.footnotes if board.entries else []
        for entry in board.entries:
            if (convention := _convention(entry)) != OFFICIAL:
                notes.append(f"{entry.label} was given its first box as {convention} gives it.")
        if any(entry.used_language for entry in board.entries):
            notes.append("A tracker marked (language) read a description of the target.")
        shown = {row["tracker"] for row in self.rows if row.get("quoted")}
        causes = (why_not_ranked(board, one) for one in self.quotes or () if one.tracker in shown)
        for cause in dict.fromkeys(filter(None, causes)):
            notes.append(f"Quoted figures on {dataset_name(board)} are not ranked: {cause}.")
        if shown and board.experiment.is_real_time:
            notes.append("Quoted real-time figures depend on their authors' machines.")
        remarks: dict[str, list[str]] = {}
        for row in filter(lambda row: row.get("remark"), self.rows):
            remarks.setdefault(row["remark"], []).append(row["tracker"])
        for remark, trackers in remarks.items():
            notes.append(f"{in_words(trackers)} on {dataset_name(board)}: {remark}.")
        if self.has_intervals and board.entries:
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

    def _with_quotes(self, measured: list[Row], quotes: Sequence[Quote]) -> list[Row]:
        board = self.board
        rows = [row | {"quoted": False, "source": None, "remark": None} for row in measured]
        keys = ["tracker", "sequences", *(metric.name for metric in board.scorer.metrics)]
        rows += [
            dict.fromkeys(rows[0] if rows else keys)
            | {"tracker": quote.tracker, "sequences": board.dataset.benchmark.size, **quote.metrics}
            | {"complete": True, "ranked": not why_not_ranked(board, quote), "synthetic": False}
            | {"quoted": quote.source != SERVER, "source": quote.source}
            | {"remark": quote.remark or None}
            for quote in quotes
        ]
        metric = board.primary_metric

        def order(row: Row) -> tuple[bool, bool, float]:
            is_apart = row["quoted"] and not row["ranked"]
            return not row["ranked"], is_apart, metric.rank_key(row[metric.name])

        return sorted(rows, key=order)


def source_notes(datasets: list[ScoreRows], mark: str) -> list[str]:
    """Say where the figures that were not measured are from. `mark` is what shows them."""
    rows = [row for one in datasets for row in one.rows]
    notes = []
    if sources := {row["source"] for row in rows if row.get("quoted")}:
        named = sorted(source for source in sources if not source.startswith("https://"))
        if len(named) > MOST_SOURCES:
            named = [f"{len(named)} sources"]
        if any(source.startswith("https://") for source in sources):
            named.append("the trackers' own papers and repositories")
        notes.append(f"Figures marked {mark} are not measured but quoted, from {'; '.join(named)}.")
    elif any(one.quotes is not None for one in datasets) and not any(o.offered for o in datasets):
        notes.append(
            f"No figures are quoted for {in_words([dataset_name(o.board) for o in datasets])}."
        )
    for one in datasets:
        served = [row["tracker"] for row in one.rows if row.get("source") == SERVER]
        if served and (one.board.entries or not one.board.dataset.benchmark.is_scored_by_server):
            notes.append(f"{in_words(served)} on {dataset_name(one.board)}: scored by its server.")
    return notes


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
