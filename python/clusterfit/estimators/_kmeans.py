"""The estimator for `kmeans`."""

from __future__ import annotations

from dataclasses import replace
from typing import Any

from sklearn.utils.validation import check_is_fitted

from .._cluster.kmeans import kmeans
from .._data import Reference
from .._input.tables import as_table, check_finite
from .._types import Count, Data, RandomState
from ._centers import CenterClusterer


class KMeans(CenterClusterer):
    """`clusterfit.kmeans`, with `labels_`, `cluster_centers_`, `inertia_` and `n_iter_`.

    scikit-learn's `verbose`, `copy_x` and `algorithm` are accepted, and change nothing. `init` may
    also be a function `init(X, n_clusters, random_state)` that returns centres.

    >>> KMeans(2).fit([[0], [1], [10], [11]]).inertia_
    1.0
    """

    def __init__(
        self,
        n_clusters: Count = 8,
        *,
        metric: str = "euclidean",
        effort: str = "balanced",
        init: Any = "k-means++",
        n_init: Any = "auto",
        max_iter: Count = 300,
        tol: Any = "auto",
        sample_size: Count | None = None,
        random_state: RandomState = 0,
        verbose: int = 0,
        copy_x: bool = True,
        algorithm: str = "lloyd",
    ) -> None:
        self.n_clusters, self.init, self.n_init = n_clusters, init, n_init
        self.max_iter, self.tol, self.random_state = max_iter, tol, random_state
        self.metric, self.effort, self.sample_size = metric, effort, sample_size
        self.verbose, self.copy_x, self.algorithm = verbose, copy_x, algorithm

    def _options(self) -> dict[str, Any]:
        options = super()._options()
        return {name: options[name] for name in options.keys() - {"verbose", "copy_x", "algorithm"}}

    def _fit(self, X: Data, **options: Any) -> Any:
        result = kmeans(X, **options)
        self._centers, self.inertia_ = result.centers, result.inertia
        return result

    def _move_centers(self, centers: Any) -> None:
        """`predict`, `transform` and `score` follow. `labels_` stays, as in scikit-learn."""
        check_is_fitted(self)
        kind = self.result_._reference.kind
        centers = as_table(kind.read(centers, "cluster_centers_")).values.copy()
        check_finite(centers, kind.names, "cluster_centers_")
        self.result_ = replace(self.result_, centers=centers, _reference=Reference(kind, centers))
        self._centers, self._n_features_out = centers, len(centers)
