"""Silhouettes."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from .. import _core as core
from .._blocks import takes_blocks
from .._data import Metric, as_metric, read
from .._input.arrays import as_weights
from .._input.containers import is_lazy
from .._input.labels import IgnoreLabel, Labels, as_labels
from .._input.options import as_flag
from .._results import Result, saved_as
from .._types import Count, Data, Floats, MetricLike, RandomState
from .sample import Sample, draw


@saved_as(
    "silhouette", "values score within nearest neighbor clusters cluster_scores standard_error"
)
@dataclass(frozen=True, eq=False, repr=False)
class SilhouetteResult(Result):
    """Each row's silhouette, and what it is made of. Rows that were not scored have NaN.

    Attributes
    ----------
    values
        (b - a) / max(a, b), and 0 for a row alone in its cluster.
    score
        The weighted mean of `values`.
    within
        a: the mean distance to the row's own cluster.
    nearest
        b: the least mean distance to another cluster.
    neighbor
        The label of that other cluster. A row that was not scored has its own.
    clusters
        The distinct labels, sorted.
    cluster_scores
        The mean of `values` for each of `clusters`; NaN if none of its rows was scored.
    standard_error
        How far `score` typically is from that of all rows, given a `sample_size`. Else 0.
    """

    values: Floats
    score: float
    within: Floats
    nearest: Floats
    neighbor: NDArray[Any]
    clusters: NDArray[Any]
    cluster_scores: Floats
    standard_error: float = 0.0

    _per_row = ("values", "within", "nearest", "neighbor")

    def __repr__(self) -> str:
        error = f" ± {self.standard_error:.2g}" if self.standard_error else ""
        negative = "" if is_lazy(self.values) else f", negative={np.count_nonzero(self.values < 0)}"
        return (
            f"SilhouetteResult(score={self.score:.4f}{error}, rows={len(self.values)}, "
            f"clusters={len(self.clusters)}{negative})"
        )


@takes_blocks("silhouette.silhouette_in_blocks", SilhouetteResult)
def silhouette(
    X: Data,
    labels: ArrayLike,
    *,
    metric: MetricLike = "euclidean",
    p: float | None = None,
    sample_size: Count | None = None,
    random_state: RandomState = 0,
    include_self: bool = False,
    ignore_label: IgnoreLabel = None,
    sample_weight: ArrayLike | None = None,
    **options: Any,
) -> SilhouetteResult:
    """The silhouette of every row, exactly, with no distance matrix.

    Under "sqeuclidean", "cosine" and "correlation" the time is linear in the rows, and under
    "manhattan" or on one column nearly so.

    Parameters
    ----------
    X
        Rows by columns: a 2-D array-like, or a pandas, polars or pyarrow table.
    labels
        The cluster of each row, as any integers or strings. There must be at least two clusters,
        and fewer clusters than rows.
    metric
        A name, such as "manhattan", "cosine", "gower" or "precomputed", or a function of two rows.
        `help(pairwise_distances)` lists them.
    p, **options
        The metric's options.
    sample_size
        Score only so many random rows, each exactly and against all rows, so that no small cluster
        is missed. Heavier rows are drawn more often. The result has a `standard_error`.
    random_state
        The seed of that sample: an integer, a NumPy `Generator` or `RandomState`, or None.
    include_self
        Whether a row counts in the mean distance to its own cluster.
    ignore_label
        One label or a list of them, such as -1 for noise. Their rows are left out.
    sample_weight
        How much each row counts. A whole number acts as that many copies of the row.

    Examples
    --------
    >>> result = cf.silhouette([[0], [1], [10], [11]], ["low", "low", "high", "high"])
    >>> result
    SilhouetteResult(score=0.8997, rows=4, clusters=2, negative=0)
    >>> result.neighbor.tolist()
    ['high', 'high', 'low', 'low']
    """
    given, chosen = as_labels(labels, ignore_label), as_metric(metric, p, **options)
    weights = as_weights(sample_weight)
    sample = draw(given, weights, sample_size, random_state)
    found = _silhouettes(X, given, chosen, include_self, weights, sample)
    values, within, nearest = found["values"], found["within"], found["nearest"]
    clusters, positions = found["clusters"], found["neighbor"]
    score, cluster_scores, error = found["score"], found["cluster_scores"], 0.0
    if sample is not None:
        score, error = sample.mean(values), sample.standard_error(values)
        own = np.searchsorted(clusters, given.codes[sample.rows])
        cluster_scores = sample.means_by(own, len(clusters), values)
        values, within, nearest = (
            sample.among_all(part, np.nan) for part in (values, within, nearest)
        )
        positions = sample.among_all(positions, -1)
    neighbor = clusters[positions]
    if sample is not None or given.ignored is not None:
        neighbor = np.where(positions < 0, given.own_codes, neighbor)
    neighbor, clusters = given.decode(neighbor), given.decode(clusters)
    return SilhouetteResult(
        values, score, within, nearest, neighbor, clusters, cluster_scores, error
    )


def silhouette_samples(
    X: Data, labels: ArrayLike, *, metric: MetricLike = "euclidean", **options: Any
) -> Floats:
    """The silhouette of every row, from -1 to 1.

    Parameters
    ----------
    X, labels, metric, **options
        As for `silhouette`.

    Examples
    --------
    >>> cf.silhouette_samples([[0], [1], [4]], [0, 0, 1]).round(2)
    array([0.75, 0.67, 0.  ])
    """
    return silhouette(X, labels, metric=metric, **options).values


@takes_blocks("silhouette.silhouette_score_in_blocks")
def silhouette_score(
    X: Data,
    labels: ArrayLike,
    *,
    metric: MetricLike = "euclidean",
    p: float | None = None,
    sample_size: Count | None = None,
    random_state: RandomState = 0,
    include_self: bool = False,
    ignore_label: IgnoreLabel = None,
    sample_weight: ArrayLike | None = None,
    **options: Any,
) -> float:
    """The mean silhouette, from -1 to 1. Higher is better.

    Parameters
    ----------
    X, labels, metric, p, sample_size, random_state, include_self, ignore_label, sample_weight
        As for `silhouette`, which also gives the standard error of a sampled score.
    **options
        The metric's options.

    Examples
    --------
    >>> round(cf.silhouette_score([[0], [1], [10], [11]], [0, 0, 1, 1]), 4)
    0.8997
    """
    given, chosen = as_labels(labels, ignore_label), as_metric(metric, p, **options)
    weights = as_weights(sample_weight)
    sample = draw(given, weights, sample_size, random_state)
    found = _silhouettes(X, given, chosen, include_self, weights, sample)
    return found["score"] if sample is None else sample.mean(found["values"])


def _silhouettes(
    X: Data,
    labels: Labels,
    metric: Metric,
    include_self: bool,
    weights: Floats | None,
    sample: Sample | None,
) -> core.Silhouettes:
    data = read(X, metric, labels.left_out, weights)
    unchecked = data.kind.unchecked(data.stored)
    return core.silhouette(
        data.source if unchecked is None else unchecked,
        labels.codes,
        ignored=labels.ignored,
        include_self=as_flag(include_self, "include_self"),
        weights=weights,
        rows=None if sample is None else sample.rows,
    )
