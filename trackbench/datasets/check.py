"""Find what is wrong with a copy of a sequence, without stopping at the first fault."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import partial

from trackbench.core.frames import ImageFolder
from trackbench.core.images import read_image
from trackbench.core.sequence import Sequence
from trackbench.errors import TrackbenchError


def faults(load: Callable[[], Sequence]) -> list[str]:
    """Bad rows, missing frames and frames that do not decode."""
    try:
        sequence = load()
    except TrackbenchError as error:
        return [str(error)]
    checks: list[Callable[[], object]] = [sequence.check_frames]
    if isinstance(frames := sequence.frames, ImageFolder):
        checks += [partial(read_image, frames.path / name) for name in frames.files(len(sequence))]
    with ThreadPoolExecutor() as pool:
        return list(dict.fromkeys(filter(None, pool.map(_fault, checks))))


def _fault(check: Callable[[], object]) -> str | None:
    try:
        check()
    except TrackbenchError as error:
        return str(error)
    return None
