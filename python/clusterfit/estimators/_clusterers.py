"""The four estimators."""

from typing import Any

import numpy as np
from sklearn.base import (
    OneToOneFeatureMixin,
)
from sklearn.utils.validation import check_is_fitted

from .._input.tables import as_table
from .._types import Data, Floats, Integers, MetricLike, RandomState
from ..clustering import kmeans, kmedoids
from ..distances import pairwise_distances
from ..splitmerge import sfc
from ..voting import vote
from ._base import CenterClusterer, Clusterer


def _rows(X: Data, rows: Integers, metric: MetricLike) -> Any:
    """The medoids as the user gave them."""
    if metric == "precomputed":
        return None
    return np.asarray(X)[rows] if metric == "gower" else as_table(X).values[rows]


class KMeans(CenterClusterer):
    """`clusterfit.kmeans`, with `labels_`, `cluster_centers_`, `inertia_` and `n_iter_`.

    scikit-learn's `verbose`, `copy_x` and `algorithm` are accepted, and change nothing.

    >>> KMeans(2).fit([[0], [1], [10], [11]]).inertia_
    1.0
    """

    _power = 2

    def __init__(
        self,
        n_clusters: int = 8,
        *,
        init: Any = "k-means++",
        n_init: Any = "auto",
        max_iter: int = 300,
        tol: float = 0.0,
        random_state: RandomState = 0,
        verbose: int = 0,
        copy_x: bool = True,
        algorithm: str = "lloyd",
    ) -> None:
        self.n_clusters, self.init, self.n_init = n_clusters, init, n_init
        self.max_iter, self.tol, self.random_state = max_iter, tol, random_state
        self.verbose, self.copy_x, self.algorithm = verbose, copy_x, algorithm

    def _options(self) -> dict[str, Any]:
        names = ("n_clusters", "init", "n_init", "max_iter", "tol", "random_state")
        return {name: getattr(self, name) for name in names}

    def _fit(self, X: Data, **options: Any) -> Any:
        result = kmeans(X, **options)
        self.cluster_centers_, self.inertia_ = result.centers, result.inertia
        return result


class KMedoids(CenterClusterer):
    """`clusterfit.kmedoids`, with `labels_`, `medoid_indices_`, `cluster_centers_` and `inertia_`.

    It takes the calls of scikit-learn-extra's `KMedoids`: `method="pam"` runs FasterPAM,
    `init="heuristic"` is `"central"`, and an array of centres starts from the rows nearest them.

    >>> KMedoids(2, method="pam").fit([[0], [1], [2], [10], [11], [12]]).medoid_indices_
    array([1, 4])
    """

    def __init__(
        self,
        n_clusters: int = 8,
        metric: MetricLike = "euclidean",
        method: str = "auto",
        init: Any = "k-medoids++",
        max_iter: int = 300,
        random_state: RandomState = 0,
        *,
        n_init: Any = "auto",
        p: float | None = None,
    ) -> None:
        self.n_clusters, self.metric, self.method, self.init = n_clusters, metric, method, init
        self.max_iter, self.random_state, self.n_init, self.p = max_iter, random_state, n_init, p

    def _options(self) -> dict[str, Any]:
        options: dict[str, Any] = self.get_params(deep=False)
        for name, theirs, ours in (
            ("method", "pam", "fasterpam"),
            ("init", "heuristic", "central"),
        ):
            if isinstance(options[name], str) and options[name] == theirs:
                options[name] = ours
        return options

    def _fit(self, X: Data, **options: Any) -> Any:
        if np.ndim(self.init) == 2:
            rows = pairwise_distances(self.init, X, self.metric, p=self.p).argmin(axis=1)
            options |= {"init": rows, "n_clusters": len(rows)}
        result = kmedoids(X, **options)
        self.medoid_indices_, self.inertia_ = result.medoids, result.loss
        self.cluster_centers_ = _rows(X, result.medoids, self.metric)
        return result


class SFC(Clusterer):
    """`clusterfit.sfc`, with `labels_`, `n_clusters_`, `medoid_indices_`, `cluster_centers_`,
    `silhouette_` and `history_`. `transform` gives mean distances to the clusters' members.

    >>> SFC().fit([[0], [1], [2], [10], [11], [12]]).n_clusters_
    2
    """

    def __init__(
        self,
        *,
        metric: MetricLike = "euclidean",
        p: float | None = None,
        method: str = "robust",
        xi: float | None = None,
        delta: float | None = None,
        min_split_size: int = 2,
        random_state: RandomState = 0,
    ) -> None:
        self.metric, self.p, self.method, self.xi, self.delta = metric, p, method, xi, delta
        self.min_split_size, self.random_state = min_split_size, random_state

    def _fit(self, X: Data) -> Any:
        result = sfc(X, **self.get_params(deep=False))
        self.n_clusters_, self.medoid_indices_ = result.n_clusters, result.medoids
        self.silhouette_, self.history_ = result.silhouette, result.history
        self.cluster_centers_ = _rows(X, result.medoids, self.metric)
        return result


class VoteClustering(Clusterer):
    """`clusterfit.vote`, with `labels_`, `n_clusters_`, `features_`, `table_` and
    `structure_found_`. `transform` selects and scales the winner's columns.

    >>> X = np.random.default_rng(0).normal(size=(200, 3))
    >>> X[:100, :2] += 8
    >>> VoteClustering().fit(X).features_
    (0, 1)
    """

    _least_rows = 3

    def __init__(
        self,
        n_clusters: Any = (2, 3, 4, 5, 6, 7, 8, 9, 10),
        *,
        method: str = "robust",
        min_features: int = 2,
        max_features: int | None = None,
        subsets: Any = None,
        scale: str | None = "standard",
        algorithm: str = "kmeans",
        metric: MetricLike = "euclidean",
        p: float | None = None,
        n_init: Any = "auto",
        indices: Any = ("davies_bouldin", "dunn", "silhouette"),
        points: Any = (30, 15, 10, 5),
        random_state: RandomState = 0,
        progress: bool | None = None,
    ) -> None:
        self.n_clusters, self.method, self.subsets = n_clusters, method, subsets
        self.min_features, self.max_features, self.scale = min_features, max_features, scale
        self.algorithm, self.metric, self.p, self.n_init = algorithm, metric, p, n_init
        self.indices, self.points = indices, points
        self.random_state, self.progress = random_state, progress

    def _fit(self, X: Data) -> Any:
        if isinstance(self.n_clusters, int) and self.n_clusters == 1:
            # scikit-learn's tools take one cluster for granted. It leaves nothing to vote on.
            self.n_clusters_, self.table_, self.structure_found_ = 1, {}, None
            self._columns = list(range(self.n_features_in_))
            self.features_ = tuple(getattr(self, "feature_names_in_", self._columns))
            return kmeans(X, 1)
        result = vote(X, **self.get_params(deep=False))
        self.n_clusters_, self.table_, self.structure_found_ = (
            result.n_clusters,
            result.table,
            result.structure_found,
        )
        self.features_, self._columns = result.features, result.columns
        return result

    def transform(self, X: Data) -> Floats:
        """The winner's columns, scaled as they were for the vote."""
        check_is_fitted(self)
        X = self._validated(X, reset=False)
        values: Floats = self.result_.project(X) if self.n_clusters_ > 1 else as_table(X).values
        return values

    def get_feature_names_out(self, input_features: Any = None) -> Any:
        """The names of the winner's columns."""
        check_is_fitted(self)
        return OneToOneFeatureMixin.get_feature_names_out(self, input_features)[self._columns]
