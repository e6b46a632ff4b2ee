"""VOT's layout: `<sequence>/groundtruth.txt`, tag files, and images beside them or in `color/`."""

import re
from dataclasses import replace
from functools import partial
from pathlib import Path

from trackbench.core.frames import VIDEO_SUFFIXES, ImageFolder, VideoFile
from trackbench.core.images import check_size
from trackbench.core.sequence import Sequence
from trackbench.core.text_files import read_text
from trackbench.datasets.folders import FolderReader
from trackbench.datasets.listing import read_frame_flags
from trackbench.errors import TrackbenchError

KEY_VALUE = re.compile(r"^\s*([\w.]+) *= *(.*?)\s*$", re.MULTILINE)
OFFICIAL_TAGS = ("camera_motion", "illum_change", "motion_change", "occlusion", "size_change")


def _with_metadata(sequence: Sequence, dataset: Path, tags: tuple[str, ...] | None) -> Sequence:
    """Add the tags, the image size and the frames' place. With `tags`, others are passed over."""
    folder, length = dataset / sequence.name, len(sequence)
    tag_files = {
        path.stem: path
        for path in (*sorted(folder.glob("[!.]*.label")), *sorted(folder.glob("[!.]*.tag")))
        if tags is None or path.stem in tags
    }
    text = read_text(folder / "sequence") if (folder / "sequence").is_file() else ""
    stated = {key.lower(): value for key, value in KEY_VALUE.findall(text)}
    return replace(
        sequence,
        frames=_frames(folder, length, stated.get("channels.color", "color")),
        stated_size=_stated_size(folder / "sequence", stated),
        tags={
            tag: read_frame_flags(path, length, may_be_short=True)
            for tag, path in tag_files.items()
        },
    )


find = FolderReader(
    list_file="list.txt",
    has_polygons=True,
    sentences=("{name}/nlp.txt", "{name}/language.txt"),
    may_be_one_sequence=True,
    refine=partial(_with_metadata, tags=None),
)
find_official = replace(find, refine=partial(_with_metadata, tags=OFFICIAL_TAGS))


def _frames(folder: Path, length: int, channel: str) -> ImageFolder | VideoFile:
    """Find the frames. `channel` names a folder or a pattern, and is often out of date."""
    named = (folder / channel).parent if "%" in channel else folder / channel
    places = (named, folder / "color", folder / "img")
    images = next((place for place in places if place != folder and place.is_dir()), folder)
    if (images / "00000000.jpg").exists() and (images / f"{length:08d}.jpg").exists():
        return ImageFolder(images, first=1)  # Some copies have a stray image before the first.
    videos = [path for path in folder.iterdir() if path.suffix.lower() in VIDEO_SUFFIXES]
    frames = ImageFolder(images)
    return VideoFile(videos[0]) if len(videos) == 1 and not frames.count() else frames


def _stated_size(path: Path, stated: dict[str, str]) -> tuple[int, int] | None:
    sides = {key: stated[key] for key in ("width", "height") if key in stated}
    if len(sides) < 2:
        return None
    try:
        return check_size((int(sides["width"]), int(sides["height"])), path)
    except ValueError:
        raise TrackbenchError(f"{path}: width and height must be whole numbers: {sides}") from None
