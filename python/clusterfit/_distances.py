"""Matrices of distances."""

from __future__ import annotations

from typing import Any

from ._data import as_metric, kind_of
from ._input.containers import is_sparse
from ._types import Data, Floats, MetricLike


def pairwise_distances(
    X: Data,
    Y: Data = None,
    metric: MetricLike = "euclidean",
    *,
    p: float | None = None,
    **options: Any,
) -> Floats:
    """The distance from each row of `X` to each row of `Y`, or of `X` itself.

    Parameters
    ----------
    X, Y
        Rows by columns: 2-D array-likes, SciPy sparse matrices, or pandas, polars or pyarrow
        tables.
    metric
        "euclidean", "sqeuclidean", "manhattan", "chebyshev", "minkowski", "cosine", "correlation",
        "sqcorrelation", "seuclidean", "mahalanobis", "braycurtis", "canberra", "hamming",
        "jaccard", "dice"; "haversine" for latitude and longitude in radians; "gower" for tables
        with categories and gaps; "precomputed" if `X` is a square or condensed matrix of
        distances; or a function of two rows.
    p
        The exponent of "minkowski", 2 by default.
    **options
        `w`, a weight for each column, for "minkowski" and "gower". `V`, the columns' variances, for
        "seuclidean", and `VI`, the inverse of their covariance matrix, for "mahalanobis"; by
        default these come from the rows. A function gets any options as keyword arguments.

    Returns
    -------
    The matrix, in float32 if all input is, else in float64.

    Examples
    --------
    >>> cf.pairwise_distances([[0, 0], [3, 4]])
    array([[0., 5.],
           [5., 0.]])
    """
    chosen = as_metric(metric, p, **options)
    return kind_of(Y if is_sparse(Y) else X, chosen).pairwise(X, Y, chosen)
