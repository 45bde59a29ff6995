"""The estimator for `hierarchy`."""

from __future__ import annotations

from typing import Any, Self

import numpy as np
from sklearn.base import ClusterMixin

from .._cluster.hierarchy import METHODS, hierarchy
from .._input.options import as_choice, as_count, as_number
from .._types import Count, Data, MetricLike
from ._base import Adapter


class AgglomerativeClustering(ClusterMixin, Adapter):  # type: ignore[misc]
    """`clusterfit.hierarchy`, with scikit-learn's parameters and attributes.

    The whole tree and `distances_` are always computed, so `memory`, `compute_full_tree` and
    `compute_distances` have no effect, and `result_.cut` gives other cuts at once. `connectivity`
    is not supported. As in scikit-learn, merges at `distance_threshold` itself are not made.

    >>> AgglomerativeClustering(2).fit_predict([[0], [1], [10], [12]])
    array([0, 0, 1, 1])
    """

    _least_rows = 2

    def __init__(
        self,
        n_clusters: Count | None = 2,
        *,
        metric: MetricLike = "euclidean",
        memory: Any = None,
        connectivity: Any = None,
        compute_full_tree: str | bool = "auto",
        linkage: str = "ward",
        distance_threshold: float | None = None,
        compute_distances: bool = False,
    ) -> None:
        self.n_clusters, self.metric, self.memory = n_clusters, metric, memory
        self.connectivity, self.compute_full_tree = connectivity, compute_full_tree
        self.linkage, self.distance_threshold = linkage, distance_threshold
        self.compute_distances = compute_distances

    @property
    def predict(self) -> Any:
        """Absent, as in scikit-learn: a hierarchy says nothing about new rows."""
        raise AttributeError("a hierarchy labels only the rows that it was fitted on")

    def fit(self, X: Data, y: Any = None) -> Self:
        """Cluster `X`. `y` is ignored."""
        options = self._options()
        n_clusters, threshold = options["n_clusters"], options["distance_threshold"]
        if (n_clusters is None) == (threshold is None):
            raise ValueError("exactly one of n_clusters and distance_threshold must be None")
        if options["connectivity"] is not None:
            raise ValueError("connectivity is not supported; use scikit-learn's estimator for it")
        if threshold is None:
            n_clusters = as_count(n_clusters, "n_clusters")
        else:
            threshold = as_number(threshold, "distance_threshold", 0)
        method: Any = as_choice(options["linkage"], "linkage", METHODS)
        result = hierarchy(self._validated(X, reset=True), method, metric=options["metric"])
        if threshold is not None:
            n_clusters = int(np.count_nonzero(result.linkage[:, 2] >= threshold)) + 1
        self.result_, self.labels_, self.n_clusters_ = result, result.cut(n_clusters), n_clusters
        self.children_ = result.linkage[:, :2].astype(np.intp)
        self.distances_ = result.linkage[:, 2].copy()
        self.n_leaves_, self.n_connected_components_ = len(self.labels_), 1
        return self
