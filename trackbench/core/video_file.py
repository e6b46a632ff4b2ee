"""Read the frames of a video file."""

import shutil
import tempfile
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from trackbench.core import containers
from trackbench.core.images import check_size
from trackbench.core.tracker import Image
from trackbench.errors import TrackbenchError

if TYPE_CHECKING:
    from cv2 import VideoCapture

VIDEO_SUFFIXES = (".mp4", ".avi", ".mov", ".mkv", ".webm", ".m4v", ".mpg")
STREAM_SUFFIXES = (".mpg", ".mpeg", ".ts")  # These state no length, so OpenCV's count is a guess.
PACKETS_TRIED_AFTER_FAILURE = 1000


@dataclass(frozen=True)
class VideoFile:
    """The frames of one video file, rotated as its metadata says."""

    path: Path

    def count(self, length: int | None = None) -> int:
        """Count the frames by decoding them, and refuse a file that is damaged or cut short."""
        import cv2

        capture = _open(self.path)
        stated = capture.get(cv2.CAP_PROP_FRAME_COUNT)
        times = [capture.get(cv2.CAP_PROP_POS_MSEC) / 1000 for _ in iter(capture.grab, False)]
        count = len(times)
        # A bad packet looks like the end of the file, except that more frames follow it.
        if any(capture.grab() for _ in range(PACKETS_TRIED_AFTER_FAILURE)):
            raise self._damaged(count)
        if count == 0 or (count == stated and self.path.suffix.lower() not in STREAM_SUFFIXES):
            return count
        if (offset := containers.first_broken_byte(self.path)) is not None:
            raise self._damaged(self._count_before(offset))
        if count < stated and (seconds := containers.stated_seconds(self.path)):
            # Trimming may leave part of a frame at each end, and the last frame lasts a while too.
            longest_frame = np.diff(times).max(initial=1 / self.fps())
            if max(times) + 2.5 * longest_frame < seconds:
                raise self._damaged(count)
        return count

    def first_gap(self) -> int | None:
        """Return None: a video's frames have no numbers that could be missing."""
        return None

    def size(self) -> tuple[int, int] | None:
        """Return the width and height of the first frame."""
        height, width = next(self.read(0, 1)).shape[:2]
        return check_size((width, height), self.path)

    def read(self, start: int, length: int) -> Iterator[Image]:
        """Yield the frames from index `start` up to `length`, each a new array."""
        import cv2

        capture = _open(self.path)
        for index in range(length):  # Seeking is not exact to the frame in every codec.
            found, image = capture.read()
            if not found:
                raise self._damaged(index)
            if index >= start:
                yield np.asarray(cv2.cvtColor(image, cv2.COLOR_BGR2RGB), dtype=np.uint8)

    def pick(self, frames: list[int], length: int) -> Iterator[Image]:
        """Yield only the frames with these indices, which must ascend."""
        wanted, images = set(frames), self.read(frames[0], frames[-1] + 1)
        return (image for frame, image in enumerate(images, frames[0]) if frame in wanted)

    def fps(self) -> float:
        """Return the frame rate that the file states."""
        import cv2

        return _open(self.path).get(cv2.CAP_PROP_FPS)

    def _count_before(self, offset: int) -> int:
        """Count the frames in the first `offset` bytes. OpenCV would go on after a broken part."""
        with tempfile.TemporaryDirectory() as scratch:
            head = Path(shutil.copyfile(self.path, Path(scratch, self.path.name)))
            with head.open("r+b") as file:
                file.truncate(offset)
            return sum(1 for _ in iter(_open(head).grab, False))

    def _damaged(self, index: int) -> TrackbenchError:
        return TrackbenchError(
            f"{self.path}: cannot decode frame {index + 1}, as the file is damaged or cut short; "
            "copy it again, or re-encode what is left with ffmpeg"
        )


def _open(path: Path) -> "VideoCapture":
    import cv2

    capture = cv2.VideoCapture(str(path))
    capture.set(cv2.CAP_PROP_ORIENTATION_AUTO, 1)  # The default differs between versions.
    return capture
