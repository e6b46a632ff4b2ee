"""The trackers that a plot shows, with their names and looks."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property

from numpy.typing import ArrayLike

from trackbench.errors import TrackbenchError
from trackbench.evaluation.entry import Entry
from trackbench.evaluation.leaderboard import Leaderboard
from trackbench.report.plots.chart import Series
from trackbench.report.styles import HIGHLIGHT, Style, with_distinct_colours
from trackbench.report.wording import figure_text
from trackbench.scoring.declarations import Metric

MANY_LINES = 20
POINT_SIZE = 1.55


@dataclass(frozen=True)
class Lineup:
    """A leaderboard, and how to show its trackers.

    Attributes:
        stored_styles: Each label's usual look.
        names: What to call labels in place of themselves.
        top: Show only so many of the best, and the highlighted one.
        highlight: A label to make stand out.
        is_percent: Legends give shares as percentages.
    """

    board: Leaderboard
    stored_styles: Mapping[str, Style]
    names: Mapping[str, str] = field(default_factory=dict)
    top: int | None = None
    highlight: str | None = None
    is_percent: bool = False

    def __post_init__(self) -> None:
        if self.top is not None and self.top < 1:
            raise TrackbenchError(f"the top is at least 1 tracker, not {self.top}")
        for label in (*self.names, self.highlight):
            self.check(label)

    def check(self, label: str | None) -> None:
        """Refuse a label that the leaderboard does not have."""
        labels = [entry.label for entry in self.board.entries]
        if label is not None and label not in labels:
            raise TrackbenchError(f"no tracker {label!r} here; there are {', '.join(labels)}")

    @cached_property
    def entries(self) -> list[Entry]:
        best = {entry.label for entry in self.board.entries[: self.top]}
        return [entry for entry in self.board.entries if entry.label in {*best, self.highlight}]

    @cached_property
    def styles(self) -> dict[str, Style]:
        styles = with_distinct_colours(self.stored_styles, [one.label for one in self.entries])
        if self.highlight:
            styles[self.highlight] = replace(styles[self.highlight], colour=HIGHLIGHT, dashes=())
        return styles

    def name(self, entry: Entry) -> str:
        """Return an entry's display name, with marks such as `(incomplete)`."""
        return replace(entry, label=self.names.get(entry.label, entry.label)).name

    def text(self, score: float, metric: Metric) -> str:
        return figure_text(score, metric, self.is_percent)

    def line(self, entry: Entry, x: ArrayLike, y: ArrayLike, scores: str = "") -> Series:
        """Return a tracker's line. With `scores`, it is in the legend."""
        is_highlighted = entry.label == self.highlight
        width = 1 if len(self.entries) <= MANY_LINES else 0.7
        return Series(
            x,
            y,
            self.styles[entry.label],
            entry.label,
            legend=f"[{scores}] {self.name(entry)}" if scores else "",
            line_width=1.7 if is_highlighted else width,
            marker_size=1,  # Markers tell lines apart where nothing else does.
            is_highlighted=is_highlighted,
        )

    def point(self, entry: Entry, x: float, y: float, scores: str = "") -> Series:
        size = 1.4 * POINT_SIZE if entry.label == self.highlight else POINT_SIZE
        return replace(self.line(entry, [x], [y], scores), line_width=0, marker_size=size)


def ranked(
    scores: Iterable[tuple[Entry, float | None]], metric: Metric
) -> list[tuple[Entry, float]]:
    """Put the best first and unranked ones last, and drop those that have no score."""
    known = [(entry, score) for entry, score in scores if score is not None]
    return sorted(known, key=lambda pair: (not pair[0].is_ranked, metric.rank_key(pair[1])))
