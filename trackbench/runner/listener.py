"""Who is told how the runs are going."""

import warnings

from trackbench.core.sequence import Sequence
from trackbench.experiment.job import Job


class Listener:
    """Is told of progress, from any thread. This one passes on only the notes, as warnings."""

    def began(self, title: str, total: int) -> None:
        """Work begins on `total` sequences."""

    def advanced(self, job: Job, frame: int) -> None:
        """A job is on this frame."""

    def finished(self, sequence: Sequence, runs_made: int, fault: str | None) -> None:
        """A sequence needs no more runs, or has met a fault."""

    def wrote(self, text: str) -> None:
        """Files have been written."""

    def note(self, message: str) -> None:
        """There is something that the user should know."""
        warnings.warn(message, stacklevel=1)
