"""Evaluate single-object visual trackers under the OTB and VOT protocols."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from trackbench.api import compare, evaluate, plot, run, score, show, table, track, write_report
    from trackbench.benchmarks import BENCHMARKS
    from trackbench.catalogue import open_dataset
    from trackbench.core.atomic import replacing
    from trackbench.core.images import read_image
    from trackbench.core.tracker import BatchTracker, Box, Image, Reply, Tracker
    from trackbench.errors import TrackbenchError

__all__ = [
    "BENCHMARKS",
    "BatchTracker",
    "Box",
    "Image",
    "Reply",
    "TrackbenchError",
    "Tracker",
    "compare",
    "evaluate",
    "open_dataset",
    "plot",
    "read_image",
    "replacing",
    "run",
    "score",
    "show",
    "table",
    "track",
    "write_report",
]


def __getattr__(name: str) -> Any:
    """Import an export on first use, so that `trackbench --help` does not pay for numpy."""
    if name not in __all__:
        raise AttributeError(f"module 'trackbench' has no attribute {name!r}")
    homes = (
        "errors",
        "core.atomic",
        "core.tracker",
        "core.images",
        "benchmarks",
        "catalogue",
        "api",
    )
    modules = (import_module(f"trackbench.{home}") for home in homes)
    return next(getattr(module, name) for module in modules if hasattr(module, name))
