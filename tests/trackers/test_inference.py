import os
import subprocess
import sys

import numpy as np
import pytest
import torch
from torch import nn

from trackbench_trackers.inference import int8, search_crops
from trackbench_trackers.inference.crops import crop
from trackbench_trackers.inference.layers import as_batch, without_batch_norm
from trackbench_trackers.inference.precision import prepare
from trackbench_trackers.siamese.network import alexnet
from trackbench_trackers.siamvgg_rt.network import LOADERS
from trackbench_trackers.weights.checkpoint import SHIPPED

needs_int8 = pytest.mark.skipif(not int8.is_x86(), reason="needs an x86 CPU")


def test_a_crop_on_whole_pixels_copies_them_and_fills_the_outside():
    image = np.arange(48, dtype=np.uint8).reshape(4, 4, 3)
    patch = crop(image, (1, 2), (4, 4), 4, fill=(99, 99, 99))
    np.testing.assert_array_equal(patch[:, 1:], image[:, :3])
    assert (patch[:, 0] == 99).all()


def test_the_gpus_crops_equal_opencvs(scene, monkeypatch):
    monkeypatch.setattr(search_crops, "FIRST_CAPACITY_PX", 100 * 100)
    (image, *_), _ = scene
    host, device = (
        search_crops.CpuCropper(2, 2, 64),
        search_crops.GpuCropper(2, 2, 64, torch.device("cpu")),
    )
    for cropper in (host, device):
        assert not cropper.load(0, image[:90, :70].copy(), (5.3, 80.6), (50.0, 171.5))
        is_outgrown = cropper.load(1, image, (100.2, 90.0), (33.3, 64.0))
        assert is_outgrown == (cropper is device)
    differences = (host.crops().float() - device.crops().float()).abs()
    assert differences.mean() < 0.3
    assert differences.max() <= 8  # OpenCV 4 places samples to a 32nd of a pixel.


def test_folding_batch_norms_changes_nothing():
    torch.manual_seed(0)
    layers, pixels = alexnet(batch_norm=True), torch.rand(2, 3, 87, 87) * 255
    layers(pixels)  # gives the norms statistics
    folded = without_batch_norm(layers)
    assert not any(isinstance(layer, nn.BatchNorm2d) for layer in folded)
    torch.testing.assert_close(folded(pixels), layers.eval()(pixels))


@needs_int8
def test_residual_blocks_in_int8_are_near_float32(scene):
    (image, *_), _ = scene
    network, ranges = LOADERS["resnet-rt"].load(SHIPPED / "resnet-rt.safetensors")
    pixels, cpu = as_batch(image[None, :176, :176].copy()), torch.device("cpu")
    fast, exact = (
        prepare(network.backbone, ranges, precision, cpu, pixels.shape, "layer3_0")(pixels)
        for precision in ("int8", "float32")
    )
    assert fast.shape == (1, 128 + 256, 22, 22)
    assert (fast - exact).norm() < 0.1 * exact.norm()


@needs_int8
def test_int8_features_are_near_float32_on_every_instruction_set():
    """Black and white noise gives the largest sums, which would saturate without 7-bit weights."""
    script = """if True:
        import torch
        from trackbench_trackers.inference.precision import prepare
        from trackbench_trackers.siamese.released import LOADERS
        from trackbench_trackers.weights.checkpoint import SHIPPED
        torch.manual_seed(0)
        pixels = torch.randint(2, (1, 3, 16, 16), dtype=torch.uint8).mul(255)
        pixels = pixels.repeat_interleave(8, 2).repeat_interleave(8, 3)
        network, ranges = LOADERS["siamvgg"].load(SHIPPED / "siamvgg.safetensors")
        layers, cpu = network.backbone, torch.device("cpu")
        fast, exact = (
            prepare(layers, ranges, precision, cpu, pixels.shape)(pixels).flatten()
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
    assert min(cosines) > 0.97
    assert max(cosines) - min(cosines) < 1e-3
