"""`trackbench show` and `trackbench track`."""

import re
from itertools import chain
from pathlib import Path
from typing import Any

import click

from trackbench.cli import options
from trackbench.cli.diagnostics import reported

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
    metavar="TRACKER",
    multiple=True,
    help="Run this tracker now, and draw its score maps; repeatable.",
)
@options.constructor
def show(frames: list[range] | None, **given: Any) -> None:
    """Draw stored results and the truth on one SEQUENCE of DATASET. No display is needed."""
    from trackbench.api import videos

    if (given["settings"] or given["python"]) and not given["score_maps"]:
        raise click.UsageError("--set is for the tracker that --score-maps runs, as is --python")
    numbers = None if frames is None else chain(*frames)
    with reported() as diagnostics:
        path = videos.show(frames=numbers, diagnostics=diagnostics, **given)
        click.echo(f"Wrote {path}", err=True)


@click.command()
@click.argument("video", type=Path)
@options.tracker
@click.option(
    "--box",
    required=True,
    metavar="X,Y,W,H",
    callback=_box,
    help="The target on the start frame, in pixels from the top left.",
)
@click.option("--start", default=1, metavar="FRAME", help="Start on this frame.  [default: 1]")
@click.option(
    "--out",
    type=Path,
    default=".",
    help="An .mp4, with the boxes beside it as .txt, or a folder.  [default: VIDEO_TRACKER.mp4]",
)
@click.option("--force", is_flag=True, help="Replace the files if they exist.")
@fps
@options.launch
def track(**given: Any) -> None:
    """Follow a target through your VIDEO or folder of images; write its regions and a video."""
    from trackbench.api import videos
    from trackbench.cli.progress import progress

    with progress(is_animated=not given["in_process"]) as listener:
        videos.track(listener=listener, **given)
