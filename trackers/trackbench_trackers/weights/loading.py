"""Build networks from weight files, ours or other people's, without running code in them."""

import io
import pickle
import pickletools
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Generic, TypeVar

import numpy as np
import torch
from torch import Tensor, nn

from trackbench import TrackbenchError
from trackbench_trackers.inference.quantisation import Calibration
from trackbench_trackers.weights.checkpoint import Checkpoint, load_checkpoint

Network = TypeVar("Network", bound=nn.Module)

MALFORMED = (OSError, EOFError, IndexError, TypeError, ValueError, RuntimeError, AttributeError)
# Before torch 1.6, a file was five pickles and then the tensors' data. The first is a constant.
OLD_FORMAT_START = pickle.dumps(torch.serialization.MAGIC_NUMBER, protocol=2)
OLD_FORMAT_PICKLES = 5


@dataclass(frozen=True)
class NetworkLoader(Generic[Network]):
    """Loads one kind of network.

    Attributes:
        name: The name under which `trackbench train` makes its weights.
        build: Makes the network, given a checkpoint's `design` as keyword arguments.
        importers: For each suffix of its authors' files, the function that reads them.
    """

    name: str
    build: Callable[..., Network]
    importers: Mapping[str, Callable[[Path], Checkpoint]] = field(default_factory=dict)

    def load(self, path: Path) -> tuple[Network, Calibration]:
        """Return the network in evaluation mode, and its int8 ranges if the file has any."""
        checkpoint = self.read(path)
        network = self.build(**checkpoint.design)
        checkpoint.fill(network)
        return network.eval(), checkpoint.calibration

    def read(self, path: Path) -> Checkpoint:
        """Return our own checkpoint, or what the importer for this file's suffix makes of it."""
        if importer := self.importers.get(path.suffix.lower()):
            return self._import(importer, path)
        try:
            return load_checkpoint(path, self.name)
        except TrackbenchError as error:
            if not self.importers:
                raise
            suffixes = ", ".join(self.importers)
            raise TrackbenchError(f"{error}. Its authors' files end in {suffixes}") from None

    def _import(self, importer: Callable[[Path], Checkpoint], path: Path) -> Checkpoint:
        from scipy.io.matlab import MatReadError

        try:
            return importer(path)
        except pickle.UnpicklingError:
            cause = "it is not a file of tensors and plain values, and other objects could run code"
        except KeyError as error:
            cause = f"it has no {error}"
        except (*MALFORMED, MatReadError) as error:
            cause = str(error)
        raise TrackbenchError(
            f"cannot read weights from {path} as a release of {self.name}: {cause}"
        )


def read_pytorch(path: Path) -> Any:
    """Read a file of `torch.save`, if it holds only tensors and plain values."""
    with path.open("rb") as file:
        is_old_format = file.read(len(OLD_FORMAT_START)) == OLD_FORMAT_START
    source = _with_binary_integers(path) if is_old_format else path
    return torch.load(source, map_location="cpu", weights_only=True)


def _with_binary_integers(path: Path) -> io.BytesIO:
    """Return a file of torch's old format, with the integers in its pickles written in binary.

    Python 2 writes those of over 32 bits as text, and an optimiser's state has such keys. torch's
    safe reader does not know that opcode. The pickles are only parsed here, and never run.
    """
    content, pieces, copied = path.read_bytes(), [], 0
    stream = io.BytesIO(content)
    for _ in range(OLD_FORMAT_PICKLES):
        for opcode, value, start in pickletools.genops(stream):
            if opcode.name == "INT":
                pieces += [content[copied:start], pickle.dumps(value, protocol=2)[2:-1]]
                copied = stream.tell()
    return io.BytesIO(b"".join([*pieces, content[copied:]]))


def read_hdf5(path: Path) -> dict[str, Tensor]:
    """Read the arrays at the top of an HDF5 file."""
    try:
        import h5py
    except ImportError:
        raise TrackbenchError(
            f"reading {path} needs h5py: pip install 'trackbench[hdf5]'"
        ) from None
    with h5py.File(path) as file:
        return {name: torch.tensor(np.array(value)) for name, value in file.items()}


def read_matlab(path: Path) -> dict[str, Any]:
    """Read a file's variables, with structures as dictionaries and no axes of length one."""
    from scipy.io import loadmat

    return dict(loadmat(path, simplify_cells=True))


def from_matconvnet(array: Any) -> Tensor:
    """Convert an array for torch: filters go from (h, w, in, out) to (out, in, h, w)."""
    tensor = torch.tensor(np.atleast_1d(array), dtype=torch.float32)
    return tensor.permute(3, 2, 0, 1) if tensor.dim() == 4 else tensor
