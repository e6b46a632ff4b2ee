"""Cut search crops out of frames: with OpenCV on a CPU, and with tensors on any other device."""

from collections.abc import Callable, Sequence

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from trackbench import Image
from trackbench_trackers.inference.crops import crop, mean_colour
from trackbench_trackers.inference.graphs import replayed
from trackbench_trackers.inference.layers import as_batch

FIRST_CAPACITY_PX = 3840 * 2160


class CpuCropper:
    """Cuts a square crop at each of `scales` sizes, for each of `slots` videos."""

    def __init__(self, slots: int, scales: int, size_px: int) -> None:
        self._crops = np.zeros((slots, scales, size_px, size_px, 3), dtype=np.uint8)

    def load(
        self, slot: int, image: Image, centre: Sequence[float], sides: Sequence[float]
    ) -> bool:
        """Give a slot a frame. Return whether a buffer moved, which outdates a CUDA graph."""
        (x, y), fill = centre, mean_colour(image)
        for patch, side in zip(self._crops[slot], sides, strict=True):
            patch[:] = crop(image, (x, y), (side, side), len(patch), fill)
        return False

    def crops(self) -> Tensor:
        """Return every slot's crops; (slots · scales, 3, size, size)."""
        return as_batch(self._crops.reshape(-1, *self._crops.shape[2:]))


class GpuCropper:
    """Does what `CpuCropper` does, with tensors. Untested on a GPU: it has only run on CPUs.

    A frame is uploaded once, and `crops` reads only fixed buffers. Frames are stored flat and their
    sizes are data, so one CUDA graph serves videos of any size.
    """

    def __init__(self, slots: int, scales: int, size_px: int, device: torch.device) -> None:
        self._device = device
        # Width, height, centre, fill colour, and the side of each crop.
        self._staged_windows, self._windows = self._buffers((slots, 7 + scales), torch.float32)
        self._staged, self._frames = self._buffers((slots, FIRST_CAPACITY_PX, 3), torch.uint8)
        self._offsets = (torch.arange(size_px, device=device) - (size_px - 1) / 2) / size_px
        self._slots = torch.arange(slots, device=device).view(-1, 1, 1, 1)

    def _buffers(self, shape: tuple[int, ...], dtype: torch.dtype) -> tuple[Tensor, Tensor]:
        staged = torch.zeros(shape, dtype=dtype, pin_memory=self._device.type == "cuda")
        return staged, torch.zeros(shape, dtype=dtype, device=self._device)

    def load(
        self, slot: int, image: Image, centre: Sequence[float], sides: Sequence[float]
    ) -> bool:
        height, width, _ = image.shape
        count, kept = height * width, self._frames
        if is_outgrown := count > kept.shape[1]:
            self._staged, self._frames = self._buffers((len(kept), count, 3), torch.uint8)
            self._frames[:, : kept.shape[1]] = kept
        self._staged[slot, :count].numpy()[:] = image.reshape(-1, 3)
        self._staged_windows[slot].numpy()[:] = (
            width,
            height,
            *centre,
            *mean_colour(image),
            *sides,
        )
        self._frames[slot, :count].copy_(self._staged[slot, :count], non_blocking=True)
        self._windows[slot].copy_(self._staged_windows[slot], non_blocking=True)
        return bool(is_outgrown)

    def crops(self) -> Tensor:
        sizes, centres, fills, sides = self._windows.split(
            [2, 2, 3, self._windows.shape[1] - 7], dim=1
        )
        # Along each axis, the pixels before and after each sample; (slots, 2, scales, 2 · size).
        places = (centres - 0.5)[..., None, None] + sides[:, None, :, None] * self._offsets
        before, limits = places.floor(), sizes[..., None, None]
        indices = torch.stack([before, before + 1], dim=-1).flatten(3)
        weights = torch.stack([1 - (places - before), places - before], dim=-1).flatten(3)
        weights = torch.where((indices >= 0) & (indices < limits), weights, 0)
        columns, rows = indices.minimum(limits - 1).clamp(min=0).long().unbind(1)
        flat = rows[..., None] * limits[:, :1].long() + columns[..., None, :]
        fills = fills[:, None, None, None]
        shares = weights[:, 1, ..., None] * weights[:, 0, ..., None, :]
        parts = (self._frames[self._slots, flat] - fills) * shares[..., None]
        blended: Tensor = parts.unflatten(3, (-1, 2)).unflatten(2, (-1, 2)).sum((3, 5)) + fills
        return blended.round().clamp(0, 255).byte().flatten(0, 1).permute(0, 3, 1, 2)


class CropSearch:
    """Cuts the search crops of several videos, and runs a tracker's tensor code on them all.

    On a GPU, both replay as one CUDA graph, so that a frame waits for the device only once.

    Args:
        search: Takes the crops (slots · scales, 3, size, size). Returns a few numbers for each
            slot, and each slot's score maps. It must keep to the rules of `graphs.replayed`.
    """

    def __init__(
        self,
        search: Callable[[Tensor], tuple[Tensor, Tensor]],
        slots: int,
        scales: int,
        size_px: int,
        device: torch.device,
    ) -> None:
        self._search, self._device = search, device
        self._cropper: CpuCropper | GpuCropper
        if device.type == "cpu":
            self._cropper = CpuCropper(slots, scales, size_px)
        else:
            self._cropper = GpuCropper(slots, scales, size_px, device)
        self._record()

    def load(
        self, slot: int, image: Image, centre: Sequence[float], sides: Sequence[float]
    ) -> None:
        """Give a slot its next frame, with the centre and the sides of the crops to cut from it."""
        if self._cropper.load(slot, image, centre, sides):
            self._record()

    def run(self) -> NDArray[np.float64]:
        """Search the crops of every slot, and return the numbers found; (slots, numbers)."""
        numbers, self._maps = self._step()
        return numbers.cpu().numpy().astype(np.float64)

    @property
    def score_maps(self) -> NDArray[np.float32]:
        """The first slot's maps from the last search; (maps, side, side)."""
        return self._maps[0].cpu().numpy()

    @torch.inference_mode()
    def _record(self) -> None:
        self._step = replayed(lambda: self._search(self._cropper.crops()), self._device)
