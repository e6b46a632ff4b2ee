"""Render charts on several cores. This module does not import matplotlib."""

import gc
import math
import multiprocessing
import os
import threading
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ProcessPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from importlib import import_module
from itertools import chain, groupby
from typing import Any

from trackbench.report.plots.chart import Chart
from trackbench.report.plots.sizes import Size

MOST_JOBS = 8


@dataclass(frozen=True)
class Renderer:
    """Shares charts among so many `jobs`, with a function like `map`."""

    jobs: int = 1
    mapping: Callable[..., Any] = map

    def files(
        self, charts: Sequence[Chart], size: Size, formats: Sequence[str]
    ) -> list[dict[str, bytes]]:
        """Return each chart's files, by format."""
        most, batches = math.ceil(len(charts) / self.jobs), []
        for _, group in groupby(charts, lambda chart: chart.grid):  # Such as for each attribute.
            alike = list(group)
            batches += [alike[first : first + most] for first in range(0, len(alike), most)]
        render = partial(_render, size=size, formats=formats)
        return list(chain.from_iterable(self.mapping(render, batches)))


@contextmanager
def started_renderer(jobs: int) -> Iterator[Renderer]:
    """Start the processes at once, so that they load matplotlib while the results are scored."""
    if (jobs := min(jobs, MOST_JOBS)) <= 1:
        yield Renderer()
        return
    with ProcessPoolExecutor(jobs, initializer=_prepare) as pool:
        for _ in range(jobs):
            pool.submit(int)
        yield Renderer(jobs, pool.map)


def _render(charts: list[Chart], size: Size, formats: Sequence[str]) -> list[dict[str, bytes]]:
    from trackbench.report.plots.files import render_alike

    return render_alike(charts, size, formats)


def _prepare() -> None:
    """Load matplotlib, and have this process end when its parent does, even if that is killed."""

    def wait() -> None:
        if parent := multiprocessing.parent_process():
            parent.join()
            os._exit(1)

    threading.Thread(target=wait, daemon=True).start()
    gc.disable()  # Sweeping the modules again and again would take a tenth of the time.
    import_module("trackbench.report.plots.files")
    gc.freeze()
    gc.enable()
