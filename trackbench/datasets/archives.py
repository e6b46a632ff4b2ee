"""Download one file."""

import logging
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import pooch
import requests

from trackbench.core.zips import check_size
from trackbench.errors import TrackbenchError

HASHES_BY_LENGTH = {32: "md5", 40: "sha1", 64: "sha256"}
RETRY_WAITS_SECONDS = (1, 2, 5)
SILENCE_SECONDS = 60


class HostError(TrackbenchError):
    """A download failed every time that it was tried."""


class MissingError(TrackbenchError):
    """The host answered that it does not have a file, or will not give it."""


@dataclass(frozen=True)
class Archive:
    """A zip file, where in the dataset's folder its contents go, and its most sequences."""

    url: str
    into: str = ""
    checksum: str | None = None
    sequences: int = 1


def retrieve(archive: Archive, scratch: Path, on_bytes: Callable[[int], None]) -> Path:
    """Download a file into `scratch`, trying several times, and verify any checksum."""
    algorithm = HASHES_BY_LENGTH.get(len(archive.checksum or ""))
    if archive.checksum and not algorithm:
        raise TrackbenchError(f"{archive.url}: {archive.checksum!r} is no known kind of checksum")
    known_hash = f"{algorithm}:{archive.checksum}" if algorithm else None
    pooch.get_logger().setLevel(logging.WARNING)
    for wait in (0, *RETRY_WAITS_SECONDS):
        time.sleep(wait)
        downloader = pooch.HTTPDownloader(
            _Meter(archive, on_bytes), chunk_size=2**16, timeout=SILENCE_SECONDS
        )
        try:
            return Path(pooch.retrieve(archive.url, known_hash, None, scratch, None, downloader))
        except requests.RequestException as error:
            failure: TrackbenchError = HostError(f"cannot download {archive.url}: {error}")
            if error.response is not None and error.response.status_code in (401, 403, 404, 410):
                raise MissingError(str(failure)) from None
        except ValueError:
            failure = TrackbenchError(
                f"cannot download {archive.url}: its {algorithm} checksum is not the published "
                f"{archive.checksum}"
            )
    raise failure


class _Meter:
    """Counts the bytes that pooch reports to it, and stops a download that is too large."""

    def __init__(self, archive: Archive, on_bytes: Callable[[int], None]) -> None:
        self._archive, self._on_bytes = archive, on_bytes
        self.total = self._count = 0
        self._is_done = False

    def update(self, count: int) -> None:
        if not self._is_done:
            self._count += count
            check_size(max(self.total, self._count), self._archive.url, self._archive.sequences)
            self._on_bytes(count)

    def reset(self) -> None:
        """Stop counting. pooch resets at the end, and then reports the whole size once more."""
        self._is_done = True

    def close(self) -> None:
        pass
