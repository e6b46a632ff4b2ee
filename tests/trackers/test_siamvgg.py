import os
import subprocess
import sys

import numpy as np
import pytest
import torch
from torch.nn import functional

from trackbench import TrackbenchError
from trackbench.catalogue import open_dataset
from trackbench_trackers.inference import int8
from trackbench_trackers.siamese.crops import crop
from trackbench_trackers.siamese.network import backbone, correlate
from trackbench_trackers.siamese.siamvgg import SiamVGG

needs_int8 = pytest.mark.skipif(not int8.available(), reason="needs an x86 CPU")


@pytest.fixture(scope="module")
def tracker():
    return SiamVGG()


@pytest.fixture(scope="module")
def scene(demo_root):
    (sequence,) = open_dataset("demo", demo_root, ["blur"]).sequences
    return list(sequence.frames.read(0, len(sequence)))[:3], sequence.boxes[:3]


def test_the_backbone_has_the_papers_sizes():
    layers = backbone().to("meta")
    assert sum(parameter.numel() for parameter in layers.parameters()) == 7_766_592
    for side, cells in {127: 5, 255: 21}.items():
        assert layers(torch.empty(1, 3, side, side, device="meta")).shape == (1, 256, cells, cells)


def test_correlation_is_the_cosine_with_each_window():
    generator = torch.Generator().manual_seed(0)
    exemplar, searches = (
        torch.randn(size, generator=generator) for size in [(1, 8, 5, 5), (3, 8, 21, 21)]
    )
    cosines = functional.cosine_similarity(functional.unfold(searches, 5), exemplar.view(1, -1, 1))
    torch.testing.assert_close(correlate(exemplar, searches), cosines.view(3, 17, 17))


def test_a_crop_on_whole_pixels_copies_them_and_fills_the_outside():
    image = np.arange(48, dtype=np.uint8).reshape(4, 4, 3)
    patch = crop(image, (1, 2), (4, 4), 4, fill=(99, 99, 99))
    np.testing.assert_array_equal(patch[:, 1:], image[:, :3])
    assert (patch[:, 0] == 99).all()


def test_it_follows_a_shift_and_a_zoom(tracker, scene):
    (image, *_), (box, *_) = scene
    tracker.init(image, tuple(box))
    assert tracker.update(image) == pytest.approx(box, abs=1)
    moved = tracker.update(np.roll(image, (9, -14), axis=(0, 1)))
    assert moved == pytest.approx(box + np.array([-14, 9, 0, 0]), abs=2.5)

    centre = box[:2] + box[2:] / 2
    near, nearer = (crop(image, centre, (side, side), 300, (99, 99, 99)) for side in (300, 240))
    tracker.init(near, (*(150 - box[2:] / 2), *box[2:]))
    assert tracker.update(nearer)[2] == pytest.approx(box[2] * (1 + 0.59 * 0.04))


def test_it_stays_put_in_a_blank_frame(tracker, scene):
    (image, *_), (box, *_) = scene
    tracker.init(image, tuple(box))
    x, y, width, height = tracker.update(np.zeros_like(image))
    assert (x + width / 2, y + height / 2) == pytest.approx(box[:2] + box[2:] / 2)


def test_the_default_precision_tracks_as_float32_does(tracker, scene):
    (first, *later), (box, *_) = scene
    reference = SiamVGG(precision="float32", device="cpu")
    for one in (tracker, reference):
        one.init(first, tuple(box))
    for image in later:
        assert tracker.update(image) == pytest.approx(reference.update(image), abs=1.5)


@needs_int8
def test_int8_features_are_near_float32_on_every_instruction_set():
    """Black and white noise gives the largest sums, which would saturate without 7-bit weights."""
    script = """if True:
        import torch
        from trackbench_trackers.inference.precision import prepare
        from trackbench_trackers.siamese import network, siamvgg
        torch.manual_seed(0)
        pixels = torch.randint(2, (1, 3, 16, 16), dtype=torch.uint8).mul(255)
        pixels = pixels.repeat_interleave(8, 2).repeat_interleave(8, 3)
        weights = network.load_checkpoint(siamvgg.SHIPPED_WEIGHTS)
        fast, exact = (
            prepare(*weights, precision, torch.device("cpu"), pixels.shape)(pixels).flatten()
            for precision in ("int8", "float32")
        )
        print(torch.cosine_similarity(fast, exact, dim=0).item())
    """
    cosines = [
        float(
            subprocess.check_output(
                [sys.executable, "-c", script], env=os.environ | {"ONEDNN_MAX_CPU_ISA": isa}
            )
        )
        for isa in ("SSE41", "AVX2", "ALL")
    ]
    assert min(cosines) > 0.98
    assert max(cosines) - min(cosines) < 1e-3


def test_wrong_settings_are_explained(tmp_path):
    with pytest.raises(TrackbenchError, match="one of auto, float32"):
        SiamVGG(precision="int4")
    with pytest.raises(TrackbenchError, match="cannot read weights"):
        SiamVGG(weights=__file__)


def test_it_tracks_a_real_video(cli, shared):
    options = ("--data", shared / "data", "--sequences", "Deer")
    assert cli.row("run --tracker siamvgg --dataset otb100", *options)["auc"] > 0.6
