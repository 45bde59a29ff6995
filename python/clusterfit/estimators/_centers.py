"""What `KMeans` and `KMedoids` share: weights, a loss, and too few distinct rows."""

from __future__ import annotations

from typing import Any, Self

import numpy as np
from sklearn.exceptions import ConvergenceWarning
from sklearn.utils.validation import check_is_fitted

from .. import _core as core
from .._data import read
from .._errors import TooFewDistinctError, warn
from .._input.arrays import as_array, as_weights
from .._input.containers import is_sparse
from .._input.options import as_seed
from .._types import Data, Floats, Integers
from ._base import Weighted, WithCenters, weighted_total, weights_of


class CenterClusterer(Weighted, WithCenters):
    def fit(self, X: Data, y: Any = None, sample_weight: Any = None) -> Self:
        """Cluster `X`, each row counting by its `sample_weight`. `y` is ignored."""
        X, options = self._validated(X, reset=True), self._options()
        options["sample_weight"] = weights = weights_of(sample_weight, X)
        if callable(options["init"]):
            random = np.random.RandomState(as_seed(options["random_state"]) % 2**32)
            options["init"] = options["init"](
                X if is_sparse(X) else as_array(X, "X"), options["n_clusters"], random_state=random
            )
        try:
            result = self._fit(X, **options)
        except TooFewDistinctError:
            # Where the functions refuse, scikit-learn's estimators warn and go on.
            rows = self._distinct_rows(X, as_weights(weights), options["n_clusters"])
            warn(
                f"X has {len(rows)} distinct rows, so only that many clusters were formed",
                ConvergenceWarning,
            )
            result = self._fit(X, **options | {"n_clusters": len(rows), "init": rows})
        self.n_iter_ = result.n_iter
        return self._keep(result)

    def score(self, X: Data, y: Any = None, sample_weight: Any = None) -> float:
        """Minus the loss of `X`."""
        check_is_fitted(self)
        X = self._validated(X, reset=False)
        return -float(weighted_total(self.result_._losses, X, sample_weight)[0])

    def _distinct_rows(self, X: Data, weights: Floats | None, most: int) -> Integers:
        """One of each set of equal rows that have weight."""
        data = read(X, self._metric(), weights=weights)
        rows = np.arange(data.n_rows) if weights is None else np.flatnonzero(weights)
        sets = core.divide(
            data.source,
            rows,
            min(most, len(rows)),
            method="alternate",
            init="k-medoids++",
            max_iter=0,
            seed=0,
        )
        return rows[np.unique(sets, return_index=True)[1]]
