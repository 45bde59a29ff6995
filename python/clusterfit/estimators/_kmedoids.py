"""The estimator for `kmedoids`."""

from __future__ import annotations

from typing import Any

import numpy as np
from sklearn.exceptions import ConvergenceWarning

from .._cluster.kmedoids import kmedoids
from .._data import kind_of
from .._errors import warn
from .._types import Count, Data, MetricLike, RandomState
from ._base import medoid_rows
from ._centers import CenterClusterer


class KMedoids(CenterClusterer):
    """`clusterfit.kmedoids`, with `labels_`, `medoid_indices_`, `cluster_centers_` and `inertia_`.

    It takes the calls of scikit-learn-extra's `KMedoids`: `method="pam"` runs FasterPAM,
    `init="heuristic"` is `"central"`, and an array of centres starts from the rows nearest them.
    `metric_params` holds the metric's options.

    >>> KMedoids(2, method="pam").fit([[0], [1], [2], [10], [11], [12]]).medoid_indices_
    array([1, 4])
    """

    def __init__(
        self,
        n_clusters: Count = 8,
        metric: MetricLike = "euclidean",
        method: str = "auto",
        init: Any = "k-medoids++",
        max_iter: Count = 300,
        random_state: RandomState = 0,
        *,
        n_init: Any = "auto",
        p: float | None = None,
        metric_params: dict[str, Any] | None = None,
    ) -> None:
        self.n_clusters, self.metric, self.method, self.init = n_clusters, metric, method, init
        self.max_iter, self.random_state, self.n_init, self.p = max_iter, random_state, n_init, p
        self.metric_params = metric_params

    def _options(self) -> dict[str, Any]:
        options = super()._options()
        for name, theirs, ours in (
            ("method", "pam", "fasterpam"),
            ("init", "heuristic", "central"),
        ):
            if isinstance(options[name], str) and options[name] == theirs:
                options[name] = ours
        return options

    def _fit(self, X: Data, **options: Any) -> Any:
        if np.ndim(options["init"]) == 2:
            rows = (
                kind_of(X, self._metric())
                .pairwise(options["init"], X, self._metric())
                .argmin(axis=1)
            )
            options |= {"init": rows, "n_clusters": len(rows)}
        result = kmedoids(X, **options)
        if not result.converged and options["max_iter"] > 0:
            message = (
                f"max_iter={options['max_iter']} stopped the search; raise it for a better fit"
            )
            warn(message, ConvergenceWarning)
        self.medoid_indices_, self.inertia_ = result.medoids, result.loss
        self._centers = medoid_rows(result, X)
        return result
