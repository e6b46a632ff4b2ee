"""A benchmark's attributes, which most of them publish apart from their sequences."""

import csv
from dataclasses import dataclass, replace
from functools import partial
from itertools import product
from pathlib import Path

from trackbench.core.names import folded
from trackbench.core.sequence import Sequence
from trackbench.core.text_files import read_flags, read_short_lines
from trackbench.datasets.listing import Listing, refined
from trackbench.errors import TrackbenchError

TABLE = "attributes.csv"
HEADER_LINES = 20  # The header is among the first this many.
TOOLKIT_FOLDERS = ("att", "annos/att", "anno/att", "experiments/anno/att")

AttributesByName = dict[str, tuple[str, ...]]
"""Each sequence's attributes, by its name in lower case."""


@dataclass(frozen=True)
class Attributes:
    """Where a benchmark's attributes are, in a dataset's folder.

    They are in `attributes.csv`, or else in the `att` folder of the benchmark's toolkit.

    Attributes:
        names: Their abbreviations, in the order of the toolkit's flags.
        file: The name of a sequence's file in that folder.
        url: The address of that folder, if its files can be downloaded one by one.
    """

    names: tuple[str, ...]
    file: str = "{name}.txt"
    url: str | None = None

    def added_to(self, found: Listing, home: Path, place: Path) -> Listing:
        """Return the listing with attributes. `home` has the sequences, and is in `place`."""
        for folder in dict.fromkeys([home, place]):
            if (folder / TABLE).is_file():
                return refined(found, partial(_from_table, read_table(folder / TABLE, self.names)))
            for inner in filter(Path.is_dir, map(folder.joinpath, TOOLKIT_FOLDERS)):
                return refined(found, partial(self._from_file, inner))
        return found

    def how_to_get(self, dataset: str) -> str:
        fetch = f"run `trackbench data fetch {dataset} --attributes`, or " if self.url else ""
        return (
            f"they are published apart from the sequences, so {fetch}put its toolkit's att/"
            f"{self.file.format(name='<sequence>')} in the dataset's folder, or an {TABLE} with "
            f"the columns sequence,{','.join(self.names)}"
        )

    def _from_file(self, folder: Path, sequence: Sequence) -> Sequence:
        return with_attributes(sequence, folder / self.file.format(name=sequence.name), self.names)


def with_attributes(sequence: Sequence, path: Path, names: tuple[str, ...]) -> Sequence:
    """Return a sequence with the attributes in its file, or marked as lacking that."""
    if not path.is_file():
        return replace(sequence, attributes=(), lacks_attributes=True)
    return replace(sequence, attributes=read_attributes(path, names))


def read_attributes(path: Path, names: tuple[str, ...]) -> tuple[str, ...]:
    """Read a file with a flag for each of the names, and return those that are set."""
    if len(flags := read_flags(path)) != len(names):
        raise TrackbenchError(f"{path} has {len(flags)} flags, not {len(names)}")
    return tuple(name for name, is_set in zip(names, flags, strict=True) if is_set)


def read_table(path: Path, names: tuple[str, ...]) -> AttributesByName:
    """Read a row for each sequence, under a header with `sequence` and each of the names."""
    lines = read_short_lines(path).splitlines()
    wanted = ["sequence", *map(folded, names)]
    for (number, line), separator in product(enumerate(lines[:HEADER_LINES], start=1), ",;\t| "):
        header = [folded(cell.strip(' "')) for cell in line.split(separator)]
        if set(wanted) <= set(header):
            reader = csv.reader(lines[number:], delimiter=separator, skipinitialspace=True)
            break
    else:
        raise TrackbenchError(f"{path} needs a header with sequence, {', '.join(names)}")
    try:
        rows = list(reader)
    except csv.Error as error:
        raise TrackbenchError(f"{path} is not a sound table: {error}") from None
    table, columns = {}, list(map(header.index, wanted))
    for line_number, row in enumerate(rows, start=number + 1):
        if not "".join(row).strip():
            continue
        name, *flags = (row[index].strip() if index < len(row) else "" for index in columns)
        if not set(flags) <= {"0", "1"}:
            raise TrackbenchError(f"{path}, line {line_number}: expected 0 or 1 for each attribute")
        table[folded(name)] = tuple(n for n, flag in zip(names, flags, strict=True) if flag == "1")
    return table


def _from_table(table: AttributesByName, sequence: Sequence) -> Sequence:
    found = table.get(folded(sequence.name))
    return replace(sequence, attributes=found or (), lacks_attributes=found is None)
