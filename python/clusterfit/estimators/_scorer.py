"""Validity indices as scorers."""

from __future__ import annotations

import functools
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
from sklearn.base import clone
from sklearn.frozen import FrozenEstimator
from sklearn.pipeline import Pipeline
from sklearn.utils import get_tags

from .. import _core as core
from .._data import as_metric, kind_of_arrays
from .._data.kinds import OPTIONS
from .._indices.registry import INDICES
from .._indices.scores import score
from .._indices.silhouette import silhouette_score
from .._input.arrays import flat
from .._input.labels import as_labels
from .._input.options import as_choice
from .._input.tables import as_table
from .._types import Data
from ._sfc import SFC
from ._vote import VoteClustering


@dataclass(frozen=True)
class Scorer:
    index: str
    options: dict[str, Any]

    def __call__(self, estimator: Any, X: Data, y: Any = None, sample_weight: Any = None) -> float:
        estimator, X = _last_step(estimator, X)
        options = self.options if "metric" in self.options else _metric_of(estimator) | self.options
        if sample_weight is not None:
            options = options | {"sample_weight": sample_weight}
        if not kind_of_arrays(as_metric(options["metric"])).has_columns and not _is_hollow(X):
            raise ValueError(
                "an index needs the distances among the scored rows, which a test fold of a "
                "precomputed matrix lacks; use the default scoring, or test on the training rows"
            )
        # A copy, because fitting would replace what the estimator has learnt.
        labels = (
            estimator.predict(X)
            if hasattr(estimator, "predict")
            else clone(estimator).fit_predict(X)
        )
        given = as_labels(labels, options.get("ignore_label"))
        counted = given.codes if given.left_out is None else given.codes[~given.left_out]
        if not 1 < len(np.unique(counted)) < len(counted):
            return np.nan
        if isinstance(estimator, VoteClustering) and estimator.result_.columns:
            X = estimator.result_.project(X)
        elif isinstance(estimator, SFC) and estimator.scale is not None:
            _, X = estimator.result_._scaled(estimator._validated(X, reset=False))
        found = _score(self.index, X, labels, **options)
        return found if INDICES[self.index]["higher_is_better"] else -found

    def _accept_sample_weight(self) -> bool:
        """A search asks each of its scorers this before it passes on the weights of its `fit`."""
        return True

    def __reduce__(self) -> tuple[Any, ...]:
        return functools.partial(make_scorer, **self.options), (self.index,)


def make_scorer(index: str = "silhouette", **options: Any) -> Callable[..., float]:
    """A `scoring=` for `GridSearchCV`, for which higher is better; Davies-Bouldin is negated.

    It scores the predicted labels in the space that was clustered: after a pipeline's earlier
    steps, and under the estimator's own metric. A candidate with one cluster scores NaN, which
    the search ranks last. The `sample_weight` of the search's `fit` counts in the score.

    Parameters
    ----------
    index
        The name of an index, such as "silhouette" or "dunn". `help(score_labelings)` lists them.
    **options
        Arguments for that index's function, such as `ignore_label` or another `metric`.

    Examples
    --------
    >>> from clusterfit.estimators import KMeans
    >>> X = [[0], [1], [10], [11]]
    >>> make_scorer("dunn")(KMeans(2).fit(X), X)
    9.0
    """
    return Scorer(as_choice(index, "index", INDICES), options)


def _score(index: str, X: Data, labels: Any, **options: Any) -> float:
    if index == "silhouette":
        # It alone has options of its own.
        return silhouette_score(X, labels, **options)
    ignore_label, weights = options.pop("ignore_label", None), options.pop("sample_weight", None)
    return score(index, X, labels, as_metric(**options), ignore_label, weights)


def _last_step(estimator: Any, X: Data) -> tuple[Any, Data]:
    """The clusterer inside searches, pipelines and frozen models, and the data as it gets it."""
    if isinstance(estimator, FrozenEstimator):
        return _last_step(estimator.estimator, X)
    if hasattr(estimator, "best_estimator_"):
        return _last_step(estimator.best_estimator_, X)
    if isinstance(estimator, Pipeline):
        return _last_step(estimator[-1], estimator[:-1].transform(X) if len(estimator) > 1 else X)
    return estimator, X


def _metric_of(estimator: Any) -> dict[str, Any]:
    """As arguments of an index, from the parameters that scikit-learn's clusterers have for it."""
    metric = getattr(estimator, "metric", None)
    if (
        metric is None
        and hasattr(estimator, "__sklearn_tags__")
        and get_tags(estimator).input_tags.pairwise
    ):
        raise ValueError(
            f"{type(estimator).__name__} takes similarities, and an index needs distances"
        )
    options = {"metric": metric or "euclidean", **(getattr(estimator, "metric_params", None) or {})}
    # Some have a `p` whatever their metric, and use it only if the metric does.
    if getattr(estimator, "p", None) is not None and (
        callable(metric) or "p" in OPTIONS.get(options["metric"], ())
    ):
        options["p"] = estimator.p
    return options


def _is_hollow(X: Data) -> bool:
    """Whether a matrix is square, with no more than rounding on its diagonal."""
    matrix = as_table(X).values
    square = matrix.shape[0] == matrix.shape[1]
    return square and bool(np.abs(matrix.diagonal()).max() <= core.matrix_rounding(flat(matrix)))
