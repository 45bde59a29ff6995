"""Whether clusters come back in resampled data (Hennig 2007, doi:10.1016/j.csda.2006.11.025)."""

from __future__ import annotations

import inspect
import math
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ._blocks import takes_blocks
from ._input.arrays import as_array, as_row_weights
from ._input.containers import (
    Container,
    check_readable,
    container_of,
    is_sparse,
    library_of,
)
from ._input.labels import IgnoreLabel, Labels, as_labels
from ._input.options import as_count, as_seed
from ._results import Result, saved_as
from ._types import Count, Data, Floats, Integers, RandomState
from ._workers import Workers

if TYPE_CHECKING:
    from concurrent.futures import Executor

_MOST_SHOWN = 12


@saved_as("stability", "labels clusters cluster_scores jaccard n_clusters sampled_rows")
@dataclass(frozen=True, eq=False, repr=False)
class StabilityResult(Result):
    """How well each cluster came back in the resamples.

    Attributes
    ----------
    labels
        What `fit` gave for all rows, or for the `sampled_rows`.
    clusters
        The distinct labels, sorted.
    cluster_scores
        The mean of `jaccard` for each of `clusters`. From 0.75 on a cluster is stable; at 0.5 or
        less it dissolves.
    jaccard
        Resamples by clusters: the greatest Jaccard similarity between the cluster's rows in the
        resample and any cluster found there. NaN if the resample has none of its rows.
    n_clusters
        The number of clusters found in each resample.
    sampled_rows
        The numbers of the rows that stood for a large table in blocks. Otherwise None.
    """

    labels: NDArray[Any]
    clusters: NDArray[Any]
    cluster_scores: Floats
    jaccard: Floats
    n_clusters: Integers
    sampled_rows: Integers | None = None

    def __repr__(self) -> str:
        pairs = zip(self.clusters[:_MOST_SHOWN].tolist(), self.cluster_scores, strict=False)
        scores = [f"{cluster!r}: {score:.2f}" for cluster, score in pairs]
        scores += ["..."] * (len(self.clusters) > _MOST_SHOWN)
        count = len(self.clusters)
        sample = "" if self.sampled_rows is None else f", sampled_rows={len(self.sampled_rows)}"
        return (
            f"StabilityResult(cluster_scores={{{', '.join(scores)}}}{sample})\n"
            f"  {np.count_nonzero(self.n_clusters == count)} of {len(self.n_clusters)} resamples "
            f"also had {count} clusters."
        )


@takes_blocks("sampled.stability_in_blocks")
def stability(
    X: Data,
    fit: Callable[..., Any],
    *,
    sample_weight: ArrayLike | None = None,
    n_resamples: Count = 20,
    ignore_label: IgnoreLabel = None,
    random_state: RandomState = 0,
    executor: Executor | None = None,
) -> StabilityResult:
    """Cluster resamples of the rows, and measure how well each cluster of all rows comes back.

    A resample is the distinct rows of a bootstrap draw, about 63% of all, since copies would look
    like tiny clusters. Slices of a single cloud can be stable too: `vote` tells whether there is
    more than one.

    Parameters
    ----------
    X
        Anything with rows: an array, a list, a sparse matrix, or a pandas, polars or pyarrow table.
        For a matrix of distances `D`, pass `np.arange(len(D))`, and let `fit` take its rows and
        columns. Of a large table on Dask or in a file, a sample is loaded and stands for all rows.
    fit
        Maps some rows, in the form of `X`, to their labels, a result or a fitted estimator.
    sample_weight
        A weight for each row, which goes with it into the resamples and counts in the similarities.
        `fit` gets the weights as `sample_weight`, or else as its second argument.
    n_resamples
        The number of resamples.
    ignore_label
        Rows with this label, or with any of these, are in no cluster.
    random_state
        For the resamples: an integer, a NumPy `Generator` or `RandomState`, or None.
    executor
        A `concurrent.futures.Executor` to run the fits on, with the same result.

    Examples
    --------
    >>> X = np.random.default_rng(0).normal(size=(90, 2)) + np.repeat([[0], [9], [18]], 30, axis=0)
    >>> cf.stability(X, lambda rows: cf.kmeans(rows, 3))
    StabilityResult(cluster_scores={0: 1.00, 1: 1.00, 2: 1.00})
      20 of 20 resamples also had 3 clusters.
    """
    if not callable(fit):
        raise TypeError(
            f"fit must be a function of the rows, such as cf.vote or model.fit_predict, got {fit!r}"
        )
    count, random = (
        as_count(n_resamples, "n_resamples"),
        np.random.default_rng(as_seed(random_state)),
    )
    workers = Workers(executor, progress=False)
    X = _indexable(X)
    n_rows, label = _count_rows(X), partial(_label, fit, ignore_label)
    weights = as_row_weights(sample_weight, n_rows)
    whole = label((X, weights))
    clusters, groups = whole.groups()
    members = np.full(n_rows, -1)
    for cluster, rows in enumerate(groups):
        members[rows] = cluster

    draws = [
        np.bincount(random.integers(n_rows, size=n_rows), minlength=n_rows) > 0
        for _ in range(count)
    ]
    resamples = (
        (_take_rows(X, np.flatnonzero(drawn)), None if weights is None else weights[drawn])
        for drawn in draws
    )
    shares = np.ones(n_rows) if weights is None else weights / weights.max()
    found = workers.map(label, resamples, 8 * math.prod(getattr(X, "shape", [n_rows])))
    jaccard, n_clusters = np.empty((count, len(groups))), np.empty(count, np.intp)
    for resample, (drawn, labels) in enumerate(zip(draws, found, strict=True)):
        _, parts = labels.groups()
        jaccard[resample] = _best_jaccard(members[drawn], shares[drawn], len(groups), parts)
        n_clusters[resample] = len(parts)
    with np.errstate(invalid="ignore"):
        scores = np.nansum(jaccard, axis=0) / np.isfinite(jaccard).sum(axis=0)
    return StabilityResult(whole.decode(whole.own_codes), clusters, scores, jaccard, n_clusters)


def _label(
    fit: Callable[..., Any], ignore_label: IgnoreLabel, resample: tuple[Data, Floats | None]
) -> Labels:
    rows, weights = resample
    found = fit(rows) if weights is None else _fit_with_weights(fit, rows, weights)
    for name in ("labels", "labels_"):
        found = found if hasattr(found, "__array__") else getattr(found, name, found)
    if as_array(found, "what fit returns").ndim == 0:
        raise TypeError(
            f"fit must return labels, or a result that has them, but returned {found!r}"
        )
    # A copy, since an estimator may use its array again.
    labels = as_labels(found.copy() if isinstance(found, np.ndarray) else found, ignore_label)
    if len(labels.codes) != _count_rows(rows):
        raise ValueError(f"fit returned {len(labels.codes)} labels for {_count_rows(rows)} rows")
    return labels


def _fit_with_weights(fit: Callable[..., Any], rows: Data, weights: Floats) -> Any:
    if _takes(fit, rows, sample_weight=weights):
        return fit(rows, sample_weight=weights)
    if _takes(fit, rows, weights):
        return fit(rows, weights)
    raise TypeError(
        "with sample_weight, fit must take the weights too, as in "
        "lambda rows, weights: cf.kmeans(rows, 3, sample_weight=weights)"
    )


def _takes(fit: Callable[..., Any], *arguments: Any, **keywords: Any) -> bool:
    with suppress(TypeError, ValueError):
        inspect.signature(fit).bind(*arguments, **keywords)
        return True
    return False


def _best_jaccard(
    members: Integers, weights: Floats, n_clusters: int, parts: list[Integers]
) -> Floats:
    """For each cluster that `members` numbers, its similarity to the most similar of `parts`."""
    sizes = np.bincount(members + 1, weights, n_clusters + 1)[1:]
    best = np.zeros(n_clusters)
    for rows in parts:
        shared = np.bincount(members[rows] + 1, weights[rows], n_clusters + 1)
        either = sizes + shared.sum() - shared[1:]
        np.maximum(best, shared[1:] / np.where(either > 0, either, 1), out=best)
    return np.where(sizes, np.minimum(best, 1), np.nan)


def _indexable(X: Data) -> Data:
    """In a form that gives any of its rows at once, and keeps its mask as it does."""
    check_readable(X, "X")
    if is_sparse(X):
        return X.tocsr()
    is_loaded = isinstance(X, np.ndarray) or container_of(X) not in (
        Container.SLICED,
        Container.DASK,
    )
    return X if is_loaded else as_array(X, "X")


def _count_rows(X: Data) -> int:
    if isinstance(X, str | bytes) or not (is_sparse(X) or hasattr(X, "__len__")):
        raise TypeError(f"X must be an array, a list or a table, not {type(X).__name__}")
    if not (count := X.shape[0] if is_sparse(X) else len(X)):
        raise ValueError("X has no rows")
    return int(count)


def _take_rows(X: Data, rows: Integers) -> Data:
    if library_of(X) in ("pandas", "pyarrow"):
        return X.take(rows)
    return [X[row] for row in rows] if container_of(X) is Container.OTHER else X[rows]
