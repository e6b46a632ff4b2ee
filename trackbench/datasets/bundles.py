"""Fetch benchmarks that come as zip files of many sequences: LaSOT, its extension and TC128."""

import tempfile
from collections.abc import Callable, Iterator
from pathlib import Path, PureWindowsPath

from trackbench.core.atomic import replacing
from trackbench.core.names import folded
from trackbench.core.zips import unzip
from trackbench.datasets import lasot
from trackbench.datasets.archives import Archive, retrieve
from trackbench.datasets.listing import Reader, read_list
from trackbench.errors import TrackbenchError

SEQUENCES_PER_BUNDLE = 20  # as in a class of LaSOT; the limits on an archive are for one sequence
EXTENSION_SEQUENCES_PER_CLASS = 10


def fetch_file(url: str, path: Path, read: Callable[[Path], object]) -> None:
    """Download a small file to `path`, unless `read` refuses it, as it would a web page."""
    with tempfile.TemporaryDirectory() as scratch:
        fetched = retrieve(Archive(url), Path(scratch), lambda count: None)
        try:
            read(fetched)
        except TrackbenchError as error:
            raise TrackbenchError(str(error).replace(str(fetched), url)) from None
        with replacing(path) as draft:
            draft.write_bytes(fetched.read_bytes())


def lasot_test_set(address: str, home: Path) -> list[str]:
    """Return the names in LaSOT's `testing_set.txt`, which is downloaded if it is not there."""
    if not (path := home / "testing_set.txt").exists():
        fetch_file(f"{address}/{path.name}", path, read_list)
    return read_list(path)


def lasot_extension() -> list[str]:
    numbers = range(1, EXTENSION_SEQUENCES_PER_CLASS + 1)
    return [f"{name}-{number}" for name in lasot.EXTENSION_CLASSES for number in numbers]


def unpacked_sequences(
    url: str,
    wanted: list[str] | None,
    reader: Reader,
    scratch: Path,
    on_bytes: Callable[[int], None],
) -> Iterator[Path]:
    """Download a zip file, and yield the folder of each sequence that is wanted, or of all."""
    names, into = set(map(folded, wanted or ())), scratch / "unpacked"

    def is_wanted(member: str) -> bool:
        return wanted is None or not names.isdisjoint(map(folded, PureWindowsPath(member).parts))

    path = retrieve(Archive(url, sequences=SEQUENCES_PER_BUNDLE), scratch, on_bytes)
    unzip(path, into, url, is_wanted, SEQUENCES_PER_BUNDLE)
    path.unlink()
    for folder in sorted({text.parent for text in into.rglob("[!.]*.txt")}):
        if folder.name in reader(folder):
            yield folder
