"""The figures and plots of one-pass scores."""

from dataclasses import replace

from trackbench.scoring.declarations import CurvePlot, Metric


def share(name: str, heading: str, description: str, short_heading: str | None = None) -> Metric:
    return Metric(
        name, heading, is_share=True, short_heading=short_heading, description=description
    )


AUC = share("auc", "AUC", "the area under the success curve")
METRICS = (
    AUC,
    share("op50", "OP50", "the share of frames with an overlap above 0.5"),
    share("op75", "OP75", "the share of frames with an overlap above 0.75"),
    share("precision", "Precision", "the share of frames with a centre error up to 20 px", "P"),
    share(
        "normalised_precision",
        "Norm. precision",
        "the share of frames with a centre error up to 0.2 of the target's size",
        "P_Norm",
    ),
    share(
        "normalised_precision_auc",
        "Norm. precision AUC",
        "the area under the curve of normalised precision",
        "P_Norm AUC",
    ),
    share("mean_overlap", "Mean overlap", "the mean overlap on frames with a target", "mIoU"),
)
"""What every one-pass scorer gives."""

SUCCESS_PLOT = CurvePlot("success", "Success", "Overlap threshold", "Success rate", "auc")
PRECISION_PLOT = CurvePlot(
    "precision", "Precision", "Location error threshold (px)", "Precision", "precision"
)
NORMALISED_PRECISION_PLOT = CurvePlot(
    "normalised_precision",
    "Normalised precision",
    "Normalised location error threshold",
    "Precision",
    "normalised_precision",
)
ALL_PLOTS = (SUCCESS_PLOT, PRECISION_PLOT, NORMALISED_PRECISION_PLOT)


def showing(*usual: str) -> tuple[Metric, ...]:
    """Return all the `METRICS`. Those named come first, and tables show only them unless asked."""
    by_name = {metric.name: metric for metric in METRICS}
    others = (replace(metric, is_usual=False) for metric in METRICS if metric.name not in usual)
    return *(by_name[name] for name in usual), *others
