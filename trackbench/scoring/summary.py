"""What scoring returns."""

from dataclasses import dataclass, field

import numpy as np
from numpy.typing import ArrayLike

from trackbench.core.regions import Floats


@dataclass(frozen=True)
class Curve:
    """The points of a curve, such as success against the overlap threshold.

    Example:
        >>> Curve(x=np.array([0.0, 0.5]), y=np.array([1.0, 0.25])).y.mean().item()
        0.625
    """

    x: Floats
    y: Floats


@dataclass(frozen=True)
class Summary:
    """A tracker's figures over a set of sequences.

    Attributes:
        metrics: The value of each `Metric`, by its name; None where it is undefined.
        curves: The curve of each `CurvePlot`, by its name.

    Example:
        >>> Summary({"auc": 0.6}).metrics["auc"]
        0.6
    """

    metrics: dict[str, float | None]
    curves: dict[str, Curve] = field(default_factory=dict)


@dataclass(frozen=True)
class Ratio:
    """A score as sums over sequences, so that thousands of resamples are two matrix products.

    Both arrays are (sequences, terms), and the score is the mean over the terms of
    Σ numerators / Σ denominators. EAO has a term for each length, and other scores have one.

    Example:
        >>> accuracy = Ratio.mean_of([0.5, 1.0], weights=[30, 10])
        >>> accuracy.weighted(np.array([[1, 1], [0, 2]])).tolist()
        [0.625, 1.0]
    """

    numerators: Floats
    denominators: Floats

    def __len__(self) -> int:
        return len(self.numerators)

    @classmethod
    def mean_of(cls, values: ArrayLike, weights: ArrayLike) -> "Ratio":
        """Return the weighted mean of one value per sequence."""
        column = np.asarray(weights, dtype=np.float64)[:, None]
        return cls(np.asarray(values)[:, None] * column, column)

    def weighted(self, weights: Floats) -> Floats:
        """Return the score with each sequence counted so often; (draws, sequences) -> (draws,)."""
        terms = quotient(weights @ self.numerators, weights @ self.denominators)
        return np.asarray(terms.mean(axis=-1))


def quotient(numerators: Floats, denominators: Floats) -> Floats:
    """Divide, with 0 where there is nothing to divide by."""
    zeros = np.zeros(numerators.shape)
    return np.divide(numerators, denominators, out=zeros, where=denominators > 0)
