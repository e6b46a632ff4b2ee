"""The whole of SAM 2 for one object, as separate steps that a tracker puts together."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import cv2
import numpy as np
import torch
from numpy.typing import NDArray
from scipy.special import expit
from torch import Tensor

from trackbench import Image
from trackbench_trackers.sam2.arithmetic import Arithmetic, FloatLinear
from trackbench_trackers.sam2.encoder import Features, ImageEncoder
from trackbench_trackers.sam2.loading import STRIDE_PX, load_model
from trackbench_trackers.sam2.memory import Memory, MemoryNetwork
from trackbench_trackers.sam2.regions import Vector

Floats = NDArray[np.float32]


@dataclass(frozen=True)
class Proposals:
    """The decoder's masks for one image.

    Attributes:
        logits: Positive on the object, at a quarter of the image's side; (masks, side, side).
        qualities: Each mask's overlap with the truth, as the decoder predicts it; (masks,).
        presence: The logit that the object is visible at all.
        pointers: Each mask's object pointer, on the network's device; (masks, 256).
    """

    logits: Floats
    qualities: Floats
    presence: float
    pointers: Tensor

    def confidence(self, index: int) -> float:
        """Return the chance that the object is visible, times the quality of one mask."""
        return float(expit(self.presence) * self.qualities[index])


def probabilities(logits: Floats, size_px: int) -> Floats:
    """Enlarge a mask's logits to the image's size, and map them to 0 to 1."""
    enlarged = torch.from_numpy(cv2.resize(logits, (size_px, size_px)))
    # The limit keeps away numbers so small that CPUs compute with them slowly.
    return enlarged.clamp_(min=-30).sigmoid_().numpy()


def _convert_image_layers(transformer: Any, dtype: torch.dtype) -> None:
    """Put the decoder's layers that read every cell in a number format. The rest cost little."""
    layers = [(transformer.final_attn_token_to_image, ("k_proj", "v_proj"))]
    for block in transformer.layers:
        layers.append((block.cross_attn_token_to_image, ("k_proj", "v_proj")))
        layers.append((block.cross_attn_image_to_token, ("q_proj", "o_proj")))
    for attention, names in layers:
        for name in names:
            layer = getattr(attention, name)
            converted = FloatLinear(layer.weight, layer.bias, "none", dtype, torch.float32)
            setattr(attention, name, converted)


class Network:
    """SAM 2 for square images with sides of `size_px`. For `pads`, see `ImageEncoder`."""

    def __init__(
        self,
        folder: Path,
        size_px: int,
        arithmetic: Arithmetic,
        device: torch.device,
        pads: bool = False,
    ) -> None:
        model = load_model(folder, size_px)
        del model.memory_attention.position_ids, model.memory_attention.rotary_emb  # not loaded
        model.to(device)
        self.size_px, self._device = size_px, device
        self._encoder = ImageEncoder(model, size_px, arithmetic, pads)
        self.memory = MemoryNetwork(model, size_px // STRIDE_PX, arithmetic)
        self._prompts, self._decoder = model.prompt_encoder, model.mask_decoder
        _convert_image_layers(self._decoder.transformer, arithmetic.dtype)
        self._pointer, self._shrink_mask = model.object_pointer_proj, model.mask_downsample
        self._no_memory = model.no_memory_embedding.view(1, -1, 1, 1)
        self.absent_pointer: Tensor = model.no_object_pointer[0]
        self._absent_code = model.occlusion_spatial_embedding_parameter
        self._positions = model.get_image_wide_positional_embeddings()
        no_point = torch.zeros(1, 1, 1, 2, device=device), torch.full((1, 1, 1), -1, device=device)
        self._no_points, self._no_mask = self._prompts(*no_point, None, None)

    def encode(self, image: Image) -> Features:
        """Compute the features of an image of the network's size."""
        return self._encoder(self._upload(image))

    def segment_box(self, features: Features, edges: Vector) -> Proposals:
        """Propose one mask for the object in a box: left, top, right and bottom."""
        box = self._upload(edges.astype(np.float32))[None, None]
        points, _ = self._prompts(None, None, box, None)
        coarse = features.coarse + self._no_memory
        return self._decode(features, coarse, points, self._no_mask, has_choice=False)

    def point_at(self, features: Features, mask: Floats) -> Tensor:
        """Return the object pointer for a mask that is given."""
        dense = self._prompts.mask_embed(self._shrink_mask(self._upload(mask)[None, None]))
        proposals = self._decode(features, features.coarse, self._no_points, dense)
        if proposals.presence <= 0:
            return self.absent_pointer
        return proposals.pointers[int(proposals.qualities.argmax())]

    def segment(self, features: Features, conditioned: Tensor) -> Proposals:
        """Propose three masks, given the coarse features after `memory.read`."""
        return self._decode(features, conditioned, self._no_points, self._no_mask)

    def memorise(self, features: Features, mask: Floats) -> Memory:
        """Encode an image with its mask, from 0 to 1 in each pixel."""
        return self.memory.write(features.coarse, self._upload(mask))

    def memorise_absence(self, features: Features) -> Memory:
        """Encode an image in which the object cannot be seen."""
        empty = torch.zeros(self.size_px, self.size_px, device=self._device)
        return self.memory.write(features.coarse, empty, self._absent_code)

    def _upload(self, array: NDArray[np.generic]) -> Tensor:
        tensor = torch.from_numpy(array)
        if self._device.type == "cuda":
            tensor = tensor.pin_memory()
        return tensor.to(self._device, non_blocking=self._device.type == "cuda")

    def _decode(
        self,
        features: Features,
        coarse: Tensor,
        points: Tensor,
        dense: Tensor,
        has_choice: bool = True,
    ) -> Proposals:
        logits, qualities, tokens, presence = self._decoder(
            image_embeddings=coarse,
            image_positional_embeddings=self._positions,
            sparse_prompt_embeddings=points,
            dense_prompt_embeddings=dense,
            multimask_output=has_choice,
            high_resolution_features=[features.fine, features.medium],
        )
        pointers, count = self._pointer(tokens[0, 0]), qualities.numel()
        # One copy, and so one wait for a GPU.
        found = torch.cat([part.flatten() for part in (presence, qualities, logits)]).cpu().numpy()
        masks = found[1 + count :].reshape(logits.shape[2:])
        return Proposals(masks, found[1 : 1 + count], float(found[0]), pointers)
