"""Gather the report's parts and fill in its template."""

import base64
import hashlib
import os
from collections import defaultdict
from dataclasses import dataclass
from importlib.metadata import version
from importlib.resources import files
from pathlib import Path

import jinja2

from trackbench.catalogue import data_root
from trackbench.core.atomic import replacing
from trackbench.core.sequence import Sequence
from trackbench.core.trajectory import Trajectory
from trackbench.errors import TrackbenchError
from trackbench.report.leaderboard import Leaderboard
from trackbench.report.page import provenance, timelines
from trackbench.report.page.thumbnails import thumbnails
from trackbench.report.plots.gallery import Gallery
from trackbench.report.selection import Selection
from trackbench.report.standings import Standings
from trackbench.report.styles import stored_styles
from trackbench.report.tables.model import Table
from trackbench.report.tables.scores import score_tables

MOST_THUMBNAILS = 1500  # about 10 MB


@dataclass(frozen=True)
class Contents:
    """`thumbnails` is how many of each tracker's failures on a sequence get a picture."""

    published: bool = False
    thumbnails: int = 3
    budget_ms: float | None = None
    seed: int = 0


def write_report(
    selection: Selection, name: str, out: Path, contents: Contents, jobs: int = 1
) -> Leaderboard:
    """Write the file, and return the leaderboard for its notes and faults."""
    if out.suffix.lower() not in (".html", ".htm"):
        raise TrackbenchError(f"the report is a web page, so its name must end in .html: {out}")
    dataset = selection.dataset(name)
    courses: dict[Sequence, dict[str, timelines.Timeline]] = defaultdict(dict)

    def observe(label: str, sequence: Sequence, runs: list[Trajectory]) -> None:
        courses[sequence][label] = timelines.timeline(sequence, runs[0], experiment, board.rule)

    experiment = dataset.experiment(selection.experiment)
    board = Leaderboard(dataset, experiment, selection.overlap, is_detailed=True, observer=observe)
    board.add_stored(selection.results, selection.labels)

    styles, sections = stored_styles(selection.results), []
    for sequence in board.sequences:
        made = courses[sequence]
        ordered = {entry.label: made[entry.label] for entry in board.entries if entry.label in made}
        most = max(MOST_THUMBNAILS // len(board.sequences), 1)
        try:
            pictures = thumbnails(sequence, ordered, styles, contents.thumbnails, most)
        except TrackbenchError as error:
            pictures = {}
            board.notes.append(f"no thumbnails: {error}")
        sections.append((sequence, ordered, pictures))

    script = files(__package__).joinpath("report.js").read_text(encoding="utf-8")
    page = _template().render(
        board=board,
        styles=styles,
        plots=Gallery(board, selection, contents.budget_ms, contents.seed, jobs).plots(["svg"]),
        scores=_scores(board, contents),
        by_group=_tables_by(board, board.grouping),
        by_sequence=_tables_by(board, "sequence"),
        sections=sections,
        numbers={sequence.name: number for number, sequence in enumerate(board.sequences)},
        notes=[_without_folders(note, selection) for note in board.faults + board.notes],
        script=script,
        script_digest=hashlib.sha256(script.encode()).digest(),
    )
    with replacing(out) as draft:
        draft.write_text(page, encoding="utf-8", newline="\n")
    return board


def _scores(board: Leaderboard, contents: Contents) -> list[Table]:
    tables = list(score_tables([Standings(board, has_intervals=True, seed=contents.seed)]))
    if contents.published:
        tables += score_tables([Standings(board, quotes_papers=True)])
    return tables


def _tables_by(board: Leaderboard, by: str | None) -> list[Table]:
    return list(score_tables([Standings(board, by)])) if by else []


def _without_folders(message: str, selection: Selection) -> str:
    """Messages name files by their whole path, which says who and where the user is."""
    roots = {str(selection.results): "RESULTS", str(data_root(selection.data)): "DATA"}
    for root in sorted(roots, key=len, reverse=True):
        message = message.replace(root + os.sep, roots[root] + os.sep)
    return message


def _template() -> jinja2.Template:
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader(__package__, "."),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters["base64"] = lambda data: base64.b64encode(data).decode()
    known = {"provenance": provenance, "height": timelines.HEIGHT, "version": version("trackbench")}
    return environment.get_template("report.html", globals=known)
