"""Arrange standings as tables: across trackers, across datasets, and by part."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from trackbench.errors import TrackbenchError
from trackbench.report.leaderboard import budget_text, marked
from trackbench.report.standings import Row, Standings, all_rows
from trackbench.report.tables.layouts import render
from trackbench.report.tables.model import Cell, Column, Table, bracketed, placed, plain_column

SCORES = {
    "ao": "AO",
    "sr50": "SR 0.50",
    "sr75": "SR 0.75",
    "auc": "AUC",
    "precision": "Precision",
    "normalised_precision": "Norm. precision",
    "eao": "EAO",
    "accuracy": "Accuracy",
    "failures": "Failures",
    "weighted_accuracy": "Weighted acc.",
    "weighted_failures": "Weighted fail.",
    "robustness": "Robustness",
}
HEADINGS = {
    "sequences": "Sequences",
    "frames": "Frames",
    **SCORES,
    "fps": "FPS",
    "latency_p50_ms": "p50 ms",
    "latency_p95_ms": "p95 ms",
    "batched_fps": "Batched FPS",
    "budget_ms": "Budget",
    "dropped_frames": "Dropped",
    "unanswered_frames": "Unanswered",
}
PAPER_HEADINGS = {"weighted_accuracy": "Overlap", "weighted_failures": "Failures"}
LOWER_IS_BETTER = ("failures", "weighted_failures")


def render_scores(standings: list[Standings], style: str, keys: Sequence[str] = ()) -> str:
    """`style` is table, json, csv, markdown or latex. `keys` picks the figures to show."""
    rows = all_rows(standings)
    offered = [key for key in HEADINGS if key in rows[0]]
    if unknown := [key for key in keys if key not in offered]:
        raise TrackbenchError(f"no column {unknown[0]!r} here; choose from {', '.join(offered)}")
    unwanted = set(offered).difference(keys or offered)
    rows = [{k: v for k, v in row.items() if k.split("_ci_")[0] not in unwanted} for row in rows]
    return render(score_tables(standings, keys), rows, style)


def score_tables(standings: list[Standings], keys: Sequence[str] = ()) -> Iterator[Table]:
    if standings[0].by:
        for one in standings:
            yield from _by_part(one, str(one.by), keys)
    elif len(standings) == 1:
        yield _across_trackers(standings[0], keys)
    else:
        yield _across_datasets(standings, keys)


def _across_trackers(standings: Standings, keys: Sequence[str]) -> Table:
    rows = standings.rows
    keys = _among(keys, standings) or _usual_keys(standings)
    columns = [plain_column("Tracker", map(_name, rows)), *_columns(rows, keys)]
    unranked = next((i for i, row in enumerate(rows) if not row.get("ranked", True)), None)
    return Table(standings.board.title, columns, _footnotes(standings, keys), unranked)


def _across_datasets(standings: list[Standings], keys: Sequence[str]) -> Table:
    """A group of columns for each dataset. Its first decides the order of the rows."""
    found = [{_name(row | {"complete": True}): row for row in one.rows} for one in standings]
    names = list(dict.fromkeys(name for rows in found for name in rows))
    columns, footnotes = [plain_column("Tracker", names)], []
    for one, rows in zip(standings, found, strict=True):
        shown = _among(keys or [key for key in _usual_keys(one) if key in SCORES], one)
        for column in _columns([rows.get(name, {}) for name in names], shown, star=True):
            columns.append(replace(column, group=one.board.dataset.name))
        footnotes += _footnotes(one, shown)
    if not all(row["complete"] for one in standings for row in one.rows):
        footnotes.append("A figure with * lacks some of the sequences, and is not ranked.")
    title = "; ".join(one.board.title for one in standings)
    return Table(title, columns, list(dict.fromkeys(footnotes)))


def _by_part(standings: Standings, by: str, keys: Sequence[str]) -> Iterator[Table]:
    """For one tracker, a column per score. For several, a table per score."""
    board, rows = standings.board, standings.rows
    usual = _usual_keys(standings)
    if by == "sequence" and board.experiment.resets:
        usual = ["accuracy", "failures"]  # One sequence seldom spans EAO's interval.
    if len(board.entries) == 1:
        unranked = [row | {"ranked": False} for row in rows]
        columns = _columns(unranked, _among(keys, standings) or usual)
        names = plain_column(by.title(), (row[by] for row in rows))
        yield Table(f"{board.title}: {board.entries[0].name}", [names, *columns])
        return
    found = {(row["tracker"], row[by]): row for row in rows}
    counts = {row[by]: row["sequences"] for row in sorted(rows, key=lambda row: row["sequences"])}
    parts, trackers = sorted(counts), [entry.name for entry in board.entries]
    for key in _among(keys or [key for key in usual if key in SCORES], standings):
        title = f"{board.title}: {HEADINGS[key]} by {by}"
        grid = [
            _cells([found.get((entry.label, part), {}) for entry in board.entries], key)
            for part in parts
        ]
        if by == "sequence":  # There are too many of them for columns.
            columns = list(map(Column, trackers, map(list, zip(*grid, strict=True))))
            yield Table(title, [plain_column("Sequence", parts), *columns])
        else:
            sizes = ", ".join(f"{part} {counts[part]}" for part in parts)
            columns = [plain_column("Tracker", trackers), *map(Column, parts, grid)]
            yield Table(title, columns, [f"Sequences: {sizes}."])


def _usual_keys(standings: Standings) -> list[str]:
    """Beside quoted figures, their paper's columns. Otherwise all that say something."""
    if standings.quotes:
        fullest = max(standings.quotes, key=lambda quote: len(quote.metrics))
        return list(fullest.metrics)
    rows, idle = standings.rows, {"robustness"}
    if standings.board.experiment.budget_ms is None:
        idle.add("dropped_frames")
    if not any(row.get("unanswered_frames") for row in rows):
        idle.add("unanswered_frames")
    known = (key for key in HEADINGS if any(row.get(key) is not None for row in rows))
    return [key for key in known if key not in idle]


def _among(keys: Sequence[str], standings: Standings) -> list[str]:
    return [key for key in keys if key in standings.rows[0]]


def _paper_headings(keys: Sequence[str]) -> dict[str, str]:
    """The papers' names for the weighted figures, unless the pooled ones stand beside them."""
    if {"accuracy", "failures"}.intersection(keys):
        return {}
    return {key: heading for key, heading in PAPER_HEADINGS.items() if key in keys}


def _footnotes(standings: Standings, keys: Sequence[str]) -> list[str]:
    renamed = " and ".join(_paper_headings(keys).values())
    meaning = f"{renamed}: weighted by tag, as in VOT's reports."
    return [meaning] * bool(renamed) + standings.footnotes


def _name(row: Row) -> str:
    return marked(row["tracker"], row["complete"]) + " (quoted)" * bool(row.get("quoted"))


def _columns(rows: list[Row], keys: Sequence[str], star: bool = False) -> list[Column]:
    headings = HEADINGS | _paper_headings(keys)
    return [Column(headings[key], _cells(rows, key, star)) for key in keys]


def _cells(rows: list[Row], key: str, star: bool = False) -> list[Cell]:
    """One figure of rival trackers. Speeds get no places, since machines differ."""
    cells = [
        Cell(
            budget_text(row.get(key)) if key == "budget_ms" else row.get(key),
            bracketed(row.get(f"{key}_ci_low"), row.get(f"{key}_ci_high"))
            + "*" * (star and not row.get("complete", True)),
            is_ranked=key in SCORES and bool(row.get("ranked", row.get("complete"))),
        )
        for row in rows
    ]
    return placed(cells, lower_is_better=key in LOWER_IS_BETTER)
