"""An interrupted training goes on as it began, also if release 0.2.0 began it."""

import lzma
import shutil
from pathlib import Path

import numpy as np
import pytest
import torch

from trackbench_trackers.siamese.siamfc import SiamFC
from trackbench_trackers.weights.checkpoint import load_checkpoint

FIXTURES = Path(__file__).parents[1] / "fixtures" / "checkpoints-0.2.0"
TRAIN = (
    "train siamfc --recipe paper --no-batch-norm --mix duts --pairs 4 --batch-size 1 "
    "--device cpu --precision float32 --bits 8 --out siamfc.safetensors"
)
WEIGHTS, PROGRESS = Path("siamfc.safetensors"), Path("siamfc.safetensors.progress")


def unpack(name, path):
    path.write_bytes(lzma.decompress((FIXTURES / f"{name}.xz").read_bytes()))
    return path


@pytest.fixture
def begun_by_0_2_0():
    shutil.copytree(FIXTURES / "datasets", "datasets")
    unpack(PROGRESS.name, PROGRESS)


def test_a_checkpoint_of_0_2_0_opens_and_finds_what_it_was_trained_on():
    image = np.zeros((200, 200, 3), dtype=np.uint8)
    image[80:120, 80:120] = 220
    tracker = SiamFC(weights=unpack(WEIGHTS.name, WEIGHTS), precision="float32", device="cpu")
    tracker.init(image, (80, 80, 40, 40))
    assert tracker.update(np.roll(image, 10, axis=1)) == pytest.approx((90, 80, 40, 40), abs=4)


def test_a_training_of_0_2_0_resumes_to_the_weights_that_0_2_0_reached(cli, begun_by_0_2_0):
    assert "Resuming at step 2" in cli(TRAIN).stderr
    ours = load_checkpoint(WEIGHTS, "siamfc")
    theirs = load_checkpoint(unpack(WEIGHTS.name, Path("theirs.safetensors")), "siamfc")
    assert (ours.design, ours.recipe) == (theirs.design, theirs.recipe)
    # The last digits depend on the CPU, and can move an 8-bit weight by one step.
    torch.testing.assert_close(ours.tensors, theirs.tensors, rtol=0, atol=0.02)
    for name in ("response.bias", "backbone.conv1.weight"):  # These are stored in float32.
        torch.testing.assert_close(ours.tensors[name], theirs.tensors[name], rtol=1e-3, atol=1e-7)
