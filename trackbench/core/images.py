"""Decode image files."""

from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from itertools import islice
from pathlib import Path

import numpy as np

from trackbench.core import limits
from trackbench.core.tracker import Image
from trackbench.errors import TrackbenchError

BLOCK_FRAMES = 128
BYTES_PER_THREAD = 15 * 2**20
MOST_THREADS = 8


def read_image(path: str | Path) -> Image:
    """Decode a file as RGB, even a grey one. Boxes refer to stored pixels, so EXIF is ignored."""
    import cv2

    try:
        # Unlike imread, imdecode refuses a truncated JPEG instead of filling it with grey.
        flags = cv2.IMREAD_COLOR_RGB | cv2.IMREAD_IGNORE_ORIENTATION
        with open(path, "rb", buffering=0) as file:  # noqa: PTH123 (a Path per frame is slow)
            image = cv2.imdecode(np.frombuffer(file.read(), np.uint8), flags)
    except (OSError, cv2.error):
        image = None
    if image is None:
        raise _unreadable(path)
    check_size((image.shape[1], image.shape[0]), path)
    return np.asarray(image, dtype=np.uint8)


def read_images(paths: list[str]) -> Iterator[Image]:
    """Decode files on as many threads as OpenCV has, a block at a time.

    That happens between tracker calls and never during one, where it would take cores from the
    tracker and so change its measured speed.
    """
    import cv2

    def decode(queue: Iterator[str]) -> dict[str, Image]:
        return {path: read_image(path) for path in queue}

    # Once glibc has freed a large piece, up to 32 MiB, it keeps each block's memory for the next.
    # Otherwise the system would clear every page again, which adds a third to the time.
    np.empty(2 * BYTES_PER_THREAD, dtype=np.uint8)
    threads = min(max(1, cv2.getNumThreads()), MOST_THREADS)
    count, left = 1, iter(paths)
    with ThreadPoolExecutor(threads) as pool:
        while block := list(islice(left, count)):
            queue = iter(block)  # Each thread takes the next file, so that they end together.
            helpers = [pool.submit(decode, queue) for _ in range(threads - 1)]
            images = decode(queue)
            for helper in helpers:
                images |= helper.result()
            fitting = threads * BYTES_PER_THREAD // images[block[0]].nbytes
            count = min(max(fitting, 1), BLOCK_FRAMES)
            yield from map(images.pop, block)


def check_size(size: tuple[int, int], source: str | Path) -> tuple[int, int]:
    """Return `size`, the width and height, if it is within the limit."""
    if not 0 < min(size) <= max(size) <= limits.IMAGE_SIDE_PX:
        raise TrackbenchError(
            f"{source}: the image size is {size[0]}×{size[1]}, "
            f"and the limit is 1 to {limits.IMAGE_SIDE_PX} pixels a side"
        )
    return size


def header_size(path: Path) -> tuple[int, int]:
    """Width and height, without decoding."""
    from PIL import Image as Pillow

    try:
        with Pillow.open(path) as header:
            return check_size(header.size, path)
    except Pillow.DecompressionBombError as error:
        raise TrackbenchError(f"{path} is past the limit. {error}") from None
    except OSError:
        raise _unreadable(path) from None


def _unreadable(path: str | Path) -> TrackbenchError:
    return TrackbenchError(f"{path} is missing, damaged or not an image; fetch or copy it again")
