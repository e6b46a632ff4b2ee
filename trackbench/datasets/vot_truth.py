"""Read VOT's annotations, which from 2020 on may hold masks and codes beside boxes and polygons."""

import re
from pathlib import Path

import numpy as np

from trackbench.core import region_files
from trackbench.core.mask_list import MaskList
from trackbench.core.masks import Mask
from trackbench.core.regions import Floats
from trackbench.core.sequence import Annotation
from trackbench.core.text_files import read_rows, read_short_lines
from trackbench.datasets.listing import read_truth
from trackbench.errors import TrackbenchError

NOT_ANNOTATED, NOT_VISIBLE = 0, 1
CODE_LINE = re.compile(r'^[ "]*[01][\s,;"]*$', re.MULTILINE)


def read_annotation(path: Path, takes_codes: bool) -> Annotation:
    """Read a file of regions. A frame that is not annotated is NaN, and a hidden target is empty.

    Only with `takes_codes`, or among masks, does a line with one number count as a code.
    """
    with path.open("rb") as file:
        is_binary = file.read(2) == region_files.BINARY_START
    if is_binary:
        rows, masks = region_files.read_binary(path)
    elif region_files.has_masks(path) or (takes_codes and CODE_LINE.search(read_short_lines(path))):
        rows, masks = region_files.read_with_masks(path)
    else:
        return Annotation(read_truth(path, polygons=True))
    if len(rows.values) == 0:
        raise TrackbenchError(f"{path} has no annotations; it needs a region for each frame")
    is_code, codes = rows.widths == 1, np.nan_to_num(rows.values[:, 0])
    is_known = np.isin(codes, (NOT_ANNOTATED, NOT_VISIBLE))
    rows.require(~is_code | is_known, "a region, 0 for not annotated, or 1 for not visible")
    rows.require_regions(is_exempt=is_code)
    rows.values[is_code] = np.nan
    if len(hidden := np.flatnonzero(is_code & (codes == NOT_VISIBLE))):
        rows.values[hidden, :4] = 0
        masks = MaskList.of(
            dict.fromkeys(hidden.tolist(), Mask()) | (masks.by_row() if masks else {})
        )
    return Annotation(rows.values, masks)


def padded(annotation: Annotation, length: int, path: Path) -> Annotation:
    """Return an annotation of `length` frames. Those after the file's end are not annotated."""
    if (missing := length - len(annotation.regions)) < 0:
        raise TrackbenchError(f"{path} has {len(annotation.regions)} rows for {length} frames")
    if missing == 0:
        return annotation
    regions = np.pad(annotation.regions, [(0, missing), (0, 0)], constant_values=np.nan)
    return Annotation(regions, annotation.masks)


def read_anchors(path: Path, length: int) -> Floats:
    """Read `anchor.value`, which may stop after its last anchor; (frames,)."""
    rows = read_rows(path)
    rows.require(rows.widths == 1, "one number per line: 1, −1 or 0")
    values = np.nan_to_num(rows.values.ravel())
    if len(values) > length:
        raise TrackbenchError(f"{path} has {len(values)} rows for {length} frames")
    if not values.any():
        raise TrackbenchError(f"{path} marks no frame with 1 or −1, so no run would start")
    if len(values) < length and rows.lines[-1] - rows.lines[0] >= len(values):
        raise TrackbenchError(
            f"{path} has blank rows, which may or may not be frames; write 0 there"
        )
    return np.pad(values, (0, length - len(values)))


def read_first_mask(path: Path) -> Mask:
    """Read DiDi's `first_frame_segm.txt`."""
    _, masks = region_files.read_with_masks(path)
    if not (masks and (mask := masks.get(0)) and mask.runs):
        raise TrackbenchError(f"{path} does not begin with a mask, m<x>,<y>,<w>,<h>,<runs>")
    return mask
