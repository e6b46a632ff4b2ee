"""Video files, each with a box file of the same name beside it, counted from zero."""

from functools import partial
from pathlib import Path

from trackbench.core.frames import VIDEO_SUFFIXES, VideoFile
from trackbench.core.sequence import Sequence
from trackbench.datasets.listing import Listing, read_truth


def find(place: Path) -> Listing:
    """List a folder of videos, or one video by its path with or without the suffix."""
    if place.is_dir():
        files = sorted(place.glob("[!.]*"))
    else:
        files = [path for path in place.parent.glob("*") if place.name in (path.name, path.stem)]
    return {
        video.stem: partial(_load, video, boxes)
        for video in files
        for boxes in (video.with_suffix(".csv"), video.with_suffix(".txt"))
        if video.suffix.lower() in VIDEO_SUFFIXES and boxes.is_file()
    }


def _load(video: Path, boxes: Path) -> Sequence:
    return Sequence(video.stem, read_truth(boxes, polygons=True), VideoFile(video))
