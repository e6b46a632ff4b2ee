"""Time `sam2` beside its reference, SAM 2.1 on the whole frame, on the same frames."""

import tempfile
import time

import click
import torch

import trackbench
from trackbench_trackers.sam2.memory import MOST_RECENT_MEMORIES
from trackbench_trackers.sam2.tracker import Sam2


def seconds_per_frame(tracker, images, box):
    """Return the mean time of an update, after the first few have filled SAM 2's memory."""
    tracker.init(images[0], box)
    for image in images[1 : 1 + MOST_RECENT_MEMORIES]:
        tracker.update(image)
    timed = images[1 + MOST_RECENT_MEMORIES :]
    start = time.perf_counter()
    for image in timed:
        tracker.update(image)
    return (time.perf_counter() - start) / len(timed)


@click.command(help=__doc__)
@click.option("--data", help="Default: an empty folder, in which `demo` is generated.")
@click.option("--dataset", default="demo")
@click.option("--sequence", default="size_change")
@click.option("--device", default="cpu")
@click.option("--reference-frames", default=3, help="How many of the reference's frames to time.")
@click.option("--also", multiple=True, help="Another precision in which to time both.")
def main(data, dataset, sequence, device, reference_frames, also):
    with tempfile.TemporaryDirectory() as empty:
        (video,) = trackbench.open_dataset(dataset, data or empty, [sequence]).sequences
        images, box = list(video.frames.read(0, len(video))), tuple(video.boxes[0])
    start = images[: 1 + MOST_RECENT_MEMORIES + reference_frames]
    print(f"{sequence}, {len(images)} frames, {device}, {torch.get_num_threads()} threads")
    for precision in ("auto", *also):
        crop = Sam2(precision=precision, device=device)
        whole = Sam2(whole_frame=True, precision=precision, device=device)
        fast, slow = seconds_per_frame(crop, images, box), seconds_per_frame(whole, start, box)
        print(
            f"sam2 ({crop.precision}) {1000 * fast:.1f} ms a frame, "
            f"reference ({whole.precision}) {1000 * slow:.0f} ms: {slow / fast:.1f}x",
            flush=True,
        )


if __name__ == "__main__":
    main()
