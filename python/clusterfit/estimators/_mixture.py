"""The estimator for `mixture`."""

from __future__ import annotations

from typing import Any, Self

import numpy as np
from sklearn.base import DensityMixin
from sklearn.exceptions import ConvergenceWarning
from sklearn.utils import Tags, check_random_state
from sklearn.utils.validation import check_is_fitted

from .._cluster.gaussians import covariance_shape
from .._cluster.mixture import COVARIANCES, MixtureResult, fit_mixture
from .._errors import TooFewDistinctError, warn
from .._input.arrays import as_floats, flat
from .._input.containers import is_sparse
from .._input.options import as_choice, as_count, as_flag, as_number, as_seed
from .._input.tables import as_table
from .._types import Count, Data, Floats, Integers, RandomState
from ._base import Adapter, weighted_total, weights_of

_STARTS = {
    "kmeans": "kmeans",
    "k-means++": "k-means++",
    "random": "random",
    "random_from_data": "random",
}


class GaussianMixture(DensityMixin, Adapter):  # type: ignore[misc]
    """`clusterfit.mixture`, with the parameters, methods and attributes of scikit-learn's class.

    It also takes `covariance_type="auto"` and `sample_weight`, and has `labels_`. By default,
    `reg_covar` follows each column's unit; a number is added to the variances as it is. `n_init`,
    `tol` and `max_iter` have the defaults of `clusterfit.mixture`. `init_params="random"` starts
    from random rows. `verbose` and `verbose_interval` change nothing. The fitted parameters are
    read-only.

    >>> GaussianMixture(2).fit([[0], [1], [2], [10], [11], [12]]).weights_.tolist()
    [0.5, 0.5]
    """

    result_: MixtureResult

    def __init__(
        self,
        n_components: Count = 1,
        *,
        covariance_type: str = "full",
        tol: float = 1e-4,
        reg_covar: float | str = "auto",
        max_iter: Count = 300,
        n_init: Count | str = "auto",
        init_params: str = "kmeans",
        weights_init: Any = None,
        means_init: Any = None,
        precisions_init: Any = None,
        random_state: RandomState = 0,
        warm_start: bool = False,
        verbose: int = 0,
        verbose_interval: int = 10,
    ) -> None:
        self.n_components, self.covariance_type = n_components, covariance_type
        self.tol, self.reg_covar, self.max_iter, self.n_init = tol, reg_covar, max_iter, n_init
        self.init_params, self.weights_init = init_params, weights_init
        self.means_init, self.precisions_init = means_init, precisions_init
        self.random_state, self.warm_start = random_state, warm_start
        self.verbose, self.verbose_interval = verbose, verbose_interval

    def fit(self, X: Data, y: Any = None, sample_weight: Any = None) -> Self:
        """Fit the mixture to `X`, each row counting by its `sample_weight`. `y` is ignored."""
        is_warm = as_flag(self.warm_start, "warm_start") and hasattr(self, "result_")
        X, count = (
            self._validated(X, reset=not is_warm),
            as_count(self.n_components, "n_components"),
        )
        weights = weights_of(sample_weight, X)
        options: dict[str, Any] = {
            "sample_weight": weights,
            "n_init": self.n_init,
            "max_iter": self.max_iter,
            "tol": self.tol,
            "regularization": self._regularization(),
            "random_state": self._seed(),
            **(self._warm_start(count) if is_warm else self._start(count)),
        }
        try:
            result = fit_mixture(X, count, **options)
        except TooFewDistinctError:
            # Where the function refuses, scikit-learn's estimators warn and go on.
            values = as_table(X).values
            rows = np.unique(values if weights is None else values[weights > 0], axis=0)[:count]
            message = f"X has {len(rows)} distinct rows, so only that many components were formed"
            warn(message, ConvergenceWarning)
            start: dict[str, Any] = {"init": rows, "first_weights": None, "first_covariances": None}
            result = fit_mixture(X, len(rows), **options | start)
        if self.max_iter > 0 and not result.converged:
            warn("the best run did not converge; raise max_iter or tol", ConvergenceWarning)
        self.converged_, self.n_iter_ = result.converged, result.n_iter
        self.lower_bound_ = result.mean_log_likelihood
        return self._keep(result)

    def fit_predict(self, X: Data, y: Any = None, sample_weight: Any = None) -> Integers:
        """`fit`, and then `labels_`."""
        labels: Integers = self.fit(X, y, sample_weight).labels_
        return labels

    def predict_proba(self, X: Data) -> Floats:
        """Rows by components: the probability that the row is from the component."""
        return self._fitted.predict_proba(self._validated(X, reset=False))

    def score_samples(self, X: Data) -> Floats:
        """The logarithm of the mixture's density at each row."""
        return self._fitted.score_samples(self._validated(X, reset=False))

    def score(self, X: Data, y: Any = None, sample_weight: Any = None) -> float:
        """The weighted mean of `score_samples`."""
        likelihood, mass = self._log_likelihood(X, sample_weight)
        return likelihood / mass

    def bic(self, X: Data) -> float:
        """The Bayesian information criterion on `X`. Lower is better."""
        likelihood, n_rows = self._log_likelihood(X)
        return float(self._count_parameters() * np.log(n_rows) - 2 * likelihood)

    def aic(self, X: Data) -> float:
        """Akaike's information criterion on `X`. Lower is better."""
        return 2 * self._count_parameters() - 2 * self._log_likelihood(X)[0]

    def _log_likelihood(self, X: Data, sample_weight: Any = None) -> tuple[float, float]:
        """That of all rows, and their weight."""
        of_rows, X = self._fitted.score_samples, self._validated(X, reset=False)
        likelihood, mass = weighted_total(of_rows, X, sample_weight).tolist()
        if not mass:
            raise ValueError("X has no row with a weight above zero")
        return likelihood, mass

    def sample(self, n_samples: Count = 1) -> tuple[Floats, Integers]:
        """Random rows from the mixture, in the order of their components, and those components."""
        fit, random = self._fitted, np.random.default_rng(self._seed())
        sizes = random.multinomial(as_count(n_samples, "n_samples"), fit.weights)
        labels = np.repeat(np.arange(fit.n_clusters), sizes)
        rows = random.standard_normal((len(labels), fit.means.shape[1]))
        if _is_matrix(fit.covariance):
            factors = np.linalg.cholesky(fit.covariances)
            factors = np.broadcast_to(factors, (fit.n_clusters, *factors.shape[-2:]))
            for part, factor in zip(np.split(rows, sizes.cumsum()[:-1]), factors, strict=True):
                part[:] = part @ factor.T
        else:
            rows *= np.sqrt(fit.covariances).reshape(fit.n_clusters, -1)[labels]
        return rows + fit.means[labels], labels

    @property
    def weights_(self) -> Floats:
        """The share of the rows in each component."""
        return self._fitted.weights

    @property
    def means_(self) -> Floats:
        """Components by columns."""
        return self._fitted.means

    @property
    def covariances_(self) -> Floats:
        """Their shape depends on the covariance type; see `clusterfit.MixtureResult`."""
        return self._fitted.covariances

    @property
    def precisions_(self) -> Floats:
        """The inverse of each covariance."""
        return _inverse(self.covariances_, self._fitted.covariance)

    @property
    def precisions_cholesky_(self) -> Floats:
        """The upper triangular factor of each precision."""
        return _inverse_factor(self.covariances_, self._fitted.covariance)

    @property
    def _fitted(self) -> MixtureResult:
        check_is_fitted(self)
        return self.result_

    def _validated(self, X: Data, reset: bool) -> Data:
        if is_sparse(X):
            raise TypeError("as in scikit-learn, sparse input is not supported; use X.toarray()")
        return super()._validated(X, reset)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = False
        return tags

    def _count_parameters(self) -> int:
        return self._fitted._gaussians.ready.n_parameters()

    def _seed(self) -> int:
        # None stands for NumPy's global generator, which `np.random.seed` sets.
        return as_seed(check_random_state(None) if self.random_state is None else self.random_state)

    def _regularization(self) -> float | None:
        if isinstance(self.reg_covar, str) and self.reg_covar == "auto":
            return None
        return as_number(self.reg_covar, "reg_covar", 0, np.finfo(float).max)

    def _start(self, count: int) -> dict[str, Any]:
        covariance = as_choice(self.covariance_type, "covariance_type", COVARIANCES)
        name = _STARTS[as_choice(self.init_params, "init_params", _STARTS)]
        start: dict[str, Any] = {"covariance": covariance, "init": name}
        if self.means_init is not None:
            start["init"] = _shaped(self.means_init, "means_init", (count, self.n_features_in_))
        if self.weights_init is not None:
            start["first_weights"] = weights = _shaped(self.weights_init, "weights_init", (count,))
            if weights.min() < 0 or not np.isclose(weights.sum(), 1):
                raise ValueError("weights_init must not be negative, and must sum to 1")
        if self.precisions_init is not None:
            if covariance == "auto":
                raise ValueError('precisions_init needs a covariance_type other than "auto"')
            shape = covariance_shape(covariance, count, self.n_features_in_)
            precisions = _shaped(self.precisions_init, "precisions_init", shape)
            try:
                start["first_covariances"] = flat(_inverse(precisions, covariance))
            except np.linalg.LinAlgError:
                raise ValueError("precisions_init must be positive definite") from None
        return start

    def _warm_start(self, count: int) -> dict[str, Any]:
        last = self.result_
        if count != last.n_clusters or self.covariance_type not in ("auto", last.covariance):
            raise ValueError(
                f"warm_start goes on from {last.n_clusters} components with the covariance "
                f"{last.covariance!r}; to change either, set it to False"
            )
        return {
            "covariance": last.covariance,
            "init": last.means,
            "first_weights": last.weights,
            "first_covariances": flat(last.covariances),
        }


def _is_matrix(covariance: str) -> bool:
    return covariance in ("full", "tied")


def _inverse_factor(matrices: Floats, covariance: str) -> Floats:
    """The upper triangle `U` for which `U @ U.T` is the inverse of each matrix."""
    if _is_matrix(covariance):
        return np.triu(np.linalg.inv(np.linalg.cholesky(matrices)).swapaxes(-1, -2))
    if matrices.min() <= 0:
        raise np.linalg.LinAlgError("a variance is not positive")
    return 1 / np.sqrt(matrices)


def _inverse(matrices: Floats, covariance: str) -> Floats:
    factors = _inverse_factor(matrices, covariance)
    return factors @ factors.swapaxes(-1, -2) if _is_matrix(covariance) else factors**2


def _shaped(value: Any, name: str, shape: tuple[int, ...]) -> Floats:
    array = as_floats(value, name).astype(np.float64)
    if array.shape != shape:
        raise ValueError(f"{name} must have the shape {shape}, got {array.shape}")
    if not np.isfinite(array).all():
        raise ValueError(f"{name} must be finite")
    return array
