"""Gather the report's parts and fill in its template."""

import base64
import hashlib
import json
import os
import re
from collections.abc import Mapping
from dataclasses import dataclass, replace
from html import escape
from importlib.metadata import version
from importlib.resources import files
from pathlib import Path
from urllib.parse import unquote

import jinja2

from trackbench.core.sequence import Sequence
from trackbench.errors import TrackbenchError
from trackbench.evaluation.leaderboard import Leaderboard
from trackbench.report.page import provenance
from trackbench.report.page.thumbnails import Pictures, thumbnails
from trackbench.report.page.timelines import HEIGHT, Timeline
from trackbench.report.plots.chart import Chart
from trackbench.report.plots.files import rendered
from trackbench.report.plots.gallery import Gallery
from trackbench.report.published import Quote, without_reproduced
from trackbench.report.rows import ScoreRows
from trackbench.report.tables import latex
from trackbench.report.tables.formats import FORMULA
from trackbench.report.tables.model import Table
from trackbench.report.tables.options import TableOptions
from trackbench.report.tables.scores import score_tables
from trackbench.report.wording import attribute_names, caption

MOST_THUMBNAILS = 1500  # about 15 MB
FEW_FAILURES = 5  # More than these are listed on request.
SCRIPTS = ("tables.js", "plots.js", "saving.js", "page.js")
# A metric has one heading all over the page, and not the papers' in one table and ours in another.
OPTIONS = TableOptions(has_paper_headings=False)

Timelines = Mapping[str, list[Timeline]]
"""By label."""


@dataclass(frozen=True)
class Page:
    """The report on a gallery's leaderboard.

    Attributes:
        quotes: Published figures for a table of their own, if they were asked for.
        thumbnails_each: How many of each tracker's failures on a sequence get a picture.
        roots: Folders that messages must not give away, by the word to put in their place.
        ours: The label that is chosen as the reader's own when the page opens.
    """

    gallery: Gallery
    timelines: Mapping[Sequence, Timelines]
    quotes: list[Quote] | None
    thumbnails_each: int
    roots: Mapping[str, Path]
    ours: str | None

    @property
    def board(self) -> Leaderboard:
        return self.gallery.lineup.board

    def html(self, jobs: int | None) -> str:
        board, script = self.board, _script()
        plots, sections = self._plots(jobs), list(map(self._section, board.sequences))
        messages = board.diagnostics.faults + board.diagnostics.notes
        return _template().render(
            board=board,
            title=caption(board),
            stem=f"{board.dataset.name}_{board.experiment.name}",
            ours=self.ours,
            attributes=attribute_names(board),
            styles=self.gallery.lineup.styles,
            plots=plots,
            explanation=self._explanation,
            scores=self._scores(),
            by_group=self._tables_by(board.grouping),
            by_sequence=self._tables_by("sequence"),
            sections=sections,
            has_pictures=any(pictures for _, _, pictures in sections),
            notes=[_without_folders(message, self.roots) for message in messages],
            script=script,
            script_digest=hashlib.sha256(script.encode()).digest(),
        )

    def _scores(self) -> dict[str, Table]:
        board = self.board
        measured = ScoreRows(board, has_intervals=True, seed=self.gallery.seed)
        tables = {"scores": next(score_tables([measured], OPTIONS))}
        if self.quotes is not None:
            (new,) = without_reproduced([board], [self.quotes])
            table = next(score_tables([ScoreRows(board, quotes=new, offered=self.quotes)], OPTIONS))
            tables["published"] = replace(table, title=f"Beside published figures: {table.title}")
        return tables

    def _tables_by(self, by: str | None) -> list[Table]:
        return list(score_tables([ScoreRows(self.board, by)], OPTIONS)) if by else []

    def _plots(self, jobs: int | None) -> list[tuple[Chart, str, str]]:
        """Return each chart, with the name to save it under, and its SVG."""
        charts = self.gallery.charts()
        drawn = zip(charts, rendered(charts, self.gallery.size, ["svg"], jobs), strict=True)
        return [(one, self.gallery.stem(one), _inline(made["svg"].decode())) for one, made in drawn]

    def _explanation(self, chart: Chart) -> str:
        """Explain the abbreviations in a plot."""
        meanings = {one.heading: one.description for one in self.board.scorer.metrics}
        meanings |= {"FPS": "frames per second"} | attribute_names(self.board)
        words = re.findall(r"[\w-]+", chart.legend_title) + [name for name, _ in chart.grid.spokes]
        return " ".join(f"{word}: {meanings[word]}." for word in words if meanings.get(word))

    def _section(self, sequence: Sequence) -> tuple[Sequence, Timelines, Pictures]:
        board, made = self.board, self.timelines.get(sequence, {})
        ordered = {entry.label: made[entry.label] for entry in board.entries if entry.label in made}
        most, styles = max(MOST_THUMBNAILS // len(board.sequences), 1), self.gallery.lineup.styles
        try:
            pictures = thumbnails(sequence, ordered, styles, self.thumbnails_each, most)
        except TrackbenchError as error:
            pictures = {}
            board.diagnostics.notes.append(f"no thumbnails: {error}")
        return sequence, ordered, pictures


def _inline(svg: str) -> str:
    """Return a plot as part of a page, on which its groups name their trackers as all else does."""
    return re.sub(
        r'<g id="(?:tracker-(\w+):([^"]*)|[^"]*)"',
        lambda m: f'<g data-part="{m[1]}" data-tracker="{escape(unquote(m[2]))}"' if m[1] else "<g",
        svg[svg.index("<svg") :],
    )


def _script() -> str:
    """Join the page's scripts, after the rules that they share with the tables' writers."""
    shared = {
        "LATEX_ESCAPES": {chr(code): text for code, text in latex.ESCAPES.items()},
        "LATEX_PLACES": latex.PLACES,
        "LATEX_ROWS": latex.PAGE_ROWS,
        "FORMULA": FORMULA.pattern,
    }
    constants = (f"const {name} = {json.dumps(value)};" for name, value in shared.items())
    sources = (files(__package__).joinpath(name).read_text(encoding="utf-8") for name in SCRIPTS)
    return "\n".join(['"use strict";', *constants, *sources])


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
    known |= {"few_failures": FEW_FAILURES}
    return environment.get_template("report.html", globals=known)
