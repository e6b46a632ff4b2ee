"""UAV123's layout: `anno/<set>/<sequence>.txt` and `data_seq/<set>/<video>/`, counted from one."""

from dataclasses import replace
from functools import partial
from pathlib import Path

from trackbench.core.frames import ImageFolder
from trackbench.core.sequence import Sequence
from trackbench.datasets.folders import FolderReader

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


def reader(annotations: str) -> FolderReader:
    """Return the reader of `UAV123`, `UAV123_10fps` or `UAV20L`, which shares UAV123's frames."""
    is_thinned = annotations.endswith("10fps")
    return FolderReader(
        truth=f"anno/{annotations}/{{name}}.txt",
        frames=f"data_seq/{annotations if is_thinned else 'UAV123'}/{{name}}",
        origin=1,
        attributes=f"anno/{annotations}/att/{{name}}.txt",
        attribute_names=ATTRIBUTES,
        refine=partial(_within_video, stride=3 if is_thinned else 1),
    )


def _within_video(sequence: Sequence, folder: Path, stride: int) -> Sequence:
    """Point a sequence at its part of a video, of which every `stride`-th frame is kept."""
    video, start = PARTS.get(sequence.name, (sequence.name, 1))
    path, first = sequence.frames.path.with_name(video), (start - 1) // stride + 1
    return replace(sequence, frames=ImageFolder(path, first, is_excerpt=True))
