"""Read the user's CSV of quoted rows, server scores and further columns."""

import csv
import io
import re
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path

from trackbench.catalogue.benchmarks import BENCHMARKS
from trackbench.core.names import spelling
from trackbench.core.text_files import read_short_lines
from trackbench.core.untidy_text import bad_line
from trackbench.errors import TrackbenchError
from trackbench.evaluation.leaderboard import Leaderboard
from trackbench.report.published import SERVER, Quote
from trackbench.scoring.declarations import Metric

NAME_HEADINGS = ("tracker", "method", "name")
BLANKS = ("", "-", "--", "–", "—", "n/a", "na", "nan")
FIGURE = re.compile(r"(\d+(?:[.,]\d*)?|[.,]\d+)\s*(%?)")
MOST_ROWS, MOST_COLUMNS, MOST_WORDS = 2000, 200, 8


@dataclass(frozen=True)
class ExtraFile:
    """A table with a row for each tracker.

    A column headed like `lasot auc` has figures, `source` says where a row's are from, and any
    other has text to show beside the tracker's name.

    Attributes:
        lines: Each tracker's line number.
        columns: By heading, the cells that are not blank, by tracker.
    """

    path: Path = Path()
    lines: Mapping[str, int] = field(default_factory=dict)
    columns: Mapping[str, Mapping[str, str]] = field(default_factory=dict)
    sources: Mapping[str, str] = field(default_factory=dict)

    def has_figures(self, dataset: str) -> bool:
        return any(self.columns[one] for one in self._headings_of(dataset))

    def details(self, boards: list[Leaderboard]) -> dict[str, Mapping[str, str]]:
        """Return the columns that hold no benchmark's figures, by the `spelling` of trackers."""
        datasets = {*BENCHMARKS, *(board.dataset.name for board in boards)}
        figures = {heading for name in datasets for heading in self._headings_of(name)}
        scores = [one for board in boards for one in board.scorer.metrics if one.is_score]
        for heading in self.columns.keys() - figures:
            if _metric_named(_words(heading)[-1], scores):
                example = f"{boards[0].dataset.name} {boards[0].primary_metric.name}"
                raise TrackbenchError(
                    f"{self.path}: the column {heading!r} names no known dataset; head it like "
                    f"{example!r}"
                )
        return {
            heading: {spelling(tracker): text for tracker, text in cells.items()}
            for heading, cells in self.columns.items()
            if heading not in figures
        }

    def quotes(self, board: Leaderboard, labels: Collection[str]) -> list[Quote]:
        """Return the figures for a leaderboard. `labels` are the user's own trackers."""
        found: dict[str, dict[str, float]] = {}
        for heading, words in self._headings_of(board.dataset.name).items():
            if not (metric := _metric_named(words, board.scorer.metrics)):
                names = ", ".join(one.name for one in board.scorer.metrics)
                raise TrackbenchError(f"{self.path}: {heading!r} has no metric of these: {names}")
            for tracker, value in self._figures(heading, metric).items():
                if found.setdefault(tracker, {}).setdefault(metric.name, value) != value:
                    raise bad_line(self.path, self.lines[tracker], f"{heading} is given twice")
        own, measured = {spelling(one): one for one in labels}, {e.label for e in board.entries}
        quotes = []
        for tracker, figures in found.items():
            source = self.sources.get(tracker, "")
            label = tracker if tracker in labels else own.get(spelling(tracker))
            is_server = source.lower() == SERVER or bool(
                label and not source and board.dataset.benchmark.is_scored_by_server
            )
            is_own = bool(label or is_server) and label not in measured
            source = SERVER if is_server and is_own else source or self.path.name
            quotes.append(Quote(label or tracker, figures, source, is_own=is_own))
        return quotes

    def _headings_of(self, dataset: str) -> dict[str, str]:
        """Return the headings that begin with a dataset's name or title, with the rest of each."""
        title = BENCHMARKS[dataset].title if dataset in BENCHMARKS else dataset
        names, found = {spelling(dataset), spelling(title)}, {}
        for heading in self.columns:
            words = _words(heading)
            for count in range(len(words) - 1, 0, -1):  # `lasot ext auc` is not LaSOT's.
                start = spelling(" ".join(words[:count]))
                if start in names:
                    found[heading] = " ".join(words[count:])
                if start in names or start in _benchmark_spellings():
                    break
        return found

    def _figures(self, heading: str, metric: Metric) -> dict[str, float]:
        """Read a column. Its shares are percentages if they say so, or if all are above 1."""
        values, bare = {}, {}
        for tracker, text in self.columns[heading].items():
            if not (match := FIGURE.fullmatch(text)):
                raise bad_line(self.path, self.lines[tracker], f"{text!r} is no {heading}")
            values[tracker] = float(match[1].replace(",", "."))
            if not (match[2] or "%" in heading):
                bare[tracker] = values[tracker]
        if not metric.is_share:
            return values
        for tracker, value in values.items():
            if value > 100:
                raise bad_line(
                    self.path, self.lines[tracker], f"{value:g} is too high for {heading}"
                )
            if tracker in bare and value <= 1 < max(bare.values()):
                cause = f"{heading} has {value:g} beside {max(bare.values()):g}"
                advice = "give all as percentages or all from 0 to 1, or write %"
                raise bad_line(self.path, self.lines[tracker], f"{cause}; {advice}")
        return {
            tracker: value if tracker in bare and value <= 1 else round(value / 100, 10)
            for tracker, value in values.items()
        }


def read_extra(path: Path) -> ExtraFile:
    """Read the file as a spreadsheet or an editor saves it."""
    text = read_short_lines(path)
    if "\ufffd" in text:
        raise TrackbenchError(f"{path} is not UTF-8 text; save it as CSV UTF-8")
    (header_line, headings), *rows = _rows(path, text)
    at = next(at for at, heading in enumerate(headings) if heading.lower() in NAME_HEADINGS)
    named = [heading.lower() for heading in headings if heading]
    if len(named) > MOST_COLUMNS:
        raise TrackbenchError(f"{path} is past the limit of {MOST_COLUMNS} columns")
    if len(set(named)) < len(named):
        raise bad_line(path, header_line, "two columns have the same heading")
    lines: dict[str, int] = {}
    seen: dict[str, int] = {}
    columns: dict[str, dict[str, str]] = {heading: {} for heading in headings if heading}
    for line, cells in rows:
        if not (tracker := "".join(cells[at : at + 1])):
            raise bad_line(path, line, "the row names no tracker")
        if (first := seen.setdefault(spelling(tracker), line)) != line:
            raise bad_line(path, line, f"{tracker} has a row already, on line {first}")
        lines[tracker] = line
        if any(cells[len(headings) :]):
            raise bad_line(path, line, "there are more cells than headings; quote any with a comma")
        for heading, cell in zip(headings, cells, strict=False):
            if heading and cell.lower() not in BLANKS:
                columns[heading][tracker] = cell
    del columns[headings[at]]
    sources = next((columns.pop(one) for one in headings if one.lower() == "source"), {})
    return ExtraFile(path, lines, columns, sources)


def _rows(path: Path, text: str) -> list[tuple[int, list[str]]]:
    """Return the header and the rows after it, by line number. The header shows the separator."""
    for separator in ",;\t|":
        reader = csv.reader(io.StringIO(text), delimiter=separator, skipinitialspace=True)
        rows: list[tuple[int, list[str]]] = []
        try:
            for row in reader:
                cells = [" ".join(cell.split()) for cell in row]
                is_header = len(cells) > 1 and any(one.lower() in NAME_HEADINGS for one in cells)
                if any(cells) and (rows or is_header):
                    rows.append((reader.line_num, cells))
                if len(rows) > MOST_ROWS:
                    raise TrackbenchError(f"{path} is past the limit of {MOST_ROWS:,} rows")
        except csv.Error as error:
            raise bad_line(path, reader.line_num, str(error)) from None
        if rows:
            return rows
    raise TrackbenchError(f"{path} needs a header such as: tracker,Venue,got10k_test ao")


def _words(heading: str) -> list[str]:
    return re.split(r"[\s:/]+", re.sub(r"\s*\(?%\)?$", "", heading), maxsplit=MOST_WORDS)


@cache
def _benchmark_spellings() -> set[str]:
    return {spelling(word) for name, one in BENCHMARKS.items() for word in (name, one.title)}


def _metric_named(words: str, metrics: Collection[Metric]) -> Metric | None:
    """Find a metric by its key or, failing that, by a heading."""
    by_heading = {spelling(h): m for m in metrics for h in (m.short_heading, m.heading) if h}
    return (by_heading | {spelling(one.name): one for one in metrics}).get(spelling(words))
