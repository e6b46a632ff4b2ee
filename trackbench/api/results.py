"""Score and compare stored results, ours or another toolkit's."""

from collections.abc import Iterable
from typing import TYPE_CHECKING, Unpack

from trackbench.api.arguments import Stored, data_frame, deliver, listed, selection_of
from trackbench.evaluation.comparison import compare_labels
from trackbench.evaluation.diagnostics import Diagnostics
from trackbench.evaluation.selection import Selection
from trackbench.report.rows import ScoreRows, all_rows
from trackbench.report.tables.comparison import comparison_tables
from trackbench.report.tables.formats import render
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
    diagnostics: Diagnostics | None = None,
    **stored: Unpack[Stored],
) -> "DataFrame":
    """Score stored results, as `trackbench score` does.

    Args:
        dataset: One dataset's name, or several.
        trackers: The labels to score. By default, all.
        by: `sequence`, `attribute` or `tag`, for a row for each of them.
        published: Add figures quoted from papers.
        intervals: Add 95% bootstrap intervals.
        seed: For the intervals.
        diagnostics: Collects faults and notes, which are otherwise raised and warned of.
        **stored: Where the results are and how to score them: `results` and `data`, the two
            roots; `experiment`; `sequences`; `like`, a benchmark whose rules to borrow; and
            `overlap`, which for VOT's experiments is `raster` or `exact`.

    Returns:
        A row for each tracker, with the best first. `attrs["title"]` says what was scored.

    Example:
        >>> import trackbench
        >>> _ = trackbench.run("static", "demo")
        >>> score("demo", trackers=["static"])[["tracker", "sequences"]]
          tracker  sequences
        0  static          6
    """
    found = _score_rows(selection_of(trackers, **stored), dataset, by, published, intervals, seed)
    deliver(diagnostics, *(one.board.diagnostics for one in found))
    return data_frame(all_rows(found), title="; ".join(one.board.title for one in found))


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
    diagnostics: Diagnostics | None = None,
    **stored: Unpack[Stored],
) -> str:
    """Return the text that `trackbench score` prints.

    Args:
        format: `table`, `json`, `csv`, `markdown` or `latex`.
        columns: Only these figures, by their keys in JSON.
        dataset, trackers, by, published, intervals, seed, diagnostics, **stored: As for `score`.

    Example:
        >>> import trackbench
        >>> _ = trackbench.run("static", "demo")
        >>> print(table("demo", trackers=["static"], columns=["sequences"]))
        demo (synthetic), ope, 6 sequences, plain rules
        Tracker  Sequences
        ──────────────────
        static           6
    """
    found = _score_rows(selection_of(trackers, **stored), dataset, by, published, intervals, seed)
    text = render_scores(found, format, listed(columns))
    deliver(diagnostics, *(one.board.diagnostics for one in found))
    return text


def compare(
    dataset: str,
    a: str,
    b: str,
    *,
    metric: str | None = None,
    seed: int = 0,
    diagnostics: Diagnostics | None = None,
    **stored: Unpack[Stored],
) -> "DataFrame":
    """Test whether two labels differ, and on which sequences, as `trackbench compare` does.

    Args:
        a: One label.
        b: The other. Differences are a − b.
        metric: The one to explain by sequence. By default, the one that trackers rank by.
        dataset, seed, diagnostics, **stored: As for `score`.

    Returns:
        A row for each metric, and then one for each sequence. `attrs["verdict"]` has the finding.

    Example:
        >>> import trackbench
        >>> for label in ("static", "again"):
        ...     _ = trackbench.run("static", "demo", name=label)
        >>> compare("demo", "static", "again")["p_value"][0].item()
        1.0
    """
    found = compare_labels(selection_of((), **stored), dataset, (a, b), metric, seed)
    deliver(diagnostics, found.board.diagnostics)
    return data_frame(found.rows, title=found.board.title, verdict=found.verdict)


def comparison_text(
    dataset: str,
    a: str,
    b: str,
    *,
    format: str,
    top: int,
    metric: str | None,
    seed: int,
    diagnostics: Diagnostics,
    **stored: Unpack[Stored],
) -> str:
    """Return what `compare` finds as text, with the `top` sequences that matter most."""
    found = compare_labels(selection_of((), **stored), dataset, (a, b), metric, seed)
    deliver(diagnostics, found.board.diagnostics)
    return render(comparison_tables(found, top), found.rows, format)


def _score_rows(
    selection: Selection,
    dataset: str | Iterable[str],
    by: str | None,
    published: bool,
    intervals: bool,
    seed: int,
) -> list[ScoreRows]:
    boards = selection.leaderboards(listed(dataset), is_detailed=bool(by or intervals))
    return [ScoreRows(board, by, published, intervals, seed) for board in boards]
