"""How many runs a sequence needs. As in VOT's toolkit, three that agree are enough."""

import numpy as np

from trackbench.core.overlap import raster_overlap
from trackbench.core.sequence import Sequence
from trackbench.core.trajectory import Trajectory
from trackbench.experiment.experiment import Experiment

RUNS_THAT_SHOW_DETERMINISM = 3
SAME_REGION_OVERLAP = 0.999


def needs_another_run(
    experiment: Experiment, sequence: Sequence, runs: list[Trajectory], is_deterministic: bool
) -> bool:
    """Tell whether planned runs remain that could differ from those made."""
    if len(runs) >= len(experiment.planned_starts(sequence)):
        return False
    if not experiment.repeats or not runs:
        return True
    if is_deterministic:
        return False
    return len(runs) != RUNS_THAT_SHOW_DETERMINISM or not all(
        _are_alike(runs[0], other, sequence) for other in runs[1:]
    )


def _are_alike(one: Trajectory, other: Trajectory, sequence: Sequence) -> bool:
    overlaps = raster_overlap(one.regions, other.regions, sequence.size)
    same_regions = not np.any(overlaps <= SAME_REGION_OVERLAP)
    return np.array_equal(one.codes, other.codes) and same_regions
