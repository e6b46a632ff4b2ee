"""Time the built-in trackers on one video, in their automatic precision and in float32."""

import tempfile
import time
from contextlib import contextmanager
from itertools import pairwise
from unittest import mock

import click
import cv2
import torch

import trackbench
from trackbench_trackers.adapters.opencv import Csrt
from trackbench_trackers.inference import search_crops
from trackbench_trackers.mdcnn.trackers import MDNet, SalienceMDCNN
from trackbench_trackers.siamese.siamfc import SiamFC
from trackbench_trackers.siamese.siamvgg import SiamVGG
from trackbench_trackers.siamvgg_rt.tracker import ResNetRealTime, SiamVGGRealTime

NETWORKS = {
    "resnet-rt": ResNetRealTime,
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
        f"{name:24}{precision:10}{built:9.2f}{started:9.2f}{1000 * each:10.1f}{1 / each:9.2f}",
        flush=True,
    )


@contextmanager
def plain_eager_torch():
    """Crop with OpenCV and launch each kernel by itself, as the papers' trackers do on a GPU."""
    with mock.patch.multiple(
        search_crops,
        replayed=lambda work, device: work,
        GpuCropper=lambda slots, scales, size_px, device: search_crops.CpuCropper(
            slots, scales, size_px
        ),
    ):
        yield


@click.command(help=__doc__)
@click.option("--data", help="Default: an empty folder, in which `demo` is generated.")
@click.option("--dataset", default="demo")
@click.option("--sequence", default="size_change")
@click.option("--device", default="cpu")
@click.option("--frames", type=click.IntRange(min=2), help="Default: all.")
def main(data, dataset, sequence, device, frames):
    with tempfile.TemporaryDirectory() as empty:
        (video,) = trackbench.open_dataset(dataset, data or empty, [sequence]).sequences
        images, box = list(video.frames.read(0, len(video)))[:frames], tuple(video.boxes[0])
    print(f"{sequence}, {len(images)} frames, {device}, {torch.get_num_threads()} threads")
    print(f"{'':34}{'build s':>9}{'init s':>9}{'ms/frame':>10}{'FPS':>9}")
    for name, kind in NETWORKS.items():
        report(name, kind, images, box, device=device)
        report(name, kind, images[: FLOAT32_FRAMES + 1], box, device=device, precision="float32")
    report("siamvgg, search=paper", SiamVGG, images, box, device=device, search="paper")
    if device != "cpu":
        with plain_eager_torch():
            settings = {"device": device, "search": "paper", "precision": "float32"}
            report("the same, plain eager", SiamVGG, images, box, **settings)
    if hasattr(cv2, "TrackerCSRT"):
        report("opencv-csrt", Csrt, images, box)
    else:
        print("opencv-csrt is not in this build of OpenCV")


if __name__ == "__main__":
    main()
