"""What a user must be told beside the scores."""

from dataclasses import dataclass, field


@dataclass
class Diagnostics:
    """Collects faults and notes. Given one, a function neither raises for the first nor warns.

    Attributes:
        faults: Results that could not be made or used.
        notes: What else the user should know.

    Example:
        >>> import trackbench
        >>> _ = trackbench.run("static", "demo", sequences=["blur"], name="partial")
        >>> found = Diagnostics()
        >>> _ = trackbench.score("demo", trackers=["partial"], diagnostics=found)
        >>> found.faults, found.notes[0][:39]
        ([], 'partial is incomplete and so not ranked')
    """

    faults: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)

    def add(self, other: "Diagnostics") -> None:
        """Take over another's faults and notes, without repeating any."""
        self.faults[:] = dict.fromkeys(self.faults + other.faults)
        self.notes[:] = dict.fromkeys(self.notes + other.notes)
