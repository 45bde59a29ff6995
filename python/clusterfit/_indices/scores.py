"""The indices that are one number."""

from __future__ import annotations

from typing import Any

from numpy.typing import ArrayLike

from .._blocks import takes_blocks
from .._data import EUCLIDEAN, Metric, as_metric
from .._input.arrays import as_weights
from .._input.labels import IgnoreLabel, as_labels
from .._types import Data, MetricLike
from .registry import read_counted, scores


@takes_blocks("indices.score_in_blocks", "davies_bouldin")
def davies_bouldin_score(
    X: Data,
    labels: ArrayLike,
    *,
    metric: MetricLike = "euclidean",
    p: float | None = None,
    ignore_label: IgnoreLabel = None,
    sample_weight: ArrayLike | None = None,
    **options: Any,
) -> float:
    """The mean, over clusters, of the worst ratio of two spreads to the distance of their centres.

    Lower is better. Centres are means under "euclidean", and medoids under other metrics.
    Clusters with the same centre score infinity.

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
    ignore_label
        One label or a list of them, such as -1 for noise. Their rows are left out.
    sample_weight
        How much each row counts. A whole number acts as that many copies of the row.

    Examples
    --------
    >>> cf.davies_bouldin_score([[0], [1], [10], [11]], [0, 0, 1, 1])
    0.1
    """
    chosen = as_metric(metric, p, **options)
    return score("davies_bouldin", X, labels, chosen, ignore_label, sample_weight)


def dunn_score(
    X: Data,
    labels: ArrayLike,
    *,
    metric: MetricLike = "euclidean",
    p: float | None = None,
    ignore_label: IgnoreLabel = None,
    **options: Any,
) -> float:
    """The least distance between rows of different clusters, over the largest within one cluster.

    Higher is better.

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
    ignore_label
        One label or a list of them, such as -1 for noise. Their rows are left out.

    Examples
    --------
    >>> cf.dunn_score([[0], [1], [10], [11]], [0, 0, 1, 1])
    9.0
    """
    return score("dunn", X, labels, as_metric(metric, p, **options), ignore_label)


@takes_blocks("indices.score_in_blocks", "calinski_harabasz")
def calinski_harabasz_score(
    X: Data,
    labels: ArrayLike,
    *,
    ignore_label: IgnoreLabel = None,
    sample_weight: ArrayLike | None = None,
) -> float:
    """The variance between clusters over the variance within them. Higher is better.

    Parameters
    ----------
    X
        Rows by columns: a 2-D array-like, or a pandas, polars or pyarrow table.
    labels
        The cluster of each row, as any integers or strings. There must be at least two clusters,
        and fewer clusters than rows.
    ignore_label
        One label or a list of them, such as -1 for noise. Their rows are left out.
    sample_weight
        How much each row counts. A whole number acts as that many copies of the row.
        In the degrees of freedom, a weight between 0 and 1 counts as one row.

    Examples
    --------
    >>> cf.calinski_harabasz_score([[0], [1], [10], [11]], [0, 0, 1, 1])
    200.0
    """
    return score("calinski_harabasz", X, labels, EUCLIDEAN, ignore_label, sample_weight)


def hubert_gamma_score(
    X: Data,
    labels: ArrayLike,
    *,
    metric: MetricLike = "euclidean",
    p: float | None = None,
    ignore_label: IgnoreLabel = None,
    sample_weight: ArrayLike | None = None,
    **options: Any,
) -> float:
    """Hubert's Γ: how well distances correlate with being in different clusters.

    It is Pearson's r over all pairs of rows, from -1 to 1, as `pearsongamma` in R's fpc. Higher is
    better. If all distances are equal, it is 0.

    Parameters
    ----------
    X, labels, metric, p, ignore_label, sample_weight, **options
        As for `davies_bouldin_score`.

    Examples
    --------
    >>> round(cf.hubert_gamma_score([[0], [1], [10], [11]], [0, 0, 1, 1]), 4)
    0.9909
    """
    chosen = as_metric(metric, p, **options)
    return score("hubert_gamma", X, labels, chosen, ignore_label, sample_weight)


def medoid_silhouette_score(
    X: Data,
    labels: ArrayLike,
    *,
    metric: MetricLike = "euclidean",
    p: float | None = None,
    ignore_label: IgnoreLabel = None,
    sample_weight: ArrayLike | None = None,
    **options: Any,
) -> float:
    """The mean silhouette with each cluster stood for by its medoid, from -1 to 1.

    A row scores (b - a) / max(a, b), where a is its distance to its own cluster's medoid and b to
    the nearest other medoid. That is 1 - a / b for the labels of k-medoids. Higher is better. A
    medoid scores 1 even alone in its cluster, so the index favours very many clusters.

    Parameters
    ----------
    X, labels, metric, p, ignore_label, sample_weight, **options
        As for `davies_bouldin_score`.

    Examples
    --------
    >>> round(cf.medoid_silhouette_score([[0], [1], [10], [11]], [0, 0, 1, 1]), 4)
    0.9495
    """
    chosen = as_metric(metric, p, **options)
    return score("medoid_silhouette", X, labels, chosen, ignore_label, sample_weight)


def dbcv_score(
    X: Data,
    labels: ArrayLike,
    *,
    metric: MetricLike = "euclidean",
    p: float | None = None,
    ignore_label: IgnoreLabel = None,
    sample_weight: ArrayLike | None = None,
    **options: Any,
) -> float:
    """Density-based clustering validation (Moulavi and others 2014), from -1 to 1.

    It compares the sparsest place within each cluster with the densest place between that cluster
    and another, so it can judge curved clusters. Higher is better. The density at a row comes from
    its inverse distances to the rest of its cluster, to the power of the number of columns, or of
    2 for data without columns. A row that is alone in its cluster scores 0.

    Parameters
    ----------
    X, labels, metric, p, sample_weight, **options
        As for `davies_bouldin_score`.
    ignore_label
        The label of noise, such as -1, or a list of them. As in the paper, those rows score 0, so
        a clustering gains nothing by calling most rows noise.

    Examples
    --------
    >>> X = [[0], [1], [2], [3], [20], [21], [22], [23]]
    >>> round(cf.dbcv_score(X, [0, 0, 0, 0, 1, 1, 1, 1]), 2)
    0.94
    """
    chosen = as_metric(metric, p, **options)
    return score("dbcv", X, labels, chosen, ignore_label, sample_weight)


def score(
    name: str,
    X: Data,
    labels: ArrayLike,
    metric: Metric,
    ignore_label: IgnoreLabel,
    sample_weight: ArrayLike | None = None,
) -> float:
    given, weights = as_labels(labels, ignore_label), as_weights(sample_weight)
    data = read_counted(X, metric, [given], weights)
    return scores(name, data, [given.codes], given.ignored, weights)[0]
