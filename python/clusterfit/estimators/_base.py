"""What scikit-learn expects of every clusterer."""

import warnings
from typing import Any, Self

import numpy as np
from sklearn.base import (
    BaseEstimator,
    ClassNamePrefixFeaturesOutMixin,
    ClusterMixin,
    TransformerMixin,
)
from sklearn.exceptions import ConvergenceWarning
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted, validate_data

from .._input.arrays import as_weights, is_masked
from .._input.metrics import as_metric
from .._input.options import as_count
from .._input.tables import is_frame
from .._space import Space
from .._types import Data, Floats, Integers


class Clusterer(ClassNamePrefixFeaturesOutMixin, TransformerMixin, ClusterMixin, BaseEstimator):  # type: ignore[misc]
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


class CenterClusterer(Clusterer):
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
