"""SAM 2's memory: encoding a frame with its mask, and attending to such memories."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import torch
from torch import Tensor, nn

from trackbench_trackers.sam2.arithmetic import Arithmetic

MOST_RECENT_MEMORIES = 6
MOST_RECENT_POINTERS = 15
ROTARY_BASE = 10_000.0


@dataclass(frozen=True)
class Memory:
    """One frame and its mask, as attention reads them. SAM 2 computes the keys anew each frame.

    Attributes:
        keys: For every layer, without the code for the memory's age; (layers, cells, 256).
        values: Before any layer's projection; (cells, 64).
    """

    keys: Tensor
    values: Tensor


def _rotary_angles(side: int, channels: int, device: torch.device) -> Tensor:
    """Return each cell's turn for each pair of channels, as unit complex numbers: x, then y."""
    rates = ROTARY_BASE ** -(torch.arange(0, channels, 4, device=device) / channels)
    cells = torch.arange(side**2, device=device)[:, None]
    angles = torch.cat([cells % side * rates, cells // side * rates], dim=1)
    return torch.polar(torch.ones_like(angles), angles)


def _rotated(tokens: Tensor, turns: Tensor) -> Tensor:
    """Apply the rotary position code to float32 tokens; (…, cells, channels)."""
    return torch.view_as_real(torch.view_as_complex(tokens.unflatten(-1, (-1, 2))) * turns).flatten(
        -2
    )


class _Layer:
    """Self-attention, attention to the memories, and a perceptron. Each attention has one head.

    Attention's weights sum to one, so a projection of its values can as well come after it. It is
    merged with the output's projection, and the memories' values stay a quarter as wide.
    """

    def __init__(self, layer: Any, turns: Tensor, arithmetic: Arithmetic) -> None:
        own, cross, linear = layer.self_attn, layer.cross_attn_image, arithmetic.linear
        self._turns, self._attend = turns, arithmetic.attend
        self._norms = layer.layer_norm1, layer.layer_norm2, layer.layer_norm3
        parts = own.q_proj, own.k_proj, own.v_proj
        weight, bias = torch.cat([p.weight for p in parts]), torch.cat([p.bias for p in parts])
        self._qkv = linear(weight, bias)
        self._merge = linear(own.o_proj.weight, own.o_proj.bias)
        self._query = linear(cross.q_proj.weight, cross.q_proj.bias)
        self._read = linear(
            cross.o_proj.weight @ cross.v_proj.weight, cross.o_proj(cross.v_proj.bias)
        )
        self._widen = arithmetic.hidden(layer.linear1, "relu")
        self._narrow = linear(layer.linear2.weight, layer.linear2.bias)

    def __call__(self, cells: Tensor, keys: Tensor, values: Tensor) -> Tensor:
        """Each argument is (1, 1, tokens, channels)."""
        query, key, value = self._qkv(self._norms[0](cells)).chunk(3, dim=-1)
        attended = self._attend(_rotated(query, self._turns), _rotated(key, self._turns), value)
        cells = cells + self._merge(attended)
        query = _rotated(self._query(self._norms[1](cells)), self._turns)
        cells = cells + self._read(self._attend(query, keys, values))
        outputs: Tensor = self._narrow(self._widen(self._norms[2](cells)))
        return outputs.add_(cells)


class MemoryNetwork:
    """Writes and reads memories of `side` × `side` cells, with a `Sam2VideoModel`'s weights."""

    def __init__(self, model: Any, side: int, arithmetic: Arithmetic) -> None:
        device, self._dtype = model.no_memory_embedding.device, arithmetic.dtype
        self._encoder = encoder = model.memory_encoder.to(memory_format=torch.channels_last)
        for block in encoder.memory_fuser.layers:
            widen, narrow = block.pointwise_conv1, block.pointwise_conv2
            block.pointwise_conv1 = arithmetic.hidden(widen, "gelu")
            block.pointwise_conv2 = arithmetic.linear(narrow.weight, narrow.bias)
            block.activation = nn.Identity()

        layers = model.memory_attention.layers
        self._turns = _rotary_angles(side, model.hidden_dim, device)
        self._layers = [_Layer(layer, self._turns, arithmetic) for layer in layers]
        self._norm = model.memory_attention.layer_norm
        key_layers = [layer.cross_attn_image.k_proj for layer in layers]
        self._key_weights = torch.stack([layer.weight.T for layer in key_layers])
        self._key_biases = torch.stack([layer.bias[None] for layer in key_layers])

        sine = model.vision_encoder.neck.position_encoding
        self._positions = 0.1 * _as_tokens(sine((1, 1, side, side), device, torch.float32))
        # The last code is the prompted frame's, and the others are for ages 1, 2, ….
        ages = model.memory_temporal_positional_encoding @ self._key_weights
        self._age_keys = _rotated(ages, self._turns).to(self._dtype)
        self._pointer_time = model.temporal_positional_encoding_projection_layer
        half = model.hidden_dim // 2
        periods = ROTARY_BASE ** (torch.arange(half, device=device) // 2 * 2 / half)
        self._pointer_rates = 1 / (periods * MOST_RECENT_POINTERS)
        self._pointer_ages = torch.arange(MOST_RECENT_POINTERS + 1.0, device=device)

    def write(self, coarse: Tensor, mask: Tensor, code: Tensor | float = 0.0) -> Memory:
        """Encode a frame's coarse features and its mask, from 0 to 1 in each of its pixels.

        `code` is added to every cell, and says that the object is absent.
        """
        values, positions = map(_as_tokens, self._encoder(coarse, 20 * mask[None, None] - 10))
        values = values + code
        keys = _rotated(self._keys(values + positions), self._turns)
        return Memory(keys.to(self._dtype), values.to(self._dtype))

    def read(
        self,
        coarse: Tensor,
        first: Memory,
        recent: Sequence[Memory],
        pointers: Sequence[Tensor],
        first_age: int,
    ) -> Tensor:
        """Return a frame's coarse features, changed by what the memories say of the target.

        Args:
            coarse: (1, 256, side, side).
            first: The memory of the frame with the prompt.
            recent: The others, newest first.
            pointers: The object pointers of the first frame, and then of others, newest first.
            first_age: How many frames ago the first one was.
        """
        ages = self._pointer_ages[: len(pointers)].clone()
        ages[:1].fill_(first_age)
        angles = ages[:, None] * self._pointer_rates
        times = self._pointer_time(torch.cat([angles.sin(), angles.cos()], dim=1))
        tokens = torch.stack(list(pointers)).unflatten(1, (-1, times.shape[1]))
        keys = [
            first.keys + self._age_keys[-1],
            *(memory.keys + self._age_keys[age] for age, memory in enumerate(recent)),
            self._keys((tokens + times[:, None]).flatten(0, 1)).to(self._dtype),
        ]
        values = [memory.values for memory in (first, *recent)]
        all_values = torch.cat([*values, tokens.flatten(0, 1).to(self._dtype)])[None, None]

        cells = (_as_tokens(coarse) + self._positions)[None, None]
        for layer, layer_keys in zip(self._layers, torch.cat(keys, dim=1), strict=True):
            cells = layer(cells, layer_keys[None, None], all_values)
        conditioned: Tensor = self._norm(cells)
        return conditioned.view(1, *coarse.shape[2:], -1).permute(0, 3, 1, 2)

    def _keys(self, tokens: Tensor) -> Tensor:
        return tokens @ self._key_weights + self._key_biases


def _as_tokens(cells: Tensor) -> Tensor:
    """(1, channels, side, side) -> (cells, channels)."""
    return cells[0].flatten(1).T.contiguous()
