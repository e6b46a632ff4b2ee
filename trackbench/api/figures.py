"""Plots and reports of stored results."""

from collections import defaultdict
from collections.abc import Iterable
from pathlib import Path
from typing import Unpack

from trackbench.api.arguments import Stored, deliver, listed, selection_of
from trackbench.catalogue.finding import data_root
from trackbench.core.atomic import replacing
from trackbench.core.sequence import Sequence
from trackbench.core.trajectory import Trajectory
from trackbench.errors import TrackbenchError
from trackbench.evaluation.diagnostics import Diagnostics
from trackbench.evaluation.leaderboard import Leaderboard
from trackbench.evaluation.selection import Selection
from trackbench.report.plots.gallery import Gallery
from trackbench.report.styles import stored_styles
from trackbench.scoring.declarations import PairedPlot


def plot(
    dataset: str,
    out: str | Path = "plots",
    *,
    trackers: Iterable[str] = (),
    formats: Iterable[str] = ("png", "pdf", "svg"),
    budget_ms: float | None = None,
    seed: int = 0,
    jobs: int = 1,
    diagnostics: Diagnostics | None = None,
    **stored: Unpack[Stored],
) -> list[Path]:
    """Draw every plot that the results allow, as `trackbench plot` does.

    Args:
        out: The folder to write to.
        formats: Any of `png`, `pdf` and `svg`.
        budget_ms: The budget to mark for runs that record none. By default it is 40.
        jobs: The most processes to draw in. With more than one, a script needs Python's usual
            `if __name__ == "__main__":` guard.
        dataset, trackers, seed, diagnostics, **stored: As for `score`.

    Returns:
        The files that were written.

    Example:
        >>> import trackbench
        >>> _ = trackbench.run("static", "demo")
        >>> plot("demo", trackers=["static"], formats=["svg"])[0].as_posix()
        'plots/demo_ope_success.svg'
    """
    selection = selection_of(trackers, **stored)
    board = selection.leaderboard(selection.dataset(dataset))
    paths = gallery_of(selection, board, budget_ms, seed, jobs).save(Path(out), listed(formats))
    deliver(diagnostics, board.diagnostics)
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
    jobs: int = 1,
    diagnostics: Diagnostics | None = None,
    **stored: Unpack[Stored],
) -> Path:
    """Write tables, plots and failures as one HTML file, as `trackbench report` does.

    Args:
        out: The file to write.
        thumbnails: How many of each tracker's failures on a sequence get a picture.
        budget_ms, jobs: As for `plot`.
        dataset, trackers, published, seed, diagnostics, **stored: As for `score`.

    Returns:
        The file's path.

    Example:
        >>> import trackbench
        >>> _ = trackbench.run("static", "demo")
        >>> "<h1>demo (synthetic)" in write_report("demo", trackers=["static"]).read_text()
        True
    """
    from trackbench.report.page.document import render_page
    from trackbench.report.page.timelines import Timeline, timeline

    out, selection = Path(out), selection_of(trackers, **stored)
    if out.suffix.lower() not in (".html", ".htm"):
        raise TrackbenchError(f"the report is a web page, so its name must end in .html: {out}")
    timelines: dict[Sequence, dict[str, Timeline]] = defaultdict(dict)

    def on_runs(board: Leaderboard, label: str, sequence: Sequence, runs: list[Trajectory]) -> None:
        timelines[sequence][label] = timeline(sequence, runs[0], board.scorer)

    board = selection.leaderboard(selection.dataset(dataset), on_runs=on_runs)
    gallery = gallery_of(selection, board, budget_ms, seed, jobs)
    roots = {"RESULTS": selection.results, "DATA": data_root(selection.data)}
    page = render_page(gallery, timelines, published, thumbnails, roots)
    with replacing(out) as draft:
        draft.write_text(page, encoding="utf-8", newline="\n")
    deliver(diagnostics, board.diagnostics)
    return out


def gallery_of(
    selection: Selection,
    board: Leaderboard,
    budget_ms: float | None = None,
    seed: int = 0,
    jobs: int = 1,
) -> Gallery:
    """Read all else that a leaderboard's plots need: the looks, and any paired experiments."""
    pairs = [one.experiments for one in board.scorer.plots if isinstance(one, PairedPlot)]
    own = board.experiment.name
    names = {name for pair in pairs if own in pair for name in pair} - {own}
    others = {name: found for name in names if (found := selection.counterpart(board, name))}
    return Gallery(board, stored_styles(selection.results), others, budget_ms, seed, jobs)
