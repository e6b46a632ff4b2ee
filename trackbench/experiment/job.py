"""One run that is to be made."""

import zlib
from dataclasses import dataclass

from trackbench.core.regions import Floats
from trackbench.core.sequence import Sequence
from trackbench.core.trajectory import Start
from trackbench.experiment.conventions import OFFICIAL
from trackbench.experiment.experiment import Experiment


@dataclass(frozen=True, eq=False)
class Job:
    """One run on one sequence. It can be sent to another process.

    Attributes:
        number: Which of the sequence's runs it is, from 1.
        convention: Whose first box the tracker is given.
        most_frames: Stop after this many.
        recorded_seconds: Times to use in place of the measured ones, so that a real-time run that
            is made again is shown the same frames.
        map_frames: The frames whose score maps are wanted.
    """

    sequence: Sequence
    experiment: Experiment
    number: int = 1
    convention: str = OFFICIAL
    most_frames: int | None = None
    recorded_seconds: Floats | None = None
    map_frames: frozenset[int] = frozenset()

    @property
    def seed(self) -> int:
        """A seed from the sequence and the run alone, so that order and --jobs do not count."""
        return zlib.crc32(f"{self.sequence.name}/{self.number}".encode()) >> 1

    @property
    def start(self) -> Start:
        return self.experiment.planned_starts(self.sequence)[self.number - 1]

    @property
    def wants_masks(self) -> bool:
        """Whether a mask is the best reply: masks are kept, and not compared with boxes."""
        sequence = self.sequence
        is_scored_as_boxes = not sequence.masks and not sequence.is_withheld
        return self.experiment.keeps_masks and not is_scored_as_boxes

    @property
    def frames(self) -> range:
        """The frames of the run, in running order."""
        return self.start.frames(len(self.sequence))[: self.most_frames]
