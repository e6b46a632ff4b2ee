"""Arrange rows of scores as tables: across trackers, across datasets, and by part."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from trackbench.errors import TrackbenchError
from trackbench.evaluation.entry import marked
from trackbench.evaluation.leaderboard import budget_text
from trackbench.report.rows import Row, ScoreRows, all_rows
from trackbench.report.tables.formats import render
from trackbench.report.tables.model import Cell, Column, Table, bracketed, placed, plain_column
from trackbench.scoring.declarations import Metric

STAR_NOTE = "A figure with * lacks some of the sequences or was disturbed, and is not ranked."


def render_scores(datasets: list[ScoreRows], style: str, keys: Sequence[str] = ()) -> str:
    """Return scores as a table, json, csv, markdown or latex. `keys` picks the figures to show."""
    offered = list(dict.fromkeys(name for one in datasets for name in one.metrics))
    if unknown := [key for key in keys if key not in offered]:
        raise TrackbenchError(f"no column {unknown[0]!r} here; choose from {', '.join(offered)}")
    unwanted = set(offered).difference(keys or offered)
    rows = [
        {key: value for key, value in row.items() if key.split("_ci_")[0] not in unwanted}
        for row in all_rows(datasets)
    ]
    return render(score_tables(datasets, keys), rows, style)


def score_tables(datasets: list[ScoreRows], keys: Sequence[str] = ()) -> Iterator[Table]:
    if datasets[0].by:
        for one in datasets:
            yield from _by_part(one, str(one.by), keys)
    elif len(datasets) == 1:
        yield _across_trackers(datasets[0], keys)
    else:
        yield _across_datasets(datasets, keys)


def _across_trackers(scores: ScoreRows, keys: Sequence[str]) -> Table:
    rows, metrics = scores.rows, _chosen(scores, keys)
    columns = [plain_column("Tracker", map(_name, rows)), *_columns(rows, metrics)]
    unranked = next((i for i, row in enumerate(rows) if not row["ranked"]), None)
    return Table(scores.board.title, columns, _footnotes(scores, metrics), unranked)


def _across_datasets(datasets: list[ScoreRows], keys: Sequence[str]) -> Table:
    """Give each dataset a group of columns. The first decides the order of the rows."""
    unmarked = {"complete": True, "disturbed_sequences": 0}  # Here a star marks those figures.
    found = [{_name(row | unmarked): row for row in one.rows} for one in datasets]
    names = list(dict.fromkeys(name for rows in found for name in rows))
    columns, footnotes = [plain_column("Tracker", names)], []
    for one, rows in zip(datasets, found, strict=True):
        metrics = _chosen(one, keys, only_scores=True)
        for column in _columns([rows.get(name, {}) for name in names], metrics, has_stars=True):
            columns.append(replace(column, group=one.board.dataset.name))
        footnotes += _footnotes(one, metrics)
    if not all(entry.is_ranked for one in datasets for entry in one.board.entries):
        footnotes.append(STAR_NOTE)
    title = "; ".join(one.board.title for one in datasets)
    return Table(title, columns, list(dict.fromkeys(footnotes)))


def _by_part(scores: ScoreRows, by: str, keys: Sequence[str]) -> Iterator[Table]:
    """Give one tracker a column per score, and several a table per score."""
    board, rows, footnotes = scores.board, scores.rows, scores.footnotes
    metrics = _chosen(scores, keys, only_scores=len(board.entries) > 1)
    if by == "sequence" and not keys:
        metrics = [one for one in metrics if one.is_per_sequence and one.is_score] or metrics
    if len(board.entries) == 1:
        columns = _columns([row | {"ranked": False} for row in rows], metrics)
        names = plain_column(by.title(), (row[by] for row in rows))
        yield Table(f"{board.title}: {board.entries[0].name}", [names, *columns], footnotes)
        return
    found = {(row["tracker"], row[by]): row for row in rows}
    counts = {row[by]: row["sequences"] for row in sorted(rows, key=lambda row: row["sequences"])}
    parts, trackers = sorted(counts), [entry.name for entry in board.entries]
    for metric in metrics:
        title = f"{board.title}: {metric.heading} by {by}"
        grid = [
            _cells([found.get((entry.label, part), {}) for entry in board.entries], metric)
            for part in parts
        ]
        if by == "sequence":  # There are too many of them for columns.
            columns = list(map(Column, trackers, map(list, zip(*grid, strict=True))))
            yield Table(title, [plain_column("Sequence", parts), *columns], footnotes)
        else:
            sizes = ", ".join(f"{part} {counts[part]}" for part in parts)
            columns = [plain_column("Tracker", trackers), *map(Column, parts, grid)]
            yield Table(title, columns, [f"Sequences: {sizes}.", *footnotes])


def _chosen(scores: ScoreRows, keys: Sequence[str], only_scores: bool = False) -> list[Metric]:
    """Return those of the figures asked for that the rows have, or else the usual ones."""
    if keys:
        return [scores.metrics[key] for key in keys if key in scores.metrics]
    return [metric for metric in _usual(scores) if metric.is_score or not only_scores]


def _usual(scores: ScoreRows) -> list[Metric]:
    """Return, beside quoted figures, their paper's columns; otherwise all that say something."""
    if scores.quotes:
        fullest = max(scores.quotes, key=lambda quote: len(quote.metrics))
        return [scores.metrics[name] for name in fullest.metrics]
    rows, idle = scores.rows, set()
    if not scores.board.experiment.is_real_time:
        idle.add("dropped_frames")
    if not any(row.get("unanswered_frames") for row in rows):
        idle.add("unanswered_frames")
    return [
        metric
        for name, metric in scores.metrics.items()
        if metric.is_usual and name not in idle and any(row[name] is not None for row in rows)
    ]


def _with_paper_headings(metrics: list[Metric]) -> list[Metric]:
    """Return the metrics that go by the papers' headings, unless one could be taken for another."""
    renamed, names = [one for one in metrics if one.paper_heading], {one.name for one in metrics}
    return [] if any(one.variant_of in names for one in renamed) else renamed


def _footnotes(scores: ScoreRows, metrics: list[Metric]) -> list[str]:
    meanings: dict[str, list[str]] = {}
    for metric in _with_paper_headings(metrics):
        meanings.setdefault(metric.meaning, []).append(str(metric.paper_heading))
    notes = [f"{' and '.join(headings)}: {meaning}." for meaning, headings in meanings.items()]
    return notes + scores.footnotes


def _name(row: Row) -> str:
    if row.get("quoted"):
        return f"{row['tracker']} (quoted)"
    is_disturbed, used_language = (
        bool(row.get(k)) for k in ("disturbed_sequences", "used_language")
    )
    return marked(row["tracker"], row["complete"], is_disturbed, used_language)


def _columns(rows: list[Row], metrics: list[Metric], has_stars: bool = False) -> list[Column]:
    renamed = {metric: metric.paper_heading for metric in _with_paper_headings(metrics)}
    return [
        Column(renamed.get(metric) or metric.heading, _cells(rows, metric, has_stars))
        for metric in metrics
    ]


def _cells(rows: list[Row], metric: Metric, has_stars: bool = False) -> list[Cell]:
    """Return one figure of rival trackers. Speeds get no places, since machines differ."""
    cells, name = [], metric.name
    for row in rows:
        suffix = bracketed(row.get(f"{name}_ci_low"), row.get(f"{name}_ci_high"))
        if has_stars and row and not (row["ranked"] or row.get("quoted")):
            suffix += "*"
        value = budget_text(row.get(name)) if name == "budget_ms" else row.get(name)
        cells.append(Cell(value, suffix, is_ranked=metric.is_score and bool(row.get("ranked"))))
    return placed(cells, lower_is_better=metric.lower_is_better)
