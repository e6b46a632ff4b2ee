"""Evaluate single-object visual trackers under the OTB and VOT protocols."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from trackbench.api.arrays import curves, per_frame
    from trackbench.api.figures import figure, plot, write_report
    from trackbench.api.results import compare, score, table
    from trackbench.api.running import evaluate, run
    from trackbench.api.videos import read_masks, show, track
    from trackbench.catalogue.benchmark import Benchmark, Evaluation
    from trackbench.catalogue.benchmarks import BENCHMARKS
    from trackbench.catalogue.dataset import Dataset
    from trackbench.catalogue.experiments import otb_evaluations, vot_evaluations
    from trackbench.catalogue.finding import open_dataset
    from trackbench.core.atomic import replacing
    from trackbench.core.frames import ImageFolder
    from trackbench.core.images import read_image
    from trackbench.core.masks import Mask
    from trackbench.core.sequence import Sequence
    from trackbench.core.tracker import BatchTracker, Box, Image, Reply, Tracker
    from trackbench.core.trajectory import Start, Trajectory
    from trackbench.datasets.folders import FolderReader
    from trackbench.errors import TrackbenchError, TrackerError
    from trackbench.evaluation.diagnostics import Diagnostics
    from trackbench.experiment.experiment import Experiment
    from trackbench.plugins.interpreter import activated
    from trackbench.scoring.declarations import (
        CurvePlot,
        Metric,
        PairedPlot,
        RankingPlot,
        ScatterPlot,
    )
    from trackbench.scoring.one_pass import LasotScorer, OtbScorer, PlainScorer
    from trackbench.scoring.scorer import Scorer
    from trackbench.scoring.summary import Curve, Ratio, Summary
    from trackbench.store.box_files import BOX_FILES, OPE_FILES
    from trackbench.store.vot_files import VOT_FILES

__all__ = [
    "BENCHMARKS",
    "BOX_FILES",
    "OPE_FILES",
    "VOT_FILES",
    "BatchTracker",
    "Benchmark",
    "Box",
    "Curve",
    "CurvePlot",
    "Dataset",
    "Diagnostics",
    "Evaluation",
    "Experiment",
    "FolderReader",
    "Image",
    "ImageFolder",
    "LasotScorer",
    "Mask",
    "Metric",
    "OtbScorer",
    "PairedPlot",
    "PlainScorer",
    "RankingPlot",
    "Ratio",
    "Reply",
    "ScatterPlot",
    "Scorer",
    "Sequence",
    "Start",
    "Summary",
    "TrackbenchError",
    "Tracker",
    "TrackerError",
    "Trajectory",
    "activated",
    "compare",
    "curves",
    "evaluate",
    "figure",
    "open_dataset",
    "otb_evaluations",
    "per_frame",
    "plot",
    "read_image",
    "read_masks",
    "replacing",
    "run",
    "score",
    "show",
    "table",
    "track",
    "vot_evaluations",
    "write_report",
]

_MODULES = {
    "api.arrays": "curves per_frame",
    "api.figures": "figure plot write_report",
    "api.results": "compare score table",
    "api.running": "evaluate run",
    "api.videos": "read_masks show track",
    "catalogue.benchmark": "Benchmark Evaluation",
    "catalogue.benchmarks": "BENCHMARKS",
    "catalogue.dataset": "Dataset",
    "catalogue.experiments": "otb_evaluations vot_evaluations",
    "catalogue.finding": "open_dataset",
    "core.atomic": "replacing",
    "core.frames": "ImageFolder",
    "core.images": "read_image",
    "core.masks": "Mask",
    "core.sequence": "Sequence",
    "core.tracker": "BatchTracker Box Image Reply Tracker",
    "core.trajectory": "Start Trajectory",
    "datasets.folders": "FolderReader",
    "errors": "TrackbenchError TrackerError",
    "evaluation.diagnostics": "Diagnostics",
    "experiment.experiment": "Experiment",
    "plugins.interpreter": "activated",
    "scoring.declarations": "CurvePlot Metric PairedPlot RankingPlot ScatterPlot",
    "scoring.one_pass": "LasotScorer OtbScorer PlainScorer",
    "scoring.scorer": "Scorer",
    "scoring.summary": "Curve Ratio Summary",
    "store.box_files": "BOX_FILES OPE_FILES",
    "store.vot_files": "VOT_FILES",
}


def __getattr__(name: str) -> Any:
    """Import an export on first use, so that `trackbench --help` does not pay for numpy."""
    for module, names in _MODULES.items():
        if name in names.split():
            return getattr(import_module(f"trackbench.{module}"), name)
    raise AttributeError(f"module 'trackbench' has no attribute {name!r}")


def __dir__() -> list[str]:
    return list(__all__)
