"""Check and compare the names of sequences and the labels of trackers."""

import re
import unicodedata
from collections.abc import Iterable

from trackbench.errors import TrackbenchError


def safe_name(name: str, what: str) -> str:
    """Return `name` if, as a file name, it stays inside its folder."""
    is_plain = name.isprintable() and not re.search(r"[/\\]|^[.\s]|\s$", name)
    if not (is_plain and 0 < len(name.encode()) <= 200):
        raise TrackbenchError(
            f"{name[:250]!r} cannot be a {what}: use 1 to 200 printable characters, without "
            "slashes, a leading dot or outer spaces"
        )
    return name


def folded(name: str) -> str:
    """Return a name in lower case and with composed accents, for comparing it with others.

    macOS writes the `é` of `café` as two characters, and most other systems as one.
    """
    return unicodedata.normalize("NFC", name.casefold())


def spelling(name: str) -> str:
    """Return what `Jogging-1`, `jogging_1`, `Jogging.1` and `Jogging1` have in common.

    A separator between two digits stays, or UAV123's `car1_1` would become `car11`.
    """
    return re.sub(r"(?<!\d)_|_(?!\d)", "", re.sub(r"[-_. ]+", "_", folded(name)))


class NameIndex:
    """Finds the sequence that a file name or a user means."""

    def __init__(self, names: Iterable[str]) -> None:
        self._exact = set(names)
        self._spelled = {spelling(name): name for name in sorted(self._exact)}
        if "Human4-2" in self._exact:  # the video's first target has no annotations
            self._spelled.setdefault("human4", "Human4-2")

    def find(self, name: str) -> str | None:
        """Return the sequence that `name` spells, if there is one."""
        if name in self._exact:
            return name
        # pytracking puts `uav_` before every UAV123 name.
        bare = name.removeprefix("uav_")
        return self._spelled.get(spelling(name)) or self._spelled.get(spelling(bare))

    def find_prefix(self, stem: str) -> str | None:
        """Return the sequence in `<sequence>_<tracker>`, where either part may hold underscores."""
        parts = stem.split("_")
        prefixes = ("_".join(parts[:count]) for count in range(len(parts), 0, -1))
        return next(filter(None, map(self.find, prefixes)), None)
