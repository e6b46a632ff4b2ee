"""Video files, each with a box file of the same name beside it, counted from zero."""

from functools import partial
from pathlib import Path

from trackbench.core.frames import VIDEO_SUFFIXES, VideoFile
from trackbench.core.names import folded
from trackbench.core.sequence import Sequence
from trackbench.datasets.listing import Listing, read_truth


def find(place: Path) -> Listing:
    """List a folder of videos, or one video by its path with or without the suffix."""
    if place.is_dir():
        files = sorted(place.glob("[!.]*"))
    else:
        name, beside = folded(place.name), place.parent.glob("*")
        files = [path for path in beside if name in (folded(path.name), folded(path.stem))]
    return {
        video.stem: partial(_load, video, boxes)
        for video in files
        for boxes in (video.with_suffix(".csv"), video.with_suffix(".txt"))
        if video.suffix.lower() in VIDEO_SUFFIXES and boxes.is_file()
    }


def _load(video: Path, boxes: Path) -> Sequence:
    truth = read_truth(boxes, polygons=True)
    return Sequence(video.stem, truth, VideoFile(video), truth_file=boxes)
