"""Sets that mark their objects with boxes: ILSVRC VID, YouTube-BB and any trackbench dataset."""

from collections import defaultdict
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from io import BytesIO
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
from numpy.typing import NDArray

from trackbench import Image, TrackbenchError, open_dataset
from trackbench_trackers.training.sources.track import ImageFiles, Images, Track

YOUTUBE_COLUMNS = "video time_ms class_id class_name object presence xmin xmax ymin ymax"
YOUTUBE_FPS = 30  # The set has only times. This makes frame gaps comparable with other sets'.


def read_vid(folder: Path) -> list[Track]:
    """Data/VID/train/<set>/<video>/000000.JPEG, and an XML per frame under Annotations/"""
    tracks = []
    for video in sorted(folder.glob("Annotations/VID/train/*/*/")):
        objects: defaultdict[str, dict[str, list[float]]] = defaultdict(dict)
        for path in sorted(video.glob("[!.]*.xml")):
            for identity, box in _vid_objects(path).items():
                objects[identity][path.stem] = box
        frames = folder / "Data" / video.relative_to(folder / "Annotations")
        if not frames.is_dir():
            raise TrackbenchError(f"{video} has no frames: {frames} is missing")
        for boxes in objects.values():
            numbers = np.array([int(stem) for stem in boxes])
            images = ImageFiles(frames, [f"{stem}.JPEG" for stem in boxes])
            tracks.append(Track(video.name, numbers, np.array(list(boxes.values())), images))
    return tracks


def _vid_objects(path: Path) -> dict[str, list[float]]:
    boxes = {}
    try:
        for one in ElementTree.parse(path).iterfind("object"):
            corners = (
                one.findtext(f"bndbox/{key}", "") for key in ("xmin", "ymin", "xmax", "ymax")
            )
            left, top, right, bottom = map(float, corners)
            if right > left and bottom > top:
                boxes[one.findtext("trackid", "")] = [left, top, right - left, bottom - top]
    except (ElementTree.ParseError, ValueError) as error:
        raise TrackbenchError(f"{path} is not a VID annotation: {error}") from None
    return boxes


def read_youtube_bb(folder: Path) -> list[Track]:
    """yt_bb_detection_train.csv, and <class>/<video>_<ms>_<class id>_<object id>.jpg"""
    import pandas as pd

    path = folder / "yt_bb_detection_train.csv"
    if not path.is_file():
        return []
    text = BytesIO(path.read_bytes().translate(bytes.maketrans(b";\t", b",,")))
    table = pd.read_csv(
        text, names=YOUTUBE_COLUMNS.split(), dtype=str, na_filter=False, skipinitialspace=True
    )
    table = table[table.presence.str.lower().str.strip() == "present"]
    # Videos keep vanishing from YouTube, so rows without a frame are normal.
    on_disk = {one.name: f"{one.parent.name}/{one.name}" for one in folder.glob("*/*.jpg")}
    names = table.video.str.cat(table[["time_ms", "class_id", "object"]], "_") + ".jpg"
    table = table.assign(file=names.map(on_disk)).dropna()
    try:
        table = table.astype(dict.fromkeys(("time_ms", "xmin", "xmax", "ymin", "ymax"), float))
    except ValueError as error:
        raise TrackbenchError(f"{path} has a time or corner that is no number: {error}") from None
    table = table.query("xmax > xmin and ymax > ymin").sort_values("time_ms")
    boxes = table[["xmin", "ymin", "xmax", "ymax"]].to_numpy(copy=True)
    if boxes.max(initial=0) > 1.001:
        raise TrackbenchError(f"{path}: corners must be fractions of the frame, from 0 to 1")
    boxes[:, 2:] -= boxes[:, :2]
    numbers = (table.time_ms.to_numpy() * YOUTUBE_FPS / 1000).astype(np.int64)
    files, videos = table.file.to_numpy(), table.video.to_numpy()
    return [
        Track(
            videos[rows[0]],
            numbers[rows],
            boxes[rows],
            ImageFiles(folder, files[rows].tolist()),
            is_relative=True,
        )
        for rows in table.groupby(["video", "class_id", "object"]).indices.values()
    ]


@dataclass(frozen=True)
class _VideoFrames:
    """The frames with these `numbers`, in a video file of `length` frames."""

    path: Path
    pick: Callable[[list[int], int], Iterable[Image]]
    length: int
    numbers: NDArray[np.int64]

    def __call__(self, index: int) -> Image:
        (image,) = self.pick([self.numbers[index]], self.length)
        return image

    def files(self) -> Iterable[str]:
        return [str(self.path)]


def read_dataset(name: str, data: Path) -> list[Track]:
    """Make a track of each sequence of a dataset that trackers can also run on."""
    tracks = []
    for sequence in open_dataset(name, data).sequences:
        sequence.check_frames()
        if len(numbers := np.flatnonzero(sequence.visible)):
            tags = np.array([*sequence.tags.values()], dtype=bool).reshape(-1, len(sequence))
            changes = tuple((np.flatnonzero(np.diff(tags[:, numbers]).any(axis=0)) + 1).tolist())
            frames = sequence.frames
            images: Images
            if hasattr(frames, "files"):  # List a folder once, and not for each frame drawn.
                names = frames.files(len(sequence))
                images = ImageFiles(frames.path, [names[number] for number in numbers])
            else:
                images = _VideoFrames(frames.path, frames.pick, len(sequence), numbers)
            boxes = sequence.boxes[numbers]
            tracks.append(Track(sequence.name, numbers, boxes, images, tag_changes=changes))
    return tracks
