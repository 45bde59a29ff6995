"""What scikit-learn expects of every clusterer."""

from __future__ import annotations

import functools
import inspect
import numbers
from collections.abc import Callable
from typing import Any, Self

import numpy as np
from sklearn.base import (
    BaseEstimator,
    ClassNamePrefixFeaturesOutMixin,
    ClusterMixin,
    TransformerMixin,
)
from sklearn.utils import Tags, check_random_state
from sklearn.utils.validation import check_is_fitted, validate_data

from .._blocks.route import open_rows
from .._blocks.sample import take
from .._blocks.totals import total
from .._data import EUCLIDEAN, Kind, Metric, as_metric, kind_of
from .._data.kinds import METRICS
from .._input.arrays import as_array, as_weights
from .._input.containers import (
    check_readable,
    has_names,
    is_frame,
    is_lazy,
    is_lazy_frame,
    is_masked,
    is_on_disk,
    is_sparse,
    library_of,
    unwrapped,
)
from .._input.frames import tidied
from .._input.lazy import loaded
from .._input.objects import is_table
from .._input.tables import as_cells, check_shape
from .._input.vectors import as_vectors
from .._types import Data, Floats, Integers
from ._pickling import restored_attributes, saved_state


class Adapter(BaseEstimator):  # type: ignore[misc]
    """Keeps a result. A subclass supplies `_fit(X, **options)`, which returns the result."""

    result_: Any
    _least_rows = 1
    #: The labels of a fitted pandas frame's columns, if scikit-learn goes by their positions.
    _column_labels: list[Any] | None = None

    def fit(self, X: Data, y: Any = None) -> Self:
        """Cluster `X`. `y` is ignored."""
        return self._keep(self._fit(self._validated(X, reset=True), **self._options()))

    def predict(self, X: Data) -> Integers:
        """The cluster of each row."""
        check_is_fitted(self)
        labels: Integers = self.result_.predict(self._validated(X, reset=False))
        return labels

    def _options(self) -> dict[str, Any]:
        """The arguments for the function."""
        kind: type = type(self)
        options = {name: getattr(self, name, default) for name, default in _parameters(kind)}
        if options.get("random_state", 0) is None:
            # NumPy's global generator, which `np.random.seed` sets.
            options["random_state"] = check_random_state(None)
        return options | (options.pop("metric_params", None) or {})

    def _keep(self, result: Any) -> Self:
        self.result_, self.labels_ = result, result.labels
        self._n_features_out = result.n_clusters
        return self

    def _metric(self) -> Metric:
        options = getattr(self, "metric_params", None) or {}
        return as_metric(
            getattr(self, "metric", "euclidean"), **{"p": getattr(self, "p", None), **options}
        )

    def _kind(self) -> type[Kind]:
        """Also for an invalid metric, since scikit-learn asks for tags before `fit` checks it."""
        metric = getattr(self, "metric", None)
        return kind_of(
            None, METRICS.get(metric, EUCLIDEAN) if isinstance(metric, str) else EUCLIDEAN
        )

    def _validated(self, X: Data, reset: bool) -> Data:
        kind = self._kind()
        if reset:
            self._column_labels = None
        has_function = callable(getattr(self, "metric", None))
        if is_lazy_frame(X):
            # Its columns are those of the empty pandas frame that Dask describes it by.
            if X.ndim == 2:
                validate_data(self, X._meta, reset=reset, skip_check_array=True)
            return X
        if has_function and not (is_table(X) or is_frame(X)):
            return X
        check_readable(X, "X")
        if not has_function and (vectors := as_vectors(X)) is not None:
            X = vectors
        # scikit-learn would convert these whole and without their masks, and a sparse matrix
        # without checking it.
        if is_sparse(X) or is_on_disk(X) or (has_function and not is_frame(X)):
            return validate_data(self, X, reset=reset, skip_check_array=True)
        # It cannot take mixed columns either, and our own checks name the column at fault.
        if is_frame(X):
            X = validate_data(self, tidied(X), reset=reset, skip_check_array=True)
            return self._by_position(X, reset)
        is_mixed = kind.has_columns and not kind.is_numeric
        if not has_names(X):
            X = as_cells(X) if is_mixed else as_array(X, "X")
        if is_mixed or is_masked(X) or has_names(X):
            if X.ndim != 2 and not has_names(X):
                check_shape(X.shape, "X", 1 if reset else self.n_features_in_)
            return validate_data(self, X, reset=reset, skip_check_array=True)
        return validate_data(
            self,
            X,
            reset=reset,
            dtype=[np.float64, np.float32, np.float16],
            ensure_all_finite=False,
            ensure_min_samples=self._least_rows if reset else 0,
        )

    def _by_position(self, X: Data, reset: bool) -> Data:
        """To scikit-learn only text is a column's name, whereas results match any label."""
        if hasattr(self, "feature_names_in_") or library_of(X) != "pandas":
            return X
        if reset:
            self._column_labels = list(X.columns)
        return (
            X if reset or self._column_labels is None else X.set_axis(self._column_labels, axis=1)
        )

    def __getstate__(self) -> dict[str, Any]:
        return saved_state(super().__getstate__())

    def __setstate__(self, state: dict[str, Any]) -> None:
        super().__setstate__(restored_attributes(type(self), state))

    def __sklearn_tags__(self) -> Tags:
        tags, kind = super().__sklearn_tags__(), self._kind()
        tags.input_tags.pairwise = not kind.has_columns
        tags.input_tags.sparse = kind.has_columns
        tags.input_tags.allow_nan = kind.has_columns and not kind.is_numeric
        return tags


@functools.cache
def _parameters(estimator: type) -> tuple[tuple[str, Any], ...]:
    """The names and defaults of our own class, since a subclass may have fewer or more.

    `get_params` would inspect the class in every fit, which takes longer than a small fit does.
    """
    ours = next(cls for cls in estimator.__mro__ if cls.__module__.startswith("clusterfit."))
    return tuple((each.name, each.default) for each in inspect.signature(ours).parameters.values())


class Clusterer(ClassNamePrefixFeaturesOutMixin, TransformerMixin, ClusterMixin, Adapter):  # type: ignore[misc]
    """Those that also transform rows into their distances from the clusters."""

    def transform(self, X: Data) -> Floats:
        """The distance from each row to each cluster."""
        check_is_fitted(self)
        distances: Floats = self.result_.transform(self._validated(X, reset=False))
        return distances

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.transformer_tags.preserves_dtype = ["float64", "float32"]
        return tags


class Weighted(Clusterer):
    """Those that take weights."""

    def fit(self, X: Data, y: Any = None, sample_weight: Any = None) -> Self:
        """Cluster `X`, each row counting by its `sample_weight`. `y` is ignored."""
        X = self._validated(X, reset=True)
        return self._keep(
            self._fit(X, sample_weight=weights_of(sample_weight, X), **self._options())
        )

    def fit_predict(self, X: Data, y: Any = None, sample_weight: Any = None) -> Integers:
        """`fit`, and then `labels_`."""
        labels: Integers = self.fit(X, y, sample_weight).labels_
        return labels

    def fit_transform(self, X: Data, y: Any = None, sample_weight: Any = None) -> Floats:
        """`fit`, and then `transform`."""
        return self.fit(X, y, sample_weight).transform(X)


class WithCenters(Clusterer):
    """Those whose clusters have centres, which `_fit` puts into `_centers`."""

    _centers: Any

    @property
    def cluster_centers_(self) -> Any:
        """Clusters by columns, read-only. Precomputed distances give None."""
        if "_centers" not in vars(self):
            raise AttributeError(f"this {type(self).__name__} has no cluster_centers_ before fit")
        if not isinstance(self._centers, np.ndarray):
            return self._centers
        view = self._centers.view()
        view.flags.writeable = False
        return view

    @cluster_centers_.setter
    def cluster_centers_(self, centers: Any) -> None:
        self._move_centers(centers)

    def _move_centers(self, centers: Any) -> None:
        raise AttributeError(
            "medoids are rows of the fitted data, so cluster_centers_ cannot be set"
        )


def medoid_rows(result: Any, X: Data) -> Any:
    """As the user gave them. Of data that was too large to load, only those rows are read."""
    rows = result.medoids
    if result.sampled_rows is not None:
        X, rows = take(open_rows(unwrapped(X)), rows).X, np.arange(len(rows))
    return result._reference.kind.originals(loaded(X) if is_lazy_frame(X) else X, rows)


def weighted_total(of_rows: Callable[[Data], Floats], X: Data, sample_weight: Any) -> Floats:
    """As `total`. To scikit-learn, one number is the weight of each row."""
    if isinstance(sample_weight, numbers.Real):
        return total(X, of_rows) * float(sample_weight)
    return total(X, of_rows, sample_weight)


def weights_of(sample_weight: Any, X: Data) -> Floats | None:
    if sample_weight is None:
        return None
    if is_lazy(sample_weight) or is_lazy_frame(sample_weight):
        lazy: Floats = sample_weight
        return lazy
    n_rows = X.shape[0] if hasattr(X, "shape") and not is_lazy_frame(X) else len(X)
    weights = as_weights(
        np.full(n_rows, sample_weight) if isinstance(sample_weight, numbers.Real) else sample_weight
    )
    if weights is not None and len(weights) != n_rows:
        raise ValueError(f"got {len(weights)} sample weights for {n_rows} rows")
    return weights
