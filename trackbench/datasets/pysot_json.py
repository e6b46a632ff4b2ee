"""pysot's `<Dataset>.json`, which holds all of a benchmark's annotations in one file."""

import json
from functools import partial
from pathlib import Path, PurePosixPath
from typing import Any

import numpy as np

from trackbench.core.frames import ImageFolder
from trackbench.core.names import safe_name, spelling
from trackbench.core.regions import Flags, Regions, stack
from trackbench.core.sequence import Sequence
from trackbench.core.text_files import Rows, read_text
from trackbench.datasets.listing import Listing, as_truth, withheld
from trackbench.datasets.vot import OFFICIAL_TAGS
from trackbench.errors import TrackbenchError

HEAD_BYTES = 2**20


def find(folder: Path, origin: int = 0) -> Listing:
    """List the sequences in a folder's one such file, or the one that is named as the folder."""
    paths = [path for path in sorted(folder.glob("[!.]*.[jJ][sS][oO][nN]")) if _is_pysots(path)]
    paths = [path for path in paths if spelling(path.stem) == spelling(folder.name)] or paths
    if len(paths) > 1:
        raise TrackbenchError(f"{paths[0]} and {paths[1]} both hold annotations; keep one")
    if not paths:
        return {}
    try:
        entries = json.loads(read_text(paths[0]), object_hook=_without_image_names)
        return {name: partial(_load, paths[0], name, one, origin) for name, one in entries.items()}
    except (ValueError, AttributeError, TypeError, RecursionError) as error:
        raise TrackbenchError(
            f"{paths[0]} is not pysot's JSON, keyed by sequence: {error}"
        ) from None


def _is_pysots(path: Path) -> bool:
    with path.open("rb") as file:
        head = file.read(HEAD_BYTES)
    return b'"gt_rect"' in head or b'"img_names"' in head


def _without_image_names(fields: dict[str, Any]) -> dict[str, Any]:
    """Keep only the first image's name and their count, since the names are most of the file."""
    if "img_names" in fields:
        names = fields.pop("img_names")
        fields |= {"first_image": names[0] if names else None, "images": len(names)}
    return fields


def _load(path: Path, name: str, fields: dict[str, Any], origin: int) -> Sequence:
    try:
        truth = _truth(path, fields["gt_rect"], origin)
        is_withheld = len(truth) == 1 < fields.get("images", 0)
        visible = _flags(fields["absent"], len(truth)) if "absent" in fields else None
        attributes = fields.get("attr") or []
        return Sequence(
            name,
            withheld(truth, fields["images"]) if is_withheld else truth,
            _frames(path.parent, fields.get("first_image") or f"{name}/img/1.jpg"),
            origin,
            tags={
                tag: _flags((fields[tag] + [0] * len(truth))[: len(truth)], len(truth))
                for tag in OFFICIAL_TAGS
                if tag in fields
            },
            attributes=tuple(
                safe_name(one.strip(), "name of an attribute")
                for one in ([attributes] if isinstance(attributes, str) else attributes)
                if one != "ALL"
            ),
            absent=None if visible is None else ~visible,  # pysot's `absent` is 1 where visible.
            is_withheld=is_withheld,
        )
    except (KeyError, TypeError, ValueError, AttributeError, OverflowError) as error:
        raise TrackbenchError(f"{path}: cannot read the entry {name}: {error!r}") from None
    except TrackbenchError as error:
        cause = str(error).removeprefix(str(path)).replace("line", "gt_rect row", 1).lstrip(", ")
        raise TrackbenchError(f"{path}, entry {name}: {cause}") from None


def _truth(path: Path, rows: list[list[float]], origin: int) -> Regions:
    widths = np.array(list(map(len, rows)), dtype=np.int64)
    if len(set(widths.tolist())) == 1:
        values = np.array(rows, dtype=np.float64)
    else:
        values = stack(np.array(row, dtype=np.float64) for row in rows)
    table = Rows(path, values, widths, np.arange(len(rows)) + 1, has_header=True)
    table.require_coordinates()
    return as_truth(table, origin, polygons=True)


def _flags(values: list[int], length: int) -> Flags:
    if len(values) != length:
        raise ValueError(f"{len(values)} flags for {length} frames")
    return np.array(values, dtype=np.float64) > 0


def _frames(folder: Path, first_image: str) -> ImageFolder:
    """Return the images from the first one on, whose name ends in its number."""
    image = PurePosixPath(first_image.replace("\\", "/"))
    digits = image.stem[len(image.stem.rstrip("0123456789")) :]
    return ImageFolder(folder / image.parent, int(digits or 0), is_excerpt=bool(digits))
