"""What every scorer offers, with the usual answer to all but two questions."""

import math
from abc import ABC, abstractmethod
from typing import Any, Generic, TypeVar

import numpy as np

from trackbench.core.overlap import box_overlap
from trackbench.core.regions import Floats, Regions, enclosing_boxes
from trackbench.core.sequence import Sequence
from trackbench.core.trajectory import Trajectory
from trackbench.scoring.declarations import Metric, Plot
from trackbench.scoring.summary import Ratio, Summary

Measure = TypeVar("Measure")
"""Whatever a scorer keeps of one sequence's runs."""


class Scorer(ABC, Generic[Measure]):
    """One benchmark's way of scoring one experiment.

    A subclass names its `rules`, lists its `metrics`, and writes `measure` and `summarise`. Every
    other method has a default.

    Attributes:
        rules: Whose rules these are, as the title of every table says it.
        metrics: The figures that it gives. Trackers rank by the first.
        plots: What `plot` and `report` draw, beside the plots of speed and of attributes.

    Example:
        >>> class MeanOverlap(Scorer):
        ...     rules = "my rules"
        ...     metrics = (Metric("overlap", "Mean overlap"),)
        ...
        ...     def measure(self, sequence, runs):
        ...         return np.nanmean(self.overlaps(sequence, runs[0]))
        ...
        ...     def summarise(self, measures):
        ...         return Summary({"overlap": float(np.mean(measures))})
        >>> import trackbench
        >>> blur = trackbench.open_dataset("demo", sequences=["blur"]).sequences[0]
        >>> scorer, perfect = MeanOverlap(), Trajectory.of_regions(blur.boxes)
        >>> round(scorer.summarise([scorer.measure(blur, [perfect])]).metrics["overlap"], 6)
        1.0
    """

    rules: str
    metrics: tuple[Metric, ...]
    plots: tuple[Plot, ...] = ()
    failure_text = "where the tracker leaves the target altogether"

    @abstractmethod
    def measure(self, sequence: Sequence, runs: list[Trajectory]) -> Measure:
        """Reduce a sequence's runs to what `summarise` needs."""

    @abstractmethod
    def summarise(self, measures: list[Measure]) -> Summary:
        """Return the figures and curves over some sequences."""

    def by_tag(self, measures: list[Measure]) -> dict[str, Summary]:
        """Return the figures over the frames that carry each tag."""
        return {}

    def ratios(self, measures: list[Measure]) -> dict[str, Ratio]:
        """Return the metrics that can be resampled, for intervals and tests.

        By default those are the ones that equal the mean of the sequences' own figures, with the
        weights of `weight`.
        """
        weights = [self.weight(measure) for measure in measures]
        alone = [self.summarise([measure]).metrics for measure in measures]
        ratios = {}
        for name, overall in self.summarise(measures).metrics.items():
            ratio = Ratio.mean_of([metrics[name] or 0.0 for metrics in alone], weights)
            if math.isclose(ratio.weighted(np.ones(len(measures))), overall or 0.0, abs_tol=1e-9):
                ratios[name] = ratio
        return ratios

    def weight(self, measure: Measure) -> float:
        """Return how much a sequence counts in a mean over sequences."""
        return 1.0

    # What timelines and videos show.

    def regions(self, sequence: Sequence, run: Trajectory) -> Regions:
        """Return a run's regions as they are scored."""
        return run.regions

    def overlaps(self, sequence: Sequence, run: Trajectory) -> Floats:
        """Return the overlap on each of a run's frames; NaN where none is judged."""
        boxes = enclosing_boxes(self.regions(sequence, run))
        overlaps = np.nan_to_num(box_overlap(boxes, sequence.boxes[run.frames]))
        return np.where(sequence.visible[run.frames], overlaps, np.nan)

    def failures(self, run: Trajectory, overlaps: Floats) -> list[int]:
        """Return the places in a run at which it fails, as `failure_text` says in words."""
        judged = np.flatnonzero(~np.isnan(overlaps))
        begins_loss = np.diff(overlaps[judged] <= 0, prepend=0) > 0
        return list(judged[begins_loss].tolist())

    def unanswered(self, sequence: Sequence, run: Trajectory) -> int:
        """Count the frames on which the tracker gave no usable region."""
        return run.counters.unanswered

    # What depends on the sequences that are scored.

    def prepared(self, sequences: list[Sequence], is_exact: bool) -> "Scorer[Measure]":
        """Return the scorer for these sequences. `is_exact` asks for overlap by geometry."""
        return self

    def conditions(self) -> list[str]:
        """Return what a table's title must say, because figures cannot be compared across it."""
        return []

    def context(self, sequences: list[Sequence]) -> dict[str, Any]:
        """Return the keys that every row of JSON and CSV gets beside the figures."""
        return {}

    def footnotes(self, sequences: list[Sequence]) -> list[str]:
        """Return the sentences that must stay with a table."""
        return []

    def notes(self, sequences: list[Sequence]) -> list[str]:
        """Return what the user should know of scoring these sequences."""
        return []

    def why_not_published(self, sequences: list[Sequence]) -> str | None:
        """Say why figures on the whole benchmark would still not compare with published ones."""
        return None

    def metric(self, name: str) -> Metric:
        return next(metric for metric in self.metrics if metric.name == name)
