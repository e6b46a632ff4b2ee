"""Where VOT's runs begin from 2020 on: at anchors, or once for each object."""

import numpy as np

from trackbench.core.regions import Floats
from trackbench.core.sequence import Sequence
from trackbench.core.trajectory import Start

ANCHOR_GAP_FRAMES = 50


def anchor_starts(sequence: Sequence) -> list[Start]:
    """Return a start at each anchor (Kristan et al., VOT2020), with the forward ones first.

    A sequence that has no anchors of its own gets the `usual_anchors`.

    Example:
        >>> import trackbench
        >>> blur = trackbench.open_dataset("demo", sequences=["blur"]).sequences[0]
        >>> [(start.name, start.is_backward) for start in anchor_starts(blur)]
        [('00000000', False), ('00000031', True)]
    """
    anchors = usual_anchors(sequence) if sequence.anchors is None else sequence.anchors
    return [
        Start(frame, is_backward, name=f"{frame:08d}")
        for is_backward, is_anchor in ((False, anchors > 0), (True, anchors < 0))
        for frame in np.flatnonzero(is_anchor).tolist()
    ]


def usual_anchors(sequence: Sequence) -> Floats:
    """Place anchors as VOT does: on the first frame, the last, and every 50th.

    Each moves to the nearest frame on which the target is visible, and points to the longer part.

    Returns:
        For each frame, 1 for a run forward, −1 for one backward, or 0; (frames,).
    """
    length, visible = len(sequence), np.flatnonzero(sequence.visible)
    anchors = np.zeros(length)
    for wanted in [*range(0, length, ANCHOR_GAP_FRAMES), length - 1] if len(visible) else []:
        frame = visible[np.abs(visible - wanted).argmin()]
        anchors[frame] = 1 if 2 * frame < length else -1
    return anchors


def object_starts(sequence: Sequence) -> list[Start]:
    """Return a start for each of a sequence's objects, named as VOTS names their files."""
    return [Start(target=one, name=f"{one}_001") for one in sequence.objects] or [Start()]
