"""Check and compare the names of sequences and the labels of trackers."""

import re
import unicodedata
from collections.abc import Callable, Iterable, Iterator
from functools import lru_cache
from urllib.parse import quote

from trackbench.errors import TrackbenchError

BRACKETED_TARGET = re.compile(r"(jogging|skating2|human4) ?[(\[]([12])[)\]]", re.IGNORECASE)
MOST_NAMED = 5


def safe_name(name: str, what: str) -> str:
    """Return `name` if, as a file name, it stays inside its folder."""
    is_plain = name.isprintable() and not re.search(r"[/\\]|^[.\s]|\s$", name)
    if not (is_plain and 0 < len(name.encode()) <= 200):
        raise TrackbenchError(
            f"{name[:250]!r} cannot be a {what}: use 1 to 200 printable characters, without "
            "slashes, a leading dot or outer spaces"
        )
    return name


def printable(name: str) -> str:
    """Return a file's name with `%` codes for control characters and bytes that are not UTF-8.

    Example:
        >>> printable(b"caf\\xe9 1".decode(errors="surrogateescape"))
        'caf%E9 1'
    """
    return "".join(c if c.isprintable() else quote(c, errors="surrogateescape") for c in name)


def folded(name: str) -> str:
    """Return a name in lower case and with composed accents, for comparing it with others.

    macOS writes the `é` of `café` as two characters, and most other systems as one.
    """
    return unicodedata.normalize("NFC", name.casefold())


@lru_cache(maxsize=2**14)  # Every label's files have the same names.
def spelling(name: str) -> str:
    """Return what `Jogging-1`, `jogging_1`, `Jogging.1` and `Jogging1` have in common.

    A separator between two digits stays, or UAV123's `car1_1` would become `car11`.
    """
    return re.sub(r"(?<!\d)_|_(?!\d)", "", re.sub(r"[-_. ]+", "_", folded(name)))


def some(names: Iterable[str]) -> str:
    """Return the first few names, and how many more there are.

    Example:
        >>> some("abcdefg")
        'a, b, c, d, e and 2 more'
    """
    listed = list(names)
    more = f" and {len(listed) - MOST_NAMED:,} more" if len(listed) > MOST_NAMED else ""
    return ", ".join(listed[:MOST_NAMED]) + more


class NameIndex:
    """Finds the sequence that a file name or a user means.

    Args:
        names: The sequences.
        prefix: What pytracking puts before the benchmark's names, such as `uav_`.
    """

    def __init__(self, names: Iterable[str], prefix: str = "") -> None:
        self.prefix = prefix
        self._exact = set(names)
        self._folded = _by_key(self._exact, folded)
        self._spelled = _by_key(self._exact, spelling)
        if "Human4-2" in self._exact:  # the video's first target has no annotations
            self._spelled.setdefault("human4", "Human4-2")

    def __iter__(self) -> Iterator[str]:
        return iter(sorted(self._exact))

    def find(self, name: str) -> str | None:
        """Return the sequence that `name` spells, if there is just one."""
        if name in self._exact:
            return name
        for one in (name, name.removeprefix(self.prefix)):
            if one in self._exact:
                return one
            if found := self._folded.get(folded(one)) or self._spelled.get(spelling(one)):
                return found
        return None

    def find_all(self, stems: Iterable[str]) -> dict[str, str]:
        """Return the sequence of each name in one folder, where the others may help to tell it."""
        found = {stem: self.find(stem) for stem in stems}
        for stem in [stem for stem, name in found.items() if name is None]:
            # `Jogging(2)` is a second target, and then plain `Jogging` is the first.
            if match := BRACKETED_TARGET.fullmatch(stem):
                found[stem] = self.find(f"{match[1]}-{match[2]}")
                if match[2] == "2" and found.get(match[1], "") is None:
                    found[match[1]] = self.find(f"{match[1]}-1")
        named = {
            stem: name
            for stem, name in found.items()
            if name and not (name in found and _is_namesake(stem, name))
        }
        # pytracking keeps all benchmarks in one folder, and only the prefix tells them apart.
        prefixed = {stem: name for stem, name in named.items() if stem.startswith(self.prefix)}
        return prefixed or named

    def find_prefix(self, stem: str) -> str | None:
        """Return the sequence in `<sequence>_<tracker>`."""
        return self.split_prefix(stem)[0]

    def split_prefix(self, stem: str) -> tuple[str | None, str]:
        """Return the two parts of `<sequence>_<tracker>`, either of which may hold underscores."""
        parts = stem.split("_")
        for count in range(len(parts), 0, -1):
            if name := self.find("_".join(parts[:count])):
                return name, "_".join(parts[count:])
        return None, ""


def _is_namesake(one: str, other: str) -> bool:
    """Tell whether two spellings are as unlike as OTB's `Bird2` and LaSOT's `bird-2`."""
    return one.islower() != other.islower() and abs(len(one) - len(other)) == 1


def _by_key(names: set[str], key: Callable[[str], str]) -> dict[str, str | None]:
    """Return the name of each key, or None where two names share one."""
    found: dict[str, str | None] = {}
    for name in names:
        found[key(name)] = None if key(name) in found else name
    return found
