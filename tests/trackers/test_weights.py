"""Our checkpoints, and files written here in the formats of the authors' releases."""

from pathlib import Path

import h5py
import numpy as np
import pytest
import torch
from safetensors.torch import save_file
from scipy.io import savemat
from torch import nn

from builders import write
from trackbench import TrackbenchError
from trackbench_trackers.mdcnn import released as mdnet
from trackbench_trackers.mdcnn.features import flattened
from trackbench_trackers.siamese import released as siamese
from trackbench_trackers.siamese.siamfc import SiamFC
from trackbench_trackers.siamese.siamvgg import SiamVGG
from trackbench_trackers.weights.checkpoint import SHIPPED, Checkpoint, load_checkpoint
from trackbench_trackers.weights.loading import read_pytorch

PYTHON_2 = Path(__file__).parents[1] / "fixtures/python2/checkpoint.pth.tar"


@pytest.fixture(autouse=True)
def seeded():
    torch.manual_seed(0)
    with torch.no_grad():
        yield


def pixels(side):
    return torch.randint(256, (1, 3, side, side), dtype=torch.uint8)


def assert_alike(ours, theirs):
    torch.testing.assert_close(ours, theirs, rtol=0, atol=1e-3 * theirs.std().item())


def convolution(*shape, **options):
    layer = nn.Conv2d(*shape, **options)
    nn.init.kaiming_normal_(layer.weight)
    return layer


def matconvnet(weight):
    return weight.detach().permute(2, 3, 1, 0).numpy()


def test_all_shipped_weights_fit_in_55_mb():
    sizes = [path.stat().st_size for path in SHIPPED.glob("*.safetensors")]
    assert len(sizes) == 7
    assert sum(sizes) < 55e6


@pytest.mark.parametrize(("bits", "error"), [(16, 1e-3), (8, 1 / 127)])
def test_a_checkpoint_comes_back_within_its_bits(bits, error):
    tensors = {"large": torch.rand(64, 128, 3, 3) * 2 - 1, "small": torch.randn(64)}
    saved = Checkpoint("siamfc", {"a": 1}, tensors, {"conv2.peak": torch.ones(1)}, "a recipe")
    saved.save(Path("w.safetensors"), bits)
    loaded = load_checkpoint(Path("w.safetensors"), "siamfc")
    assert (loaded.design, loaded.recipe, [*loaded.calibration]) == (
        {"a": 1},
        "a recipe",
        ["conv2.peak"],
    )
    assert loaded.tensors["small"].equal(tensors["small"])
    assert (loaded.tensors["large"] - tensors["large"]).abs().max() < error
    with pytest.raises(TrackbenchError, match="holds weights for siamfc, not siamvgg"):
        load_checkpoint(Path("w.safetensors"), "siamvgg")


def test_a_checkpoint_of_the_first_format_opens_whole():
    network, ranges = siamese.LOADERS["siamvgg"].load(SHIPPED / "siamvgg.safetensors")
    tensors = {name: value.half() for name, value in network.backbone.state_dict().items()}
    stored = tensors | {f"calibration.{name}": value for name, value in ranges.items()}
    save_file(stored, "old.safetensors", {"format": "trackbench-siamvgg-1", "recipe": "r"})
    opened, its_ranges = siamese.LOADERS["siamvgg"].load(Path("old.safetensors"))
    torch.testing.assert_close(opened.backbone.half().state_dict(), tensors, rtol=0, atol=0)
    torch.testing.assert_close(its_ranges, ranges)
    assert opened.response.kind == "cosine"


def test_siamvggs_two_releases_each_get_their_own_input_scale():
    layers, channels = [], 3
    for width in (64, 64, 0, 128, 128, 0, 256, 256, 256, 0, 512, 512, 512):
        layers += [convolution(channels, width, 3), nn.ReLU()] if width else [nn.MaxPool2d(2)]
        channels = width or channels
    model = nn.Sequential(*layers, convolution(512, 256, 1))
    state = nn.ModuleDict({"model": model, "bn_adjust": nn.BatchNorm2d(1)}).state_dict()
    state["bn_adjust.weight"] *= 3
    torch.save({"state_dict": state, "epoch": 7}, "0checkpoint.pth.tar")
    with h5py.File("000100vggv1net1-5.weights", "w") as file:
        file.update({name: value.numpy() for name, value in state.items() if value.dim()})

    image = pixels(95)
    mean, std = torch.tensor([[0.485, 0.456, 0.406], [0.229, 0.224, 0.225]])[..., None, None]
    for name, scaled in {
        "0checkpoint.pth.tar": (image / 255 - mean) / std,
        "000100vggv1net1-5.weights": (image / 255 - 0.5) / 0.25,
    }.items():
        network, _ = siamese.LOADERS["siamvgg"].load(Path(name))
        assert_alike(network.backbone(image), model(scaled))
        assert (network.response.kind, network.response.gain) == ("standardised", 3)
    assert SiamVGG(weights=name).resolved_settings["search"] == "paper"
    with pytest.raises(TrackbenchError, match="needs weights with a cellwise response"):
        SiamVGG(weights=name, search="two-step")


def test_siamfcs_two_releases_give_their_networks_features():
    shapes = [(3, 96, 11, 2), (96, 256, 5), (256, 384, 3), (384, 384, 3), (384, 256, 3)]
    blocks, params = nn.Sequential(), {"adjust_f": 0.001, "adjust_b": -2.0}
    for n, (shape, groups) in enumerate(zip(shapes, (1, 2, 1, 2, 2), strict=True), start=1):
        conv, norm = convolution(*shape, groups=groups), nn.BatchNorm2d(shape[1], eps=1e-6)
        for value in (norm.weight, norm.bias, norm.running_mean, norm.running_var):
            value.uniform_(0.5, 2)
        rest = [norm, nn.ReLU(), nn.MaxPool2d(3, 2)][: 3 if n < 3 else 2 if n < 5 else 0]
        blocks.add_module(f"conv{n}", nn.Sequential(conv, *rest))
        moments = torch.stack([norm.running_mean, norm.running_var.sqrt()], dim=1)
        params |= {f"conv{n}f": matconvnet(conv.weight), f"conv{n}b": conv.bias.numpy()}
        if rest:
            params |= {f"bn{n}m": norm.weight.numpy(), f"bn{n}b": norm.bias.numpy()}
            params[f"bn{n}x"] = moments.numpy()
    torch.save(blocks.state_dict(prefix="backbone."), "siamfc_alexnet_e50.pth")
    listed = np.array([*params.items()], dtype=[("name", object), ("value", object)])
    savemat("2016-08-17.net.mat", {"net": {"params": listed}})

    image = pixels(127)
    for name, bias in {"siamfc_alexnet_e50.pth": 0, "2016-08-17.net.mat": -2}.items():
        network, _ = siamese.LOADERS["siamfc"].load(Path(name))
        assert_alike(network.backbone(image), blocks.eval()(image.float()))
        assert (network.response.gain, network.response.bias) == (pytest.approx(0.001), bias)
    assert SiamFC(weights="2016-08-17.net.mat").precision == "float32"


@pytest.mark.parametrize("suffix", [".pth", ".mat"])
def test_mdnets_releases_give_their_networks_features(suffix):
    convs = [convolution(3, 96, 7, 2), convolution(96, 256, 5, 2), convolution(256, 512, 3)]
    fc4, fc5 = convolution(512, 512, 3), convolution(512, 512, 1)
    if suffix == ".pth":
        norm, state = nn.LocalResponseNorm(2), {}
        names = ["conv1.0", "conv2.0", "conv3.0", "fc4.0", "fc5.1"]
        for name, layer in zip(names, [*convs, fc4, fc5], strict=True):
            weight = layer.weight.flatten(1) if name.startswith("fc") else layer.weight
            state |= {f"{name}.weight": weight, f"{name}.bias": layer.bias}
        torch.save({"shared_layers": state}, "mdnet.pth")
    else:
        norm, layers = nn.LocalResponseNorm(5, alpha=5e-4, k=2), []
        for layer in (*convs, fc4, fc5):
            layers += [{"filters": matconvnet(layer.weight), "biases": layer.bias.numpy()}]
            layers += [{"type": "relu"}]
        savemat("mdnet.mat", {"layers": layers})
    relu, pool = nn.ReLU(), nn.MaxPool2d(3, 2)
    trunk = nn.Sequential(convs[0], relu, norm, pool, convs[1], relu, norm, pool, convs[2], relu)
    image = pixels(107)
    theirs = nn.Sequential(trunk, fc4, relu, fc5, relu, nn.Flatten())(image - 128.0)

    network, _ = mdnet.LOADERS["mdnet"].load(Path(f"mdnet{suffix}"))
    assert_alike(network.shared(flattened(network.trunk(image))), theirs)
    assert network.geometry.context == pytest.approx(
        {".pth": 1.299, ".mat": 1.427}[suffix], abs=1e-3
    )


def test_mdnet_can_start_from_vgg_m():
    convs = [convolution(3, 96, 7, 2), convolution(96, 256, 5, 2), convolution(256, 512, 3)]
    layers = [{"type": "relu"}] * 9
    layers[::4] = [
        {"weights": np.array([matconvnet(one.weight), one.bias.numpy(), None], dtype=object)[:2]}
        for one in convs
    ]
    savemat("imagenet-vgg-m.mat", {"layers": layers})
    trunk = mdnet.load_convolutions(Path("imagenet-vgg-m.mat")).trunk
    assert trunk.conv2.weight.equal(convs[1].weight)


def test_a_file_that_python_2_wrote_opens():
    content = read_pytorch(PYTHON_2)
    assert content["state_dict"]["model.0.bias"].tolist() == [1, 2, 3]
    assert [*content["optimizer"]["state"]] == [140230598012345]


class Toucher:
    def __reduce__(self):
        return Path.touch, (Path("touched"),)


@pytest.mark.parametrize("is_zip", [True, False])
def test_objects_in_a_file_are_never_unpickled(is_zip):
    torch.save({"state_dict": Toucher()}, "odd.pth.tar", _use_new_zipfile_serialization=is_zip)
    with pytest.raises(TrackbenchError, match="could run code"):
        siamese.LOADERS["siamvgg"].load(Path("odd.pth.tar"))
    assert not Path("touched").exists()


@pytest.mark.parametrize("name", ["w.pth", "w.mat", "w.weights", "w.safetensors"])
@pytest.mark.parametrize("content", [b"", b"<html>Quota exceeded</html>" * 9])
def test_a_broken_download_is_named(name, content):
    for network in ("siamvgg", "siamfc"):
        with pytest.raises(TrackbenchError, match=f"cannot read weights from {name}"):
            siamese.LOADERS[network].load(write(name, content))
