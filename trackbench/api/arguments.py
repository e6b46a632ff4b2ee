"""What the functions have in common: their choice of results, and how they answer."""

import warnings
from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypedDict

from trackbench.errors import TrackbenchError
from trackbench.evaluation.diagnostics import Diagnostics
from trackbench.evaluation.selection import Selection
from trackbench.experiment.conventions import OFFICIAL

if TYPE_CHECKING:
    from pandas import DataFrame


class Places(TypedDict, total=False):
    """Where the results are, and of which experiment."""

    experiment: str | None
    data: str | Path | None
    results: str | Path
    like: str | None


class Stored(Places, total=False):
    """Which of them to score, and how."""

    sequences: Iterable[str] | None
    overlap: str
    convention: str


def selection_of(
    trackers: Iterable[str],
    experiment: str | None = None,
    data: str | Path | None = None,
    results: str | Path = "results",
    like: str | None = None,
    sequences: Iterable[str] | None = None,
    overlap: str = "raster",
    convention: str = OFFICIAL,
) -> Selection:
    chosen = sequences if sequences is None or isinstance(sequences, str) else list(sequences)
    root = Path(results).resolve()
    return Selection(root, data, chosen, experiment, listed(trackers), overlap, like, convention)


def listed(names: Iterable[str]) -> tuple[str, ...]:
    """Return one name, or several, as a tuple."""
    return (names,) if isinstance(names, str) else tuple(names)


def deliver(collector: Diagnostics | None, *found: Diagnostics) -> None:
    """Hand faults and notes to the caller's collector. Without one, warn of notes and raise."""
    merged = Diagnostics() if collector is None else collector
    for one in found:
        merged.add(one)
    if collector is None:
        for note in merged.notes:
            warnings.warn(note, stacklevel=3)
        if merged.faults:
            raise TrackbenchError("\n".join(merged.faults))


def data_frame(rows: list[dict[str, Any]], **attributes: str) -> "DataFrame":
    from pandas import DataFrame

    frame = DataFrame(rows)
    frame.attrs.update(attributes.items())
    return frame
