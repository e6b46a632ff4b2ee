"""Notice training data that is also test data."""

from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

import cv2
import numpy as np
from numpy.typing import NDArray

from trackbench import BENCHMARKS, Image, TrackbenchError, open_dataset, read_image
from trackbench_trackers.training.sources.mix import Item, Mix
from trackbench_trackers.training.sources.track import Track

TEST_SETS = [name for name in BENCHMARKS if not name.endswith("_train")]
KNOWN_LEAKS = {"got10k_train": "holds videos that the rules of VOT2019 and later forbid"}
SAME_PICTURE = 0.98  # correlation of thumbnails, which survives resizing and re-encoding
MOST_VIDEOS_COMPARED = 10_000  # per source; each costs the decoding of a frame


def leak_warnings(mix: Mix[Item], data: Path) -> Iterator[str]:
    """Yield a warning for each benchmark in the mix, and each video that starts like a test one."""
    sequences = dict(_first_frames(data))
    for name, items in mix.sources.items():
        if name.lower() in TEST_SETS:
            yield f"{name} is a benchmark: scores on its videos will not be valid, in any dataset"
            continue
        if name.lower() in KNOWN_LEAKS:
            yield f"{name} {KNOWN_LEAKS[name.lower()]}"
        if sequences:
            thumbnails = np.array(list(sequences.values()))
            for item in items[:MOST_VIDEOS_COMPARED]:
                image = item.images(0) if isinstance(item, Track) else read_image(item.images[0])
                similarity = thumbnails @ _thumbnail(image)
                if similarity.max() > SAME_PICTURE:
                    match = list(sequences)[similarity.argmax()]
                    yield f"{name}/{item.video} looks like {match}, a test sequence"


def _first_frames(data: Path) -> Iterator[tuple[str, NDArray[np.float32]]]:
    for name in TEST_SETS:
        if (data / name).is_dir():
            with suppress(TrackbenchError):  # A broken benchmark must not stop training.
                for sequence in open_dataset(name, data).sequences:
                    if sequence.frames.size():
                        (image,) = sequence.frames.pick([0], len(sequence))
                        yield f"{name}/{sequence.name}", _thumbnail(image)


def _thumbnail(image: Image) -> NDArray[np.float32]:
    """Return the differences between neighbours in a 16×16 grey copy, as a unit vector."""
    grey = cv2.resize(
        cv2.cvtColor(image, cv2.COLOR_RGB2GRAY), (16, 16), interpolation=cv2.INTER_AREA
    )
    edges = np.diff(grey.astype(np.float32)).ravel()
    return np.asarray(edges / max(float(np.linalg.norm(edges)), 1e-6), dtype=np.float32)
