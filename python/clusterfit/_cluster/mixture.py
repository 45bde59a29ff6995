"""Gaussian mixtures."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any, Literal, TypeVar

import numpy as np
from numpy.typing import ArrayLike

from .. import _core as core
from .._blocks import takes_blocks
from .._data import EUCLIDEAN, Dataset, Kind
from .._data.numeric import Numeric
from .._errors import CellError
from .._input.arrays import as_row_numbers, as_weights, check_fits, flat
from .._input.blocks import columns_in_blocks, in_blocks
from .._input.containers import count_rows, has_names
from .._input.labels import as_labels
from .._input.options import as_choice, as_count, as_number, as_runs, as_seed
from .._input.tables import as_table, check_finite
from .._novelty import Novelty, Predictor, keep_members
from .._results import saved_as
from .._types import Count, Data, Floats, Integers, RandomState
from .gaussians import Gaussians, covariance_shape

COVARIANCES = ("auto", "full", "tied", "diag", "spherical")
#: At its peak, a fit holds about so many copies of the covariances.
_COPIES = 3

_Found = TypeVar("_Found")


@saved_as(
    "gaussian_mixture",
    "labels covariance weights means covariances mean_log_likelihood bic n_iter converged",
    data="_kind",
    gaussians="_gaussians",
    novelty="_novelty",
)
@dataclass(frozen=True, eq=False, repr=False)
class MixtureResult(Predictor):
    """The best run of `mixture`. Each cluster is one Gaussian component.

    Attributes
    ----------
    labels
        The most likely cluster of each row, from 0.
    covariance
        The shape of the clusters: "full", "tied", "diag" or "spherical".
    weights
        The share of the rows in each cluster, read-only like the next two.
    means
        Clusters by columns.
    covariances
        As in scikit-learn: clusters by columns by columns for "full", columns by columns for
        "tied", clusters by columns for "diag", and one variance a cluster for "spherical".
    mean_log_likelihood
        The weighted mean of `score_samples` over the fitted rows.
    bic
        The Bayesian information criterion. Lower is better, so it can choose `n_clusters`.
    n_iter
        The steps of EM that the run took.
    converged
        Whether it ended before `max_iter`.
    """

    labels: Integers
    covariance: str
    weights: Floats
    means: Floats
    covariances: Floats
    mean_log_likelihood: float
    bic: float
    n_iter: int
    converged: bool
    _kind: Kind
    _gaussians: Gaussians
    _novelty: Novelty | None

    def __post_init__(self) -> None:
        # `predict` keeps the parameters in another form, and would not see an edit.
        for array in (self.weights, self.means, self.covariances):
            array.flags.writeable = False

    @property
    def n_clusters(self) -> int:
        """The number of clusters."""
        return len(self.weights)

    @in_blocks
    def predict(self, X: Data) -> Integers:
        """The most likely cluster of each row, which for the fitted rows gives `labels`.

        Named columns are matched by name. A memory map is read in blocks, and a Dask array gives
        a lazy Dask array.
        """
        return self._apply(self._gaussians.ready.predict, X)

    def predict_proba(self, X: Data) -> Floats:
        """Rows by clusters: the probability that the row is from the cluster.

        It is lazy for data on Dask.
        """
        return columns_in_blocks(self._probabilities, X, self.n_clusters)

    def _probabilities(self, X: Data) -> Floats:
        if count_rows(X) == 0:
            return np.empty((0, self.n_clusters))
        return self._apply(self._gaussians.ready.predict_proba, X).reshape(-1, self.n_clusters)

    @partial(in_blocks, dtype=np.float64)
    def score_samples(self, X: Data) -> Floats:
        """The logarithm of the mixture's density at each row."""
        return self._apply(self._gaussians.ready.log_densities, X)

    def _apply(self, function: Callable[[Floats], _Found], X: Data) -> _Found:
        try:
            return function(flat(self._kind.read(X)))
        except CellError as error:
            raise error.named(self._kind.names) from None

    @property
    def _by_cluster(self) -> tuple[str, ...]:
        return ("weights", "means", *["covariances"] * (self.covariance != "tied"))

    def __repr__(self) -> str:
        return (
            f"MixtureResult(n_clusters={self.n_clusters}, rows={len(self.labels)}, "
            f"covariance={self.covariance!r}, bic={self.bic:.6g}, n_iter={self.n_iter}, "
            f"converged={self.converged})"
        )


def mixture(
    X: Data,
    n_clusters: Count,
    *,
    covariance: Literal["auto", "full", "tied", "diag", "spherical"] = "auto",
    sample_weight: ArrayLike | None = None,
    init: Literal["kmeans", "k-means++", "random"] | ArrayLike = "kmeans",
    n_init: Count | Literal["auto"] = "auto",
    max_iter: Count = 300,
    tol: float = 1e-4,
    random_state: RandomState = 0,
) -> MixtureResult:
    """A mixture of Gaussians, fitted by expectation-maximisation (EM).

    Unlike those of k-means, its clusters may be long, tilted and of unequal size, and each row gets
    a probability for each. The columns need no scaling: their units and origins do not change the
    fit. Constant and collinear columns and repeated rows are fine.

    Parameters
    ----------
    X
        Rows by columns: a 2-D array-like, or a pandas, polars or pyarrow table. A sparse matrix is
        made dense. The fit is in float64. A Dask array or frame, a memory map or an array in a file
        is read a block at a time, and on Dask `labels` are lazy.
    n_clusters
        The number of clusters, at most that of the distinct rows.
    covariance
        "full" gives each cluster a covariance matrix, and "tied" one matrix to all. "diag" gives
        each a variance for each column, with no correlations. "auto" fits those three, as far as
        the table has the rows for them, and keeps the one with the lowest BIC. "spherical" makes
        the clusters round. It alone depends on the columns' units, so they should share one.
    sample_weight
        How much each row counts. A whole number acts as that many copies of the row.
    init
        Where a run starts: from the clusters of k-means on scaled columns, or from those around
        the seeds of k-means++ or around random rows. An array makes a single run. It holds the
        means, or a row number for each cluster, or a label for each row (-1 for none).
    n_init
        The number of runs. "auto" makes 12,000,000 / (rows x columns x clusters), from 1 to 10.
    max_iter
        The most steps in a run. With 0, the result describes the start.
    tol
        Stop once a step changes the mean log-likelihood of a row by less than this.
    random_state
        An integer, a NumPy `Generator` or `RandomState`, or None for a fresh seed.

    Examples
    --------
    >>> fit = cf.mixture([[0], [1], [2], [10], [11], [12]], 2, init=[0, 5])
    >>> fit.means.round(6).tolist(), fit.predict_proba([[2], [6]]).round(6).tolist()
    ([[1.0], [11.0]], [[1.0, 0.0], [0.5, 0.5]])
    """
    return fit_mixture(
        X,
        as_count(n_clusters, "n_clusters"),
        covariance=as_choice(covariance, "covariance", COVARIANCES),
        sample_weight=sample_weight,
        init=init,
        n_init=n_init,
        max_iter=max_iter,
        tol=tol,
        random_state=random_state,
    )


@takes_blocks("mixture.mixture_in_blocks")
def fit_mixture(
    X: Data,
    n_clusters: int,
    *,
    covariance: str,
    sample_weight: Any,
    init: Any,
    n_init: Any,
    max_iter: Any,
    tol: Any,
    random_state: RandomState,
    regularization: float | None = None,
    first_weights: Floats | None = None,
    first_covariances: Floats | None = None,
) -> MixtureResult:
    """`mixture`, with the further options that scikit-learn's estimator has."""
    values, names = as_table(X)
    kind, weights = Numeric(EUCLIDEAN, values.shape[1], names), as_weights(sample_weight)
    if covariance != "auto" and n_clusters <= len(values):
        check_fits((_COPIES, *covariance_shape(covariance, n_clusters, kind.n_columns)), float)
    try:
        found: Any = core.fit_mixture(
            flat(values),
            n_clusters,
            n_columns=kind.n_columns,
            covariance=None if covariance == "auto" else covariance,
            init=_start(init, kind, values, n_clusters),
            first_weights=first_weights,
            first_covariances=first_covariances,
            n_init=as_runs(n_init),
            max_iter=as_count(max_iter, "max_iter", 0),
            tolerance=as_number(tol, "tol", 0),
            regularization=regularization,
            weights=weights,
            seed=as_seed(random_state),
        )
    except CellError as error:
        raise error.named(names) from None
    gaussians = Gaussians(**found.pop("parameters"))
    return MixtureResult(
        **found,
        covariance=gaussians.covariance,
        weights=gaussians.weights,
        means=gaussians.original_means(),
        covariances=gaussians.original_covariances(),
        _kind=kind,
        _gaussians=gaussians,
        _novelty=keep_members(Dataset(kind, values), found["labels"], weights),
    )


def _start(init: Any, kind: Kind, values: Floats, n_clusters: int) -> str | Floats | Integers:
    """A name, flat means in float64, or a label from 0 for each row."""
    if isinstance(init, str):
        return init
    if np.ndim(init) == 0:
        raise TypeError(f"init must be a name or an array, got {init!r}")
    if np.ndim(init) > 1 or has_names(init):
        means = kind.read(init, "init")
        check_finite(means, kind.names, "init")
    elif len(init) == n_clusters != len(values):
        means = values[as_row_numbers(init, "init", len(values))]
    elif len(init) == len(values):
        labels = as_labels(init)
        unassigned = labels.decode(labels.codes) == -1
        codes = np.full(len(values), -1, np.intp)
        clusters, codes[~unassigned] = np.unique(labels.codes[~unassigned], return_inverse=True)
        if len(clusters) != n_clusters:
            raise ValueError(f"init has {len(clusters)} clusters, but n_clusters is {n_clusters}")
        return codes
    else:
        raise ValueError(
            f"init has {len(init)} values; give a row number for each of the {n_clusters} "
            f"clusters, or a label for each of the {len(values)} rows"
        )
    return flat(means.astype(np.float64, copy=False))
