"""Our checkpoint file: safetensors, with everything that a tracker needs to use the weights."""

import json
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import torch
from safetensors import SafetensorError, safe_open
from safetensors.torch import load_file, save
from torch import Tensor, nn

from trackbench import TrackbenchError, replacing
from trackbench_trackers.inference.quantisation import Calibration, quantise

SHIPPED = Path(__file__).parent
FORMAT = "trackbench-2"
CALIBRATION, SCALE = "calibration.", ".scale"
SMALLEST_COMPRESSED = 50_000  # Smaller tensors stay in float32, which costs next to nothing.


@dataclass(frozen=True)
class Checkpoint:
    """Trained weights.

    Attributes:
        network: The name under which `trackbench train` makes such weights.
        design: Arguments that build the network, such as its kind of response.
        calibration: Activation ranges for int8. Other people's weights come without.
        recipe: How it was trained, for the record.
    """

    network: str
    design: dict[str, Any]
    tensors: dict[str, Tensor]
    calibration: Calibration = field(default_factory=dict)
    recipe: str = ""

    def save(self, path: Path, bits: int) -> None:
        """Store large tensors in 16 bits a weight, or in 8 with a scale per output."""
        stored = {CALIBRATION + name: value for name, value in self.calibration.items()}
        for name, value in self.tensors.items():
            if value.numel() < SMALLEST_COMPRESSED:
                stored[name] = value
            elif bits == 16:
                stored[name] = value.half()
            else:
                integers, stored[name + SCALE] = quantise(value, 127)
                stored[name] = integers.to(torch.int8)
        description = {"network": self.network, "design": self.design, "recipe": self.recipe}
        metadata = {"format": FORMAT, "description": json.dumps(description)}
        with replacing(path) as draft:
            draft.write_bytes(save({k: v.cpu().contiguous() for k, v in stored.items()}, metadata))

    def fill(self, module: nn.Module) -> None:
        """Put the weights into a network that was built from `design`."""
        try:
            module.load_state_dict(self.tensors)
        except RuntimeError as error:
            raise TrackbenchError(f"these weights do not fit {self.network}: {error}") from None
        if not all(value.isfinite().all() for value in self.tensors.values()):
            raise TrackbenchError(f"these {self.network} weights hold NaN or infinity")


def load_checkpoint(path: Path, network: str) -> Checkpoint:
    """Read what `trackbench train <network>` wrote."""
    try:
        with safe_open(path, "pt") as file:
            metadata = file.metadata() or {}
        tensors = load_file(path)
    except (OSError, SafetensorError) as error:
        raise TrackbenchError(f"cannot read weights from {path}: {error}") from None
    calibration = {
        name.removeprefix(CALIBRATION): tensors.pop(name)
        for name in list(tensors)
        if name.startswith(CALIBRATION)
    }
    for name in [name for name in tensors if name + SCALE in tensors]:
        tensors[name] = tensors[name] * tensors.pop(name + SCALE)
    if metadata.get("format") == "trackbench-siamvgg-1":
        tensors = {f"backbone.{name}": value for name, value in tensors.items()}
        tensors |= {"response.gain": torch.ones(1), "response.bias": torch.zeros(1)}
        description = {"network": "siamvgg", "design": {}, "recipe": metadata["recipe"]}
    elif metadata.get("format") == FORMAT:
        description = json.loads(metadata["description"])
    else:
        raise TrackbenchError(f"{path} is not a checkpoint from `trackbench train {network}`")
    if description["network"] != network:
        raise TrackbenchError(f"{path} holds weights for {description['network']}, not {network}")
    return Checkpoint(**description, tensors=tensors, calibration=calibration)
