"""Validity indices as scorers."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from sklearn.pipeline import Pipeline

from .. import indices
from .._input.options import as_choice
from .._types import Data
from ..voting.tally import INDICES
from ._base import Clusterer
from ._clusterers import VoteClustering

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
        if getattr(estimator, "metric", None) == "precomputed" and np.diagonal(X).any():
            raise ValueError(
                "an index needs the distances among the scored rows, which a test fold of a "
                "precomputed matrix lacks; use the default scoring, or test on the training rows"
            )
        labels = estimator.predict(X) if hasattr(estimator, "predict") else estimator.fit_predict(X)
        if not 1 < len(np.unique(labels)) < len(labels):
            return np.nan
        if isinstance(estimator, VoteClustering):
            X = estimator.result_.project(X)
        options = self.options
        if (
            self.index != "calinski_harabasz"
            and "metric" not in options
            and isinstance(estimator, Clusterer)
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

    >>> from clusterfit.estimators import KMeans
    >>> X = [[0], [1], [10], [11]]
    >>> make_scorer("dunn")(KMeans(2).fit(X), X)
    9.0
    """
    return _Scorer(as_choice(index, "index", _INDICES), options)
