"""Rows under a metric with a parameter that comes from the fitted rows unless it is given."""

from abc import abstractmethod
from collections.abc import Callable
from dataclasses import dataclass
from typing import Self

import numpy as np

from .. import _core as core
from .._input.tables import as_table, check_finite
from .._types import Booleans, Data, Floats, Integers, Names
from .metrics import Metric
from .numeric import Numeric, stand_ins

#: Larger weights are scaled down to this, so that their sum is finite. Only their ratios matter.
_HUGE_WEIGHT = 2.0**500


@dataclass(frozen=True, eq=False)
class Estimated(Numeric):
    learns_from_rows = True

    @property
    def is_scalable(self) -> bool:
        """The parameter has put the columns on one scale already."""
        return False

    @classmethod
    @abstractmethod
    def estimate(cls, metric: Metric, names: Names | None, rows: Floats, weights: Floats) -> Self:
        """From finite rows in double precision, and their positive weights."""

    @abstractmethod
    def column_weights(self) -> Floats:
        """Those of the Euclidean distance between converted rows."""

    def converted(self, values: Floats, name: str) -> Floats:
        return values

    def source(
        self, values: Floats, others: Floats | None = None, purpose: str = "any"
    ) -> core.Source:
        others = None if others is None else self.converted(others, "Y")
        return self._weighted().source(self.converted(values, "X"), others, purpose)

    def distances(self, values: Floats, kept: Floats) -> Floats:
        rows = self.converted(values, "X")
        others = rows if kept is values else self.converted(kept, "Y")
        return self._weighted().distances(rows, others)

    def labeller(self, kept: Floats) -> Callable[[Floats], Integers]:
        label = self._weighted().labeller(self.converted(kept, "Y"))
        return lambda values: label(self.converted(values, "X"))

    def _weighted(self) -> Numeric:
        return Numeric(
            Metric("minkowski", {"w": self.column_weights()}), self.n_columns, self.names
        )

    @classmethod
    def fit(
        cls, data: Data, metric: Metric, ignored: Booleans | None, weights: Floats | None
    ) -> tuple[Self, Floats]:
        values, names = as_table(data)
        values = values[stand_ins(ignored, len(values))]
        check_finite(values, names)
        if weights is not None and _HUGE_WEIGHT < weights.max(initial=0) < np.inf:
            weights = weights / (weights.max() / _HUGE_WEIGHT)
        # Faulty labels and weights are left to the core, which names the fault.
        if weights is None or len(weights) != len(values) or not 0 < weights.sum() < np.inf:
            weights = np.ones(len(values))
        counted = weights > 0
        if ignored is not None and len(ignored) == len(values) and (counted & ~ignored).any():
            counted &= ~ignored
        return cls.estimate(
            metric, names, values[counted].astype(np.float64), weights[counted]
        ), values

    @classmethod
    def pairwise(cls, X: Data, Y: Data, metric: Metric) -> Floats:
        if Y is None:
            kind, values = cls.fit(X, metric, None, None)
            return kind.distances(values, values)
        values, names = as_table(X)
        others = Numeric(metric, values.shape[1], names).read(Y, "Y")
        check_finite(values, names)
        check_finite(others, names, "Y")
        # From both tables, as in SciPy, so that swapping them transposes the result.
        rows = np.vstack([values, others], dtype=np.float64)
        return cls.estimate(metric, names, rows, np.ones(len(rows))).distances(values, others)


def deviations(rows: Floats, weights: Floats) -> Floats:
    """From the mean, and scaled so that their products sum to the unbiased covariances."""
    with np.errstate(over="ignore", invalid="ignore"):
        # From one of the rows first, so that a constant column gives exactly 0.
        rows = rows - rows[0]
        rows -= weights / weights.sum() @ rows
    freedom = weights.sum() - min(weights.min(), 1)
    found: Floats = rows * np.sqrt(weights / (freedom or 1))[:, None]
    return found


def variances(deviations: Floats) -> Floats:
    with np.errstate(over="ignore"):
        found: Floats = np.square(deviations).sum(axis=0)
    unfit = ~np.isfinite(found) | ((found < np.finfo(float).tiny) & deviations.any(axis=0))
    if unfit.any():
        raise ValueError(
            f"the variance of column {unfit.argmax()} does not fit in a float; rescale it"
        )
    return found
