"""The estimator for `sfc`."""

from __future__ import annotations

from typing import Any

from .._methods import sfc
from .._types import Count, Data, MetricLike, RandomState
from ._base import WithCenters, medoid_rows


class SFC(WithCenters):
    """`clusterfit.sfc`, with `labels_`, `n_clusters_`, `structure_found_`, `medoid_indices_`,
    `cluster_centers_`, `silhouette_` and `history_`.

    `transform` gives mean distances to the clusters' members. `cluster_centers_` are in the data's
    own units, whatever the `scale`. `metric_params` holds the metric's options.

    >>> SFC().fit([[0], [1], [2], [10], [11], [12]]).n_clusters_
    2
    """

    def __init__(
        self,
        n_clusters: Any = None,
        *,
        metric: MetricLike = "euclidean",
        p: float | None = None,
        metric_params: dict[str, Any] | None = None,
        scale: Any = None,
        method: str = "robust",
        xi: float | None = None,
        delta: float | None = None,
        min_split_size: Count = 2,
        random_state: RandomState = 0,
        progress: bool | None = None,
    ) -> None:
        self.n_clusters, self.metric, self.p = n_clusters, metric, p
        self.metric_params, self.scale = metric_params, scale
        self.method, self.xi, self.delta, self.min_split_size = method, xi, delta, min_split_size
        self.random_state, self.progress = random_state, progress

    def _fit(self, X: Data, **options: Any) -> Any:
        result = sfc(X, **options)
        self.n_clusters_, self.structure_found_ = result.n_clusters, result.structure_found
        self.medoid_indices_ = result.medoids
        self.silhouette_, self.history_ = result.silhouette, result.history
        self._centers = medoid_rows(result, X)
        return result
