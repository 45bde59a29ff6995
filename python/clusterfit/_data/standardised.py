"""The Euclidean distance, with each column's squared difference divided by its variance `V`."""

from dataclasses import dataclass, replace
from typing import ClassVar, Self

import numpy as np

from .._results import saved_as
from .._types import Floats, Names
from .estimated import Estimated, deviations, variances
from .metrics import Metric


@saved_as("seuclidean_data", "metric n_columns names")
@dataclass(frozen=True, eq=False)
class Standardised(Estimated):
    metrics: ClassVar = {"seuclidean": ("V",)}

    @classmethod
    def estimate(cls, metric: Metric, names: Names | None, rows: Floats, weights: Floats) -> Self:
        if (given := metric.options.get("V")) is None:
            found = variances(deviations(rows, weights))
            # A constant column tells no rows apart, so it gets no weight.
            given = np.where(found > 0, found, np.inf) if found.any() else np.ones_like(found)
        if len(given) != rows.shape[1] or not np.all(given >= np.finfo(float).tiny):
            raise ValueError(f"V must hold a positive variance for each of {rows.shape[1]} columns")
        return cls(replace(metric, options={"V": given}), rows.shape[1], names)

    def column_weights(self) -> Floats:
        weights: Floats = 1 / self.metric.options["V"]
        return weights
