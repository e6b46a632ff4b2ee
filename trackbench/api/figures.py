"""Plots and reports of stored results."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Unpack

from matplotlib.figure import Figure

from trackbench.api.arguments import Stored, deliver, listed, selection_of
from trackbench.catalogue.finding import data_root
from trackbench.core.atomic import replacing
from trackbench.core.sequence import Sequence
from trackbench.core.trajectory import Trajectory
from trackbench.errors import TrackbenchError
from trackbench.evaluation.diagnostics import Diagnostics
from trackbench.evaluation.leaderboard import Leaderboard
from trackbench.evaluation.selection import Selection
from trackbench.report.plots.figure import figure_of
from trackbench.report.plots.gallery import Gallery
from trackbench.report.plots.lineup import Lineup
from trackbench.report.plots.sizes import WEB_PAGE, size_named
from trackbench.report.published import published_quotes
from trackbench.report.styles import Style, stored_styles
from trackbench.scoring.declarations import PairedPlot


def plot(
    dataset: str,
    out: str | Path = "plots",
    *,
    trackers: Iterable[str] = (),
    formats: Iterable[str] = ("png", "pdf", "svg"),
    only: Iterable[str] = (),
    size: str | float | None = None,
    title: str | None = None,
    rename: Mapping[str, str] | None = None,
    top: int | None = None,
    highlight: str | None = None,
    percent: bool = False,
    budget_ms: float | None = None,
    seed: int = 0,
    jobs: int | None = None,
    diagnostics: Diagnostics | None = None,
    **stored: Unpack[Stored],
) -> list[Path]:
    """Write every plot that the results allow, as `trackbench plot` does.

    Args:
        out: The folder to write to.
        formats: Any of `png`, `pdf` and `svg`.
        only: The names of the plots to draw, such as `success`. By default, all.
        size: For print: `column`, `half-column`, or a width in inches. All text is 7 pt or more.
        title: In place of each plot's own, for which `{plot}` in it stands. It may be empty.
        rename: What to call labels.
        top: Draw only so many of the best trackers, and the highlighted one.
        highlight: A label to make stand out.
        percent: Give shares in the legend as percentages.
        budget_ms: The budget to mark for runs that record none. By default it is 40.
        jobs: The most processes to draw in. By default, one for each core.
        dataset, trackers, seed, diagnostics, **stored: As for `score`.

    Returns:
        The files that were written.

    Example:
        >>> import trackbench
        >>> _ = trackbench.run("static", "demo")
        >>> plot("demo", trackers=["static"], formats=["svg"])[0].as_posix()
        'plots/demo_ope_success.svg'
    """
    selection, measures = selection_of(trackers, **stored), size_named(size)
    board = selection.leaderboard(selection.dataset(dataset))
    lineup = Lineup(board, _styles(selection, board), rename or {}, top, highlight, percent)
    gallery = Gallery(lineup, _paired(selection, board), budget_ms, seed, measures, title)
    paths = gallery.save(Path(out), listed(formats), listed(only), jobs)
    deliver(diagnostics, board.diagnostics)
    return paths


def figure(
    dataset: str,
    plot: str | None = None,
    *,
    trackers: Iterable[str] = (),
    size: str | float | None = None,
    title: str | None = None,
    rename: Mapping[str, str] | None = None,
    top: int | None = None,
    highlight: str | None = None,
    percent: bool = False,
    budget_ms: float | None = None,
    seed: int = 0,
    diagnostics: Diagnostics | None = None,
    **stored: Unpack[Stored],
) -> Figure:
    """Return one plot as a matplotlib figure, to show in a notebook, change or save.

    Args:
        plot: Its name, such as `success`, `precision_OCC` or `radar`. By default, the first.
        dataset, trackers, size, title, rename, top, highlight, percent, budget_ms, seed,
            diagnostics, **stored: As for the function `plot`.

    Returns:
        A figure with one pair of axes. pyplot does not hold it, so it need not be closed.

    Example:
        >>> import trackbench
        >>> _ = trackbench.run("static", "demo")
        >>> (axes,) = figure("demo", "success", trackers=["static"], size="column").axes
        >>> axes.get_xlabel(), len(axes.lines[0].get_ydata())
        ('Overlap threshold', 21)
    """
    selection, measures = selection_of(trackers, **stored), size_named(size)
    board = selection.leaderboard(selection.dataset(dataset))
    lineup = Lineup(board, _styles(selection, board), rename or {}, top, highlight, percent)
    gallery = Gallery(lineup, _paired(selection, board), budget_ms, seed, measures, title)
    charts = gallery.charts([plot] if plot else [])
    if not charts:
        raise TrackbenchError(f"the results on {dataset} allow no plot")
    deliver(diagnostics, board.diagnostics)
    return figure_of(charts[0], measures)


def write_report(
    dataset: str,
    out: str | Path = "report.html",
    *,
    trackers: Iterable[str] = (),
    published: bool = False,
    quote: Iterable[str] = (),
    ours: str | None = None,
    thumbnails: int = 3,
    budget_ms: float | None = None,
    seed: int = 0,
    jobs: int | None = None,
    diagnostics: Diagnostics | None = None,
    **stored: Unpack[Stored],
) -> Path:
    """Write tables, plots and failures as one HTML file, as `trackbench report` does.

    Args:
        out: The file to write.
        ours: The label by whose loss the sequences are sorted when the page opens.
        thumbnails: How many of each tracker's failures on a sequence get a picture.
        budget_ms, jobs: As for `plot`.
        dataset, trackers, published, quote, seed, diagnostics, **stored: As for `score`.

    Returns:
        The file's path.

    Example:
        >>> import trackbench
        >>> _ = trackbench.run("static", "demo")
        >>> "<h1>demo (synthetic)" in write_report("demo", trackers=["static"]).read_text()
        True
    """
    from trackbench.report.page.document import Page
    from trackbench.report.page.timelines import Timeline, timelines

    out, selection = Path(out), selection_of(trackers, **stored)
    if out.suffix.lower() not in (".html", ".htm"):
        raise TrackbenchError(f"the report is a web page, so its name must end in .html: {out}")
    made: dict[Sequence, dict[str, list[Timeline]]] = defaultdict(dict)

    def on_runs(board: Leaderboard, label: str, sequence: Sequence, runs: list[Trajectory]) -> None:
        made[sequence][label] = timelines(sequence, runs, board.scorer)

    board = selection.leaderboard(selection.dataset(dataset), on_runs=on_runs)
    lineup = Lineup(board, _styles(selection, board))
    lineup.check(ours)
    gallery = Gallery(lineup, _paired(selection, board), budget_ms, seed, WEB_PAGE)
    quotes = published_quotes([board], listed(quote))[0] if published or quote else None
    roots = {"RESULTS": selection.results, "DATA": data_root(selection.data)}
    page = Page(gallery, made, quotes, thumbnails, roots, ours).html(jobs)
    with replacing(out) as draft:
        draft.write_text(page, encoding="utf-8", errors="replace", newline="\n")
    deliver(diagnostics, board.diagnostics)
    return out


def _styles(selection: Selection, board: Leaderboard) -> dict[str, Style]:
    return stored_styles(selection.results, [entry.label for entry in board.entries])


def _paired(selection: Selection, board: Leaderboard) -> dict[str, Leaderboard]:
    """Score the other experiments that a leaderboard's plots set it against."""
    pairs = [one.experiments for one in board.scorer.plots if isinstance(one, PairedPlot)]
    own = board.experiment.name
    names = {name for pair in pairs if own in pair for name in pair} - {own}
    return {name: found for name in names if (found := selection.counterpart(board, name))}
