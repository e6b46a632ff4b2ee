from dataclasses import replace
from pathlib import Path

import cv2
import numpy as np
import pytest
import torch
from safetensors.torch import save_file

from builders import otb_video
from trackbench_trackers.siamese.network import backbone, load_checkpoint
from trackbench_trackers.training import siamese
from trackbench_trackers.training.masks import read_davis, read_duts
from trackbench_trackers.training.pairs import PairSampler

TINY = siamese.Recipe(pairs=2, batch_size=1, statistics_batches=1)


def write_object(image_path, mask_path, left, side=40):
    """A white square on black."""
    mask = np.zeros((120, 160), dtype=np.uint8)
    mask[30 : 30 + side, left : left + side] = 255
    for path in (Path("datasets", image_path), Path("datasets", mask_path)):
        path.parent.mkdir(parents=True, exist_ok=True)
        cv2.imwrite(str(path), mask)


@pytest.fixture
def sampler():
    for number, left in enumerate((10, 50, 100)):
        davis = f"480p/v/{number:05d}"
        write_object(
            f"davis2016/JPEGImages/{davis}.jpg", f"davis2016/Annotations/{davis}.png", left
        )
    write_object("duts/DUTS-TR-Image/a.jpg", "duts/DUTS-TR-Mask/a.png", 70)
    write_object("duts/DUTS-TR-Image/empty.jpg", "duts/DUTS-TR-Mask/empty.png", 0, side=0)
    return PairSampler(read_davis(Path("datasets/davis2016")), read_duts(Path("datasets/duts")))


@pytest.fixture
def vgg16():
    torch.manual_seed(0)
    convolutions = [layer for layer in backbone() if isinstance(layer, torch.nn.Conv2d)]
    tensors = {}
    for index, layer in zip(siamese.VGG16_CONVOLUTIONS, convolutions, strict=False):
        tensors[f"features.{index}.weight"] = torch.nn.init.kaiming_normal_(layer.weight.data)
        tensors[f"features.{index}.bias"] = layer.bias.data
    save_file(tensors, "vgg16.safetensors")
    return Path("vgg16.safetensors")


def test_the_object_is_at_the_centre_of_both_crops(sampler):
    assert [still.box for still in sampler.stills] == [(70, 30, 40, 40)]
    for seed in range(20):
        exemplar, search = sampler.draw(np.random.default_rng(seed))
        assert (exemplar.shape, search.shape) == ((127, 127, 3), (255, 255, 3))
        assert min(exemplar[48:80, 48:80].min(), search[112:144, 112:144].min()) > 100


def test_thirteen_positive_cells_weigh_as_much_as_all_the_rest():
    logits = torch.zeros(1, 17, 17, requires_grad=True)
    siamese.balanced_loss(logits).backward()
    assert (logits.grad < 0).sum() == 13
    assert logits.grad.sum() == pytest.approx(0, abs=1e-6)


def test_training_resumes_to_the_same_weights(sampler, vgg16):
    def new():
        return siamese.Training(siamese.from_vgg16(vgg16), sampler, TINY, torch.device("cpu"))

    unbroken, resumed = new(), new()
    unbroken.advance()
    unbroken.save_progress(Path("progress"))
    resumed.resume(Path("progress"))
    for training, name in ((unbroken, "unbroken"), (resumed, "resumed")):
        training.advance()
        training.save_weights(Path(name))
    one, other = (load_checkpoint(Path(name))[0].state_dict() for name in ("unbroken", "resumed"))
    torch.testing.assert_close(one, other, rtol=0, atol=0)


def test_a_small_step_lowers_its_batchs_loss_and_moves_only_the_last_four_layers(sampler, vgg16):
    layers = siamese.from_vgg16(vgg16)
    gentle = replace(TINY, learning_rate=1e-7)  # A random network is far touchier than VGG-16.
    training = siamese.Training(layers, sampler, gentle, torch.device("cpu"))
    before = {name: value.clone() for name, value in layers.state_dict().items()}
    loss = training.advance()
    moved = {name for name, value in layers.state_dict().items() if not value.equal(before[name])}
    assert {name.partition(".")[0] for name in moved} == {"conv8", "conv9", "conv10", "conv11"}
    training.step = 0
    assert training.advance() < loss


def test_the_command_writes_weights_that_the_tracker_runs(cli, sampler, vgg16, monkeypatch):
    monkeypatch.setattr(siamese, "Recipe", lambda **options: TINY)
    train = f"train siamvgg --vgg16 {vgg16} --out mine.safetensors"
    cli(train)
    assert "exists" in cli.refusal(train)
    assert "no DAVIS videos" in cli.refusal("train siamvgg --data nowhere")
    otb_video("a", [(10, 10, 20, 20)] * 2)
    assert cli.row("run --tracker siamvgg --dataset mine --set weights=mine.safetensors")[
        "complete"
    ]
