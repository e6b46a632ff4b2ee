"""Tables, plots and reports of stored results, ours or another toolkit's."""

from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Unpack

from trackbench.api.conventions import Stored, finish, frame_of, listed, selection_of
from trackbench.report import comparison
from trackbench.report.standings import all_rows
from trackbench.report.tables.scores import render_scores

if TYPE_CHECKING:
    from pandas import DataFrame


def score(
    dataset: str | Iterable[str],
    *,
    trackers: Iterable[str] = (),
    by: str | None = None,
    published: bool = False,
    intervals: bool = False,
    seed: int = 0,
    **stored: Unpack[Stored],
) -> "DataFrame":
    """As `trackbench score`, on one dataset or several, with the best first."""
    selection = selection_of(trackers, **stored)
    standings = selection.standings(listed(dataset), by, published, intervals, seed)
    finish(*(one.board for one in standings))
    return frame_of(all_rows(standings), title="; ".join(one.board.title for one in standings))


def table(
    dataset: str | Iterable[str],
    format: str = "table",
    *,
    trackers: Iterable[str] = (),
    columns: Iterable[str] = (),
    by: str | None = None,
    published: bool = False,
    intervals: bool = False,
    seed: int = 0,
    **stored: Unpack[Stored],
) -> str:
    """The text that `trackbench score` prints: a table, json, csv, markdown or latex."""
    selection = selection_of(trackers, **stored)
    standings = selection.standings(listed(dataset), by, published, intervals, seed)
    finish(*(one.board for one in standings))
    return render_scores(standings, format, listed(columns))


def compare(
    dataset: str,
    a: str,
    b: str,
    *,
    metric: str | None = None,
    seed: int = 0,
    **stored: Unpack[Stored],
) -> "DataFrame":
    """As `trackbench compare`: a row for each metric, and then one for each sequence."""
    found = comparison.compare(selection_of((), **stored), dataset, (a, b), metric, seed)
    finish(found.board)
    return frame_of(found.rows, title=found.board.title, verdict=found.verdict)


def plot(
    dataset: str,
    out: str | Path = "plots",
    *,
    trackers: Iterable[str] = (),
    formats: Iterable[str] = ("png", "pdf", "svg"),
    budget_ms: float | None = None,
    seed: int = 0,
    jobs: int = 1,
    **stored: Unpack[Stored],
) -> list[Path]:
    """As `trackbench plot`, in up to `jobs` processes. Returns the files."""
    from trackbench.report.plots.gallery import Gallery

    selection = selection_of(trackers, **stored)
    board = selection.board(selection.dataset(dataset))
    paths = Gallery(board, selection, budget_ms, seed, jobs).save(Path(out), listed(formats))
    finish(board)
    return paths


def write_report(
    dataset: str,
    out: str | Path = "report.html",
    *,
    trackers: Iterable[str] = (),
    published: bool = False,
    thumbnails: int = 3,
    budget_ms: float | None = None,
    seed: int = 0,
    **stored: Unpack[Stored],
) -> Path:
    """As `trackbench report`. Returns the file."""
    from trackbench.report.page import document

    contents = document.Contents(published, thumbnails, budget_ms, seed)
    finish(document.write_report(selection_of(trackers, **stored), dataset, Path(out), contents))
    return Path(out)
