"""The masks of a sequence or a run, in flat arrays, so that numpy treats all of them at once."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from trackbench.core.masks import RUN_TYPE, Mask
from trackbench.core.regions import Flags, Regions
from trackbench.core.spans import Indices, Pixels, Spans, places_in_groups


@dataclass(frozen=True, eq=False)
class MaskList:
    """Run-length coded masks on some rows of an array of regions. None is ever drawn whole.

    Attributes:
        rows: The rows that are masks, ascending; (masks,).
        arrays: Each mask's x, y, width and height; (masks, 4).
        pairs: How many pairs of runs each has.
        runs: The lengths of a background run and of the foreground run after it; (pairs, 2).

    Example:
        >>> masks = MaskList.of({3: Mask.of_pixels(np.eye(4, dtype=bool)), 5: Mask()})
        >>> masks.rows.tolist(), masks.boxes.tolist(), masks.get(4)
        ([3, 5], [[0.0, 0.0, 4.0, 4.0], [0.0, 0.0, 0.0, 0.0]], None)
    """

    rows: Indices
    arrays: Indices
    pairs: Indices
    runs: Pixels

    @classmethod
    def of(cls, masks: Mapping[int, Mask]) -> "MaskList":
        """Gather masks by their rows."""
        rows = sorted(masks)
        return cls.of_runs(
            np.array(rows, dtype=np.int64),
            np.array([masks[row][:4] for row in rows], dtype=np.int64).reshape(-1, 4),
            np.array([len(masks[row].lengths) for row in rows], dtype=np.int64),
            np.frombuffer(b"".join(masks[row].runs for row in rows), RUN_TYPE),
        )

    @classmethod
    def of_runs(cls, rows: Indices, arrays: Indices, counts: Indices, runs: Pixels) -> "MaskList":
        """Gather masks with `counts` of the `runs` each. A last background run is dropped."""
        paired = np.delete(runs, np.cumsum(counts)[counts % 2 == 1] - 1)
        return cls(rows, arrays, counts // 2, paired.astype(np.int32, copy=False).reshape(-1, 2))

    def __len__(self) -> int:
        return len(self.rows)

    def __getstate__(self) -> dict[str, object]:
        """Leave out what is cached, which is larger than the masks."""
        return {name: getattr(self, name) for name in ("rows", "arrays", "pairs", "runs")}

    def get(self, row: int) -> Mask | None:
        """Return the mask on a row, if that has one."""
        index = int(np.searchsorted(self.rows, row))
        if index == len(self) or self.rows[index] != row:
            return None
        runs = self.runs[self._first_pairs[index] :][: self.pairs[index]]
        x, y, width, height = self.arrays[index].tolist()
        return Mask(x, y, width, height, runs.astype(RUN_TYPE).tobytes())

    def by_row(self) -> dict[int, Mask]:
        return {row: mask for row in self.rows.tolist() if (mask := self.get(row))}

    def fingerprint(self) -> bytes:
        """Return bytes that differ if any pixel does, for digests."""
        spans = self.spans
        parts = self.rows, spans.per_frame, spans.row, spans.left, spans.right
        return b"".join(part.astype(RUN_TYPE).tobytes() for part in parts)

    @cached_property
    def spans(self) -> Spans:
        """The foreground in the image, row by row, with a frame for each mask."""
        x, y, width = (np.repeat(one, self.pairs) for one in self.arrays.T[:3].astype(np.int32))
        length = self.runs[:, 1]
        # The sums may wrap around, but their differences within a mask are still right.
        stops = np.cumsum(self.runs[:, 0] + length, dtype=np.int32)
        before = np.append(np.int32(0), stops)[self._first_pairs]
        start = stops - length - np.repeat(before, self.pairs)
        down = start // np.maximum(width, 1)
        left = start - down * width + x
        spans = Spans(self.pairs, down + y, left, left + length - 1)
        return _wrapped(spans, x, width).only_filled()

    @cached_property
    def extents(self) -> Indices:
        """The foreground's left, top, right and bottom, or else the mask's corner; (4, masks)."""
        spans, extents = self.spans, np.tile(self.arrays.T[:2], (2, 1))
        filled = spans.per_frame > 0
        stops = np.cumsum(spans.per_frame)[filled]
        firsts = stops - spans.per_frame[filled]
        extents[:, filled] = (
            np.minimum.reduceat(spans.left, firsts),
            spans.row[firsts],
            np.maximum.reduceat(spans.right, firsts),
            spans.row[stops - 1],
        )
        return extents

    @property
    def boxes(self) -> Regions:
        """The smallest box around each foreground, or zeros; (masks, 4)."""
        boxes = np.vstack([self.extents[:2], self.extents[2:] - self.extents[:2] + 1]).T
        return np.where(self.spans.per_frame[:, None] > 0, boxes, 0.0)

    @property
    def is_empty(self) -> Flags:
        """VOT's test: no foreground beyond the array's first column, or beyond its first row."""
        return np.asarray((self.extents[2:] == self.arrays.T[:2]).any(axis=0))

    def cropped(self) -> "MaskList":
        """Return the masks as VOT reads them from text, cropped to their foreground.

        A mask with nothing beyond its array's first column becomes the empty one.
        """
        is_lost = self.extents[2] == self.arrays[:, 0]
        wanted = np.where(is_lost[:, None], 0, self.boxes).astype(np.int64)
        if np.array_equal(wanted, self.arrays):
            return self
        spans = self.spans.only(np.repeat(~is_lost, self.spans.per_frame))
        x, y, width = (np.repeat(one, spans.per_frame) for one in wanted.T[:3])
        start, length = (spans.row - y) * width + spans.left - x, spans.right - spans.left + 1
        is_first = places_in_groups(spans.per_frame) == 0
        gap = start - np.where(is_first, 0, np.roll(start + length, 1))
        runs = np.column_stack([gap, length]).astype(np.int32)
        return MaskList(self.rows, wanted, spans.per_frame, runs)

    @cached_property
    def _first_pairs(self) -> Indices:
        return np.cumsum(self.pairs) - self.pairs


def _wrapped(spans: Spans, x: Pixels, width: Pixels) -> Spans:
    """Carry the spans that pass their array's right side on into the rows below."""
    long = np.flatnonzero(spans.right - x >= width)
    x, width, reach = x[long], width[long], spans.right[long] - x[long]
    more = reach.astype(np.int64) // np.maximum(width, 1)
    below = places_in_groups(more) + 1
    source, x, width, reach = (np.repeat(one, more) for one in (long, x, width, reach))
    right = spans.right.copy()
    right[source] = x + width - 1
    frames = np.searchsorted(np.cumsum(spans.per_frame), source, side="right")
    return Spans(
        spans.per_frame + np.bincount(frames, minlength=len(spans.per_frame)),
        np.insert(spans.row, source + 1, spans.row[source] + below),
        np.insert(spans.left, source + 1, x),
        np.insert(right, source + 1, x + np.minimum(reach - below * width, width - 1)),
    )
