"""UAV123's layout: `anno/<set>/<sequence>.txt` and `data_seq/<set>/<video>/`, counted from one."""

from functools import partial
from pathlib import Path

from trackbench.core.frames import ImageFolder
from trackbench.core.sequence import Sequence
from trackbench.core.text_files import read_flags
from trackbench.datasets.listing import Listing, read_truth
from trackbench.errors import TrackbenchError

ATTRIBUTES = ("SV", "ARC", "LR", "FM", "FOC", "POC", "OV", "BC", "IV", "VC", "CM", "SOB")

# Long videos are cut into parts, `bird1_1` and so on. These are the parts' first images at 30 FPS.
PART_STARTS = {
    "bird1": (1, 775, 1573),
    "car1": (1, 751, 1627),
    "car6": (1, 487, 1807, 2953, 3925),
    "car8": (1, 1357),
    "car16": (1, 415),
    "group1": (1, 1333, 2515, 3925),
    "group2": (1, 907, 1771),
    "group3": (1, 1567, 2827, 4369),
    "person2": (1, 1189),
    "person4": (1, 1501),
    "person5": (1, 877),
    "person7": (1, 1249),
    "person8": (1, 1075),
    "person12": (1, 601),
    "person14": (1, 847, 1813),
    "person17": (1, 1501),
    "person19": (1, 1243, 2791),
    "truck4": (1, 577),
    "uav1": (1, 1555, 2473),
}
PARTS = {
    f"{video}_{part}": (video, start)
    for video, starts in PART_STARTS.items()
    for part, start in enumerate(starts, start=1)
}


def find(folder: Path, annotations: str = "UAV123") -> Listing:
    """`annotations` is `UAV123`, `UAV123_10fps` or `UAV20L`, which shares UAV123's frames."""
    is_thinned = annotations.endswith("10fps")
    videos = folder / "data_seq" / (annotations if is_thinned else "UAV123")
    paths = sorted((folder / "anno" / annotations).glob("[!.]*.txt"))
    return {path.stem: partial(_load, path, videos, 3 if is_thinned else 1) for path in paths}


def _load(path: Path, videos: Path, stride: int) -> Sequence:
    video, start = PARTS.get(path.stem, (path.stem, 1))
    return Sequence(
        path.stem,
        read_truth(path, origin=1),
        ImageFolder(videos / video, (start - 1) // stride + 1, is_excerpt=True),
        origin=1,
        attributes=_attributes(path.parent / "att" / path.name),
    )


def _attributes(path: Path) -> tuple[str, ...]:
    if not path.is_file():
        return ()
    flags = read_flags(path)
    if len(flags) != len(ATTRIBUTES):
        raise TrackbenchError(f"{path} has {len(flags)} flags, not {len(ATTRIBUTES)}")
    return tuple(name for name, is_set in zip(ATTRIBUTES, flags, strict=True) if is_set)
