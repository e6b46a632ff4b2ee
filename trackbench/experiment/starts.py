"""Where OTB's runs begin (Wu, Lim and Yang, 2013): one pass, and the two robustness tests."""

import numpy as np

from trackbench.core.regions import Floats, round_half_away, shifted
from trackbench.core.sequence import Sequence
from trackbench.core.trajectory import Start
from trackbench.errors import TrackbenchError

TRE_RUNS = 20
TRE_SHORTEST_RUN = 20
SRE_SHIFTS = {"left": (-1, 0), "right": (1, 0), "up": (0, -1), "down": (0, 1)}
SRE_CORNERS = {
    "topLeft": (-1, -1, 0, 0),
    "topRight": (0, -1, 1, 0),
    "bottomLeft": (-1, 0, 0, 1),
    "bottomRight": (0, 0, 1, 1),
}
SRE_SCALES = {"scale_8": 0.8, "scale_9": 0.9, "scale_11": 1.1, "scale_12": 1.2}
SRE_RUNS = (*SRE_SHIFTS, *SRE_CORNERS, *SRE_SCALES)


def temporal_starts(sequence: Sequence) -> list[Start]:
    """Return TRE's 20 starts, spread evenly over the frames that are fit to start on.

    A frame is unfit if its truth is invalid, or the benchmark lists it as a poor start. The last
    start leaves a run of 20 frames.

    Example:
        >>> import trackbench
        >>> blur = trackbench.open_dataset("demo", sequences=["blur"]).sequences[0]
        >>> starts = temporal_starts(blur)
        >>> len(blur), len(starts), starts[0].frame, starts[-1].frame
        (32, 20, 0, 12)
    """
    is_fit = sequence.valid & sequence.visible
    for frames in sequence.poor_starts:
        is_fit[frames.start : frames.stop] = False
    fit = np.flatnonzero(is_fit)
    last = int(np.count_nonzero(fit <= len(sequence) - TRE_SHORTEST_RUN))
    if last == 0:
        raise TrackbenchError(
            f"{sequence.name} is too short for TRE, whose runs have {TRE_SHORTEST_RUN} frames or "
            "more; leave it out with --sequences"
        )
    positions = [run * last // (TRE_RUNS - 1) for run in range(TRE_RUNS - 1)]
    return [Start(int(fit[position])) for position in (*positions, last - 1)]


def spatial_starts(sequence: Sequence) -> list[Start]:
    """Return SRE's 12 starts on the first frame, each with its box off in another way."""
    return [Start(perturbation=perturbation) for perturbation in SRE_RUNS]


def perturbed(box: Floats, perturbation: str, size: tuple[int, int]) -> Floats:
    """Return an SRE run's first box, computed in OTB's one-based coordinates.

    Args:
        box: The annotated box, counted from zero.
        perturbation: One of `SRE_RUNS`: a shift or a moved corner, by a tenth of the size, or a
            scale about the centre.
        size: The image's width and height. The box is kept inside it.

    Returns:
        The box, counted from zero.

    Example:
        >>> perturbed(np.array([50.0, 30, 20, 40]), "left", (200, 200)).tolist()
        [48.0, 30.0, 20.0, 40.0]
    """
    x, y, width, height = shifted(box[None], 1)[0]
    corner, extent = np.array([x, y]), np.array([width, height])
    if perturbation in SRE_SHIFTS:
        corner = corner + np.ceil(0.1 * extent) * SRE_SHIFTS[perturbation]
    elif perturbation in SRE_CORNERS:
        edges = np.concatenate([corner, corner + extent - 1])
        outward = np.array(SRE_CORNERS[perturbation])
        moved = np.where(
            outward, round_half_away(edges + 0.1 * np.tile(extent, 2) * outward), edges
        )
        corner, extent = moved[:2], moved[2:] - moved[:2] + 1
    else:
        scaled = SRE_SCALES[perturbation] * extent
        corner, extent = round_half_away(corner + extent / 2 - scaled / 2), round_half_away(scaled)
    corner = np.maximum(corner, 1)
    return np.concatenate([corner - 1, np.minimum(extent, size - corner + 1)])
