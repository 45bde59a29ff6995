"""The estimator for `vote`."""

from __future__ import annotations

from typing import Any

import numpy as np
from sklearn.base import OneToOneFeatureMixin
from sklearn.utils.validation import check_is_fitted

from .._input.tables import as_table, check_finite
from .._methods import vote
from .._types import Data, Floats, MetricLike, RandomState, Scale
from ._base import Weighted


class VoteClustering(Weighted):
    """`clusterfit.vote`, whose parameters it has; `metric_params` holds the metric's options.

    `transform` selects and scales the winner's columns.

    Attributes
    ----------
    labels_, n_clusters_, features_, table_, structure_found_
        Those of the `VoteResult`, which is `result_`.

    Examples
    --------
    >>> X = np.random.default_rng(0).normal(size=(200, 3))
    >>> X[:100, :2] += 8
    >>> VoteClustering().fit(X).features_
    (0, 1)
    """

    _least_rows = 3

    def __init__(
        self,
        n_clusters: Any = None,
        *,
        method: str = "robust",
        min_features: int | None = None,
        max_features: int | None = None,
        subsets: Any = None,
        scale: Scale = "standard",
        algorithm: Any = "auto",
        metric: MetricLike = "euclidean",
        p: float | None = None,
        metric_params: dict[str, Any] | None = None,
        n_init: Any = "auto",
        indices: Any = "auto",
        points: Any = (30, 15, 10, 5),
        random_state: RandomState = 0,
        progress: bool | None = None,
    ) -> None:
        self.n_clusters, self.method, self.subsets = n_clusters, method, subsets
        self.min_features, self.max_features, self.scale = min_features, max_features, scale
        self.algorithm, self.metric, self.p, self.n_init = algorithm, metric, p, n_init
        self.metric_params, self.indices, self.points = metric_params, indices, points
        self.random_state, self.progress = random_state, progress

    def _fit(self, X: Data, **options: Any) -> Any:
        result = vote(X, **options)
        self.n_clusters_, self.table_, self.structure_found_ = (
            result.n_clusters,
            result.table,
            result.structure_found,
        )
        self.features_, self._columns = result.features, result.columns
        return result

    def _validated(self, X: Data, reset: bool) -> Data:
        X = super()._validated(X, reset)
        # scikit-learn refuses NaN even in the columns that a model does not use.
        if type(X) is np.ndarray and X.dtype.kind == "f" and self._kind().is_numeric:
            check_finite(as_table(X).values)
        return X

    def transform(self, X: Data) -> Floats:
        """The winner's columns, scaled as they were for the vote."""
        check_is_fitted(self)
        X = self._validated(X, reset=False)
        # The first release held no vote for one cluster, and its pickles have no table.
        if not self.table_:
            return as_table(X).values
        columns: Floats = self.result_.project(X)
        return columns

    def get_feature_names_out(self, input_features: Any = None) -> Any:
        """The names of the winner's columns."""
        check_is_fitted(self)
        return OneToOneFeatureMixin.get_feature_names_out(self, input_features)[self._columns]
