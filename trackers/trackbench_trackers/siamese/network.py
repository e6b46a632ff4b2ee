"""SiamVGG's network (Li and Zhang, 2019, Table 1) and its checkpoint file."""

from collections import OrderedDict
from pathlib import Path

import torch
from safetensors import SafetensorError
from safetensors.torch import load_file, save
from torch import Tensor, nn
from torch.nn import functional

from trackbench import TrackbenchError
from trackbench_trackers.inference.int8 import Calibration
from trackbench_trackers.inference.pixels import Standardise

STRIDE_PX = 8
VGG_BLOCKS = ((64, 64), (128, 128), (256, 256, 256), (512, 512, 512))
EMBEDDING_CHANNELS = 256
CHECKPOINT_FORMAT = "trackbench-siamvgg-1"
CALIBRATION_PREFIX = "calibration."


def backbone() -> nn.Sequential:
    """VGG-16's first ten convolutions without padding, then conv11.

    Maps 127 pixels to 5 cells and 255 to 21. Table 1 prints conv11 as 3×3, but its sizes and
    the paper's text say 1×1.
    """
    layers: OrderedDict[str, nn.Module] = OrderedDict(standardise=Standardise())
    number, channels = 0, 3
    for block, widths in enumerate(VGG_BLOCKS):
        if block:
            layers[f"pool{block}"] = nn.MaxPool2d(2)
        for width in widths:
            number += 1
            layers[f"conv{number}"] = nn.Conv2d(channels, width, 3)
            layers[f"relu{number}"] = nn.ReLU(inplace=True)
            channels = width
    layers["conv11"] = nn.Conv2d(channels, EMBEDDING_CHANNELS, 1)
    return nn.Sequential(layers)


def correlate(exemplars: Tensor, searches: Tensor) -> Tensor:
    """Cosine of each exemplar with every window of its search map.

    (n or 1, c, 5, 5) and (n, c, 21, 21) -> (n, 17, 17). The paper uses the plain dot product;
    dividing by both norms keeps strongly textured background from outscoring the target.
    """
    count, _, rows, columns = searches.shape
    side = exemplars.shape[-1]
    exemplars = functional.normalize(exemplars.flatten(1)).view_as(exemplars)
    # One matrix product pairs every exemplar cell with every search cell; a window's dot product
    # is then a sum along a diagonal. That is much faster than a convolution with one output.
    cells = exemplars.flatten(2).transpose(1, 2) @ searches.flatten(2)
    pairs = cells.view(count, side, side, rows, columns).unfold(3, side, 1).unfold(4, side, 1)
    dots = torch.einsum("nijyxij->nyx", pairs)
    energy = functional.avg_pool2d(searches.square().sum(1, True), side, 1, divisor_override=1)
    return dots * energy[:, 0].clamp(min=1e-12).rsqrt()


def save_checkpoint(
    path: Path, layers: nn.Sequential, calibration: Calibration, recipe: str
) -> None:
    """Write half-precision weights, their int8 calibration and how they were trained."""
    tensors = {name: value.half() for name, value in layers.state_dict().items()}
    tensors |= {CALIBRATION_PREFIX + name: value for name, value in calibration.items()}
    stored = {name: value.cpu().contiguous() for name, value in tensors.items()}
    path.write_bytes(save(stored, {"format": CHECKPOINT_FORMAT, "recipe": recipe}))


def load_checkpoint(path: Path) -> tuple[nn.Sequential, Calibration]:
    """Read what `save_checkpoint` wrote, as float32."""
    try:
        tensors = load_file(path)
    except (OSError, SafetensorError) as error:
        raise TrackbenchError(f"cannot read weights from {path}: {error}") from None
    calibration = {
        name.removeprefix(CALIBRATION_PREFIX): tensors.pop(name)
        for name in list(tensors)
        if name.startswith(CALIBRATION_PREFIX)
    }
    layers = backbone()
    if tensors.keys() != layers.state_dict().keys():
        raise TrackbenchError(f"{path} is not a checkpoint from `trackbench train siamvgg`")
    layers.load_state_dict(tensors)
    return layers, calibration
