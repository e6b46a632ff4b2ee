"""What one-pass scorers keep of a sequence."""

from dataclasses import dataclass

import numpy as np

from trackbench.core.regions import Flags, Floats

NOT_JUDGED = -np.inf  # the overlap on a frame without valid truth


@dataclass(frozen=True)
class FrameScores:
    """A sequence's runs, pooled frame by frame.

    A missing box has overlap −1 and infinite distances. Only TrackingNet states `coverage`.
    """

    overlap: Floats
    distance_px: Floats
    normalised_distance: Floats
    tags: dict[str, Flags]
    coverage: float = 1.0

    def __len__(self) -> int:
        return len(self.overlap)

    def mean_overlap(self) -> float:
        """Return the mean overlap on the frames that are judged, or 0 if there are none."""
        judged = np.count_nonzero(self.overlap > NOT_JUDGED)
        return float(np.maximum(self.overlap, 0).sum() / max(judged, 1))

    def copy(self) -> "FrameScores":
        columns = self.overlap.copy(), self.distance_px.copy(), self.normalised_distance.copy()
        return FrameScores(*columns, self.tags)

    def only(self, frames: Flags) -> "FrameScores":
        tags = {tag: flags[frames] for tag, flags in self.tags.items()}
        columns = self.overlap, self.distance_px, self.normalised_distance
        overlap, distance_px, normalised = (column[frames] for column in columns)
        return FrameScores(overlap, distance_px, normalised, tags)

    @classmethod
    def joined(cls, parts: list["FrameScores"]) -> "FrameScores":
        """Return several as one, with the tags of the first."""
        if len(parts) == 1:
            return parts[0]
        return cls(
            np.concatenate([part.overlap for part in parts]),
            np.concatenate([part.distance_px for part in parts]),
            np.concatenate([part.normalised_distance for part in parts]),
            {tag: np.concatenate([part.tags[tag] for part in parts]) for tag in parts[0].tags},
        )
