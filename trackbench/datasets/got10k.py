"""GOT-10k's layout: `<split>/<sequence>/` with images, `groundtruth.txt` and `cover.label`."""

import re
from dataclasses import replace
from pathlib import Path

from trackbench.core.images import check_size
from trackbench.core.sequence import Sequence
from trackbench.core.text_files import read_rows, read_text
from trackbench.datasets.folders import FolderReader
from trackbench.datasets.listing import Listing, read_frame_flags
from trackbench.errors import TrackbenchError


def find(folder: Path, splits: tuple[str, ...] = ("val", "test")) -> Listing:
    """List some splits. A folder whose sequences have a `cover.label` is one split by itself."""
    is_one_split = any(folder.glob("*/cover.label")) and folder.name not in ("train", "val", "test")
    parts = ("",) if is_one_split else splits
    reader = FolderReader(parts=parts, list_file="list.txt", may_withhold=True, refine=_with_labels)
    return reader(folder)


def _with_labels(sequence: Sequence, split: Path) -> Sequence:
    """Add the image size, the tags, and as absent the frames whose target is wholly covered."""
    if sequence.is_withheld:
        return sequence
    folder, length = split / sequence.name, len(sequence)
    cover = read_rows(folder / "cover.label")
    cover.require(cover.widths == 1, "one number per line")
    if len(cover.values) != length:
        raise TrackbenchError(f"{cover.path} has {len(cover.values)} rows for {length} frames")
    tag_files = [folder / f"{tag}.label" for tag in ("absence", "cut_by_image")]
    return replace(
        sequence,
        stated_size=_resolution(folder / "meta_info.ini"),
        tags={path.stem: read_frame_flags(path, length) for path in tag_files if path.exists()},
        absent=cover.values[:, 0] == 0,
    )


def _resolution(path: Path) -> tuple[int, int] | None:
    match = path.is_file() and re.search(r"resolution\W+(\d+)\D+(\d+)", read_text(path), re.I)
    return check_size((int(match[1]), int(match[2])), path) if match else None
