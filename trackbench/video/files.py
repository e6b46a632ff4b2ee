"""Write a scene as a video, or as a strip of snapshots."""

import math
from collections.abc import Iterator
from fractions import Fraction
from importlib.util import find_spec
from itertools import chain
from pathlib import Path

import cv2
import numpy as np
from PIL import Image as Pillow

from trackbench.core.atomic import replacing
from trackbench.core.frames import ImageFolder, VideoFile
from trackbench.core.tracker import Image
from trackbench.errors import TrackbenchError
from trackbench.video.scene import GAP_PX, PAPER, Scene

VIDEO_SUFFIX = ".mp4"
STRIP_SUFFIXES = (".png", ".jpg", ".jpeg", ".pdf")
DEFAULT_FPS = 30.0
FPS_LIMITS = (0.1, 1000)
VIDEO_WIDTHS_PX = (640, 3840)  # Small frames are enlarged, so that lines and words stay sharp.
VIDEO_HEIGHT_PX = 3840
SNAPSHOT_PX = 560
SNAPSHOTS_PER_ROW = 6


def check_destination(out: Path, source: ImageFolder | VideoFile) -> None:
    """Refuse to write over the footage, or among its images, where it would become a frame."""
    target, origin = out.resolve(), source.path.resolve()
    is_among_frames = target.parent == origin and out.suffix.lower() in STRIP_SUFFIXES
    if target == origin or is_among_frames:
        raise TrackbenchError(f"writing {out} would damage {source.path}; choose another --out")


def frame_rate(source: ImageFolder | VideoFile, fps: float | None) -> float:
    """The user's, or else the video's own."""
    low, high = FPS_LIMITS
    if fps is not None and not low <= fps <= high:
        raise TrackbenchError(f"the frame rate must be from {low} to {high}, not {fps}")
    own = source.fps() if isinstance(source, VideoFile) else 0
    return fps or (own if low <= own <= high else DEFAULT_FPS)


def write_video(scene: Scene, frames: list[int], out: Path, fps: float) -> None:
    """Write the frames as H.264 if PyAV is installed, and otherwise as MPEG-4 Part 2."""
    width, height = scene.size
    fitted = min(np.clip(width, *VIDEO_WIDTHS_PX), VIDEO_HEIGHT_PX * width / height)
    width_px = 2 * max(math.ceil(fitted / 2), SNAPSHOT_PX // 4)  # The codec needs even sides.
    pictures = scene.pictures(frames, width_px)
    first, legend = next(pictures), scene.legend(width_px)
    legend = legend[: len(legend) - (len(first) + len(legend)) % 2]
    with replacing(out.absolute()) as draft:
        draft.touch()  # The system says why a file cannot be written, and OpenCV does not.
        write = _write_h264 if find_spec("av") else _write_mpeg4
        size = width_px, len(first) + len(legend)
        write((np.vstack([one, legend]) for one in chain([first], pictures)), size, fps, draft)
        if cv2.VideoCapture(str(draft)).get(cv2.CAP_PROP_FRAME_COUNT) != len(frames):
            raise TrackbenchError(f"could not write all of {out}; is the disk full?")


def _write_h264(pictures: Iterator[Image], size: tuple[int, int], fps: float, out: Path) -> None:
    """Write what browsers play: 4:2:0 colour, with the index before the frames."""
    import av

    with av.open(str(out), "w", "mp4", options={"movflags": "faststart"}) as container:
        rate = Fraction(fps).limit_denominator(1001)
        stream = container.add_stream("h264", rate, {"crf": "23", "preset": "ultrafast"})
        codec = stream.codec_context
        codec.width, codec.height, codec.pix_fmt = *size, "yuv420p"
        for picture in pictures:
            planes = np.asarray(cv2.cvtColor(picture, cv2.COLOR_RGB2YUV_I420), dtype=np.uint8)
            container.mux(stream.encode(av.VideoFrame.from_ndarray(planes, "yuv420p")))
        container.mux(stream.encode())


def _write_mpeg4(pictures: Iterator[Image], size: tuple[int, int], fps: float, out: Path) -> None:
    """Write the one usual codec that OpenCV's wheels have. Browsers do not play it."""
    writer = cv2.VideoWriter(str(out), cv2.CAP_FFMPEG, cv2.VideoWriter.fourcc(*"mp4v"), fps, size)
    try:
        for picture in pictures:
            writer.write(cv2.cvtColor(picture, cv2.COLOR_RGB2BGR))
    finally:
        writer.release()


def write_strip(scene: Scene, frames: list[int], out: Path) -> None:
    """Snapshots in rows of equal length, with one legend below."""
    columns = math.ceil(len(frames) / math.ceil(len(frames) / SNAPSHOTS_PER_ROW))
    gaps = ((0, GAP_PX), (0, GAP_PX), (0, 0))
    tiles = [
        np.pad(one, gaps, constant_values=PAPER) for one in scene.pictures(frames, SNAPSHOT_PX)
    ]
    tiles += [np.full_like(tiles[0], PAPER)] * (-len(tiles) % columns)
    grid = np.vstack([np.hstack(tiles[i : i + columns]) for i in range(0, len(tiles), columns)])
    grid = grid[:-GAP_PX, :-GAP_PX]
    with replacing(out) as draft:
        Pillow.fromarray(np.vstack([grid, scene.legend(grid.shape[1])])).save(draft, quality=95)
