"""The estimator for `hdbscan`."""

from __future__ import annotations

from typing import Any

import numpy as np
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components
from sklearn.base import ClusterMixin
from sklearn.utils.validation import check_is_fitted

from .._cluster.hdbscan import HDBSCANResult, hdbscan
from .._cluster.kmedoids import fit_kmedoids
from .._data import Dataset
from .._input.options import as_choice, as_count, as_number
from .._types import Count, Data, Integers, MetricLike
from ._base import Adapter

_WITHOUT_EFFECT = ("algorithm", "leaf_size", "n_jobs", "copy")


class HDBSCAN(ClusterMixin, Adapter):  # type: ignore[misc]
    """`clusterfit.hdbscan`, with scikit-learn's parameters, `labels_` and `probabilities_`.

    It also has `predict`. `store_centers` gives `centroids_`, `medoids_` or both, in which rows
    count by their probabilities. `algorithm`, `leaf_size`, `n_jobs` and `copy` have no effect.

    >>> HDBSCAN(3).fit_predict([[0], [1], [2], [20], [21], [22], [90]])
    array([ 0,  0,  0,  1,  1,  1, -1])
    """

    _least_rows = 2

    def __init__(
        self,
        min_cluster_size: Count = 5,
        min_samples: Count | None = None,
        cluster_selection_epsilon: float = 0.0,
        max_cluster_size: Count | None = None,
        metric: MetricLike = "euclidean",
        metric_params: dict[str, Any] | None = None,
        alpha: float = 1.0,
        algorithm: str = "auto",
        leaf_size: Count = 40,
        n_jobs: int | None = None,
        cluster_selection_method: str = "eom",
        allow_single_cluster: bool = False,
        store_centers: str | None = None,
        copy: bool = False,
    ) -> None:
        self.min_cluster_size, self.min_samples = min_cluster_size, min_samples
        self.cluster_selection_epsilon = cluster_selection_epsilon
        self.max_cluster_size, self.alpha = max_cluster_size, alpha
        self.metric, self.metric_params = metric, metric_params
        self.algorithm, self.leaf_size, self.n_jobs, self.copy = algorithm, leaf_size, n_jobs, copy
        self.cluster_selection_method = cluster_selection_method
        self.allow_single_cluster, self.store_centers = allow_single_cluster, store_centers

    def _fit(self, X: Data, store_centers: str | None, **options: Any) -> HDBSCANResult:
        if store_centers is not None:
            as_choice(store_centers, "store_centers", ("centroid", "medoid", "both"))
            if not self._kind().is_numeric:
                raise ValueError(f"store_centers needs numeric columns, not metric={self.metric!r}")
        for name in _WITHOUT_EFFECT:
            del options[name]
        result = hdbscan(X, **options)
        self.probabilities_ = result.probabilities
        if store_centers is not None:
            self._store_centers(result, store_centers)
        return result

    def _store_centers(self, result: HDBSCANResult, which: str) -> None:
        data = Dataset(result._reference.kind, result._reference.rows)
        centroids, medoids = np.empty((2, result.n_clusters, data.kind.n_columns))
        for cluster in range(result.n_clusters):
            rows = np.flatnonzero(result.labels == cluster)
            members, weights = data.take(rows), result.probabilities[rows]
            values = members.dense().values
            centroids[cluster] = np.average(values, axis=0, weights=weights)
            if which != "centroid":
                fit = fit_kmedoids(members, 1, n_init=1, seed=0, weights=weights)
                medoids[cluster] = values[fit.medoids[0]]
        if which != "medoid":
            self.centroids_ = centroids
        if which != "centroid":
            self.medoids_ = medoids

    def dbscan_clustering(self, cut_distance: float, min_cluster_size: Count = 5) -> Integers:
        """The labels of DBSCAN without border points, for the radius `cut_distance`.

        Smaller clusters than `min_cluster_size` are noise, -1.
        """
        check_is_fitted(self)
        tree, count = self.result_.tree, len(self.labels_)
        ends = tree[tree[:, 2] < as_number(cut_distance, "cut_distance", 0), :2].astype(np.intp)
        graph = coo_array((np.ones(len(ends)), ends.T), shape=(count, count))
        pieces = connected_components(graph, directed=False)[1]
        is_large = np.bincount(pieces) >= as_count(min_cluster_size, "min_cluster_size")
        labels: Integers = np.where(is_large, is_large.cumsum() - 1, -1)[pieces]
        return labels
