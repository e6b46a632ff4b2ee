"""Keep decoded frames, for experiments that go over a sequence many times."""

from collections.abc import Iterator
from itertools import takewhile

from trackbench.core.sequence import Sequence
from trackbench.core.tracker import Image

MOST_BYTES = 2**30  # in each process that runs a tracker


class FrameCache:
    """Holds as many frames of one sequence as fit, until another sequence is asked for.

    When it is full it keeps what it has. Runs go round and round, and would find none of the frames
    that were used last.
    """

    def __init__(self) -> None:
        self._source: object = None
        self._images: dict[int, Image] = {}

    def images(self, sequence: Sequence, frames: range) -> Iterator[Image]:
        """Yield what `sequence.images` would, and decode only the frames that are not kept."""
        source = sequence.frames, len(sequence)
        if source != self._source:
            self._source, self._images = source, {}

        def is_missing(frame: int) -> bool:  # Another run of a batch may take the cache over.
            return source != self._source or frame not in self._images

        while frames:
            if missing := frames[: len(list(takewhile(is_missing, frames)))]:
                for frame, image in zip(missing, sequence.images(missing), strict=True):
                    has_room = (len(self._images) + 1) * image.nbytes <= MOST_BYTES
                    if has_room and source == self._source:
                        self._images[frame] = image.copy()
                    yield image
            else:
                yield self._images[frames[0]].copy()  # A tracker may draw on its image.
            frames = frames[max(len(missing), 1) :]
