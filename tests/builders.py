"""Tiny datasets and results, in memory and on disk."""

from itertools import count
from pathlib import Path

import cv2
import numpy as np

from trackbench.core.sequence import Sequence
from trackbench.experiment.calls import track
from trackbench.experiment.job import Job
from trackbench.plugins.config import TrackerConfig
from trackbench.plugins.portable.loaded import LoadedTracker

BOX = (10, 10, 20, 20)
ODD_LABELS = ("=1+1", "a_b&c<script>%")


class NumberedFrames:
    """Frames whose pixels hold their own number, counted from 1."""

    path = Path("memory")

    def __init__(self, size):
        self.shape, self.decoded = (size[1], size[0], 3), 0

    def read(self, start, length):
        return self.pick(range(start, length), length)

    def pick(self, frames, length):
        for frame in frames:
            self.decoded += 1
            yield np.full(self.shape, frame + 1)


def sequence_of(truth, size=(100, 100), **fields):
    truth = np.array(truth, dtype=float)
    return Sequence("s", truth, NumberedFrames(size), stated_size=size, **fields)


def run_on(tracker, sequence, experiment, seconds=0.001, number=1, cache=None):
    """One run of a tracker object, each of whose calls seems to take `seconds`."""
    ticks = count()
    loaded = LoadedTracker(TrackerConfig(":T").plan(), tracker, lambda: next(ticks) * seconds)
    return track(loaded, Job(sequence, experiment, number), cache=cache)


def write(path, text):
    path = Path(path)
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(text if isinstance(text, bytes) else text.encode())
    return path


def write_rows(path, rows):
    return write(path, "".join(",".join(map(str, np.atleast_1d(row))) + "\n" for row in rows))


def write_images(folder, numbers, pattern="{:04d}.png", size=(64, 48)):
    """Images as bright as their number."""
    for number in numbers:
        name = pattern.format(number)
        image = np.full((size[1], size[0], 3), number % 256, dtype=np.uint8)
        write(Path(folder, name), cv2.imencode(Path(name).suffix, image)[1].tobytes())


def otb_video(name, truth=(BOX,) * 6, dataset="mine", images=None):
    folder = Path("datasets", dataset, name)
    write_rows(folder / "groundtruth_rect.txt", truth)
    write_images(folder / "img", range(1, len(truth) + 1) if images is None else images)
    return folder


def vot_video(name, truth=(BOX,) * 6, dataset="vot2017", images="color"):
    folder = Path("datasets", dataset, name)
    write_rows(folder / "groundtruth.txt", truth)
    if images is None:
        write(folder / "sequence", "width=64\nheight=48\n")
    else:
        write_images(folder / images, range(1, len(truth) + 1), "{:08d}.jpg")
    return folder


def one_pass_result(label, offset=0, name="a", dataset="mine", length=6):
    """On `BOX` in the first frame, and from then on `offset` pixels to the right of it."""
    rows = [BOX] + [(10 + offset, 10, 20, 20)] * (length - 1)
    return write_rows(f"results/{dataset}/{label}/{name}.txt", rows)


def reset_result(
    label, offset=0, name="a", fails_at=None, experiment="baseline", length=30, seconds=None
):
    """The same in VOT's format, on vot2017. `fails_at` counts from zero."""
    rows = [1] + [(10 + offset, 10, 20, 20)] * (length - 1)
    if fails_at:
        rows[fails_at : fails_at + 6] = [2, 0, 0, 0, 0, 1]
    folder = Path("results/vot2017", label, experiment, name)
    write_rows(folder / f"{name}_001.txt", rows)
    if seconds is not None:
        write_rows(folder / f"{name}_001_time.value", seconds)


def video_frames(path):
    """Every frame of a video, in RGB."""
    capture = cv2.VideoCapture(str(path))
    return [capture.retrieve()[1][..., ::-1] for _ in iter(capture.grab, False)]


def trajectories(folder):
    """The text of every result file under a label's folder, without the times."""
    paths = (path for path in Path(folder).rglob("[!.]*.txt") if "_time" not in path.name)
    return {str(path.relative_to(folder)): path.read_text() for path in paths}


def box_in(reply):
    """The box of a tracker's reply, which may come with a confidence."""
    return reply["region"] if isinstance(reply, dict) else reply
