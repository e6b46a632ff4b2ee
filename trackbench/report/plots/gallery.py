"""Which plots a leaderboard has, and writing them."""

from collections.abc import Iterable, Iterator
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

import matplotlib
from matplotlib.axes import Axes

from trackbench.core.atomic import replacing
from trackbench.errors import TrackbenchError
from trackbench.experiment.protocols import check_budget
from trackbench.report.leaderboard import Leaderboard
from trackbench.report.plots import radar, resets, speed
from trackbench.report.plots.curves import curves
from trackbench.report.plots.sheet import FORMATS, SETTINGS, Sheet, images
from trackbench.report.selection import Selection
from trackbench.report.styles import stored_styles
from trackbench.store.labels import find_labels

PLOTS_PER_JOB = 4  # Fewer do not pay for a process.


@dataclass(frozen=True)
class Plot:
    name: str
    title: str
    attribute: str | None
    images: dict[str, bytes]


@dataclass(frozen=True)
class Gallery:
    """All the plots of a detailed leaderboard.

    Attributes:
        budget_ms: The budget to mark for runs that record none.
        seed: For the bootstrap intervals.
        jobs: The most processes to render in, which is where the time goes.
    """

    board: Leaderboard
    selection: Selection
    budget_ms: float | None = None
    seed: int = 0
    jobs: int = 1

    def __post_init__(self) -> None:
        check_budget(self.budget_ms)

    def save(self, folder: Path, formats: Iterable[str] = FORMATS) -> list[Path]:
        paths, prefix = [], f"{self.board.dataset.name}_{self.board.experiment.name}"
        for plot in self.plots(formats):
            for suffix, image in plot.images.items():
                paths.append(folder / f"{prefix}_{plot.name}.{suffix}")
                with replacing(paths[-1]) as draft:
                    draft.write_bytes(image)
        return paths

    def plots(self, formats: Iterable[str]) -> list[Plot]:
        formats = list(formats)
        if not formats or not FORMATS.keys() >= set(formats):
            raise TrackbenchError(f"plots come as {', '.join(FORMATS)}, not as {formats}")
        with matplotlib.rc_context(SETTINGS):
            names, attributes, drawn = zip(*self.drawings(), strict=True)
        render = partial(images, formats=formats)
        if (jobs := min(self.jobs, len(drawn) // PLOTS_PER_JOB)) > 1:
            with ProcessPoolExecutor(jobs) as pool:
                rendered = list(pool.map(render, drawn))
        else:
            rendered = list(map(render, drawn))
        return list(map(Plot, names, (axes.get_title() for axes in drawn), attributes, rendered))

    def drawings(self) -> Iterator[tuple[str, str | None, Axes]]:
        """Each plot's name, the attribute that it is confined to, and its axes."""
        board = self.board
        sheet = Sheet(board, stored_styles(self.selection.results))
        kinds = list(board.entries[0].summary.curves)
        for kind in kinds:
            yield kind, None, curves(sheet, kind)
        if board.experiment.resets:
            yield "eao_ranking", None, resets.eao_ranking(sheet, self.seed)
            yield "accuracy_robustness", None, resets.accuracy_robustness(sheet)
            if (both := self._baseline_and_realtime()) and resets.in_both(*both):
                yield "against_realtime", None, resets.baseline_against_realtime(sheet, *both)
        if board.grouping and len(radar.spokes(sheet, board.grouping)) >= radar.FEWEST_SPOKES:
            yield "radar", None, radar.radar(sheet, board.grouping)
        if speed.with_figure(sheet, "fps"):
            yield "speed", None, speed.speed_against_accuracy(sheet, self.budget_ms)
        if speed.with_figure(sheet, "latency_p50_ms"):
            yield "latency", None, speed.latency(sheet, self.budget_ms)
        attributes = {name for entry in board.entries for name in board.parts(entry, "attribute")}
        for kind in kinds:
            for attribute in sorted(attributes):
                yield f"{kind}_{attribute}", attribute, curves(sheet, kind, attribute)

    def _baseline_and_realtime(self) -> tuple[Leaderboard, Leaderboard] | None:
        """This leaderboard and that of the other experiment, if its trackers have results there."""
        board, dataset = self.board, self.board.dataset
        is_baseline = board.experiment.budget_ms is None
        other = dataset.experiment("realtime" if is_baseline else "baseline")
        stored = find_labels(
            dataset, other, self.selection.results, [e.label for e in board.entries]
        )
        if not (labels := tuple(one.folder.name for one in stored if one.has_results())):
            return None
        try:
            selection = replace(self.selection, experiment=other.name, labels=labels)
            found = selection.board(dataset, is_detailed=False)
        except TrackbenchError as error:
            board.notes.append(f"there is no plot against {other.name}: {error}")
            return None
        remarks = [note for note in found.faults + found.notes if note not in board.notes]
        board.notes += [f"in {other.name}, {note}" for note in remarks]
        return (board, found) if is_baseline else (found, board)
