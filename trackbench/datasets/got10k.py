"""GOT-10k's layout: `<split>/<sequence>/` with images, `groundtruth.txt` and `cover.label`."""

import re
from functools import partial
from pathlib import Path

from trackbench.core.frames import ImageFolder
from trackbench.core.images import check_size
from trackbench.core.sequence import Sequence
from trackbench.core.text_files import read_rows, read_text
from trackbench.datasets.listing import (
    Listing,
    only_listed,
    read_frame_flags,
    read_truth,
    with_file,
    withheld,
)
from trackbench.errors import TrackbenchError


def find(folder: Path, splits: tuple[str, ...] = ("val", "test")) -> Listing:
    """A folder whose sequences have a `cover.label` is one split by itself."""
    is_one_split = any(folder.glob("*/cover.label")) and folder.name not in ("train", "val", "test")
    found: Listing = {}
    for split in [folder] if is_one_split else [folder / split for split in splits]:
        folders = [path.parent for path in with_file(split, "groundtruth.txt")]
        present: Listing = {path.name: partial(_load, path) for path in folders if path != split}
        found |= only_listed(present, split / "list.txt")
    return found


def _load(folder: Path) -> Sequence:
    truth, frames = read_truth(folder / "groundtruth.txt"), ImageFolder(folder)
    if len(truth) == 1:
        return Sequence(folder.name, withheld(truth, frames.count()), frames, is_withheld=True)
    cover = read_rows(folder / "cover.label")
    cover.require(cover.widths == 1, "one number per line")
    if len(cover.values) != len(truth):
        raise TrackbenchError(f"{cover.path} has {len(cover.values)} rows for {len(truth)} frames")
    tag_files = [folder / f"{tag}.label" for tag in ("absence", "cut_by_image")]
    return Sequence(
        folder.name,
        truth,
        frames,
        stated_size=_resolution(folder / "meta_info.ini"),
        tags={path.stem: read_frame_flags(path, len(truth)) for path in tag_files if path.exists()},
        absent=cover.values[:, 0] == 0,
    )


def _resolution(path: Path) -> tuple[int, int] | None:
    match = path.is_file() and re.search(r"resolution\W+(\d+)\D+(\d+)", read_text(path), re.I)
    return check_size((int(match[1]), int(match[2])), path) if match else None
