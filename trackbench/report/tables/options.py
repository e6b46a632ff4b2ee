"""How the user wants a table of scores to look."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field

from trackbench.errors import TrackbenchError


@dataclass(frozen=True)
class TableOptions:
    """Choices that change no figure.

    Attributes:
        columns: The keys of the figures to show, if not the usual ones.
        top: Show only so many of the first rows, and ours.
        ours: The labels to mark as the authors' own.
        names: What to call trackers.
        details: Further columns of text by their headings, each with its cells by the `spelling`
            of their trackers.
        label: For LaTeX's `\\ref`.
        has_proper_names: Titles have the names that papers use, and not those that one types.
        has_paper_headings: A metric may go by its `paper_heading`.
    """

    columns: tuple[str, ...] = ()
    top: int | None = None
    ours: tuple[str, ...] = ()
    names: Mapping[str, str] = field(default_factory=dict)
    details: Mapping[str, Mapping[str, str]] = field(default_factory=dict)
    is_percent: bool = False
    caption: str | None = None
    label: str | None = None
    has_proper_names: bool = True
    has_paper_headings: bool = True

    def __post_init__(self) -> None:
        if self.top is not None and self.top < 1:
            raise TrackbenchError(f"the top is at least 1 tracker, not {self.top}")
        if self.label is not None and not re.fullmatch(r"[\w:./+-]+", self.label, re.ASCII):
            raise TrackbenchError(
                f"{self.label!r} cannot be a LaTeX label; use letters, digits and : . / + - _"
            )
