"""A table for people, before it is written in a format."""

from collections.abc import Iterable
from dataclasses import dataclass, field, replace

PLACES = 3


@dataclass(frozen=True)
class Cell:
    """A name or a figure. `suffix` follows it, and is left out of sorting and of emphasis."""

    value: str | float | None
    suffix: str = ""
    is_ranked: bool = False
    place: int | None = None
    decimals: int = 3

    @property
    def text(self) -> str:
        if isinstance(self.value, float):
            return f"{self.value:z.{self.decimals}f}"
        return "–" if self.value is None else str(self.value)


@dataclass(frozen=True)
class Column:
    """A column. Neighbours of one `group` share a heading above their own."""

    heading: str
    cells: list[Cell]
    group: str = ""
    is_text: bool = False

    @property
    def full_heading(self) -> str:
        return f"{self.group} {self.heading}".removeprefix(" ")


@dataclass(frozen=True)
class Table:
    """A table, whose first column names the rows. Those from `unranked_from` on are set apart."""

    title: str
    columns: list[Column]
    footnotes: list[str] = field(default_factory=list)
    unranked_from: int | None = None

    @property
    def rows(self) -> list[tuple[Cell, ...]]:
        return list(zip(*(column.cells for column in self.columns), strict=True))

    @property
    def has_places(self) -> bool:
        return any(cell.place for column in self.columns for cell in column.cells)


def plain_column(heading: str, values: Iterable[str | float | None]) -> Column:
    cells = [Cell(value) for value in values]
    return Column(heading, cells, is_text=isinstance(cells[0].value, str))


def placed(cells: list[Cell], *, lower_is_better: bool = False) -> list[Cell]:
    """Mark the best three of the ranked cells. Figures that print alike share a place."""
    sign = -1 if lower_is_better else 1
    scores = {
        index: sign * float(cell.text)
        for index, cell in enumerate(cells)
        if cell.is_ranked and cell.value is not None
    }
    marked = list(cells)
    for index, score in scores.items() if len(set(scores.values())) > 1 else ():
        if (place := 1 + sum(other > score for other in scores.values())) <= PLACES:
            marked[index] = replace(cells[index], place=place)
    return marked


def bracketed(low: float | None, high: float | None) -> str:
    """Return an interval as a cell's suffix."""
    return "" if low is None else f" [{Cell(low).text}, {Cell(high).text}]"
