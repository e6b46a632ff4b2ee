"""What the functions have in common: their choice of results, and how they answer."""

import warnings
from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING, TypedDict

from trackbench.errors import TrackbenchError
from trackbench.report.selection import Remarks, Selection
from trackbench.report.standings import Row

if TYPE_CHECKING:
    from pandas import DataFrame


class Places(TypedDict, total=False):
    """Where the results are, and of which experiment."""

    experiment: str | None
    data: str | Path | None
    results: str | Path


class Stored(Places, total=False):
    """Which of them to score, and how."""

    sequences: Iterable[str] | None
    overlap: str


def selection_of(
    trackers: Iterable[str],
    experiment: str | None = None,
    data: str | Path | None = None,
    results: str | Path = "results",
    sequences: Iterable[str] | None = None,
    overlap: str = "raster",
) -> Selection:
    chosen = sequences if sequences is None or isinstance(sequences, str) else list(sequences)
    return Selection(Path(results).resolve(), data, chosen, experiment, listed(trackers), overlap)


def listed(names: Iterable[str]) -> tuple[str, ...]:
    """One name, or several."""
    return (names,) if isinstance(names, str) else tuple(names)


def finish(*outcomes: Remarks) -> None:
    """Raise if any results could not be used, and warn of what else the caller should know."""
    if faults := [fault for one in outcomes for fault in one.faults]:
        raise TrackbenchError("\n".join(faults))
    for note in (note for one in outcomes for note in one.notes):
        warnings.warn(note, stacklevel=3)


def frame_of(rows: list[Row], **attributes: str) -> "DataFrame":
    from pandas import DataFrame

    frame = DataFrame(rows)
    frame.attrs.update(attributes.items())
    return frame
