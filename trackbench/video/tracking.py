"""Track a target through the user's own video or folder of images."""

from collections.abc import Iterable
from functools import partial
from pathlib import Path

import numpy as np

from trackbench.catalogue.experiments import OPE
from trackbench.core.atomic import replacing
from trackbench.core.frames import IMAGE_SUFFIXES, ImageFolder, VideoFile
from trackbench.core.limits import COORDINATE_PX
from trackbench.core.names import safe_name
from trackbench.core.regions import Regions
from trackbench.core.sequence import Sequence
from trackbench.datasets.listing import withheld
from trackbench.errors import TrackbenchError
from trackbench.experiment.job import Job
from trackbench.plugins.config import TrackerConfig
from trackbench.report.styles import styles_for
from trackbench.runner.executors.placement import Placement, open_executors
from trackbench.runner.listener import Listener
from trackbench.video import files
from trackbench.video.scene import Layer, Scene

IMAGE_SUBFOLDERS = (".", "img", "color")


def open_video(path: Path, box: Iterable[float]) -> Sequence:
    """Open a video or a folder of images as a sequence, of which only the first box is known."""
    path = path.resolve()
    frames = _frames_in(path)
    if not (length := frames.count()):
        what = "has no images" if path.is_dir() else "is damaged, or no video that OpenCV reads"
        raise TrackbenchError(f"{path} {what}")
    first = [float(value) for value in box]
    text = ",".join(f"{value:g}" for value in first)
    if len(first) != 4 or not all(abs(v) < COORDINATE_PX for v in first) or min(first[2:]) <= 0:
        raise TrackbenchError(f"the box {text} is not x,y,width,height with a size above 0")
    name = path.name if path.is_dir() else path.stem
    sequence = Sequence(name, withheld(np.array([first]), length), frames)
    (x, y, width, height), size = first, sequence.size
    if not (-width < x < size[0] and -height < y < size[1]):
        raise TrackbenchError(f"the box {text} is outside the {size[0]}×{size[1]} frames of {path}")
    return sequence


def track_video(
    config: TrackerConfig,
    sequence: Sequence,
    out: Path,
    fps: float | None,
    force: bool,
    placement: Placement,
    listener: Listener,
) -> Regions:
    """Return the boxes, and write them beside the video `out`, or both into the folder `out`."""
    label = safe_name(config.label, "label")
    video = out
    if out.suffix.lower() != files.VIDEO_SUFFIX:
        if out.suffix and not out.is_dir():
            raise TrackbenchError(f"{out} is neither an .mp4 file nor a folder")
        video = out / f"{sequence.name}_{label}{files.VIDEO_SUFFIX}"
    video = video.absolute()
    boxes, fps = video.with_suffix(".txt"), files.frame_rate(sequence.frames, fps)
    files.check_destination(video, sequence.frames)
    for path in (video, boxes):
        if path.exists() and not force:
            raise TrackbenchError(
                f"{path} exists; choose another --out, or replace it with --force"
            )
    video.parent.mkdir(parents=True, exist_ok=True)

    job = Job(sequence, OPE)
    with open_executors(config, placement) as (executor,):
        run = executor.run([job], partial(listener.advanced, job)).trajectories[0]
    with replacing(boxes) as draft:
        draft.write_text(OPE.files.format(run))
    scene = Scene(sequence, [Layer(label, styles_for([label])[label], run)])
    files.write_video(scene, list(range(len(sequence))), video, fps)
    listener.wrote(f"{len(sequence)} boxes to {boxes}, and {video}")
    if unanswered := run.counters.unanswered:
        listener.note(f"{unanswered} frames had no answer, and repeat the box before")
    return run.regions


def _frames_in(path: Path) -> ImageFolder | VideoFile:
    if path.is_dir():
        folders = [ImageFolder(path / name, is_upright=True) for name in IMAGE_SUBFOLDERS]
        return max(folders, key=ImageFolder.count)
    # OpenCV would take one image, and even text, for a video.
    if not path.exists() or path.suffix.lower() in (*IMAGE_SUFFIXES, ".txt"):
        what = "is no video" if path.exists() else "does not exist"
        raise TrackbenchError(f"{path} {what}; give a video or a folder of images")
    return VideoFile(path)
