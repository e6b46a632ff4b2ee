"""Time the built-in trackers on one video, in their automatic precision and in float32."""

import tempfile
import time
from itertools import pairwise

import click
import torch

import trackbench
from trackbench_trackers.adapters.opencv import Csrt
from trackbench_trackers.mdcnn.trackers import MDNet, SalienceMDCNN
from trackbench_trackers.siamese.siamfc import SiamFC
from trackbench_trackers.siamese.siamvgg import SiamVGG
from trackbench_trackers.siamvgg_rt.tracker import SiamVGGRealTime

NETWORKS = {
    "siamvgg-rt": SiamVGGRealTime,
    "siamvgg": SiamVGG,
    "siamfc": SiamFC,
    "mdnet": MDNet,
    "salience-mdcnn": SalienceMDCNN,
}
FLOAT32_FRAMES = 30  # It is slow, so it gets only the start of the video.


def report(name, kind, images, box, **settings):
    """Print how long a tracker takes to be built, to start, and for each later frame."""
    moments = [time.perf_counter()]
    tracker = kind(**settings)
    moments.append(time.perf_counter())
    tracker.init(images[0], box)
    moments.append(time.perf_counter())
    for image in images[1:]:
        tracker.update(image)
    moments.append(time.perf_counter())
    built, started, tracked = (b - a for a, b in pairwise(moments))
    each, precision = tracked / (len(images) - 1), getattr(tracker, "precision", "")
    print(
        f"{name:16}{precision:10}{built:9.2f}{started:9.2f}{1000 * each:10.1f}{1 / each:9.2f}",
        flush=True,
    )


@click.command(help=__doc__)
@click.option("--data", help="Default: an empty folder, in which `demo` is generated.")
@click.option("--dataset", default="demo")
@click.option("--sequence", default="size_change")
@click.option("--device", default="cpu")
def main(data, dataset, sequence, device):
    with tempfile.TemporaryDirectory() as empty:
        (video,) = trackbench.open_dataset(dataset, data or empty, [sequence]).sequences
        images, box = list(video.frames.read(0, len(video))), tuple(video.boxes[0])
    print(f"{sequence}, {len(images)} frames, {device}, {torch.get_num_threads()} threads")
    print(f"{'':26}{'build s':>9}{'init s':>9}{'ms/frame':>10}{'FPS':>9}")
    for name, kind in NETWORKS.items():
        report(name, kind, images, box, device=device)
        report(name, kind, images[: FLOAT32_FRAMES + 1], box, device=device, precision="float32")
    report("opencv-csrt", Csrt, images, box)


if __name__ == "__main__":
    main()
