"""Add downloaded videos to the copy of a dataset on disk, one at a time.

A video's folder appears only when it is whole, so an interrupted fetch can carry on. Of the files
that are already there, only frames that do not decode are ever replaced.
"""

import shutil
import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from filelock import FileLock, Timeout

from trackbench.core.atomic import replacing
from trackbench.core.frames import image_names
from trackbench.core.names import folded
from trackbench.datasets.check import faults, is_sound_image
from trackbench.datasets.downloads import Download, Downloader
from trackbench.datasets.listing import Reader, read_list
from trackbench.errors import TrackbenchError

SCRATCH_PREFIX = ".download"
SCRATCH_FOLDERS = f"{SCRATCH_PREFIX}????????"  # tempfile adds eight characters.
LIST_COPY = ".fetched_list"  # What fetch last wrote to list.txt. Any other list is the user's.


def copies_in(folder: Path) -> list[Path]:
    """Return those of `folder` and its subfolders that hold sequences, the fullest first."""
    levels = [folder, *sorted(folder.glob("[!.]*/"))]
    counts = {level: len(_sequence_folders(level)) for level in levels}
    return sorted(filter(counts.get, levels), key=lambda level: -counts[level])


def place_for(name: str, copies: list[Path], home: Path) -> Path:
    """Return a video's folder: the one in any of the `copies`, or else a new one in `home`."""
    folders = (path for level in (*copies, home) for path in sorted(level.glob("*/")))
    return next((path for path in folders if folded(path.name) == folded(name)), home / name)


def fetch(
    download: Download,
    video: Path,
    reader: Reader,
    downloader: Downloader,
    on_bytes: Callable[[int], None],
) -> None:
    """Download a video to the folder `video`, or repair what is there, unless that is sound."""
    if not faults_of(video, reader):
        return
    with scratch_in(video.parent) as scratch:
        draft = downloader.get(download, scratch, on_bytes)
        if download.description and draft.is_dir():
            (draft / "sequence").write_text(download.description, encoding="utf-8")
        install(draft, video, reader, download.archives[-1].url)


def install(draft: Path, video: Path, reader: Reader, url: str) -> None:
    """Move a video that came from `url` to its folder, or repair the one there with it."""
    if cause := _why_not_whole(draft, reader):
        raise TrackbenchError(
            f"{url} does not hold {draft.name} with an image for each annotation "
            f"({cause.replace(str(draft), draft.name)}); try a mirror with --url"
        )
    if not video.exists():
        video.parent.mkdir(parents=True, exist_ok=True)
        draft.rename(video)
        return
    _repair(video, draft)
    if left := faults_of(video, reader):
        raise TrackbenchError(
            f"{left[0]}. Fetching replaces only missing or damaged frames; mend that, or move "
            f"{video} away to get a new copy"
        )


def remove_abandoned_downloads(folder: Path) -> None:
    """Delete what killed fetches left in a folder. One that is still running holds its lock."""
    for scratch in folder.glob(f"{SCRATCH_FOLDERS}/"):
        with suppress(Timeout, OSError), FileLock(scratch / "lock", timeout=0):
            shutil.rmtree(scratch, ignore_errors=True)


def update_list(folder: Path, offered: list[str]) -> None:
    """Write VOT's `list.txt`, which other toolkits need, or extend one that was written here.

    A list that the user wrote or changed stays as it is.
    """
    path, copy = folder / "list.txt", folder / LIST_COPY
    if path.exists() and not (copy.exists() and copy.read_bytes() == path.read_bytes()):
        return
    present = {folded(video.name): video.name for video in _sequence_folders(folder)}
    official = [present[folded(name)] for name in offered if folded(name) in present]
    # A first list must not hide the user's own sequences.
    others = read_list(path) if path.exists() else list(present.values())
    if names := dict.fromkeys([*official, *others]):
        for file in (path, copy):
            with replacing(file) as draft:
                draft.write_text("".join(f"{name}\n" for name in names), encoding="utf-8")


def is_hidden_by_list(video: Path) -> bool:
    """Say whether a `list.txt` beside a video's folder leaves it out."""
    path = video.with_name("list.txt")
    return path.is_file() and folded(video.name) not in map(folded, read_list(path))


def _sequence_folders(folder: Path) -> list[Path]:
    return sorted({path.parent for path in folder.glob("[!.]*/groundtruth*.txt")})


@contextmanager
def scratch_in(folder: Path) -> Iterator[Path]:
    """Yield a temporary folder, locked so that other fetches know that it is in use."""
    folder.mkdir(parents=True, exist_ok=True)
    with (
        tempfile.TemporaryDirectory(dir=folder, prefix=SCRATCH_PREFIX) as scratch,
        FileLock(Path(scratch, "lock")),
    ):
        yield Path(scratch)


def faults_of(video: Path, reader: Reader) -> list[str]:
    """List what is wrong with a video's folder, as a benchmark's reader sees it."""
    if not (loaders := list(filter(None, reader(video).values()))):
        return [f"{video} has no annotations"]
    return [fault for load in loaders for fault in faults(load)]


def _why_not_whole(video: Path, reader: Reader) -> str | None:
    """Say what a video's folder lacks of its annotations and an image file for each."""
    try:
        loaders = list(filter(None, reader(video).values()))
        for load in loaders:
            load().check_frames()
    except TrackbenchError as error:
        return str(error).partition(";")[0]
    return None if loaders else "it has no annotations"


def _repair(video: Path, draft: Path) -> None:
    """Move from `draft` to `video` the files that it lacks, and the frames that are damaged."""
    source = next((draft / name for name in ("color", "img") if (draft / name).is_dir()), draft)
    names, usual = set(image_names(source)), video / source.relative_to(draft)
    places = (usual, video / "img", video)  # VOT's frames may also lie beside the annotations.
    frames = next((place for place in places if names & set(image_names(place))), None)
    if frames is None and image_names(usual):
        raise TrackbenchError(
            f"the images in {usual} are not named as the official ones, so the two cannot be "
            "mixed; move that folder away and fetch again"
        )
    frames = frames or usual
    moves = {
        source / name: frames / name for name in sorted(names) if not is_sound_image(frames / name)
    }
    # By stem, since the user's `occlusion.label` and an added `occlusion.tag` are the same tag.
    present = {path.stem for path in video.iterdir() if path.suffix in (".label", ".tag")}
    if frames != usual:
        present.add("sequence")  # It would name the wrong folder.
    for path in draft.iterdir():
        place = video / path.name
        if path.is_file() and path.stem not in present and not place.exists():
            moves.setdefault(path, place)
    for path, place in moves.items():
        with replacing(place) as moved:
            shutil.move(path, moved)
