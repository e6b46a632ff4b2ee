"""SAM 2's image encoder, Hiera and its feature pyramid, arranged for speed on small images."""

from dataclasses import dataclass
from typing import Any

import torch
from torch import Tensor
from torch.nn import functional

from trackbench_trackers.inference.layers import Standardise
from trackbench_trackers.sam2.arithmetic import Arithmetic

TRAINED_PX = 1024


@dataclass(frozen=True)
class Features:
    """An image at strides of 4, 8 and 16 pixels; each (1, channels, side, side)."""

    fine: Tensor
    medium: Tensor
    coarse: Tensor


def fitting_window(side: int, trained: int, stride: int = 1) -> int:
    """Return the side of an attention window that tiles a map, nearest to the trained one.

    Departure from SAM 2, which pads: on 16 × 16 cells, its windows of 14 would cover 28 × 28.
    The side is a multiple of the block's `stride`.

    >>> fitting_window(16, trained=14), fitting_window(24, trained=14)
    (16, 12)
    """
    windows = [window for window in range(stride, side + 1, stride) if side % window == 0]
    return min(windows, key=lambda window: max(window / trained, trained / window))


def _pooled(cells: Tensor) -> Tensor:
    """Take the maximum of each 2 × 2 cells; (n, side, side, channels)."""
    rows = torch.maximum(cells[:, ::2], cells[:, 1::2])
    return torch.maximum(rows[:, :, ::2], rows[:, :, 1::2])


class _Block:
    """A transformer block that attends within windows. A stage's first one halves the map."""

    def __init__(self, block: Any, window: int, arithmetic: Arithmetic) -> None:
        attention, mlp, linear = block.attn, block.mlp, arithmetic.linear
        self._window, self._heads = window, attention.num_attention_heads
        self._attend, self._norms = arithmetic.attend, (block.layer_norm1, block.layer_norm2)
        self._qkv = linear(attention.qkv.weight, attention.qkv.bias, output=arithmetic.dtype)
        self._merge = linear(attention.proj.weight, attention.proj.bias)
        self._widen = arithmetic.hidden(mlp.proj_in, "gelu")
        self._narrow = linear(mlp.proj_out.weight, mlp.proj_out.bias)
        self._shortcut = linear(block.proj.weight, block.proj.bias) if block.query_stride else None

    def __call__(self, cells: Tensor) -> Tensor:
        """(1, side, side, channels) in and out."""
        normed = self._norms[0](cells)
        if self._shortcut is not None:
            cells = _pooled(self._shortcut(normed))
        side = cells.shape[1]
        cells = self._merge(self._attention(normed)[:, :side, :side].contiguous()).add_(cells)
        outputs: Tensor = self._narrow(self._widen(self._norms[1](cells)))
        return outputs.add_(cells)

    def _attention(self, cells: Tensor) -> Tensor:
        window = self._window
        if padding := -cells.shape[1] % window:
            cells = functional.pad(cells, (0, 0, 0, padding, 0, padding))
        count = cells.shape[1] // window
        windows = cells.view(count, window, count, window, -1).transpose(1, 2)
        queries, keys, values = self._qkv(windows.reshape(count**2, window, window, -1)).chunk(3, 3)
        if self._shortcut is not None:
            queries, window = _pooled(queries), window // 2
        heads = [
            part.flatten(1, 2).unflatten(2, (self._heads, -1)).transpose(1, 2)
            for part in (queries, keys, values)
        ]
        attended = self._attend(*heads).view(count, count, self._heads, window, window, -1)
        return attended.permute(0, 3, 1, 4, 2, 5).reshape(1, count * window, count * window, -1)


class ImageEncoder:
    """Computes the `Features` of square images of one size, with a `Sam2VideoModel`'s weights.

    If it `pads`, attention windows are as in SAM 2. If not, each is a `fitting_window`.
    """

    def __init__(self, model: Any, size_px: int, arithmetic: Arithmetic, pads: bool) -> None:
        hiera = model.vision_encoder.backbone
        self._standardise = Standardise().to(hiera.pos_embed.device)
        self._patches = hiera.patch_embed.projection
        side = size_px // 4
        tiles = side // hiera.pos_embed_window.shape[-1]
        positions = functional.interpolate(hiera.pos_embed, (side, side), mode="bicubic")
        positions += hiera.pos_embed_window.tile(tiles, tiles)
        self._positions = positions.permute(0, 2, 3, 1).contiguous()

        self._stages: list[list[_Block]] = [[]]
        for block in hiera.blocks:
            window = block.window_size or side
            if not pads:
                window = fitting_window(side, window, stride=2 if block.query_stride else 1)
            if block.query_stride:
                self._stages.append([])
                side //= 2
            self._stages[-1].append(_Block(block, window, arithmetic))

        # The pyramid's 1 × 1 convolutions. The decoder's own follow the finest two, and are merged.
        lateral = [(c.weight.flatten(1), c.bias) for c in model.vision_encoder.neck.convs][::-1]
        for level, second in enumerate((model.mask_decoder.conv_s0, model.mask_decoder.conv_s1)):
            weight, bias = lateral[level]
            matrix = second.weight.flatten(1)
            lateral[level] = matrix @ weight, matrix @ bias + second.bias
        self._lateral = lateral

    def __call__(self, pixels: Tensor) -> Features:
        """Encode uint8 RGB pixels; (side, side, 3)."""
        patches = self._patches(self._standardise(pixels[None].permute(0, 3, 1, 2)))
        cells = (patches.permute(0, 2, 3, 1) + self._positions).contiguous()
        levels = []
        for blocks, (weight, bias) in zip(self._stages, self._lateral, strict=True):
            for block in blocks:
                cells = block(cells)
            levels.append(functional.linear(cells, weight, bias).permute(0, 3, 1, 2))
        fine, medium, coarse, coarsest = levels
        return Features(fine, medium, coarse + functional.interpolate(coarsest, scale_factor=2.0))
