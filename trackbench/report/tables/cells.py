"""Turn rows of scores into columns: which figures to show, and how to write names and figures."""

from dataclasses import replace

from trackbench.core.names import spelling
from trackbench.evaluation.entry import marked
from trackbench.evaluation.leaderboard import Leaderboard, budget_text
from trackbench.report.rows import Row, ScoreRows
from trackbench.report.tables.model import Cell, Column, placed
from trackbench.report.tables.options import TableOptions
from trackbench.report.wording import caption, figure_text
from trackbench.scoring.declarations import Metric


def title_of(board: Leaderboard, options: TableOptions) -> str:
    return caption(board) if options.has_proper_names or not board.entries else board.title


def chosen_metrics(scores: ScoreRows, options: TableOptions) -> list[Metric]:
    """Return those of the figures asked for that the rows have, or else all that say something."""
    if options.columns:
        return [scores.metrics[key] for key in options.columns if key in scores.metrics]
    rows, idle = scores.rows, set()
    if scores.offered or not scores.board.entries:
        return paper_metrics(scores)
    if not scores.board.experiment.is_real_time:
        idle.add("dropped_frames")
    if not any(row.get("unanswered_frames") for row in rows):
        idle.add("unanswered_frames")
    return [
        metric
        for name, metric in scores.metrics.items()
        if metric.is_usual and name not in idle and any(row[name] is not None for row in rows)
    ]


def paper_metrics(scores: ScoreRows) -> list[Metric]:
    """Return the benchmark's usual scores, and any others that are quoted."""
    board, known = scores.board, scores.metrics
    by_fullness = sorted(scores.offered, key=lambda quote: -len(quote.metrics))
    quoted = [known[name] for quote in by_fullness for name in quote.metrics if name in known]
    usual = [metric for metric in known.values() if metric.is_usual and metric.is_score]
    if board.experiment.name == board.dataset.benchmark.experiment:
        usual = [known[name] for name in board.dataset.benchmark.usual_metrics] or usual
    if any(metric.paper_heading for metric in quoted):  # They take the place of the usual ones.
        usual = []
    return list(dict.fromkeys(usual + quoted))


def name_cell(row: Row, options: TableOptions, quoted_mark: str = " (quoted)") -> Cell:
    """Return a row's tracker, with what sets it apart."""
    label = row["tracker"]
    name = options.names.get(label, label)
    if row.get("quoted"):
        return Cell(name + quoted_mark)
    flags = (bool(row.get(key)) for key in ("disturbed_sequences", "used_language"))
    name, is_ours = marked(name, row["complete"], *flags), label in options.ours
    return Cell(f"{name} (ours)" if is_ours else name, is_bold=is_ours, tracker=label)


def detail_columns(trackers: list[str], options: TableOptions) -> list[Column]:
    """Return the user's further columns, such as the venue."""
    columns = []
    for heading in options.details:
        texts = [detail(heading, tracker, options) for tracker in trackers]
        is_text = not all(text[0].isdigit() for text in texts if text)
        columns.append(Column(heading, list(map(Cell, texts)), is_text=is_text))
    return columns


def detail(heading: str, tracker: str, options: TableOptions) -> str | None:
    return options.details[heading].get(spelling(tracker))


def figure_columns(
    rows: list[Row], metrics: list[Metric], options: TableOptions, is_short: bool = False
) -> list[Column]:
    renamed, columns = _with_paper_headings(metrics, options), []
    for metric in metrics:
        heading = (metric.short_heading if is_short else None) or metric.heading
        if metric in renamed:
            heading = str(metric.paper_heading)
        cells = figure_cells(rows, with_decimals(metric, rows), options)
        columns.append(Column(heading, cells, meaning=metric.description))
    return columns


def with_decimals(metric: Metric, rows: list[Row]) -> Metric:
    """Return a metric that has no decimals if it counts something, and all counts are whole."""
    is_whole = all(float(row.get(metric.name) or 0).is_integer() for row in rows)
    return replace(metric, decimals=0) if is_whole and not metric.is_share else metric


def figure_cells(rows: list[Row], metric: Metric, options: TableOptions) -> list[Cell]:
    """Return one figure of rival trackers. Speeds get no places, since machines differ."""
    name, cells = metric.name, []
    for row in rows:
        ends = row.get(name), row.get(f"{name}_ci_low"), row.get(f"{name}_ci_high")
        text, low, high = (
            None if end is None else figure_text(end, metric, options.is_percent) for end in ends
        )
        if name == "budget_ms" and row and not row.get("source"):
            text = budget_text(row.get(name))
        is_rival = text and metric.is_score and row.get("ranked")
        merit = -metric.rank_key(float(text)) if text and is_rival else None
        cells.append(Cell(ends[0], f" [{low}, {high}]" if low else "", text, merit))
    return placed(cells)


def footnotes_of(scores: ScoreRows, metrics: list[Metric], options: TableOptions) -> list[str]:
    meanings: dict[str, list[str]] = {}
    for metric in _with_paper_headings(metrics, options):
        meanings.setdefault(metric.meaning, []).append(str(metric.paper_heading))
    notes = [f"{' and '.join(headings)}: {meaning}." for meaning, headings in meanings.items()]
    return notes + scores.footnotes


def _with_paper_headings(metrics: list[Metric], options: TableOptions) -> list[Metric]:
    """Return the metrics that go by the papers' headings, unless one could be taken for another."""
    renamed, names = [one for one in metrics if one.paper_heading], {one.name for one in metrics}
    is_confusing = any(one.variant_of in names for one in renamed)
    return renamed if options.has_paper_headings and not is_confusing else []
