"""Unpack zip files that come from elsewhere."""

import zipfile
import zlib
from collections.abc import Callable
from pathlib import Path, PureWindowsPath

from trackbench.core import limits
from trackbench.errors import TrackbenchError


def unzip(
    path: Path,
    into: Path,
    shown: str,
    is_wanted: Callable[[str], bool] = lambda name: True,
    sequences: int = 1,
) -> None:
    """Unpack a zip file, unless it is too large or would write outside its folder.

    Args:
        path: The zip file.
        into: The folder to unpack it in.
        shown: What messages call the file.
        is_wanted: Takes a member's name, and says whether to unpack it.
        sequences: The limits are for one sequence, and this many times as much is allowed.
    """
    try:
        with zipfile.ZipFile(path) as packed:
            members = [one for one in packed.infolist() if is_wanted(one.filename)]
            if len(members) > (most := sequences * limits.ARCHIVE_FILES):
                raise TrackbenchError(f"{shown} is past the limit of {most:,} files")
            check_size(sum(member.file_size for member in members), shown, sequences)
            for name in map(PureWindowsPath, packed.namelist()):  # which knows both separators
                if name.anchor or ".." in name.parts:
                    raise TrackbenchError(f"{shown} would write outside its folder: {name}")
            for member in members:
                member.filename = member.filename.replace("\\", "/")
                packed.extract(member, into)
    except (
        zipfile.BadZipFile,
        zlib.error,
        EOFError,
        RuntimeError,
    ) as error:  # The last: a password
        raise TrackbenchError(f"{shown} is not a sound zip file: {error}") from None


def check_size(count: int, shown: str, sequences: int = 1) -> None:
    """Refuse an archive of `count` bytes, packed or unpacked, if that is too many."""
    if count > (most := sequences * limits.ARCHIVE_BYTES):
        raise TrackbenchError(f"{shown} is past the limit of {most >> 30} GiB")
