"""Draw trackers on video."""

from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any, Unpack

from trackbench.api.arguments import Places, deliver, listed, selection_of
from trackbench.core.regions import Floats
from trackbench.errors import TrackbenchError
from trackbench.evaluation.diagnostics import Diagnostics
from trackbench.plugins.config import DEFAULT_TIMEOUT_SECONDS, TrackerConfig
from trackbench.runner.executors.placement import Placement
from trackbench.runner.listener import Listener
from trackbench.video.showing import show_sequence
from trackbench.video.tracking import open_video, track_video


def show(
    dataset: str,
    sequence: str,
    out: str | Path | None = None,
    *,
    trackers: Iterable[str] = (),
    frames: Iterable[int] | None = None,
    fps: float | None = None,
    score_maps: Iterable[str] = (),
    settings: Mapping[str, Any] | None = None,
    python: str | Path | None = None,
    adapter: str = "auto",
    device: str = "auto",
    diagnostics: Diagnostics | None = None,
    **places: Unpack[Places],
) -> Path:
    """Draw stored results and the truth on one sequence, as `trackbench show` does.

    Args:
        sequence: The sequence's name.
        out: An `.mp4`, or a strip of snapshots as `.png`, `.jpg` or `.pdf`.
        frames: Only these, counted from 1.
        fps: The video's frame rate. By default it is the source's, or 30.
        score_maps: Trackers to run now, whose score maps are drawn.
        settings, python, adapter, device: For those trackers, as for `run`.
        dataset, trackers, diagnostics: As for `score`.
        **places: `results`, `data`, `experiment` and `like`, as for `score`.

    Returns:
        The file's path.

    Example:
        >>> import trackbench
        >>> _ = trackbench.run("static", "demo")
        >>> show("demo", "blur", trackers=["static"], frames=[1, 16]).name
        'demo_blur.png'
    """
    live = [
        TrackerConfig(tracker, settings or {}, adapter, device, python=python)
        for tracker in listed(score_maps)
    ]
    selection, path = selection_of(trackers, **places), None if out is None else Path(out)
    path, found = show_sequence(selection, dataset, sequence, path, frames, live, fps)
    deliver(diagnostics, found)
    return path


def track(
    video: str | Path,
    tracker: str,
    box: Iterable[float],
    out: str | Path = ".",
    *,
    settings: Mapping[str, Any] | None = None,
    fps: float | None = None,
    python: str | Path | None = None,
    adapter: str = "auto",
    device: str = "auto",
    timeout_seconds: float = DEFAULT_TIMEOUT_SECONDS,
    in_process: bool = False,
    force: bool = False,
    listener: Listener | None = None,
) -> Floats:
    """Follow a target through your own video, as `trackbench track` does.

    Args:
        video: A video, or a folder of images.
        box: The target in the first frame: x, y, width and height, counted from zero.
        out: An `.mp4` to write, with the boxes beside it as `.txt`, or a folder for both.
        fps: Its frame rate. By default it is the source's, or 30.
        force: Replace those two files if they exist.
        listener: What the command line shows its progress with.
        tracker, settings, python, adapter, device, timeout_seconds, in_process: As for `run`.

    Returns:
        The boxes that were written, (frames, 4).

    Example:
        >>> import trackbench
        >>> blur = trackbench.open_dataset("demo", sequences=["blur"]).sequences[0]
        >>> track(blur.frames.path, "static", (60, 90, 45, 45), "blur.mp4").shape
        (32, 4)
    """
    if not isinstance(tracker, str):
        raise TrackbenchError("track takes a tracker's name or file.py:Class, not an object")
    config = TrackerConfig(tracker, settings or {}, adapter, device, timeout_seconds, python=python)
    sequence, placement = open_video(Path(video), box), Placement(in_process=in_process)
    return track_video(config, sequence, Path(out), fps, force, placement, listener or Listener())
