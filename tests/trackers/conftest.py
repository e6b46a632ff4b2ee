import re
from pathlib import Path

import cv2
import numpy as np
import pytest
from safetensors.torch import save_file

from builders import write
from trackbench import open_dataset
from trackbench_trackers.weights.checkpoint import SHIPPED, load_checkpoint
from trackbench_trackers.weights.vgg16 import TORCHVISION_INDICES


@pytest.fixture(scope="session")
def scene(demo_root):
    """The first frames of a generated video, and their boxes."""
    (sequence,) = open_dataset("demo", demo_root, ["blur"]).sequences
    return list(sequence.frames.pick([0, 1, 2, 3], len(sequence))), sequence.boxes[:4]


@pytest.fixture(scope="session")
def vgg16(tmp_path_factory):
    """The salience network's encoder with VGG-16's names, so that no test downloads anything."""
    tensors = load_checkpoint(SHIPPED / "salience.safetensors", "salience").tensors
    layers = {
        f"features.{index}.{part}": tensors[f"encoder.conv{number}.{part}"]
        for number, index in enumerate(TORCHVISION_INDICES, start=1)
        for part in ("weight", "bias")
    }
    save_file(layers, path := tmp_path_factory.mktemp("vgg16") / "vgg16.safetensors")
    return path


@pytest.fixture(scope="session")
def resnet18(tmp_path_factory):
    """The backbone of `resnet-rt` with ResNet-18's names, its biases turned into batch norms."""
    tensors, layers = load_checkpoint(SHIPPED / "resnet-rt.safetensors", "resnet-rt").tensors, {}
    for name, bias in tensors.items():
        if match := re.fullmatch(r"backbone\.(.*)\.bias", name):
            convolution = match[1].replace("_", ".").replace("shortcut", "downsample.0")
            norm = convolution.replace("conv", "bn").replace("downsample.0", "downsample.1")
            layers[f"{convolution}.weight"] = tensors[f"backbone.{match[1]}.weight"]
            layers[f"{norm}.bias"], layers[f"{norm}.running_mean"] = bias, bias * 0
            layers[f"{norm}.weight"], layers[f"{norm}.running_var"] = bias * 0 + 1, bias * 0 + 1
    save_file(layers, path := tmp_path_factory.mktemp("resnet18") / "resnet18.safetensors")
    return path


@pytest.fixture
def picture():
    """Writes a bright, textured 40×40 square on a dark ground under `datasets`, and its mask."""

    def write_picture(image_path, mask_path=None, left=10, side=40):
        mask = np.zeros((120, 160, 1), dtype=np.uint8)
        mask[30 : 30 + side, left : left + side] = 255
        rng = np.random.default_rng(left)
        texture = cv2.resize(rng.integers(0, 70, (12, 16, 3), dtype=np.uint8), (160, 120))
        for path, pixels in (
            (image_path, np.where(mask, 255 - texture, texture)),
            (mask_path, mask),
        ):
            if path:
                write(Path("datasets", path), cv2.imencode(Path(path).suffix, pixels)[1].tobytes())

    return write_picture


@pytest.fixture
def small_sets(picture):
    """What the short recipes train on: two DAVIS videos and two DUTS stills."""
    for video in "vw":
        for number, left in enumerate((10, 50, 100)):
            name = f"480p/{video}/{number:05d}"
            picture(f"davis2016/JPEGImages/{name}.jpg", f"davis2016/Annotations/{name}.png", left)
    for name, left in {"a": 70, "b": 20}.items():
        picture(f"duts/DUTS-TR-Image/{name}.jpg", f"duts/DUTS-TR-Mask/{name}.png", left)
