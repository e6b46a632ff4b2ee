"""One-pass scores as pytracking, its forks and pysot count them, which most papers report."""

import numpy as np

from trackbench.core.regions import Regions, is_present, shifted
from trackbench.core.sequence import Sequence
from trackbench.core.trajectory import Code, Trajectory
from trackbench.errors import TrackbenchError
from trackbench.scoring import curves
from trackbench.scoring.frame_scores import NOT_JUDGED, FrameScores
from trackbench.scoring.one_pass import OtbScorer, absent_frames
from trackbench.scoring.one_pass_metrics import ALL_PLOTS, showing

PLAIN_THRESHOLDS = np.arange(21, dtype=np.float64) * 0.05  # MATLAB's differ in the last bit.


class PytrackingScorer(OtbScorer):
    """pytracking's rules since August 2022.

    A frame with invalid truth or an absent target is a miss for success and for precision, but a
    hit for normalised precision. pytracking makes an exception for two benchmarks.

    Args:
        is_lasot: An absent target is a miss for normalised precision too.
        is_uav: Invalid truth is a hit for precision too.
    """

    rules = "pytracking's rules"
    metrics = showing("auc", "op50", "op75", "precision", "normalised_precision")
    plots = ALL_PLOTS
    overlap_thresholds = PLAIN_THRESHOLDS

    def __init__(self, is_lasot: bool = False, is_uav: bool = False) -> None:
        self.absence_always_misses, self._is_uav = is_lasot, is_uav

    def _check(self, sequence: Sequence, runs: list[Trajectory]) -> None:
        for run in runs:
            is_bad = ~is_present(run.regions) | (run.regions[:, 2] < 0) | (run.regions[:, 3] < 0)
            is_bad &= (run.codes == Code.REPORTED) & is_present(sequence.boxes[run.frames])
            if is_bad.any():
                raise TrackbenchError(
                    f"the box on frame {is_bad.argmax() + 1} of {sequence.name} is NaN or has a "
                    f"negative size, for which {self.rules} give no score; write 0,0,0,0 there"
                )

    def regions(self, sequence: Sequence, run: Trajectory) -> Regions:
        boxes = super().regions(sequence, run)
        boxes[run.codes == Code.SKIPPED] = -sequence.origin, -sequence.origin, 0, 0
        return boxes  # The rows that a file lacks are zeros, and are not repaired.

    def _tests_position(self, sequence: Sequence) -> bool:
        return True

    def _counted(self, scores: FrameScores, sequence: Sequence, run: Trajectory) -> FrameScores:
        absent = absent_frames(sequence)[run.frames]
        invalid = ~self._valid(sequence)[run.frames] | absent
        scores.overlap[invalid] = NOT_JUDGED
        scores.distance_px[invalid] = 0 if self._is_uav else np.inf
        scores.normalised_distance[invalid] = 0
        if self.absence_always_misses:
            scores.normalised_distance[absent] = np.inf
        return scores


class ForkScorer(PytrackingScorer):
    """pytracking's rules before August 2022, which the forks of STARK, OSTrack and others keep.

    Truth is valid if it has a size, even where x or y is 0 or less.
    """

    rules = "pytracking-fork's rules"

    def _tests_position(self, sequence: Sequence) -> bool:
        return False


class PysotScorer(OtbScorer):
    """pysot's rules: boxes count as they are stored, the first and the empty ones too.

    Truth without a size is a miss for success. A true centre at 0 or less is a hit for both
    precisions. A frame that is flagged absent is a miss for all three.
    """

    rules = "pysot's rules"
    metrics = showing("auc", "precision", "normalised_precision")
    plots = ALL_PLOTS
    overlap_thresholds = PLAIN_THRESHOLDS
    repairs_empty_boxes = False
    overwrites_first_box = False

    def _tests_position(self, sequence: Sequence) -> bool:
        return False

    def _counted(self, scores: FrameScores, sequence: Sequence, run: Trajectory) -> FrameScores:
        absent = absent_frames(sequence)[run.frames]
        centres = curves.centres(shifted(sequence.boxes[run.frames], sequence.origin))
        is_outside = ~(centres > 0).all(axis=0)
        scores.overlap[~self._valid(sequence)[run.frames] | absent] = NOT_JUDGED
        scores.distance_px[is_outside] = scores.normalised_distance[is_outside] = 0
        scores.distance_px[absent] = scores.normalised_distance[absent] = np.inf
        return scores
