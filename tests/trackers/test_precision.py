"""The automatic precision works on any torch, and trackers say what it became."""

import shutil
from pathlib import Path

import numpy as np
import pytest
import torch

from builders import box_in
from trackbench import TrackbenchError
from trackbench.plugins.portable.libraries import resolve_device
from trackbench_trackers.inference import int8
from trackbench_trackers.inference.precision import choose_device
from trackbench_trackers.mdcnn import trackers
from trackbench_trackers.mdcnn.trackers import MDNet, SalienceMDCNN
from trackbench_trackers.siamese.siamfc import SiamFC
from trackbench_trackers.siamese.siamvgg import SiamVGG
from trackbench_trackers.siamvgg_rt.tracker import ResNetRealTime, SiamVGGRealTime
from trackbench_trackers.weights.checkpoint import SHIPPED

pytestmark = pytest.mark.skipif(not int8.is_x86(), reason="needs an x86 CPU")
KINDS = {
    "siamvgg": SiamVGG,
    "siamfc": SiamFC,
    "siamvgg-rt": SiamVGGRealTime,
    "resnet-rt": ResNetRealTime,
    "mdnet": MDNet,
    "salience-mdcnn": SalienceMDCNN,
}


def raising(convolve, *arguments):
    raise RuntimeError("could not create a primitive")


def shuffling_channels(convolve, *arguments):
    return convolve(*arguments).roll(1, dims=1)


def nan_in_floats(convolve, *arguments):
    output = convolve(*arguments)
    return output * torch.nan if output.is_floating_point() else output


def wrong_in_groups(convolve, *arguments):
    output, groups = convolve(*arguments), arguments[10]
    return output // 2 if groups > 1 else output


def wrong_in_batches(convolve, features, *arguments):
    return convolve(features[:1].expand_as(features), *arguments)


@pytest.fixture
def break_onednn(monkeypatch):
    """Replaces oneDNN's convolution by a faulty one or, given None, removes its operators."""

    def install(fault):
        if fault is None:
            monkeypatch.setattr(torch.ops, "onednn", object())
            return
        convolve = torch.ops.onednn.qconv_pointwise
        monkeypatch.setattr(torch.ops.onednn, "qconv_pointwise", lambda *a: fault(convolve, *a))

    return install


def boxes(tracker, scene):
    (first, second, *_), (box, *_) = scene
    tracker.init(first, tuple(box))
    return box_in(tracker.update(second))


@pytest.mark.parametrize(
    ("fault", "cause"),
    [
        (None, "AttributeError"),
        (raising, "could not create a primitive"),
        (shuffling_channels, "wrong numbers in conv1"),
        (nan_in_floats, "wrong numbers in conv5"),
        (wrong_in_groups, "wrong numbers in conv2"),
        (wrong_in_batches, "wrong numbers in conv1"),
    ],
)
def test_with_faulty_operators_auto_is_float32_and_int8_is_refused(break_onednn, fault, cause):
    break_onednn(fault)
    with pytest.warns(UserWarning, match=f"{cause}.*using float32"):
        assert SiamFC(device="cpu").precision == "float32"
    with pytest.raises(TrackbenchError, match=f"cannot use int8.*{cause}.*precision=auto"):
        SiamFC(device="cpu", precision="int8")


@pytest.mark.parametrize("name", KINDS)
def test_every_tracker_then_tracks_as_in_float32(name, break_onednn, scene, monkeypatch):
    monkeypatch.setattr(trackers, "FIRST_STEPS", 3)
    break_onednn(shuffling_channels)
    with pytest.warns(UserWarning, match="using float32"):
        automatic = KINDS[name](device="cpu")
    reference = KINDS[name](device="cpu", precision="float32")
    assert automatic.resolved_settings == reference.resolved_settings
    np.testing.assert_allclose(boxes(automatic, scene), boxes(reference, scene), atol=1e-3)


@pytest.mark.parametrize(
    "command", ["siamvgg --pairs 1", "siamfc --pairs 1", "siamvgg-rt --pairs 1", "mdnet --steps 1"]
)
def test_training_then_runs_its_frozen_layers_in_float32(
    command, cli, break_onednn, picture, vgg16
):
    picture("duts/DUTS-TR-Image/a.jpg", "duts/DUTS-TR-Mask/a.png")
    break_onednn(raising)
    options = "--mix duts --batch-size 1 --device cpu --out my.safetensors"
    with pytest.warns(UserWarning, match="using float32"):
        cli(f"train {command} {options} --vgg16", vgg16)
    assert Path("my.safetensors").exists()


def test_trying_int8_draws_none_of_the_callers_random_numbers():
    def next_number(precision):
        torch.manual_seed(0)
        assert SiamFC(device="cpu", precision=precision).precision == precision
        return torch.rand(1).item()

    assert next_number("int8") == next_number("float32")


@pytest.mark.parametrize("name", KINDS)
def test_a_tracker_says_what_auto_became_and_which_weights_it_loaded(name, monkeypatch):
    monkeypatch.setattr(torch.cuda, "is_available", lambda: False)
    shipped = KINDS[name]()
    assert shipped.resolved_settings.items() >= {"device": "cpu", "precision": "int8"}.items()
    assert shipped.source_files == [SHIPPED / f"{name}.safetensors"]
    shutil.copy(SHIPPED / f"{name}.safetensors", "my.safetensors")
    mine = KINDS[name](weights="my.safetensors", precision="float32")
    assert mine.resolved_settings["precision"] == "float32"
    assert mine.source_files == [Path.cwd() / "my.safetensors"]


@pytest.mark.parametrize(("has_bfloat16", "expected"), [(True, "bfloat16"), (False, "float32")])
def test_mdnet_says_in_which_format_it_learns(has_bfloat16, expected, monkeypatch):
    monkeypatch.setattr(torch.cpu, "get_capabilities", lambda: {"avx512_bf16": has_bfloat16})
    assert MDNet(device="cpu").resolved_settings["learning_precision"] == expected


def test_auto_is_apples_gpu_for_the_trackers_that_know_auto(monkeypatch):
    monkeypatch.setattr(torch.cuda, "is_available", lambda: False)
    monkeypatch.setattr(torch.backends.mps, "is_available", lambda: True)
    assert choose_device("auto").type == resolve_device("auto", takes_auto=True) == "mps"
    assert resolve_device("auto") == "cpu"
    with pytest.raises(TrackbenchError, match="finds no GPU"):
        choose_device("cuda:1")
    with pytest.raises(TrackbenchError, match="device is auto, cpu, cuda, cuda:N or mps"):
        choose_device("gpu")
