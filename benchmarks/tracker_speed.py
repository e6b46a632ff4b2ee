"""Time every built-in tracker beside its float32 reference, in one run on one video."""

import tempfile
import time
from functools import partial
from itertools import pairwise

import click
import torch

import trackbench
from trackbench_trackers.adapters.opencv import Csrt
from trackbench_trackers.mdcnn.trackers import MDNet, SalienceMDCNN
from trackbench_trackers.siamese.siamfc import SiamFC
from trackbench_trackers.siamese.siamvgg import SiamVGG
from trackbench_trackers.siamvgg_rt.tracker import SiamVGGRealTime

FLOAT32 = {"precision": "float32"}


def in_crop_mode(kind, device):
    """It learns the first frame from pooled features: 6,500 crops would take minutes."""
    tracker = kind(device=device, **FLOAT32)
    start, crops = tracker.init, kind(device=device, features="crops", **FLOAT32)._features_in

    def init(image, box):
        start(image, box)
        tracker._features_in = crops

    tracker.init = init
    return tracker


# Each reference, how many frames it gets, and the trackers that are compared with it.
FAMILIES = (
    (partial(SiamVGG, **FLOAT32), 30, (SiamVGG, SiamVGGRealTime, lambda device: Csrt())),
    (partial(SiamFC, **FLOAT32), 30, (SiamFC,)),
    (partial(in_crop_mode, MDNet), 10, (MDNet,)),
    (partial(in_crop_mode, SalienceMDCNN), 1, (SalienceMDCNN,)),
)


def timed(build, device, images, box):
    """A tracker, and its seconds to be built, to start, and for each later frame."""
    moments = [time.perf_counter()]
    tracker = build(device=device)
    moments.append(time.perf_counter())
    tracker.init(images[0], box)
    moments.append(time.perf_counter())
    for image in images[1:]:
        tracker.update(image)
    moments.append(time.perf_counter())
    built, started, tracked = (b - a for a, b in pairwise(moments))
    return tracker, built, started, tracked / (len(images) - 1)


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
    print(f"{'':32}{'build s':>9}{'init s':>9}{'ms/frame':>10}{'FPS':>9}{'ratio':>8}")
    for reference, frames, others in FAMILIES:
        runs = [timed(reference, device, images[: frames + 1], box)]
        runs += [timed(build, device, images, box) for build in others]
        for number, (tracker, built, started, each) in enumerate(runs):
            settings = getattr(tracker, "precision", "") if number else "reference"
            print(
                f"{type(tracker).__name__:18}{settings:14}{built:9.2f}{started:9.2f}"
                f"{1000 * each:10.1f}{1 / each:9.2f}{runs[0][3] / each:7.1f}x",
                flush=True,
            )


if __name__ == "__main__":
    main()
