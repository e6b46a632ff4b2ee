"""A table for people, before it is written in a format."""

from collections.abc import Iterable
from dataclasses import dataclass, field, replace

from trackbench.scoring.declarations import Metric

PLACES = 3


@dataclass(frozen=True)
class Cell:
    """A name or a figure.

    Attributes:
        suffix: Follows it, and is left out of sorting and of emphasis.
        written: Its text, if that is not its value, with three decimals at most.
        merit: What it competes for a place with, if it does. Higher is better.
        tracker: The label of the measured tracker that it names, if it does.
    """

    value: str | float | None
    suffix: str = ""
    written: str | None = None
    merit: float | None = None
    place: int | None = None
    is_bold: bool = False
    tracker: str | None = None

    @property
    def text(self) -> str:
        if self.written is not None:
            return self.written
        if isinstance(self.value, float):
            return f"{self.value:z.3f}"
        return "–" if self.value is None else str(self.value)


@dataclass(frozen=True)
class Column:
    """A column.

    Attributes:
        group: A heading above its own, which neighbours share.
        meaning: What its heading stands for.
        tracker: The label of the tracker that all its figures belong to, if they do.
    """

    heading: str
    cells: list[Cell]
    group: str = ""
    is_text: bool = False
    meaning: str = ""
    tracker: str | None = None

    @property
    def full_heading(self) -> str:
        return f"{self.group} {self.heading}".removeprefix(" ")


@dataclass(frozen=True)
class Table:
    """A table, whose first column names the rows.

    Attributes:
        unranked_from: The rows from this one on are set apart.
        label: Its name for references in LaTeX.
        metric: The metric that all its figures are of, if they are.
    """

    title: str
    columns: list[Column]
    footnotes: list[str] = field(default_factory=list)
    unranked_from: int | None = None
    label: str | None = None
    metric: Metric | None = None

    @property
    def rows(self) -> list[tuple[Cell, ...]]:
        return list(zip(*(column.cells for column in self.columns), strict=True))

    @property
    def has_places(self) -> bool:
        return any(cell.place for column in self.columns for cell in column.cells)


def plain_column(heading: str, values: Iterable[str | float | None]) -> Column:
    cells = [Cell(value) for value in values]
    return Column(heading, cells, is_text=isinstance(cells[0].value, str))


def placed(cells: list[Cell]) -> list[Cell]:
    """Mark the three best of the cells that compete. Figures that print alike share a place."""
    merits = sorted((cell.merit for cell in cells if cell.merit is not None), reverse=True)
    places = {merit: 1 + merits.index(merit) for merit in merits[:PLACES]}
    if len(set(merits)) < 2:
        return cells
    return [
        replace(cell, place=places[cell.merit]) if cell.merit in places else cell for cell in cells
    ]


def bracketed(low: float | None, high: float | None) -> str:
    """Return an interval as a cell's suffix."""
    return "" if low is None else f" [{Cell(low).text}, {Cell(high).text}]"
