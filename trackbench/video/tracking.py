"""Track a target through the user's own video or folder of images."""

from collections.abc import Iterable
from contextlib import AbstractContextManager
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np

from trackbench.core.atomic import replacing
from trackbench.core.frames import IMAGE_SUFFIXES, ImageFolder, VideoFile
from trackbench.core.limits import COORDINATE_PX
from trackbench.core.mask_list import MaskList
from trackbench.core.names import safe_name
from trackbench.core.regions import Regions, is_present
from trackbench.core.sequence import Sequence
from trackbench.core.trajectory import Code, Start, Trajectory
from trackbench.errors import TrackbenchError
from trackbench.experiment.experiment import Experiment
from trackbench.experiment.job import Job
from trackbench.report.styles import styles_for
from trackbench.runner.executors.executor import Executor
from trackbench.runner.listener import Listener
from trackbench.store.box_files import BOX_FILES
from trackbench.store.frame_values import format_confidences
from trackbench.store.vot_files import VOT_FILES
from trackbench.video import files
from trackbench.video.scene import Layer, Scene

IMAGE_SUBFOLDERS = (".", "img", "color")


def open_video(path: Path, box: Iterable[float], start: int) -> Sequence:
    """Open a video or a folder of images, with `box` as its only truth, on frame `start` from 1."""
    path = path.resolve()
    frames = _frames_in(path)
    if not (length := frames.count()):
        what = "has no images" if path.is_dir() else "is damaged, or no video that OpenCV reads"
        raise TrackbenchError(f"{path} {what}")
    if not 1 <= start <= length:
        raise TrackbenchError(f"there is no frame {start}; they go from 1 to {length}")
    first = [float(value) for value in box]
    text = ",".join(f"{value:g}" for value in first)
    if len(first) != 4 or not all(abs(v) < COORDINATE_PX for v in first) or min(first[2:]) <= 0:
        raise TrackbenchError(f"the box {text} is not x,y,width,height with a size above 0")
    name = path.name if path.is_dir() else path.stem
    truth = np.full((length, 4), np.nan)
    truth[start - 1] = first
    sequence = Sequence(name, truth, frames, is_withheld=True)
    (x, y, width, height), size = first, sequence.size
    if not (-width < x < size[0] and -height < y < size[1]):
        raise TrackbenchError(f"the box {text} is outside the {size[0]}×{size[1]} frames of {path}")
    return sequence


def track_video(
    opened: AbstractContextManager[list[Executor]],
    label: str,
    sequence: Sequence,
    out: Path,
    fps: float | None,
    force: bool,
    listener: Listener,
) -> Regions:
    """Return the boxes, and write them beside the video `out`, or both into the folder `out`.

    Masks and confidences are written too, if the tracker gives any. Every file has a line for each
    frame of the footage, also before the start.
    """
    video = _video_path(out, f"{sequence.name}_{safe_name(label, 'label')}")
    endings = ".txt", "_masks.txt", "_confidence.value"
    paths = [video.with_name(video.stem + ending) for ending in endings]
    fps = files.frame_rate(sequence.frames, fps)
    files.check_destination(video, sequence.frames)
    for path in (video, *paths):
        if path.exists() and not force:
            raise TrackbenchError(
                f"{path} exists; choose another --out, or replace it with --force"
            )
    video.parent.mkdir(parents=True, exist_ok=True)

    job = Job(sequence, Experiment("track", VOT_FILES, _at_the_box, keeps_masks=True))
    with opened as (executor,):
        outcome = executor.run([job], partial(listener.advanced, job))
    run = _on_every_frame(outcome.trajectories[0], sequence)
    boxes = BOX_FILES.as_stored(replace(run, masks=None))
    texts = (
        BOX_FILES.format(boxes),
        VOT_FILES.format(run) if run.masks else None,
        format_confidences(run.confidences),
    )
    for path, text in zip(paths, texts, strict=True):
        if text:
            with replacing(path) as draft:
                draft.write_text(text)
        else:
            path.unlink(missing_ok=True)  # It belongs to the run that --force replaces.
    scene = Scene(sequence, [Layer(label, styles_for([label])[label], [run])])
    files.write_video(scene, list(job.frames), video, fps)
    others = "".join(f"{path}, " for path in paths[1:] if path.exists())
    listener.wrote(f"{len(job.frames)} boxes to {paths[0]}, {others}and {video}")
    if unanswered := run.counters.unanswered:
        listener.note(f"{unanswered} frames had no answer, and repeat the box before")
    return boxes.regions


def _video_path(out: Path, stem: str) -> Path:
    if out.suffix.lower() == files.VIDEO_SUFFIX:
        return out.absolute()
    if out.suffix and not out.is_dir():
        raise TrackbenchError(f"{out} is neither an .mp4 file nor a folder")
    return out.absolute() / f"{stem}{files.VIDEO_SUFFIX}"


def _at_the_box(sequence: Sequence) -> list[Start]:
    return [Start(int(sequence.visible.argmax()))]


def _on_every_frame(run: Trajectory, sequence: Sequence) -> Trajectory:
    """Return a run from the footage's first frame on, with the user's box where it starts."""
    first = run.start.frame
    regions = np.pad(run.regions, [(first, 0), (0, 0)], constant_values=np.nan)
    regions[first, :4] = sequence.truth[first]
    codes = np.where(is_present(regions), Code.REPORTED, Code.SKIPPED).astype(np.int8)
    confidences = run.confidences
    if len(confidences):
        confidences = np.pad(confidences, (first, 0), constant_values=np.nan)
    by_step = run.masks.by_row() if run.masks else {}
    masks = MaskList.of({first + step: mask for step, mask in by_step.items()})
    return Trajectory(
        regions, codes, Start(), np.empty(0), confidences, run.counters, masks or None
    )


def _frames_in(path: Path) -> ImageFolder | VideoFile:
    if path.is_dir():
        folders = [ImageFolder(path / name, is_upright=True) for name in IMAGE_SUBFOLDERS]
        return max(folders, key=ImageFolder.count)
    # OpenCV would take one image, and even text, for a video.
    if not path.exists() or path.suffix.lower() in (*IMAGE_SUFFIXES, ".txt"):
        what = "is no video" if path.exists() else "does not exist"
        raise TrackbenchError(f"{path} {what}; give a video or a folder of images")
    return VideoFile(path)
