"""Gather the report's parts and fill in its template."""

import base64
import hashlib
import os
from collections.abc import Mapping
from importlib.metadata import version
from importlib.resources import files
from pathlib import Path

import jinja2

from trackbench.core.sequence import Sequence
from trackbench.errors import TrackbenchError
from trackbench.evaluation.leaderboard import Leaderboard
from trackbench.report.page import provenance
from trackbench.report.page.thumbnails import thumbnails
from trackbench.report.page.timelines import HEIGHT, Timeline
from trackbench.report.plots.gallery import Gallery
from trackbench.report.rows import ScoreRows
from trackbench.report.tables.model import Table
from trackbench.report.tables.scores import score_tables

MOST_THUMBNAILS = 1500  # about 10 MB


def render_page(
    gallery: Gallery,
    timelines: Mapping[Sequence, Mapping[str, Timeline]],
    quotes_papers: bool,
    thumbnails_each: int,
    roots: Mapping[str, Path],
) -> str:
    """Return the report on a gallery's leaderboard.

    Args:
        gallery: The plots, and the leaderboard.
        timelines: For each sequence, each label's first run.
        quotes_papers: Add a table with published figures.
        thumbnails_each: How many of each tracker's failures on a sequence get a picture.
        roots: Folders that messages must not give away, by the word to put in their place.
    """
    board, sections = gallery.board, []
    most = max(MOST_THUMBNAILS // len(board.sequences), 1)
    for sequence in board.sequences:
        made = timelines.get(sequence, {})
        ordered = {entry.label: made[entry.label] for entry in board.entries if entry.label in made}
        try:
            pictures = thumbnails(sequence, ordered, gallery.styles, thumbnails_each, most)
        except TrackbenchError as error:
            pictures = {}
            board.diagnostics.notes.append(f"no thumbnails: {error}")
        sections.append((sequence, ordered, pictures))

    scores = list(score_tables([ScoreRows(board, has_intervals=True, seed=gallery.seed)]))
    if quotes_papers:
        scores += score_tables([ScoreRows(board, quotes_papers=True)])
    messages = board.diagnostics.faults + board.diagnostics.notes
    script = files(__package__).joinpath("report.js").read_text(encoding="utf-8")
    return _template().render(
        board=board,
        styles=gallery.styles,
        plots=gallery.plots(["svg"]),
        scores=scores,
        by_group=_tables_by(board, board.grouping),
        by_sequence=_tables_by(board, "sequence"),
        sections=sections,
        numbers={sequence.name: number for number, sequence in enumerate(board.sequences)},
        notes=[_without_folders(message, roots) for message in messages],
        script=script,
        script_digest=hashlib.sha256(script.encode()).digest(),
    )


def _tables_by(board: Leaderboard, by: str | None) -> list[Table]:
    return list(score_tables([ScoreRows(board, by)])) if by else []


def _without_folders(message: str, roots: Mapping[str, Path]) -> str:
    """Shorten the whole paths in a message, which say who and where the user is."""
    for word, root in sorted(roots.items(), key=lambda pair: -len(str(pair[1]))):
        message = message.replace(f"{root}{os.sep}", f"{word}{os.sep}")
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
    known = {"provenance": provenance, "height": HEIGHT, "version": version("trackbench")}
    return environment.get_template("report.html", globals=known)
