"""Find the columns of a box or a polygon from the names in a table's header."""

import re
from collections import Counter
from dataclasses import dataclass, replace
from itertools import pairwise
from math import nan

from trackbench.core.frame_order import AmbiguousOrderError, frame_order

# Names are compared in lower case, without spaces or punctuation, and without these two parts.
PREFIX = re.compile(
    r"^(?:gt|true|target|object|obj|pred|track)?(?:boundingbox|bndbox|bbox|box|bb|rect|roi|region)?"
    r"(?:position|pos)?"
)
SUFFIX = re.compile(r"(?:position|pos|coordinate|coord)?(?:(?:in)?(?:pixels?|pix|px))?$")

NEAR = "(?:min|tl|ul|lt|topleft|upperleft|lefttop|left|top|start|0|1)"
FAR = "(?:max|br|lr|rb|bottomright|lowerright|rightbottom|right|bottom|end|2)"
CENTRE = "(?:c|ctr|cen|cent(?:er|re|roid)|mid|middle)"
ROLES = {
    role: re.compile(pattern)
    for role, pattern in {
        "x": f"x{NEAR}?|{NEAR}x|left|l|col|column",
        "y": f"y{NEAR}?|{NEAR}y|top|row",
        "w": "w|width|wd|xsize|sizex",
        "h": "h|height|ht|ysize|sizey",
        "right": f"x{FAR}|{FAR}x|right",
        "bottom": f"y{FAR}|{FAR}y|bottom",
        "centre": f"[xy]{CENTRE}|{CENTRE}[xy]",
        "frame": "frame(?:id|no|nr|num|number|idx|index)?|fid",
        "id": "(?:tracker|tracking)?id|identity|tid",
        "angle": "angle|rotation|theta",
    }.items()
}
BOX = ("x", "y", "w", "h")
GEOMETRY = (*BOX, "right", "bottom", "centre")
VERTEX = re.compile(r"([xy])(\d+|tl|tr|br|bl)|(?:p|pt|point)?(\d+|tl|tr|br|bl)([xy])")
CORNERS = {"tl": "1", "tr": "2", "br": "3", "bl": "4"}
MOT_WIDTHS = (9, 10)
MOT_MARK = re.compile(r"conf|score|flag|mark|consider|active|valid|not.?ignored", re.IGNORECASE)
IMAGE_NAME = re.compile(r"\.(?:jpe?g|png|bmp|webp|tiff?|p[pg]m)$", re.IGNORECASE)

Table = dict[int, list[str]]
"""The cells of each row, by its line number."""


class HeaderError(ValueError):
    """A header names columns that are no x, y, width and height."""


@dataclass(frozen=True)
class Columns:
    """What a header says.

    Attributes:
        names: The columns' names, as written.
        roles: What each column holds: a key of `ROLES`, or "" if that is not known.
        region: The indices of x, y, width and height, or of a polygon's coordinates in order.
        keys: The indices of the frame and the id, where rows go by those and not by their order.
        mark: The index of MOT's seventh column, whose 0 marks a box that is not to be scored.
    """

    names: list[str]
    roles: list[str]
    region: list[int]
    keys: tuple[int, ...] = ()
    mark: int | None = None

    def by_frame_and_id(self) -> "Columns":
        """Return the columns of a table that has a row for each box of any number of targets."""
        if not ({"frame", "id"} <= set(self.roles) and len(self.region) == 4):
            raise HeaderError("the columns must name a frame, an id and a box")
        keys = self.roles.index("frame"), self.roles.index("id")
        is_mot = len(self.names) in MOT_WIDTHS and MOT_MARK.search(self.names[6])
        return replace(self, keys=keys, mark=6 if is_mot else None)

    def first_fault(self, table: Table) -> tuple[int, str] | None:
        """Return a line number and the cause, if the rows are not one target, frame by frame."""
        for index, role in enumerate(self.roles):
            cells = {line: row[index] for line, row in table.items() if row[index]}
            numbers = {line: _number(cell) for line, cell in cells.items()}
            fault = None
            if self.keys and role not in ("angle", "right", "bottom"):
                continue
            if role == "id":
                fault = second_id(cells)
            elif cells and all(map(IMAGE_NAME.search, cells.values())):
                fault = _image_out_of_order(cells)
            elif role == "frame":
                fault = frame_out_of_step(numbers)
            elif role == "angle" and len(self.region) == 4:
                cause = f"the box is turned by {self.names[index]}; write it as a polygon"
                fault = next(((line, cause) for line in numbers if abs(numbers[line]) > 0), None)
            elif role in ("right", "bottom") and len(self.region) == 4:
                fault = self._other_size(table, index)
            if fault:
                return fault
        return None

    def _other_size(self, table: Table, far: int) -> tuple[int, str] | None:
        """Find a row whose size does not span its corners. Such a size is often the image's."""
        x, y, width, height = self.region
        near, size = (x, width) if self.roles[far] == "right" else (y, height)
        for line, row in table.items():
            if abs(_number(row[far]) - _number(row[near]) - _number(row[size])) > 1.5:
                return line, (
                    f"{self.names[near]} and {self.names[far]} are corners, and {self.names[size]} "
                    "is not the box's; write x, y, width, height"
                )
        return None


def find_columns(names: list[str], width: int) -> Columns | None:
    """Read a line as the header of rows with `width` cells. Return None if it is no header.

    Raises:
        HeaderError: It names corners or a centre, or only a part of a box.
    """
    if names:
        names = [names[0].rpartition(": ")[2], *names[1:]]  # As in "Format: x, y, w, h".
    plain = _plain(names)
    roles = [next((role for role in ROLES if ROLES[role].fullmatch(name)), "") for name in plain]
    if "l" in plain:  # Alone, these letters more often mean time and colours.
        letters = {"t": "y", "r": "right", "b": "bottom"}
        roles = [letters.get(name, role) for name, role in zip(plain, roles, strict=True)]
    known = [role for role in roles if role in GEOMETRY]
    if len(known) < (2 if len(names) == width else 4) or any(map(str.isdecimal, names)):
        return None

    box = [_column_for(role, roles, names) for role in BOX]
    if None not in box:
        if width == 4 < len(names) and known == list(BOX) and "" in roles:
            return None  # A remark, such as "x y w h of the target".
        return Columns(names, roles, [index for index in box if index is not None])
    if polygon := _polygon(plain):
        return Columns(names, roles, polygon)
    is_in_place = len(names) == 4 and all(
        role in ("", usual) for role, usual in zip(roles, BOX, strict=True)
    )
    if is_in_place:  # Some names are unknown, perhaps in another language.
        return None
    meaning = "do not name one box"
    if "centre" in roles:
        meaning = "give the centre"
    elif {"right", "bottom"} & set(roles) or (roles.count("x") == 2 and "w" not in roles):
        meaning = "give corners"
    raise HeaderError(
        f"the columns are {','.join(names)[:200]}, which {meaning}; "
        "write x, y, width, height, with x and y at the top left"
    )


def second_id(ids: dict[int, str]) -> tuple[int, str] | None:
    """Return the first line whose id differs from the one before, and the cause."""
    for (_, before), (line, after) in pairwise(ids.items()):
        if after != before and _number(after) != _number(before):
            return line, f"id {after} follows id {before}; keep only the rows of one target"
    return None


def frame_out_of_step(frames: dict[int, float]) -> tuple[int, str] | None:
    """Return the first line whose frame is not the next one, and the cause."""
    for (_, before), (line, after) in pairwise(frames.items()):
        if after != before + 1:
            return line, (
                f"frame {after:g} follows frame {before:g}; write one row for each frame, in "
                "order, with NaN for the box where there is none"
            )
    return None


def _image_out_of_order(images: dict[int, str]) -> tuple[int, str] | None:
    advice = "write one row for each frame, in order"
    try:
        ordered = frame_order(list(images.values())).names
    except AmbiguousOrderError as error:
        return min(images), f"{error}; {advice}"
    for (line, image), expected in zip(images.items(), ordered, strict=True):
        if image != expected:
            return line, f"{image} comes before {expected}; {advice}"
    return None


def _plain(names: list[str]) -> list[str]:
    """Reduce names such as `BB_Left (px)` to `left`. A word that starts four of them goes too."""
    words = [re.findall(r"[^\W_]+", name.casefold()) for name in names]
    starts = Counter(parts[0] for parts in words if len(parts) > 1 and len(parts[0]) > 1)
    words = [parts[1:] if len(parts) > 1 and starts[parts[0]] >= 4 else parts for parts in words]
    return [SUFFIX.sub("", PREFIX.sub("", "".join(parts))) or "".join(parts) for parts in words]


def _column_for(role: str, roles: list[str], names: list[str]) -> int | None:
    """Return the one column with this role. Of `width` and `bbox_width`, that is the second."""
    indices = [index for index, found in enumerate(roles) if found == role]
    if len(indices) > 1:
        indices = [index for index in indices if re.search("bb|box", names[index].lower())]
    return indices[0] if len(indices) == 1 else None


def _polygon(plain: list[str]) -> list[int]:
    """Return the indices of x1, y1, x2, y2 and so on, if three or more vertices are named."""
    found = {}
    for index, name in enumerate(plain):
        if match := VERTEX.fullmatch(name):
            vertex = match[2] or match[3]
            found[int(CORNERS.get(vertex, vertex)), match[1] or match[4]] = index
    keys = sorted(found)
    is_polygon = len(keys) >= 6 and len(keys) == 2 * len({vertex for vertex, _ in keys})
    return [found[key] for key in keys] if is_polygon else []


def _number(cell: str) -> float:
    try:
        return float(cell)
    except ValueError:
        return nan
