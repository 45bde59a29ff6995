"""scikit-learn estimators and scorers. Needs the extra `sklearn`.

The estimators adapt `kmeans`, `kmedoids`, `sfc` and `vote`, whose parameters they share, and keep
the function's result as `result_`.
"""

import warnings
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, Self

import numpy as np
from sklearn.base import (
    BaseEstimator,
    ClassNamePrefixFeaturesOutMixin,
    ClusterMixin,
    OneToOneFeatureMixin,
    TransformerMixin,
)
from sklearn.exceptions import ConvergenceWarning
from sklearn.pipeline import Pipeline
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted, validate_data

from . import indices
from ._input.arrays import as_weights, is_masked
from ._input.metrics import as_metric
from ._input.options import as_choice, as_count
from ._input.tables import as_table, is_frame
from ._space import Space
from ._types import Data, Floats, Integers, MetricLike, RandomState
from .clustering import kmeans, kmedoids
from .distances import pairwise_distances
from .splitmerge import sfc
from .voting import vote
from .voting.tally import INDICES

__all__ = ["SFC", "KMeans", "KMedoids", "VoteClustering", "make_scorer"]


class _Clusterer(ClassNamePrefixFeaturesOutMixin, TransformerMixin, ClusterMixin, BaseEstimator):  # type: ignore[misc]
    """What the four share. A subclass supplies `_fit`, which returns the result."""

    result_: Any
    _least_rows = 1

    def fit(self, X: Data, y: Any = None) -> Self:
        """Cluster `X`. `y` is ignored."""
        return self._keep(self._fit(self._validated(X, reset=True)))

    def predict(self, X: Data) -> Integers:
        """The cluster of each row."""
        check_is_fitted(self)
        labels: Integers = self.result_.predict(self._validated(X, reset=False))
        return labels

    def transform(self, X: Data) -> Floats:
        """The distance from each row to each cluster."""
        check_is_fitted(self)
        distances: Floats = self.result_.transform(self._validated(X, reset=False))
        return distances

    def _keep(self, result: Any) -> Self:
        self.result_, self.labels_ = result, result.labels
        self._n_features_out = result.n_clusters
        return self

    def _validated(self, X: Data, reset: bool) -> Data:
        metric = getattr(self, "metric", None)
        # scikit-learn would drop a mask, and cannot take mixed columns. Our checks name columns.
        if metric == "gower" or is_frame(X) or is_masked(X):
            X = X if is_frame(X) or isinstance(X, np.ndarray) else np.array(X, dtype=object)
            return validate_data(self, X, reset=reset, skip_check_array=True)
        return validate_data(
            self,
            X,
            reset=reset,
            dtype=[np.float64, np.float32],
            accept_sparse=metric != "precomputed",
            ensure_all_finite=False,
            ensure_min_samples=self._least_rows if reset else 1,
        )

    def __sklearn_tags__(self) -> Tags:
        tags, metric = super().__sklearn_tags__(), getattr(self, "metric", None)
        tags.input_tags.pairwise = metric == "precomputed"
        tags.input_tags.sparse = metric != "precomputed"
        tags.input_tags.allow_nan = metric == "gower"
        tags.transformer_tags.preserves_dtype = ["float64", "float32"]
        return tags


class _CenterClusterer(_Clusterer):
    """Those with weights, and a loss that sums a power of the distance to the nearest centre."""

    _power = 1

    def fit(self, X: Data, y: Any = None, sample_weight: Any = None) -> Self:
        """Cluster `X`. `y` is ignored."""
        X, options = self._validated(X, reset=True), self._options()
        options["sample_weight"] = _weights(sample_weight, X)
        try:
            self._keep(self._fit(X, **options))
        except ValueError:
            # Where the functions refuse, scikit-learn's estimators warn and go on.
            if (n_distinct := _count_distinct_below(X, options)) is None:
                raise
            message = f"X has {n_distinct} distinct rows, so only that many clusters were formed"
            warnings.warn(message, ConvergenceWarning, stacklevel=2)
            self._keep(self._fit(X, **options | {"n_clusters": n_distinct}))
        self.n_iter_ = self.result_.n_iter
        return self

    def score(self, X: Data, y: Any = None, sample_weight: Any = None) -> float:
        """Minus the loss of `X`."""
        check_is_fitted(self)
        nearest = self.result_.transform(self._validated(X, reset=False)).min(axis=1)
        weights = _weights(sample_weight, X)
        return -float(
            np.sum(nearest.astype(float) ** self._power * (1 if weights is None else weights))
        )


def _count_distinct_below(X: Data, options: dict[str, Any]) -> int | None:
    """The number of distinct rows, if only repeats make it less than `n_clusters`."""
    space = Space.of(X, as_metric(options.get("metric", "euclidean"), options.get("p")))
    wanted = as_count(options["n_clusters"], "n_clusters")
    if wanted > space.n_rows:
        return None
    found = (
        int(
            space.core.divide(
                np.arange(space.n_rows), wanted, "alternate", "k-medoids++", 0, 0
            ).max()
        )
        + 1
    )
    return found if found < wanted else None


def _weights(sample_weight: Any, X: Data) -> Floats | None:
    return (
        np.full(np.shape(X)[0], float(sample_weight))
        if isinstance(sample_weight, int | float)
        else as_weights(sample_weight)
    )


def _rows(X: Data, rows: Integers, metric: MetricLike) -> Any:
    """The medoids as the user gave them."""
    if metric == "precomputed":
        return None
    return np.asarray(X)[rows] if metric == "gower" else as_table(X).values[rows]


class KMeans(_CenterClusterer):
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


class KMedoids(_CenterClusterer):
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


class SFC(_Clusterer):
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


class VoteClustering(_Clusterer):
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


_INDICES: dict[str, Callable[..., float]] = {
    "silhouette": indices.silhouette_score,
    "davies_bouldin": indices.davies_bouldin_score,
    "dunn": indices.dunn_score,
    "calinski_harabasz": indices.calinski_harabasz_score,
}


@dataclass(frozen=True)
class _Scorer:
    index: str
    options: dict[str, Any] = field(default_factory=dict)

    def __call__(self, estimator: Any, X: Data, y: Any = None) -> float:
        while isinstance(estimator, Pipeline):
            X, estimator = estimator[:-1].transform(X) if len(estimator) > 1 else X, estimator[-1]
        labels = estimator.predict(X) if hasattr(estimator, "predict") else estimator.fit_predict(X)
        if not 1 < len(np.unique(labels)) < len(labels):
            return np.nan
        if isinstance(estimator, VoteClustering):
            X = estimator.result_.project(X)
        options = self.options
        if (
            self.index != "calinski_harabasz"
            and "metric" not in options
            and isinstance(estimator, _Clusterer)
        ):
            options = {
                name: getattr(estimator, name)
                for name in ("metric", "p")
                if hasattr(estimator, name)
            } | options
        score = _INDICES[self.index](X, labels, **options)
        return score if INDICES[self.index] else -score


def make_scorer(index: str = "silhouette", **options: Any) -> Callable[..., float]:
    """A `scoring=` for `GridSearchCV`, for which higher is better; Davies-Bouldin is negated.

    It scores the predicted labels in the space that was clustered: after a pipeline's earlier
    steps, and under our estimators' own metric. `options` go to the index. A candidate that puts
    all rows into one cluster scores NaN, which the search ranks last.

    >>> X = [[0], [1], [10], [11]]
    >>> make_scorer("dunn")(KMeans(2).fit(X), X)
    9.0
    """
    return _Scorer(as_choice(index, "index", _INDICES), options)
