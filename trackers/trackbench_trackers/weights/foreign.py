"""Read the arrays in other people's weight files, without running anything that is in them."""

import pickle
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import Tensor

from trackbench import TrackbenchError
from trackbench_trackers.weights.checkpoint import Checkpoint, load_checkpoint

MALFORMED = (OSError, EOFError, IndexError, TypeError, ValueError, RuntimeError, AttributeError)


def read_any(
    path: Path, network: str, importers: Mapping[str, Callable[[Path], Checkpoint]]
) -> Checkpoint:
    """Our own checkpoint, or what the importer for this file's suffix makes of it."""
    if (importer := importers.get(path.suffix.lower())) is None:
        try:
            return load_checkpoint(path, network)
        except TrackbenchError as error:
            hint = f". Its authors' files end in {', '.join(importers)}" if importers else ""
            raise TrackbenchError(f"{error}{hint}") from None
    from scipy.io.matlab import MatReadError

    try:
        return importer(path)
    except pickle.UnpicklingError:
        cause = "it is not a file of tensors and plain values, and other objects could run code"
    except KeyError as error:
        cause = f"it has no {error}"
    except (*MALFORMED, MatReadError) as error:
        cause = str(error)
    raise TrackbenchError(f"cannot read weights from {path} as a release of {network}: {cause}")


def read_pytorch(path: Path) -> Any:
    return torch.load(path, map_location="cpu", weights_only=True)


def read_hdf5(path: Path) -> dict[str, Tensor]:
    """The datasets at the top of the file."""
    try:
        import h5py
    except ImportError:
        raise TrackbenchError(
            f"reading {path} needs h5py: pip install 'trackbench[hdf5]'"
        ) from None
    with h5py.File(path) as file:
        return {name: torch.tensor(np.array(value)) for name, value in file.items()}


def read_matlab(path: Path) -> dict[str, Any]:
    """Its variables, with structures as dictionaries and without axes of length one."""
    from scipy.io import loadmat

    return dict(loadmat(path, simplify_cells=True))


def from_matconvnet(array: Any) -> Tensor:
    """An array as torch has it: filters go from (h, w, in, out) to (out, in, h, w)."""
    tensor = torch.tensor(np.atleast_1d(array), dtype=torch.float32)
    return tensor.permute(3, 2, 0, 1) if tensor.dim() == 4 else tensor
