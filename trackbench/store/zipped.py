"""Results in zip files, which are read from a temporary copy that lasts as long as the process."""

import atexit
import shutil
import tempfile
from functools import cache
from pathlib import Path

from trackbench.core.zips import unzip
from trackbench.store.file_search import RESULT_SUFFIXES

_ORIGINALS: dict[str, str] = {}
"""The zip file that each temporary folder is a copy of."""


def unpacked(path: Path) -> Path:
    """Return a folder with the result files of a zip file."""
    status = path.stat()
    return _unpacked(path, status.st_mtime_ns, status.st_size)


def as_zipped(message: str) -> str:
    """Return a message with the zip files' paths in place of the temporary ones."""
    for copy, original in _ORIGINALS.items():
        message = message.replace(copy, original)
    return message


@cache
def _unpacked(path: Path, *version: int) -> Path:
    copy = tempfile.mkdtemp(prefix="trackbench-")
    atexit.register(shutil.rmtree, copy, ignore_errors=True)
    _ORIGINALS[copy] = as_zipped(str(path))
    wanted = (*RESULT_SUFFIXES, ".bin", ".value")
    unzip(path, Path(copy), _ORIGINALS[copy], lambda name: name.lower().endswith(wanted))
    return Path(copy)
