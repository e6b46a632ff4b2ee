"""Find what is wrong with a copy of a sequence, without stopping at the first fault."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import partial
from pathlib import Path

from trackbench.core.frames import ImageFolder
from trackbench.core.images import decode
from trackbench.core.sequence import Sequence
from trackbench.errors import TrackbenchError


def faults(load: Callable[[], Sequence]) -> list[str]:
    """List a sequence's bad rows, and its frames that are missing, out of order or damaged."""
    try:
        sequence = load()
    except TrackbenchError as error:
        return [str(error)]
    checks: list[Callable[[], object]] = [sequence.check_frames]
    if isinstance(frames := sequence.frames, ImageFolder):
        with suppress(TrackbenchError):  # `check_frames` reports names that have no order.
            checks += [partial(decode, frames.path / name) for name in frames.files(len(sequence))]
    with ThreadPoolExecutor() as pool:
        return list(dict.fromkeys(filter(None, pool.map(_fault, checks))))


def is_sound_image(path: Path) -> bool:
    """Say whether an image file is there and decodes."""
    return _fault(partial(decode, path)) is None


def _fault(check: Callable[[], object]) -> str | None:
    try:
        check()
    except TrackbenchError as error:
        return str(error)
    return None
