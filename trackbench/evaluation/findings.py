"""What turns up while a label's files are read."""

from dataclasses import dataclass, field, fields
from pathlib import Path

from trackbench.core.names import some
from trackbench.store.foreign import ForeignResults
from trackbench.store.own import OwnResults


@dataclass
class Findings:
    """The findings on some of the sequences.

    Attributes:
        present: The sequences that have runs.
        lacking: Those that have no file. The ones with a fault are in neither list.
        unknown_times: The reasons why time files could not be used.
        odd_starts: The files whose first box is not the annotated one.
        changed_lengths: The files that were cut or padded, each with what was done to it.
        without_confidences: The sequences whose runs lack the confidences that the score needs.
    """

    present: list[str] = field(default_factory=list)
    lacking: list[str] = field(default_factory=list)
    faults: list[str] = field(default_factory=list)
    unknown_times: list[str] = field(default_factory=list)
    odd_starts: list[tuple[str, Path]] = field(default_factory=list)
    changed_lengths: list[tuple[Path, str]] = field(default_factory=list)
    without_confidences: list[str] = field(default_factory=list)

    def add(self, other: "Findings") -> None:
        """Take over the findings on further sequences."""
        for one in fields(self):
            getattr(self, one.name).extend(getattr(other, one.name))

    def take_from(self, source: OwnResults | ForeignResults) -> None:
        """Move here what a source has noticed so far."""
        self.unknown_times += source.unknown_times
        source.unknown_times.clear()
        if isinstance(source, ForeignResults):
            self.odd_starts += source.odd_starts.items()
            self.changed_lengths += source.changed_lengths.items()
            source.odd_starts.clear()
            source.changed_lengths.clear()

    def why_refused(self) -> str | None:
        """Give the reason if the first boxes are mostly not the annotated ones."""
        odd, count = dict(self.odd_starts), len(self.present)
        if 2 * len(odd) <= count or count == 0:
            return None
        return (
            f"{self.odd_starts[0][1]}, line 1: the first box is not the annotated one, in "
            f"{len(odd)} of {count} sequences; boxes must be x, y, width, height in pixels, from "
            "frame 1 on"
        )

    def notes(self) -> list[str]:
        notes = [f"{path} does not start on the annotated box" for _, path in self.odd_starts]
        if unknown := self.unknown_times:
            more = f" (and {len(unknown) - 1} more)" if len(unknown) > 1 else ""
            notes.append(f"{unknown[0]}{more}; the speed there is unknown")
        by_change: dict[str, list[Path]] = {}
        for path, change in self.changed_lengths:
            by_change.setdefault(change, []).append(path)
        for change, paths in by_change.items():
            notes.append(f"in {paths[0].parent}, {some(path.name for path in paths)}: {change}")
        return notes
