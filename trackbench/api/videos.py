"""Draw trackers on video from Python."""

from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any, Unpack

from trackbench.api.conventions import Places, finish, listed, selection_of
from trackbench.core.regions import Floats
from trackbench.errors import TrackbenchError
from trackbench.plugins.factory import TrackerSpec
from trackbench.runner.jobs import DEFAULT_TIMEOUT_SECONDS, Launch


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
    device: str = "auto",
    **places: Unpack[Places],
) -> Path:
    """As `trackbench show`; `frames` count from 1. Returns the file."""
    from trackbench.video import showing

    live = [Launch(TrackerSpec(name, settings or {}), device) for name in listed(score_maps)]
    path = None if out is None else Path(out)
    shown = showing.show(
        selection_of(trackers, **places), dataset, sequence, path, frames, live, fps
    )
    finish(shown)
    return shown.path


def track(
    video: str | Path,
    tracker: str,
    box: Iterable[float],
    out: str | Path = ".",
    *,
    settings: Mapping[str, Any] | None = None,
    fps: float | None = None,
    device: str = "auto",
    timeout_seconds: float = DEFAULT_TIMEOUT_SECONDS,
    force: bool = False,
) -> Floats:
    """As `trackbench track`. Returns the boxes that it wrote, (frames, 4)."""
    from trackbench.video.tracking import open_footage, track_footage

    if not isinstance(tracker, str):
        raise TrackbenchError("track takes a tracker's name or file.py:Class, not an object")
    launch = Launch(TrackerSpec(tracker, settings or {}), device, timeout_seconds)
    sequence = open_footage(Path(video), box)
    return track_footage(launch, sequence, Path(out), fps=fps, force=force).run.regions
