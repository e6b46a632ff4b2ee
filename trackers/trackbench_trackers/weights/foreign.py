"""Read the arrays in other people's weight files, without running anything that is in them."""

import pickle
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import Tensor

from trackbench import TrackbenchError


@contextmanager
def expecting(path: Path, what: str) -> Iterator[None]:
    """Turn a file's failure to be `what` into a message."""
    from scipy.io.matlab import MatReadError

    try:
        yield
    except pickle.UnpicklingError:
        raise TrackbenchError(
            f"cannot read weights from {path}: it is not a PyTorch file of tensors and plain values "
            "alone, and loading other objects could run code"
        ) from None
    except KeyError as error:
        raise TrackbenchError(f"{path} is not {what}: it has no {error}") from None
    except (
        OSError,
        EOFError,
        IndexError,
        TypeError,
        ValueError,
        RuntimeError,
        MatReadError,
    ) as error:
        raise TrackbenchError(f"cannot read weights from {path} as {what}: {error}") from None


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
    """An array as torch has it: filters go from (height, width, in, out) to (out, in, height, width)."""
    tensor = torch.tensor(np.atleast_1d(array), dtype=torch.float32)
    return tensor.permute(3, 2, 0, 1) if tensor.dim() == 4 else tensor
