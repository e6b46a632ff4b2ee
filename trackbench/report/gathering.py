"""Gather a table's rows: measured ones, published ones, and those in the user's file."""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

from trackbench.catalogue.benchmarks import find_benchmark
from trackbench.catalogue.dataset import Dataset
from trackbench.core.names import spelling
from trackbench.errors import TrackbenchError
from trackbench.evaluation.diagnostics import Diagnostics
from trackbench.evaluation.labels import labels_of
from trackbench.evaluation.leaderboard import Leaderboard
from trackbench.evaluation.selection import Selection
from trackbench.report.extra import ExtraFile, read_extra
from trackbench.report.published import Quote, published_quotes, without_reproduced
from trackbench.report.rows import ScoreRows


@dataclass(frozen=True)
class Wanted:
    """What a table is to hold beside the scores. `score` describes these arguments."""

    by: str | None = None
    intervals: bool = False
    seed: int = 0
    published: bool = False
    quote: tuple[str, ...] = ()
    extra: str | Path | None = None

    @property
    def quotes_papers(self) -> bool:
        return self.published or bool(self.quote)


def gather(
    selection: Selection, names: tuple[str, ...], wanted: Wanted
) -> tuple[list[ScoreRows], dict[str, Mapping[str, str]]]:
    """Return each dataset's rows, and the columns of text in the user's file."""
    extra = read_extra(Path(wanted.extra).expanduser()) if wanted.extra else ExtraFile()
    boards = _leaderboards(selection, names, wanted, extra)
    searched = boards if extra.lines else []
    labels = {label for one in searched for label in labels_of(one.dataset, selection.results)}
    offered: list[list[Quote]] = [[] for _ in boards]
    if wanted.quotes_papers:
        offered = published_quotes(boards, wanted.quote)
    for number, board in enumerate(boards):
        given = extra.quotes(board, labels)
        if selection.labels:
            given = [one for one in given if not one.is_own or one.tracker in selection.labels]
        offered[number] = _merged(offered[number], given)
    has_quotes = wanted.quotes_papers or any(offered)
    found = [
        ScoreRows(one, wanted.by, wanted.intervals, wanted.seed, new if has_quotes else None, every)
        for one, new, every in zip(
            boards, without_reproduced(boards, offered), offered, strict=True
        )
    ]
    _explain_gaps(found, extra, labels)
    return found, extra.details(boards)


def _merged(published: list[Quote], given: list[Quote]) -> list[Quote]:
    """Let the user's figures for a quoted tracker replace those that come with trackbench."""
    replaced = {spelling(quote.tracker) for quote in given if not quote.is_own}
    return [quote for quote in published if spelling(quote.tracker) not in replaced] + given


def _leaderboards(
    selection: Selection, names: tuple[str, ...], wanted: Wanted, extra: ExtraFile
) -> list[Leaderboard]:
    """Score the datasets, but for the benchmarks whose figures can only come from elsewhere."""
    unscored = {}
    for name in names if not wanted.by else ():
        if board := _unscored(selection, name, wanted, extra):
            unscored[name] = board
    scored = [name for name in dict.fromkeys(names) if name not in unscored]
    if unscored and not scored:
        return list(unscored.values())
    stored_there = {
        label for one in unscored.values() for label in labels_of(one.dataset, selection.results)
    }
    elsewhere = {
        label
        for label in {*stored_there, *extra.lines} & set(selection.labels)
        if not any(label in labels_of(selection.dataset(one), selection.results) for one in scored)
    }
    labels = tuple(label for label in selection.labels if label not in elsewhere)
    here = replace(selection, labels=labels or selection.labels)
    boards = iter(here.leaderboards(scored, is_detailed=bool(wanted.by or wanted.intervals)))
    return [unscored.get(name) or next(boards) for name in dict.fromkeys(names)]


def _unscored(
    selection: Selection, name: str, wanted: Wanted, extra: ExtraFile
) -> Leaderboard | None:
    """Return a leaderboard without entries for a benchmark that a server scores, or that has only
    quoted figures. Its data need not be there."""
    if selection.like or not (benchmark := find_benchmark(name)):
        return None
    if not (
        benchmark.is_scored_by_server or wanted.quotes_papers or extra.has_figures(name.lower())
    ):
        return None
    dataset = Dataset(name.lower(), benchmark, {}, ())
    evaluation = dataset.evaluation(selection.experiment)
    board = Leaderboard(dataset, evaluation.experiment, evaluation.scorer, [], Diagnostics())
    stored = labels_of(dataset, selection.results)
    with suppress(TrackbenchError):  # Nested labels are found by the names of the sequences.
        stored |= labels_of(selection.dataset(name), selection.results) if stored else set()
    has_results = bool(stored.intersection(selection.labels or stored))
    if benchmark.is_scored_by_server:
        with suppress(TrackbenchError):
            if has_results and not all(s.is_withheld for s in selection.dataset(name).sequences):
                return None
        return board
    is_quoted = wanted.quotes_papers and published_quotes([board], ())[0]
    return board if not has_results and (is_quoted or extra.has_figures(dataset.name)) else None


def _explain_gaps(found: list[ScoreRows], extra: ExtraFile, labels: set[str]) -> None:
    """Say which benchmarks still wait for figures, and which of the user's rows found no place."""
    for one in found:
        board, name = one.board, one.board.dataset.name
        if board.entries or any(quote.is_own for quote in one.offered):
            continue
        if board.dataset.benchmark.is_scored_by_server:
            note = (
                f"the truth of {name} is withheld, so only its server can score it: `trackbench "
                f"pack {name}` makes the submission, and --extra takes the server's figures, in a "
                f"CSV file headed like `tracker,{name} {board.primary_metric.name}`"
            )
        else:
            note = f"there are no results on {name}, so it has only quoted figures"
        if not any(other.rows for other in found):
            raise TrackbenchError(note)
        board.diagnostics.notes.append(note)
    quoted = [quote.tracker for one in found for quote in one.offered]
    known = set(map(spelling, [*labels, *quoted]))
    if unused := [tracker for tracker in extra.lines if spelling(tracker) not in known]:
        found[0].board.diagnostics.notes.append(
            f"these rows of {extra.path.name} have no figure on these datasets and name no tracker "
            f"in the table: {', '.join(unused[:10])}"
        )
