from pathlib import Path

import numpy as np
import pytest
import torch
from safetensors.torch import load_file, save_file

from builders import otb_video, trajectories
from trackbench_trackers.mdcnn import allocation, trackers
from trackbench_trackers.mdcnn.boxes import BoxSampler, centred, overlaps
from trackbench_trackers.mdcnn.features import CropExtractor, PooledExtractor
from trackbench_trackers.mdcnn.regression import BoxRegressor
from trackbench_trackers.mdcnn.released import LOADERS
from trackbench_trackers.mdcnn.trackers import MDNet, SalienceMDCNN
from trackbench_trackers.training.sources.track import Track
from trackbench_trackers.weights.checkpoint import SHIPPED, load_checkpoint
from trackbench_trackers.weights.vgg16 import TORCHVISION_INDICES

TARGET = np.array([160.0, 120, 40, 60])


@pytest.fixture
def brief(monkeypatch):
    """Less online learning, where only the wiring is under test."""
    for name, value in {"FIRST_STEPS": 3, "UPDATE_STEPS": 1, "FAR_REGIONS": 0}.items():
        monkeypatch.setattr(trackers, name, value)


def track_of(widths, **fields):
    boxes = np.array([(0, 0, width, 20) for width in widths], dtype=float)
    return Track("v", np.arange(len(boxes)), boxes, None, **fields)


def test_ten_frames_share_their_samples_by_a_gaussian():
    assert allocation.allocate(10, 50).tolist() == [0, 0, 9, 65, 176, 176, 65, 9, 0, 0]


def test_every_allocation_adds_up_and_its_shape_can_be_set():
    for frames in range(1, 60):
        assert allocation.allocate(frames, 200, spread=0.01).sum() == 200 * frames
    assert allocation.allocate(4, 50, spread=np.inf).tolist() == [50] * 4
    assert allocation.allocate(15, 50, peak=0.1).argmax() == 1


def test_frames_are_grouped_by_tags_then_by_size_then_in_chunks():
    widths = [20, 21, 22, 40, 41]
    assert allocation.groups(track_of(widths, tag_changes=(1,))) == [range(1), range(1, 5)]
    assert allocation.groups(track_of(widths)) == [range(3), range(3, 5)]
    assert allocation.groups(track_of([20] * 60)) == [range(30), range(30, 60)]


@pytest.mark.parametrize(
    "sampler", [trackers.POSITIVES, trackers.NEGATIVES, trackers.FAR_NEGATIVES]
)
def test_samples_keep_to_their_overlaps_and_the_image(sampler):
    boxes = sampler.draw(TARGET, 200, (320, 240), np.random.default_rng(0))
    (low, high), found = sampler.overlap, overlaps(boxes, TARGET)
    assert len(boxes) == 200
    assert low <= found.min() <= found.max() <= high
    assert ((boxes[:, :2] >= 0) & (boxes[:, :2] <= (320, 240))).all()


def test_regression_undoes_an_offset_that_the_features_show():
    boxes = BoxSampler("uniform", 0.2, 1.2).draw(TARGET, 300, (320, 240), np.random.default_rng(0))
    features = torch.from_numpy(boxes - TARGET) * 10
    refined = BoxRegressor(features, boxes, TARGET).refine(features, boxes)
    assert overlaps(refined, TARGET).mean() > 0.95 > 0.75 > overlaps(boxes, TARGET).mean()


@torch.no_grad()
def test_mdnets_pooled_features_are_those_of_its_crops(scene):
    (image, *_), (box, *_) = scene
    network, _ = LOADERS["mdnet"].load(SHIPPED / "mdnet.safetensors")
    geometry, target = network.geometry, centred(box)
    on_a_cell = target + np.array([*(16 * target[2:] / geometry.target_px), 0, 0])
    boxes = np.array([target, on_a_cell])
    cropped = CropExtractor(network.trunk, geometry, image).extract(boxes)
    pooled = PooledExtractor(network.dense_trunk(), geometry, image, target, ()).extract(boxes)
    assert torch.cosine_similarity(cropped, pooled).min() > 0.999


@pytest.mark.parametrize("kind", [MDNet, SalienceMDCNN])
def test_a_tracker_follows_a_shift(kind, scene):
    (image, *_), (box, *_) = scene
    tracker = kind()
    tracker.init(image, tuple(box))
    moved = centred(tracker.update(np.roll(image, (9, -14), axis=(0, 1))))
    assert overlaps(moved[None], centred(box + np.array([-14, 9, 0, 0]))) > 0.7


@pytest.mark.parametrize("kind", [MDNet, SalienceMDCNN])
def test_a_seed_repeats_exactly_and_another_differs(kind, scene, brief):
    (first, *later), (box, *_) = scene

    def boxes(seed):
        tracker = kind(seed=seed)
        tracker.init(first, tuple(box))
        return [tracker.update(image) for image in later[:2]]

    assert boxes(1) == boxes(1) != boxes(2)


def test_a_run_does_not_depend_on_the_runs_before_it(cli):
    for name in "ab":
        otb_video(name, [(10, 10, 20, 20)] * 2)
    cli("run --tracker mdnet --dataset mine --name both")
    cli("run --tracker mdnet --dataset mine --name one --sequences b")
    assert trajectories("results/mine/one").items() < trajectories("results/mine/both").items()


def ablation_command(vgg16):
    otb_video("a", [(10, 10, 20, 20)] * 2)
    options = "--dataset mine --seeds 1 --steps 1 --precision float32 --out ."
    return f"train salience-ablation --vgg16 {vgg16} {options}"


def test_the_ablation_varies_only_the_transferred_layers(cli, small_sets, vgg16):
    # The fixture holds the salience network's own layers, and here the two must differ.
    imagenet = {name: 0.9 * value for name, value in load_file(vgg16).items()}
    save_file(imagenet, "vgg16.safetensors")
    salience = load_checkpoint(SHIPPED / "salience.safetensors", "salience").tensors
    table = cli(ablation_command("vgg16.safetensors"), "--layers", "0,2").stdout
    assert [line.split()[0] for line in table.splitlines()[-2:]] == ["0", "2"]

    none, two = (load_checkpoint(f"transferred{n}.safetensors", "salience-mdcnn") for n in (0, 2))
    assert none.recipe.replace("transferred=0", "transferred=2") == two.recipe != none.recipe
    for checkpoint, transferred in ((none, 0), (two, 4)):  # Two blocks have four convolutions.
        for number, index in enumerate(TORCHVISION_INDICES[:7], start=1):  # The rest learn.
            expected = imagenet[f"features.{index}.bias"]
            if number <= transferred:
                expected = salience[f"encoder.conv{number}.bias"]
            assert checkpoint.tensors[f"trunk.conv{number}.bias"].equal(expected)


def test_the_ablation_compares_only_networks_that_were_trained_alike(
    cli, small_sets, picture, vgg16
):
    ablate = f"{ablation_command(vgg16)} --layers 2"
    table = cli(ablate).stdout
    assert "steps was 1, and is 2" in cli.refusal(ablate, "--steps", 2)
    assert "was float32, and is bfloat16" in cli.refusal(ablate, "--precision", "bfloat16")

    Path("conditions.json").unlink()  # as in a folder that 0.2.0 wrote
    assert "steps=1" in cli.refusal(ablate, "--steps", 2)
    again = cli(ablate)
    assert again.stdout == table
    assert "does not record its data" in again.stderr

    picture("duts/DUTS-TR-Image/a.jpg", left=33)
    assert "the images of duts have changed" in cli.refusal(ablate, "--layers", 3)
    assert not Path("transferred3.safetensors").exists()
