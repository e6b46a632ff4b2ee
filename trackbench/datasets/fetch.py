"""Download OTB and VOT, a sequence at a time, so that an interrupted download carries on."""

import json
import logging
import shutil
import tempfile
import time
import zipfile
import zlib
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path, PureWindowsPath
from urllib.parse import urljoin

import pooch
import requests

from trackbench.core import limits
from trackbench.core.atomic import replacing
from trackbench.core.names import safe_name
from trackbench.datasets import otb, vot
from trackbench.errors import TrackbenchError

HASHES_BY_LENGTH = {32: "md5", 40: "sha1", 64: "sha256"}
RETRY_WAITS_SECONDS = (1, 2, 5)
SILENCE_SECONDS = 60


@dataclass(frozen=True)
class Archive:
    """A zip file, and where in the dataset's folder its contents go."""

    url: str
    into: str = ""
    checksum: str | None = None


@dataclass(frozen=True)
class Download:
    """One video's folder: its archives, and any VOT `sequence` file to write."""

    name: str
    archives: tuple[Archive, ...]
    description: str | None = None


def otb_downloads(url: str, benchmark: str) -> list[Download]:
    videos = dict.fromkeys(name.partition("-")[0] for name in otb.members(benchmark))
    return [Download(video, (Archive(f"{url.rstrip('/')}/{video}.zip"),)) for video in videos]


def vot_downloads(url: str) -> list[Download]:
    """What the challenge's `description.json` lists."""
    url = url if url.endswith(".json") else f"{url.rstrip('/')}/description.json"
    with tempfile.TemporaryDirectory() as scratch:
        text = _retrieve(Archive(url), Path(scratch), lambda count: None).read_bytes()
    try:
        downloads = []
        for entry in json.loads(text)["sequences"]:
            name = safe_name(entry["name"], f"sequence name, as it is in {url}")
            parts = {name: entry["annotations"], f"{name}/color": entry["channels"]["color"]}
            archives = tuple(
                Archive(urljoin(url, part["url"]), into, part.get("checksum"))
                for into, part in parts.items()
            )
            pattern, fps = parts[f"{name}/color"].get("pattern", "%08d.jpg"), entry.get("fps", 30)
            lines = f"channels.color=color/{pattern}\nformat=default\nfps={fps}\nname={name}\n"
            downloads.append(Download(name, archives, lines))
    except (ValueError, KeyError, TypeError, AttributeError) as error:
        raise TrackbenchError(f"{url} does not describe a VOT dataset: {error!r}") from None
    return downloads


def is_complete(video: Path) -> bool:
    """Whether a video's folder has annotations, and a frame for each."""
    try:
        loaders = list(filter(None, (otb.find(video) or vot.find(video)).values()))
        for load in loaders:
            load().check_frames()
    except TrackbenchError:
        return False
    return bool(loaders)


def fetch(download: Download, folder: Path, on_bytes: Callable[[int], None]) -> None:
    """Add one video to a dataset's folder. Files that are already there stay as they are."""
    folder.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=folder, prefix=".download") as scratch:
        unpacked = Path(scratch, "unpacked")
        for archive in download.archives:
            _unpack(_retrieve(archive, Path(scratch), on_bytes), unpacked / archive.into, archive)
        draft, target = unpacked / download.name, folder / download.name
        if not is_complete(draft):
            raise TrackbenchError(
                f"{download.archives[-1].url} does not hold {download.name} with an image for each "
                "annotation; try a mirror with --url"
            )
        if download.description:
            (draft / "sequence").write_text(download.description, encoding="utf-8")
        if not target.exists():
            draft.rename(target)
        for path in sorted(draft.rglob("*")):
            if not (place := target / path.relative_to(draft)).exists():
                shutil.move(path, place)


def write_list(folder: Path, downloads: list[Download]) -> None:
    """VOT's `list.txt`, with the sequences that are there, which is what other toolkits expect."""
    if names := [one.name for one in downloads if (folder / one.name).is_dir()]:
        with replacing(folder / "list.txt") as draft:
            draft.write_text("".join(f"{name}\n" for name in names), encoding="utf-8")


class _Meter:
    """What pooch takes for a progress bar. It also stops a download that is too large."""

    def __init__(self, url: str, on_bytes: Callable[[int], None]) -> None:
        self._url, self._on_bytes = url, on_bytes
        self.total = self._count = 0
        self._is_done = False

    def update(self, count: int) -> None:
        if not self._is_done:
            self._count += count
            _check_size(max(self.total, self._count), self._url)
            self._on_bytes(count)

    def reset(self) -> None:
        """pooch resets at the end, and then reports the whole size once more."""
        self._is_done = True

    def close(self) -> None:
        pass


def _retrieve(archive: Archive, scratch: Path, on_bytes: Callable[[int], None]) -> Path:
    algorithm = HASHES_BY_LENGTH.get(len(archive.checksum or ""))
    if archive.checksum and not algorithm:
        raise TrackbenchError(f"{archive.url}: {archive.checksum!r} is no known kind of checksum")
    known_hash = f"{algorithm}:{archive.checksum}" if algorithm else None
    pooch.get_logger().setLevel(logging.WARNING)
    for wait in (0, *RETRY_WAITS_SECONDS):
        time.sleep(wait)
        downloader = pooch.HTTPDownloader(
            _Meter(archive.url, on_bytes), chunk_size=2**16, timeout=SILENCE_SECONDS
        )
        try:
            return Path(pooch.retrieve(archive.url, known_hash, None, scratch, None, downloader))
        except requests.RequestException as error:
            cause = str(error)
            if error.response is not None and error.response.status_code in (401, 403, 404, 410):
                break
        except ValueError:
            cause = f"its {algorithm} checksum is not the published {archive.checksum}"
    raise TrackbenchError(f"cannot download {archive.url}: {cause}")


def _unpack(path: Path, into: Path, archive: Archive) -> None:
    try:
        with zipfile.ZipFile(path) as packed:
            members = packed.infolist()
            if len(members) > limits.ARCHIVE_FILES:
                raise TrackbenchError(
                    f"{archive.url} is past the limit of {limits.ARCHIVE_FILES:,} files"
                )
            _check_size(sum(member.file_size for member in members), archive.url)
            for name in map(PureWindowsPath, packed.namelist()):  # which knows both separators
                if name.anchor or ".." in name.parts:
                    raise TrackbenchError(f"{archive.url} would write outside its folder: {name}")
            packed.extractall(into)
    except (zipfile.BadZipFile, zlib.error) as error:
        raise TrackbenchError(f"{archive.url} is not a sound zip file: {error}") from None
    path.unlink()


def _check_size(count: int, url: str) -> None:
    if count > limits.ARCHIVE_BYTES:
        raise TrackbenchError(f"{url} is past the limit of {limits.ARCHIVE_BYTES >> 30} GiB")
