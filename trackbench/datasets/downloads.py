"""List what OTB and VOT offer for download, and get it from the first address that works."""

import json
import shutil
import tempfile
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any
from urllib.parse import urljoin

from trackbench.core.names import safe_name
from trackbench.core.zips import unzip
from trackbench.datasets import otb
from trackbench.datasets.archives import Archive, HostError, MissingError, retrieve
from trackbench.errors import TrackbenchError

WEB_ARCHIVE = "https://web.archive.org/web/20221118171918id_/"
FAILURES_BEFORE_GIVING_UP = 2  # videos in a row, each after all its retries


@dataclass(frozen=True)
class Download:
    """The archives of one video, and the text of any VOT `sequence` file to write beside them."""

    name: str
    archives: tuple[Archive, ...]
    description: str | None = None


def otb_downloads(url: str, benchmark: str) -> list[Download]:
    """List the videos of `otb100`, `otb50` or `otb2013`, each a zip file under `url`."""
    videos = dict.fromkeys(name.partition("-")[0] for name in otb.members(benchmark))
    return [Download(video, (Archive(f"{url.rstrip('/')}/{video}.zip"),)) for video in videos]


def vot_downloads(url: str) -> list[Download]:
    """List the sequences in a challenge's `description.json`."""
    url = url if url.endswith(".json") else f"{url.rstrip('/')}/description.json"
    with tempfile.TemporaryDirectory() as scratch:
        text = retrieve(Archive(url), Path(scratch), lambda count: None).read_bytes()
    try:
        downloads = []
        for entry in json.loads(text)["sequences"]:
            name = safe_name(entry["name"], f"sequence name, as it is in {url}")
            parts = {name: entry["annotations"], f"{name}/color": entry["channels"]["color"]}
            archives = tuple(
                Archive(urljoin(url, part["url"]), into, part.get("checksum"))
                for into, part in parts.items()
            )
            downloads.append(Download(name, archives, _sequence_file(entry)))
    except (ValueError, KeyError, TypeError, AttributeError) as error:
        raise TrackbenchError(f"{url} does not describe a VOT dataset: {error!r}") from None
    return downloads


def _sequence_file(entry: dict[str, Any]) -> str:
    """Return the text of VOT's file `sequence`, with a line for each key of the `metadata` too."""
    fields = {"format": "default", "fps": entry.get("fps", 30), **(entry.get("metadata") or {})}
    pattern = entry["channels"]["color"].get("pattern", "%08d.jpg")
    fields |= {"channels.color": f"color/{pattern}", "name": entry["name"]}
    return "".join(" ".join(f"{key}={fields[key]}".split()) + "\n" for key in sorted(fields))


class Downloader:
    """Downloads videos, and remembers which addresses fail so that it does not wait for them again.

    Args:
        has_fallback: Try the Internet Archive's copy where the address itself fails.
        on_note: Takes what the user should know.
    """

    def __init__(self, has_fallback: bool, on_note: Callable[[str], None]) -> None:
        self._prefixes = ["", WEB_ARCHIVE] if has_fallback else [""]
        self._failures: Counter[str] = Counter()
        self._on_note = on_note
        self._has_fallen_back = False

    def get(self, download: Download, scratch: Path, on_bytes: Callable[[int], None]) -> Path:
        """Unpack a video's archives under `scratch`, and return the video's folder there."""
        causes, unpacked = [], scratch / "unpacked"
        for prefix in list(self._prefixes):
            if self._failures[prefix] >= FAILURES_BEFORE_GIVING_UP:
                causes.append(f"did not try {prefix}{download.archives[0].url}: its host is down")
                continue
            if prefix and not self._has_fallen_back:
                self._has_fallen_back = True
                self._on_note(
                    f"{causes[0]}\nFalling back to the Internet Archive, {prefix}. trackbench is "
                    "untried against that address, and DragonBaby is said to be missing there."
                )
            try:
                shutil.rmtree(unpacked, ignore_errors=True)
                for part in download.archives:
                    archive = replace(part, url=prefix + part.url)
                    path = retrieve(archive, scratch, on_bytes)
                    unzip(path, unpacked / archive.into, archive.url)
                    path.unlink()
            except TrackbenchError as error:
                causes.append(str(error))
                self._remember(prefix, error)
            else:
                self._failures[prefix] = 0
                return unpacked / download.name
        raise TrackbenchError("; ".join(causes))

    def _remember(self, prefix: str, error: TrackbenchError) -> None:
        self._failures[prefix] = self._failures[prefix] + 1 if isinstance(error, HostError) else 0
        if not isinstance(error, MissingError):  # One missing file says nothing of the others.
            self._prefixes.remove(prefix)
            self._prefixes.append(prefix)
