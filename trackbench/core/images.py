"""Decode image files."""

from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import lru_cache
from itertools import islice
from pathlib import Path

import numpy as np

from trackbench.core import limits
from trackbench.core.bit_depth import Pixels, Scale, common_scale
from trackbench.core.tracker import Image
from trackbench.errors import TrackbenchError

BLOCK_FRAMES = 128
BYTES_PER_THREAD = 15 * 2**20
MOST_THREADS = 8
FRAMES_FOR_SCALE = 200
TIFF_STARTS = (b"II", b"MM")


def read_image(path: str | Path) -> Image:
    """Read an image file as 8-bit RGB, even a grey one.

    EXIF orientation is ignored, since benchmarks' boxes refer to the stored pixels. An image with
    more than 8 bits is scaled by its own values; a sequence's `frames` share one scale instead.

    Args:
        path: A JPEG, PNG, BMP, WebP, TIFF, PPM or PGM file.

    Returns:
        A new `uint8` array of shape (height, width, 3).

    Raises:
        TrackbenchError: The file is missing, damaged or past the size limit.

    Example:
        >>> import PIL.Image
        >>> PIL.Image.new("RGB", (64, 48), "red").save("red.png")
        >>> image = read_image("red.png")
        >>> image.shape, image[0, 0].tolist()
        ((48, 64, 3), [255, 0, 0])
    """
    pixels = decode(path)
    if pixels.dtype == np.uint8:
        return pixels
    return common_scale([pixels]).apply(pixels)


def decode(path: str | Path, *, is_upright: bool = False) -> Pixels:
    """Decode a file as RGB, at its own bit depth. With `is_upright`, follow EXIF orientation."""
    import cv2

    flags = cv2.IMREAD_COLOR_RGB | cv2.IMREAD_ANYDEPTH
    if not is_upright:
        flags |= cv2.IMREAD_IGNORE_ORIENTATION
    try:
        with open(path, "rb", buffering=0) as file:  # noqa: PTH123 (a Path per frame is slow)
            data = file.read()
        # Unlike imread, imdecode refuses a truncated JPEG instead of filling it with grey.
        if data.startswith(TIFF_STARTS):  # OpenCV cannot change the channels of a 32-bit TIFF.
            image = _as_rgb(cv2.imdecode(np.frombuffer(data, np.uint8), cv2.IMREAD_UNCHANGED))
        else:
            image = cv2.imdecode(np.frombuffer(data, np.uint8), flags)
    except (OSError, cv2.error):
        image = None
    if image is None:
        raise _unreadable(path)
    check_size((image.shape[1], image.shape[0]), path)
    return image


def scale_of_files(paths: list[Path]) -> Scale:
    """Choose one scale to 8 bits for a sequence, from frames spread evenly over all of it."""
    count = min(len(paths), FRAMES_FOR_SCALE)
    sample = [paths[index] for index in np.linspace(0, len(paths) - 1, count).astype(int)]
    return _scale_of_sample(
        tuple((path, path.stat().st_mtime_ns) for path in sample if path.exists())
    )


def read_images(paths: list[str], read: Callable[[str], Image] = read_image) -> Iterator[Image]:
    """Decode files with `read`, on as many threads as OpenCV has, a block at a time.

    That happens between tracker calls and never during one, where it would take cores from the
    tracker and so change its measured speed.
    """
    import cv2

    def read_all(queue: Iterator[str]) -> dict[str, Image]:
        return {path: read(path) for path in queue}

    # Once glibc has freed a large piece, up to 32 MiB, it keeps each block's memory for the next.
    # Otherwise the system would clear every page again, which adds a third to the time.
    np.empty(2 * BYTES_PER_THREAD, dtype=np.uint8)
    threads = min(max(1, cv2.getNumThreads()), MOST_THREADS)
    count, left = 1, iter(paths)
    with ThreadPoolExecutor(threads) as pool:
        while block := list(islice(left, count)):
            queue = iter(block)  # Each thread takes the next file, so that they end together.
            helpers = [pool.submit(read_all, queue) for _ in range(threads - 1)]
            images = read_all(queue)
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
    """Return an image's width and height, from its header where that is possible."""
    from PIL import Image as Pillow

    try:
        with Pillow.open(path) as header:
            return check_size(header.size, path)
    except Pillow.DecompressionBombError as error:
        raise TrackbenchError(f"{path} is past the limit. {error}") from None
    except OSError:  # Pillow does not know every kind of TIFF.
        height, width = decode(path).shape[:2]
        return width, height


def _as_rgb(stored: Pixels | None) -> Pixels | None:
    """Convert OpenCV's grey, BGR or BGRA pixels, of any number type."""
    if stored is None:
        return None
    channels = np.atleast_3d(stored)
    return channels.take([2, 1, 0] if channels.shape[2] >= 3 else [0, 0, 0], axis=2)


@lru_cache(maxsize=256)  # A run may start many times. A changed file has a new time, so a new key.
def _scale_of_sample(files: tuple[tuple[Path, int], ...]) -> Scale:
    def deep_images() -> Iterator[Pixels]:
        for path, _ in files:
            with suppress(TrackbenchError):  # A damaged frame is reported when its turn comes.
                if (pixels := decode(path)).dtype != np.uint8:
                    yield pixels

    return common_scale(deep_images())


def _unreadable(path: str | Path) -> TrackbenchError:
    return TrackbenchError(f"{path} is missing, damaged or not an image; fetch or copy it again")
