"""`trackbench show` and `trackbench track`."""

import re
from itertools import chain
from pathlib import Path
from typing import Any

import click

from trackbench.cli import options
from trackbench.cli.remarks import finish
from trackbench.cli.request import launch_of, selection_of

fps = click.option("--fps", type=float, help="The MP4's frame rate.  [default: the video's, or 30]")


def _ranges(ctx: click.Context, option: click.Parameter, text: str | None) -> list[range] | None:
    ranges = []
    for word in options.words(text):
        match = re.fullmatch(r"(\d{1,9})(?:-(\d{1,9}))?", word)
        ranges.append(range(int(match[1]), int(match[2] or match[1]) + 1) if match else range(0))
        if not ranges[-1]:
            raise click.BadParameter(f"{word!r} is not a frame's number or a range such as 10-50")
    return None if text is None else ranges


def _box(ctx: click.Context, option: click.Parameter, text: str) -> list[float]:
    try:
        x, y, width, height = map(float, re.split(r"\s*[,;]\s*|\s+", text.strip(" \t\r\n()[]")))
    except ValueError:
        raise click.BadParameter(f"{text!r} is not four numbers x,y,width,height") from None
    return [x, y, width, height]


@click.command()
@click.argument("dataset")
@click.argument("sequence")
@options.labels
@options.experiment
@options.roots
@click.option(
    "--out",
    type=options.FILE,
    help="An .mp4, or a strip as .png, .jpg or .pdf.  "
    "[default: DATASET_SEQUENCE.mp4, or .png with --frames]",
)
@click.option(
    "--frames", metavar="1,40,90-95", callback=_ranges, help="[default: all, or six in a strip]"
)
@fps
@click.option(
    "--score-maps",
    "live",
    metavar="TRACKER",
    multiple=True,
    help="Run this tracker now, and draw its score maps; repeatable.",
)
@options.constructor
def show(
    dataset: str,
    sequence: str,
    out: Path | None,
    frames: list[range] | None,
    fps: float | None,
    live: tuple[str, ...],
    settings: dict[str, str],
    device: str,
    **given: Any,
) -> None:
    """Draw stored results and the truth on one SEQUENCE of DATASET. No display is needed."""
    from trackbench.plugins.factory import TrackerSpec
    from trackbench.runner.jobs import Launch
    from trackbench.video import showing

    if settings and not live:
        raise click.UsageError("--set is for the tracker that --score-maps runs")
    launches = [Launch(TrackerSpec(tracker, settings), device) for tracker in live]
    numbers = None if frames is None else chain(*frames)
    shown = showing.show(selection_of(**given), dataset, sequence, out, numbers, launches, fps)
    click.echo(f"Wrote {shown.path}", err=True)
    finish(shown)


@click.command()
@click.argument("video", type=Path)
@options.tracker
@click.option(
    "--box",
    required=True,
    metavar="X,Y,W,H",
    callback=_box,
    help="The target in the first frame, in pixels from the top left.",
)
@click.option(
    "--out",
    type=Path,
    default=".",
    help="An .mp4, with the boxes beside it as .txt, or a folder.  [default: VIDEO_TRACKER.mp4]",
)
@click.option("--force", is_flag=True, help="Replace those two files if they exist.")
@fps
@options.launch
def track(
    video: Path,
    box: list[float],
    out: Path,
    force: bool,
    fps: float | None,
    in_process: bool,
    **given: Any,
) -> None:
    """Follow a target through your own VIDEO or folder of images; write its boxes and a video."""
    from trackbench.cli.progress import frame_progress
    from trackbench.video.tracking import open_footage, track_footage

    launch, sequence = launch_of(**given), open_footage(video, box)
    with frame_progress(sequence, is_animated=not in_process) as advance:
        tracked = track_footage(
            launch, sequence, out, fps=fps, force=force, in_process=in_process, on_frame=advance
        )
    click.echo(f"Wrote {len(sequence)} boxes to {tracked.boxes}, and {tracked.video}", err=True)
    if unanswered := tracked.run.unanswered:
        click.echo(f"Note: {unanswered} frames had no answer, and repeat the box before", err=True)
