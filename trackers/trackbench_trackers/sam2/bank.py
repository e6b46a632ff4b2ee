"""Which frames are remembered. There are never more than a fixed number."""

from collections import deque

from torch import Tensor

from trackbench_trackers.sam2.encoder import Features
from trackbench_trackers.sam2.memory import MOST_RECENT_POINTERS, Memory
from trackbench_trackers.sam2.network import Network, Proposals


class MemoryBank:
    """The first frame and `recent` others: the latest, and before it every `stride`-th one."""

    def __init__(
        self, network: Network, first: Memory, pointer: Tensor, recent: int, stride: int = 1
    ) -> None:
        self._network, self._first, self._first_pointer = network, first, pointer
        self._recent: deque[Memory] = deque(maxlen=recent)
        self._pointers: deque[Tensor] = deque(maxlen=MOST_RECENT_POINTERS)
        self._count, self._stride = 1, stride

    def add(self, memory: Memory, pointer: Tensor) -> None:
        """Remember a frame, and forget another if there are enough."""
        if self._recent and (self._count - 1) % self._stride:
            self._recent.popleft()
        self._recent.appendleft(memory)
        self._pointers.appendleft(pointer)
        self._count += 1

    def propose(self, features: Features) -> Proposals:
        """Propose three masks for the remembered target in an image."""
        pointers = [self._first_pointer, *self._pointers]
        conditioned = self._network.memory.read(
            features.coarse, self._first, self._recent, pointers, self._count
        )
        return self._network.segment(features, conditioned)
