"""Replay many small kernels as one CUDA graph. Untested: this has never run on a GPU."""

from collections.abc import Callable
from typing import TypeVar

import torch

Result = TypeVar("Result")
WARM_UPS = 3


def replayed(work: Callable[[], Result], device: torch.device) -> Callable[[], Result]:
    """Warm `work` up, and return a function that does it again. On CUDA that replays a recording.

    `work` must only read and write tensors that stay in place, and must not wait for the device.
    Each replay overwrites the tensors that the last one returned.
    """
    if device.type != "cuda":
        work()
        return work
    with torch.cuda.device(device):
        stream, graph = torch.cuda.Stream(), torch.cuda.CUDAGraph()
        stream.wait_stream(torch.cuda.current_stream())
        with torch.cuda.stream(stream):
            for _ in range(WARM_UPS):
                work()
        torch.cuda.current_stream().wait_stream(stream)
        with torch.cuda.graph(graph, stream=stream, capture_error_mode="thread_local"):
            result = work()

    def replay() -> Result:
        graph.replay()
        return result

    return replay
