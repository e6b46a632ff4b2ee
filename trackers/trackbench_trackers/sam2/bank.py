"""Which frames are remembered. There are never more than a fixed number."""

from collections import deque

from torch import Tensor

from trackbench_trackers.sam2.encoder import Features
from trackbench_trackers.sam2.memory import MOST_RECENT_POINTERS, Memory
from trackbench_trackers.sam2.network import Network, Proposals


class MemoryBank:
    """The first frame, the latest `recent` ones, and the latest that had a look-alike in it."""

    def __init__(self, network: Network, first: Memory, pointer: Tensor, recent: int) -> None:
        self._network, self._prompted, self._first_pointer = network, [first], pointer
        self._recent: deque[Memory] = deque(maxlen=recent)
        self._pointers: deque[Tensor] = deque(maxlen=MOST_RECENT_POINTERS)
        self._count = 1

    def add(self, memory: Memory, pointer: Tensor, stride: int = 1) -> None:
        """Remember a frame. It replaces the one before it, unless that was a `stride`-th frame."""
        if self._recent and (self._count - 1) % stride:
            self._recent.popleft()
        self._recent.appendleft(memory)
        self._pointers.appendleft(pointer)
        self._count += 1

    def pin(self, memory: Memory) -> None:
        """Keep a memory beside the first frame's, until another is pinned."""
        self._prompted[1:] = [memory]

    def propose(self, features: Features) -> Proposals:
        """Propose three masks for the remembered target in an image."""
        pointers = [self._first_pointer, *self._pointers]
        conditioned = self._network.memory.read(
            features.coarse, self._prompted, self._recent, pointers, self._count
        )
        return self._network.segment(features, conditioned)
