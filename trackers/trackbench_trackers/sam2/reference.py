"""SAM 2.1 as it was published: the whole frame, its best mask, and every frame remembered."""

import cv2
import numpy as np
import torch
from torch.nn import functional

from trackbench import Image
from trackbench_trackers.sam2.bank import MemoryBank
from trackbench_trackers.sam2.encoder import Features
from trackbench_trackers.sam2.memory import MOST_RECENT_MEMORIES
from trackbench_trackers.sam2.network import Floats, Network, probabilities
from trackbench_trackers.sam2.regions import Pixels, Prompt, Sighting, frame_size


class WholeFrameSegmenter:
    """Segments one target in frames that are stretched to the network's square."""

    def __init__(self, network: Network, image: Image, prompt: Prompt) -> None:
        self._network, side = network, network.size_px
        features = self._encode(image)
        if prompt.is_mask:
            self.first_mask = prompt.pixels
            mask = (cv2.resize(prompt.pixels.astype(np.float32), (side, side)) >= 0.5).astype("f")
            pointer = network.point_at(features, mask)
        else:
            edges = prompt.edges * side / np.tile(frame_size(image), 2)
            proposals = network.segment_box(features, edges)
            logits, pointer = proposals.logits[0], proposals.pointers[0]
            self.first_mask = _stretched(logits, image)
            mask = (cv2.resize(logits, (side, side)) > 0).astype(np.float32)
        first = network.memorise(features, mask)
        self._bank = MemoryBank(network, first, pointer, MOST_RECENT_MEMORIES)

    def step(self, image: Image) -> Sighting:
        """Find the target in the next frame."""
        network, features = self._network, self._encode(image)
        proposals = self._bank.propose(features)
        best = int(proposals.qualities.argmax())
        if proposals.presence <= 0:
            self._bank.add(network.memorise_absence(features), network.absent_pointer)
            return Sighting(None, proposals.confidence(best))
        logits = proposals.logits[best]
        memory = network.memorise(features, probabilities(logits, network.size_px))
        self._bank.add(memory, proposals.pointers[best])
        mask = _stretched(logits, image)
        return Sighting(mask if mask.any() else None, proposals.confidence(best))

    def _encode(self, image: Image) -> Features:
        side = self._network.size_px
        pixels = torch.tensor(np.ascontiguousarray(image))[None].permute(0, 3, 1, 2)
        square = functional.interpolate(pixels, (side, side), mode="bilinear", antialias=True)
        return self._network.encode(square[0].permute(1, 2, 0).contiguous().numpy())


def _stretched(logits: Floats, image: Image) -> Pixels:
    return np.asarray(cv2.resize(logits, image.shape[1::-1]) > 0)
