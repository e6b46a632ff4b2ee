"""Draw trackers on video."""

from collections.abc import Iterable, Iterator, Mapping
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any, Unpack

from trackbench.api.arguments import Places, deliver, listed, selection_of
from trackbench.core.masks import Mask
from trackbench.core.regions import Floats
from trackbench.core.tracker import Tracker
from trackbench.errors import TrackbenchError
from trackbench.evaluation.diagnostics import Diagnostics
from trackbench.plugins.config import DEFAULT_TIMEOUT_SECONDS, TrackerConfig
from trackbench.runner.executors.executor import Executor
from trackbench.runner.executors.in_process import InProcessExecutor
from trackbench.runner.executors.placement import Placement, open_executors
from trackbench.runner.listener import Listener
from trackbench.store.vot_files import VOT_FILES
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
    tracker: str | Tracker,
    box: Iterable[float],
    out: str | Path = ".",
    *,
    start: int = 1,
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
        tracker: A name as for `run`, or an object, which runs here and is then closed.
        box: The target on the start frame: x, y, width and height, counted from zero.
        out: An `.mp4` to write, with the boxes beside it as `.txt`, or a folder for both. Masks go
            into `_masks.txt`, and confidences into `_confidence.value`.
        start: The frame to start on, counted from 1.
        fps: The video's frame rate. By default it is the source's, or 30.
        force: Replace those files if they exist.
        listener: What the command line shows its progress with.
        settings, python, adapter, device, timeout_seconds, in_process: As for `run`.

    Returns:
        The boxes that were written, (frames, 4): NaN before the start, and 0,0,0,0 where the
        tracker says that the target is absent.

    Example:
        >>> import trackbench
        >>> blur = trackbench.open_dataset("demo", sequences=["blur"]).sequences[0]
        >>> track(blur.frames.path, "static", (60, 90, 45, 45), "blur.mp4").shape
        (32, 4)
    """
    sequence = open_video(Path(video), box, start)
    if isinstance(tracker, str):
        config = TrackerConfig(
            tracker, settings or {}, adapter, device, timeout_seconds, python=python
        )
        opened = open_executors(config, Placement(in_process=in_process))
    elif isinstance(tracker, type) or settings or python:
        raise TrackbenchError("track takes a tracker's name, or an object that is built and set up")
    else:
        config = TrackerConfig(f":{type(tracker).__name__}", adapter=adapter)
        opened = _holding(tracker, config)
    listener = listener or Listener()
    return track_video(opened, config.label, sequence, Path(out), fps, force, listener)


@contextmanager
def _holding(tracker: Tracker, config: TrackerConfig) -> Iterator[list[Executor]]:
    with closing(InProcessExecutor(config.plan(), built=tracker)) as executor:
        yield [executor]


def read_masks(path: str | Path) -> dict[int, Mask]:
    """Read the masks in a file of VOT's, such as the `_masks.txt` that `track` writes.

    Args:
        path: Text with a line for each frame, or a `.bin`.

    Returns:
        The masks by their frames, counted from zero. A frame with a box or a code has none.

    Example:
        >>> _ = Path("masks.txt").write_text("0\\nm1,0,2,2,0,3,1\\n")
        >>> read_masks("masks.txt")[1].pixels((2, 3)).astype(int).tolist()
        [[0, 1, 1], [0, 1, 0]]
    """
    masks = VOT_FILES.read(Path(path)).masks
    return masks.by_row() if masks else {}
