"""VOT's layout: `<sequence>/groundtruth.txt`, tag files, and images beside them or in `color/`."""

import re
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

import numpy as np

from trackbench.core import limits
from trackbench.core.frames import VIDEO_SUFFIXES, ImageFolder, VideoFile
from trackbench.core.images import check_size
from trackbench.core.names import safe_name
from trackbench.core.regions import is_present
from trackbench.core.sequence import Sequence
from trackbench.core.text_files import read_text
from trackbench.datasets.listing import Listing, only_listed, read_frame_flags
from trackbench.datasets.vot_truth import padded, read_anchors, read_annotation, read_first_mask
from trackbench.errors import TrackbenchError

KEY_VALUE = re.compile(r"^\s*([\w.]+) *= *(.*?)\s*$", re.MULTILINE)
OFFICIAL_TAGS = ("camera_motion", "illum_change", "motion_change", "occlusion", "size_change")
OBJECT_FILE = re.compile(r"groundtruth_(?!_|rect)(.+)\.txt")  # `groundtruth_rect` is OTB's.
SENTENCE_FILES = ("nlp.txt", "language.txt")


@dataclass(frozen=True)
class VotReader:
    """Lists a folder in VOT's layout, or a folder that is one such sequence.

    Attributes:
        tags: The only tags to read, if not all.
        takes_codes: A line of the truth may be 0 for not annotated, or 1 for not visible.
        is_vots: Files `groundtruth_<id>.txt` go before `groundtruth.txt`, and may stop early.
    """

    tags: tuple[str, ...] | None = None
    takes_codes: bool = False
    is_vots: bool = False

    def __call__(self, folder: Path) -> Listing:
        for pattern in ("[!.]*/groundtruth*.txt", "groundtruth*.txt"):
            homes = {path.parent for path in folder.glob(pattern) if _is_truth(path)}
            if found := sorted(home for home in homes if not home.name.startswith(".")):
                listing: Listing = {home.name: partial(self._load, home) for home in found}
                return only_listed(listing, folder / "list.txt")
        return {}

    def _load(self, folder: Path) -> Sequence:
        path, files = folder / "sequence", self._truth_files(folder)
        text = read_text(path) if path.is_file() else ""
        stated = {key.lower(): value for key, value in KEY_VALUE.findall(text)}
        takes_codes = self.takes_codes or len(files) > 1
        found = {target: read_annotation(file, takes_codes) for target, file in files.items()}
        length = max(len(one.regions) for one in found.values())
        frames = _frames(folder, length, stated.get("channels.color", "color"))
        if self.is_vots:
            length = _stated_number(path, stated, "length") or max(length, frames.count())
        objects = {target: padded(one, length, files[target]) for target, one in found.items()}
        first = next(iter(objects.values()))
        most_annotated = max(np.count_nonzero(is_present(one.regions)) for one in objects.values())
        sentences = [folder / name for name in SENTENCE_FILES if (folder / name).is_file()]
        sequence = Sequence(
            folder.name,
            first.regions,
            frames,
            stated_size=_stated_size(path, stated),
            tags={
                tag: read_frame_flags(file, length, may_be_short=True)
                for tag, file in self._tag_files(folder).items()
            },
            is_withheld=self.is_vots and most_annotated == 1,
            sentence=read_text(sentences[0]).strip() if sentences else None,
            truth_file=None if first.masks or takes_codes else next(iter(files.values())),
            masks=first.masks,
            objects=objects if len(objects) > 1 else {},
            fps=_frame_rate(stated),
        )
        return _with_optional_files(sequence, folder)

    def _truth_files(self, folder: Path) -> dict[str, Path]:
        """Return each target's file by its id."""
        plain = folder / "groundtruth.txt"
        matches = (
            OBJECT_FILE.fullmatch(path.name) for path in sorted(folder.glob("groundtruth_*"))
        )
        files = {match[1]: folder / match[0] for match in matches if match}
        if not files or (plain.is_file() and not self.is_vots):
            return {"": plain}
        return {
            safe_name(target, f"name for an object in {folder}"): files[target] for target in files
        }

    def _tag_files(self, folder: Path) -> dict[str, Path]:
        paths = (*sorted(folder.glob("[!.]*.label")), *sorted(folder.glob("[!.]*.tag")))
        return {path.stem: path for path in paths if self.tags is None or path.stem in self.tags}


find = VotReader()
find_official = VotReader(OFFICIAL_TAGS)


def with_own_anchors(found: Listing, folder: Path) -> Listing:
    """Make each sequence refuse to load without `anchor.value`, which decides the runs."""

    def load_checked(load: Callable[[], Sequence]) -> Sequence:
        if (sequence := load()).anchors is None:
            raise TrackbenchError(
                f"{folder / sequence.name} has no anchor.value, which says where the runs start; "
                "fetch or copy the sequence again"
            )
        return sequence

    return {name: load and partial(load_checked, load) for name, load in found.items()}


def _is_truth(path: Path) -> bool:
    return path.name == "groundtruth.txt" or bool(OBJECT_FILE.fullmatch(path.name))


def _with_optional_files(sequence: Sequence, folder: Path) -> Sequence:
    if (path := folder / "anchor.value").is_file():
        sequence = replace(sequence, anchors=read_anchors(path, len(sequence)))
    if (path := folder / "groundtruth__ignore.txt").is_file():
        ignored = padded(read_annotation(path, takes_codes=True), len(sequence), path)
        sequence = replace(sequence, ignored=ignored)
    if (path := folder / "first_frame_segm.txt").is_file():
        sequence = replace(sequence, first_mask=read_first_mask(path))
    return sequence


def _frames(folder: Path, length: int, channel: str) -> ImageFolder | VideoFile:
    """Find the frames. `channel` names a folder or a pattern, and is often out of date."""
    channel = channel.replace("\\", "/")
    named = (folder / channel).parent if "%" in channel else folder / channel
    places = (named, folder / "color", folder / "img", folder / "imgs")
    images = next((place for place in places if place != folder and place.is_dir()), folder)
    if (images / "00000000.jpg").exists() and (images / f"{length:08d}.jpg").exists():
        return ImageFolder(images, first=1)  # Some copies have a stray image before the first.
    videos = [path for path in folder.iterdir() if path.suffix.lower() in VIDEO_SUFFIXES]
    frames = ImageFolder(images)
    return VideoFile(videos[0]) if len(videos) == 1 and not frames.count() else frames


def _stated_size(path: Path, stated: dict[str, str]) -> tuple[int, int] | None:
    if not stated.keys() >= {"width", "height"}:
        return None
    width, height = (_stated_number(path, stated, key) or 0 for key in ("width", "height"))
    return check_size((width, height), path)


def _stated_number(path: Path, stated: dict[str, str], key: str) -> int | None:
    if key not in stated:
        return None
    if not (re.fullmatch(r"\d{1,9}", stated[key]) and int(stated[key]) <= limits.ROWS):
        raise TrackbenchError(
            f"{path}: width, height and length must be whole numbers up to {limits.ROWS:,}, "
            f"and {key} is {stated[key][:40]!r}"
        )
    return int(stated[key])


def _frame_rate(stated: dict[str, str]) -> int | None:
    """Return the stated frame rate without its fraction, as the toolkit takes it."""
    match = re.match(r"\d{1,4}", stated.get("fps", ""))
    return int(match[0]) or None if match else None
