"""What annotation tools export for a video: any number of tracks, each of which is a sequence.

A track runs from its first box to its last. Frames between them may have none.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from trackbench.core.frame_order import frame_order
from trackbench.core.frames import VIDEO_SUFFIXES, ImageFolder, VideoFile, image_names
from trackbench.core.regions import stack
from trackbench.core.sequence import Sequence
from trackbench.core.tracker import Image
from trackbench.datasets import cvat, mot
from trackbench.datasets.listing import Listing, Reader, only_listed
from trackbench.errors import TrackbenchError

IN_A_FOLDER = ("groundtruth.txt", "annotations.xml", "gt/gt.txt", "gt.txt", "gt.csv")
IMAGE_FOLDERS = ("img1", "images", "img", "imgs", "color", "")


@dataclass(frozen=True)
class ImageSpan(ImageFolder):
    """The `length` images of a folder that follow the first `skipped`."""

    skipped: int = 0
    length: int = 0

    def count(self, length: int | None = None) -> int:
        return len(self.files())

    def files(self, length: int | None = None) -> list[str]:
        return super().files()[self.skipped :][: self.length]


@dataclass(frozen=True)
class VideoSpan(VideoFile):
    """The `length` frames of a video that follow the first `skipped`."""

    skipped: int = 0
    length: int = 0

    def count(self, length: int | None = None) -> int:
        return min(max(super().count() - self.skipped, 0), self.length)

    def read(self, start: int, length: int) -> Iterator[Image]:
        return super().read(self.skipped + start, self.skipped + length)


def beside(other: Reader) -> Reader:
    """Return a reader of tracks that leaves the folder's other videos to `other`."""

    def find(folder: Path) -> Listing:
        if not (videos := dict(_videos_with_tracks(folder))):
            return {}
        found = {name: load for name, load in other(folder).items() if name not in videos}
        for name, (path, source) in videos.items():
            found |= _sequences(name, path, source)
        return only_listed(dict(sorted(found.items())), folder / "list.txt")

    return find


def _videos_with_tracks(folder: Path) -> Iterator[tuple[str, tuple[Path, Path]]]:
    """Yield each video's name, with its file of tracks and its folder or video file."""
    for source in [folder, *sorted(folder.glob("[!.]*"))]:
        if source.is_dir() and (source == folder or source.name != "gt"):
            name, paths = source.name, list(map(source.joinpath, IN_A_FOLDER))
        elif source.suffix.lower() in VIDEO_SUFFIXES:
            name, paths = source.stem, list(map(source.with_suffix, (".txt", ".csv", ".xml")))
        else:
            continue
        # Boxes that the user has made from an export go before it.
        if (path := next(filter(Path.is_file, paths), None)) and _holds_tracks(path):
            yield name, (path, source)


def _holds_tracks(path: Path) -> bool:
    return cvat.is_export(path) if path.suffix == ".xml" else mot.is_table(path)


def _sequences(video: str, path: Path, source: Path) -> Listing:
    """List a file's tracks as `<video>-<id>`, or a single one as `<video>`."""
    try:
        if path.suffix == ".xml":
            tracks = cvat.read_tracks(path, is_whole_video=_video_file(source) is not None)
        else:
            tracks = mot.read_tracks(path)
        if not tracks:
            raise TrackbenchError(f"{path} has no track with a box")
    except TrackbenchError as error:
        return {video: partial(_refuse, error)}  # The other videos can still be listed and checked.
    names = {key: video if len(tracks) == 1 else f"{video}-{key}" for key in tracks}
    return {name: partial(_load, name, tracks[key], path, source) for key, name in names.items()}


def _refuse(error: TrackbenchError) -> Sequence:
    raise error


def _load(name: str, track: mot.Track, path: Path, source: Path) -> Sequence:
    span = range(min(track), max(track) + 1)
    frames: VideoSpan | ImageSpan
    if video := _video_file(source):
        frames = VideoSpan(video, span.start, len(span))
    else:
        folder = _image_folder(source)
        skipped = span.start if path.suffix == ".xml" else _images_before(span, folder, path)
        frames = ImageSpan(folder, skipped=skipped, length=len(span))
        if gap := frames.first_gap():  # Every later box would be on the wrong image.
            raise TrackbenchError(f"image {gap} is missing in {frames.path}; copy it again")
    truth_file = None if path.suffix == ".xml" else path
    return Sequence(name, stack(map(track.get, span)), frames, truth_file=truth_file)


def _images_before(span: range, folder: Path, path: Path) -> int:
    """Count the images before a MOT track. Its frame n is the nth image, or the one numbered n."""
    names = ImageFolder(folder).files()
    first = (frame_order(names).numbers or (1,))[0] if names else 1
    by_number = span.start + 1 - first
    if first <= 1 or not 0 <= by_number <= len(names) - len(span):
        return span.start
    if span.stop <= len(names):
        raise TrackbenchError(
            f"frame {span.start + 1} in {path} may be {names[span.start]} or {names[by_number]}; "
            "number the images from 1"
        )
    return by_number


def _image_folder(source: Path) -> Path:
    return next(filter(image_names, map(source.joinpath, IMAGE_FOLDERS)), source)


def _video_file(source: Path) -> Path | None:
    if not source.is_dir():
        return source
    videos = [path for path in source.glob("[!.]*") if path.suffix.lower() in VIDEO_SUFFIXES]
    return videos[0] if len(videos) == 1 and not image_names(_image_folder(source)) else None
