"""What a scorer declares, so that tables and plots need know nothing about it."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Metric:
    """One figure that a scorer gives.

    Attributes:
        name: Its key in JSON, CSV and pandas.
        heading: Its heading in tables for people.
        lower_is_better: Which way trackers rank by it.
        is_score: Trackers are ranked by it. A count of frames is no score.
        is_usual: Tables for people show it without being asked.
        is_per_sequence: It says something about a single sequence.
        paper_heading: What papers call it. Tables do so too, unless it stands beside the metric
            that it is a `variant_of`.
        meaning: A footnote that explains the `paper_heading`.
        is_share: It runs from 0 to 1, so that tables may give it as a percentage.
        short_heading: Its heading in a table of several benchmarks, if that is another.
        description: What it is, in a few words and without a capital or a full stop. The report
            explains the heading with it.
        decimals: How many of them tables for people show. A column of whole numbers has none,
            unless they are shares.

    Example:
        >>> failures = Metric("failures", heading="Failures", lower_is_better=True)
        >>> sorted([3, 1, 2], key=failures.rank_key)
        [1, 2, 3]
    """

    name: str
    heading: str
    lower_is_better: bool = False
    is_score: bool = True
    is_usual: bool = True
    is_per_sequence: bool = True
    paper_heading: str | None = None
    variant_of: str | None = None
    meaning: str = ""
    is_share: bool = False
    short_heading: str | None = None
    description: str = ""
    decimals: int = 3

    def rank_key(self, value: float | None) -> float:
        """Return a key that sorts the best value first, and an undefined one last."""
        if value is None:
            return float("inf")
        return value if self.lower_is_better else -value


@dataclass(frozen=True)
class CurvePlot:
    """A plot with a line for each tracker, from the curve of this name in its `Summary`.

    Attributes:
        metric: The metric that ranks the legend.
        shaded: The range of x that the metric is taken over, if it is not all.
        x_limits: The range of x to show, if that is not the curves' own.

    Example:
        >>> CurvePlot("success", "Success", "Overlap threshold", "Success rate", "auc").metric
        'auc'
    """

    name: str
    title: str
    x_label: str
    y_label: str
    metric: str
    shaded: tuple[float, float] | None = None
    x_limits: tuple[float, float] | None = None


@dataclass(frozen=True)
class RankingPlot:
    """A plot of the primary metric against the trackers' ranks, with their intervals.

    Example:
        >>> RankingPlot("eao_ranking", "EAO ranking", "Expected average overlap").name
        'eao_ranking'
    """

    name: str
    title: str
    y_label: str


@dataclass(frozen=True)
class ScatterPlot:
    """A plot with a point for each tracker, at two of its metrics.

    Example:
        >>> ScatterPlot("ar", "A–R", "Robustness", "Accuracy", "robustness", "accuracy").y_metric
        'accuracy'
    """

    name: str
    title: str
    x_label: str
    y_label: str
    x_metric: str
    y_metric: str


@dataclass(frozen=True)
class PairedPlot:
    """A plot of the primary metric in two experiments, for the trackers that ran both.

    Attributes:
        experiments: Their names. Trackers are in order of the second.
        captions: What the legend calls them.

    Example:
        >>> pair = ("baseline", "realtime")
        >>> PairedPlot("both", "Both", "EAO", pair, ("Baseline", "Real time")).experiments[1]
        'realtime'
    """

    name: str
    title: str
    x_label: str
    experiments: tuple[str, str]
    captions: tuple[str, str]


Plot = CurvePlot | RankingPlot | ScatterPlot | PairedPlot
