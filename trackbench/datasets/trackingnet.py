"""TrackingNet's layout: `<chunk>/anno/<sequence>.txt` and `<chunk>/frames/<sequence>/0.jpg`."""

from functools import partial
from pathlib import Path

from trackbench.core.frames import ImageFolder
from trackbench.core.sequence import Sequence
from trackbench.datasets.listing import Listing, read_truth, withheld


def find(folder: Path, chunks: tuple[str, ...] = ("TEST/", "TRAIN_*/", "")) -> Listing:
    """The sequences under the first of the patterns in `chunks` that has any."""
    matches = (sorted(folder.glob(f"{chunk}anno/[!.]*.txt")) for chunk in chunks)
    return {path.stem: partial(_load, path) for path in next(filter(None, matches), [])}


def _load(path: Path) -> Sequence:
    truth, frames = read_truth(path), ImageFolder(path.parents[1] / "frames" / path.stem)
    if len(truth) == 1:
        return Sequence(path.stem, withheld(truth, frames.count()), frames, is_withheld=True)
    return Sequence(path.stem, truth, frames)
