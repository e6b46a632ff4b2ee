"""Score and compare stored results, ours or another toolkit's."""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Unpack

from trackbench.api.arguments import Stored, data_frame, deliver, listed, selection_of
from trackbench.evaluation.comparison import compare_labels
from trackbench.evaluation.diagnostics import Diagnostics
from trackbench.report.gathering import Wanted, gather
from trackbench.report.tables.comparison import comparison_tables
from trackbench.report.tables.formats import render
from trackbench.report.tables.options import TableOptions
from trackbench.report.tables.scores import render_scores, rows_for_programs

if TYPE_CHECKING:
    from pandas import DataFrame


def score(
    dataset: str | Iterable[str],
    *,
    trackers: Iterable[str] = (),
    by: str | None = None,
    published: bool = False,
    quote: Iterable[str] = (),
    extra: str | Path | None = None,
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
        quote: Add only these of them: trackers' names, with `*` for any text, or years.
        extra: A CSV file with further rows, servers' scores, and columns such as the venue.
        intervals: Add 95% bootstrap intervals.
        seed: For the intervals.
        diagnostics: Collects faults and notes, which are otherwise raised and warned of.
        **stored: Where the results are and how to score them: `results` and `data`, the two
            roots; `experiment`; `sequences`; `like`, a benchmark whose rules to borrow;
            `convention`, such as `pytracking`; and `overlap`, which for VOT's experiments is
            `raster` or `exact`.

    Returns:
        A row for each tracker, with the best first. `attrs["title"]` says what was scored.

    Example:
        >>> import trackbench
        >>> _ = trackbench.run("static", "demo")
        >>> score("demo", trackers=["static"])[["tracker", "sequences"]]
          tracker  sequences
        0  static          6
    """
    wanted = Wanted(by, intervals, seed, published, listed(quote), extra)
    found, details = gather(selection_of(trackers, **stored), listed(dataset), wanted)
    rows = rows_for_programs(found, TableOptions(details=details))
    deliver(diagnostics, *(one.board.diagnostics for one in found))
    titles = (one.board.title if one.board.entries else one.board.dataset.name for one in found)
    return data_frame(rows, title="; ".join(titles))


def table(
    dataset: str | Iterable[str],
    format: str = "table",
    *,
    trackers: Iterable[str] = (),
    columns: Iterable[str] = (),
    by: str | None = None,
    published: bool = False,
    quote: Iterable[str] = (),
    extra: str | Path | None = None,
    ours: Iterable[str] = (),
    rename: Mapping[str, str] | None = None,
    top: int | None = None,
    percent: bool = False,
    caption: str | None = None,
    label: str | None = None,
    intervals: bool = False,
    seed: int = 0,
    diagnostics: Diagnostics | None = None,
    **stored: Unpack[Stored],
) -> str:
    """Return the text that `trackbench score` prints.

    Args:
        format: `table`, `json`, `csv`, `markdown` or `latex`.
        columns: Only these figures, by their keys in JSON.
        ours: The labels to mark as the authors' own.
        rename: What to call trackers.
        top: Keep only so many of the first rows, and ours.
        percent: Give shares as percentages.
        caption: In place of the title, which becomes a footnote.
        label: The table's name for references in LaTeX.
        dataset, trackers, by, published, quote, extra, intervals, seed, diagnostics, **stored: As
            for `score`.

    Example:
        >>> import trackbench
        >>> _ = trackbench.run("static", "demo")
        >>> print(table("demo", trackers=["static"], columns=["sequences"]))
        demo (synthetic), ope, 6 sequences, plain rules
        Tracker  Sequences
        ──────────────────
        static           6
    """
    options = TableOptions(
        listed(columns), top, listed(ours), rename or {}, {}, percent, caption, label
    )
    wanted = Wanted(by, intervals, seed, published, listed(quote), extra)
    found, details = gather(selection_of(trackers, **stored), listed(dataset), wanted)
    text = render_scores(found, format, replace(options, details=details))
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
    options = TableOptions(has_proper_names=format != "table")
    return render(comparison_tables(found, top, options), found.rows, format)
