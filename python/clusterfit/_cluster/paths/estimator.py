"""A scikit-learn estimator as a clusterer."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import numpy as np

from ..._data import Dataset, Reference
from ..._data.kind import Values
from ..._errors import TooFewDistinctError
from ..._results import saved_as
from ..._types import Floats, Integers
from .clusterer import CountClusterer, Fit


@saved_as("estimator_model", "estimator members")
@dataclass(frozen=True, eq=False)
class EstimatorModel:
    estimator: Any
    #: If the estimator cannot predict, a row gets the label of the nearest of its fitted rows.
    members: Reference | None

    def label(self, values: Values) -> Integers:
        if self.members is None:
            return np.asarray(self.estimator.predict(values), np.intp)
        return np.asarray(self.estimator.labels_, np.intp)[self.members.label(values)]


@dataclass(frozen=True)
class EstimatorClusterer(CountClusterer):
    estimator: Any

    name = "estimator"

    def __post_init__(self) -> None:
        if isinstance(self.estimator, type) or self._count_parameter is None:
            raise TypeError(
                "algorithm must be an instance of an estimator with an n_clusters or n_components "
                f"parameter, got {self.estimator!r}"
            )

    @property
    def _count_parameter(self) -> str | None:
        """Spectral clustering has both, and there `n_components` is no number of clusters."""
        parameters = self.estimator.get_params()
        names = (
            ("n_clusters", "n_components")
            if hasattr(self.estimator, "predict")
            else ("n_clusters",)
        )
        return next((name for name in names if name in parameters), None)

    def fit(
        self,
        data: Dataset,
        n_clusters: int,
        *,
        n_init: int | None,
        seed: int,
        weights: Floats | None,
    ) -> Fit:
        from sklearn.base import clone

        estimator = clone(self.estimator).set_params(**{str(self._count_parameter): n_clusters})
        if estimator.get_params().get("random_state", 0) is None:
            estimator.set_params(random_state=seed % 2**32)
        rows = np.arange(data.n_rows) if weights is None else np.flatnonzero(weights)
        if len(rows) < n_clusters:
            raise TooFewDistinctError
        # Most estimators take no weights, so they get them only if these say more than `rows`.
        uneven = weights is not None and np.ptp(weights[rows]) > 0
        options = {"sample_weight": weights[rows]} if weights is not None and uneven else {}
        estimator.fit(data.take(rows).values, **options)

        if data.kind.has_columns and hasattr(estimator, "predict"):
            model = EstimatorModel(estimator, None)
            labels = model.label(data.values)
        else:
            model = EstimatorModel(estimator, data.keep(rows))
            labels = model.label(data.values if data.kind.has_columns else data.distances())
        if not np.array_equal(np.unique(labels), np.arange(n_clusters)):
            raise TooFewDistinctError
        return Fit(labels, float(getattr(estimator, "inertia_", np.nan)), model)
