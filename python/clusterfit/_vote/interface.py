"""`vote` and `choose_k`, and their arguments."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterable, Sequence
from typing import TYPE_CHECKING, Any, Literal, TypeAlias, TypedDict, Unpack

import numpy as np
from numpy.typing import ArrayLike

from .._blocks import takes_blocks
from .._cluster.paths.centers import KMedoidsClusterer
from .._data import Dataset, Metric, as_metric, read
from .._indices.registry import check_applies
from .._input.arrays import as_array, as_row_weights, as_weights
from .._input.options import as_choice, as_count, as_counts, as_flag, as_list, as_runs, as_seed
from .._types import Count, Data, Floats, Integers, MetricLike, RandomState, Scale
from .._workers import Workers
from .published import published_vote
from .result import VoteResult
from .robust import robust_vote
from .settings import POINTS, USUAL_COUNTS, Settings, read_algorithm, read_indices
from .subsets import Subsets

if TYPE_CHECKING:
    from concurrent.futures import Executor

IndexLike: TypeAlias = str | Callable[[Any, Integers], float]

#: Stands in for `subsets` in `choose_k`, which does not know the columns yet.
_ALL_COLUMNS: Any = object()
#: In fewer columns, all rows have one of two directions or correlations.
_COLUMNS_OF_A_DIRECTION = 3


class MetricOptions(TypedDict, total=False):
    p: float | None
    w: ArrayLike | None
    V: ArrayLike | None
    VI: ArrayLike | None


@takes_blocks("sampled.vote_in_blocks")
def vote(
    X: Data,
    n_clusters: Count | Iterable[Count] | None = None,
    *,
    method: Literal["robust", "published"] = "robust",
    min_features: Count | None = None,
    max_features: Count | None = None,
    subsets: Iterable[Sequence[Hashable]] | None = None,
    scale: Scale = "standard",
    algorithm: Any = "auto",
    metric: MetricLike = "euclidean",
    n_init: Count | Literal["auto"] = "auto",
    indices: Sequence[IndexLike] | Literal["auto"] = "auto",
    points: Sequence[float] = POINTS,
    sample_weight: ArrayLike | None = None,
    random_state: RandomState = 0,
    progress: bool | None = None,
    executor: Executor | None = None,
    **options: Unpack[MetricOptions],
) -> VoteResult:
    """Find the columns and the number of clusters with which `X` clusters best.

    Gaussian mixtures, the neighbour graph and the density tree propose clusters. Neighbouring ones
    with no valley in the density between them are joined. The columns that separate any of
    the clusters are kept. On those, each index gives `points` to the best candidates, and the
    highest total wins.

    Parameters
    ----------
    X
        Rows by columns: a 2-D array-like, or a pandas, polars or pyarrow table.
    n_clusters
        The numbers of clusters to choose from. By default any from 2 up, or 2 to 10 under
        "published". If the data's own number is not among them, the nearest by ratio wins. They may
        include 1, which wins if the data is one cloud; without it, the lowest number does.
    method
        "robust" is described above. "published" runs k-means or k-medoids on every subset for every
        number and tests no valleys, which favours small subsets, ratings and outliers.
    min_features, max_features
        The fewest and the most columns of a subset. The fewest is 1 by default, or 2 under
        "published", or 3 for a metric of directions such as "cosine".
    subsets
        The subsets to choose from, each a list of column names or numbers, in place of those sizes.
        Of many, the default tries only those that a quick scan favours.
    scale
        "standard", "robust", "minmax", "log", "asinh" or None, or a dict of those by column.
    algorithm
        "auto" lets the families "mixture", "graph" and "density" compete; name one to make only its
        clusters eligible, where it has any. "kmeans", "kmedoids", or a scikit-learn estimator with
        `n_clusters` or `n_components`, is run for each number, and its clusters are never joined.
        Under "published", "auto" is k-means where the metric allows it, and else k-medoids.
    metric
        A name, such as "manhattan", "cosine" or "gower", or a function of two rows.
    **options
        The metric's options, such as `p` for "minkowski".
    n_init
        The runs of k-means or k-medoids for each candidate. Mixtures have no random start.
    indices
        Names such as "davies_bouldin", "dunn" and "silhouette", and functions `(X, labels) ->
        float` for which higher is better. They get the candidate's scaled columns. "auto" is those
        three under "published", and else indices that can also judge curved clusters; see the
        manual.
    points
        What each index gives its best candidate, its second best, and so on.
    sample_weight
        How many rows each row counts as. One of weight 0 gets a label and has no say. Weights shape
        the density, but add no evidence of structure.
    random_state
        The seed of the clusterer, and of the sample of large data that is no dense table.
    progress
        Whether to show a bar; by default only in a terminal or a notebook, after a second.
    executor
        Runs the scans of subsets as tasks, with the same result; for instance Dask's.

    Examples
    --------
    >>> rng = np.random.default_rng(0)
    >>> X = rng.normal(size=(300, 4))
    >>> X[:, [1, 3]] += np.repeat([[0, 0], [8, 0], [4, 8]], 100, axis=0)
    >>> result = cf.vote(X)
    >>> result.features, result.n_clusters, result.structure_found
    ((1, 3), 3, True)
    """
    is_robust = as_choice(method, "method", ("robust", "published")) == "robust"
    chosen = as_metric(metric, **options)
    counts = (
        None
        if n_clusters is None
        else as_counts(n_clusters, "n_clusters", least=1 if is_robust else 2)
    )
    settings = Settings(
        *read_algorithm(algorithm, chosen),
        as_runs(n_init),
        read_indices(indices),
        _read_points(points),
        scale,
        as_seed(random_state),
    )
    workers = Workers(executor, None if progress is None else as_flag(progress, "progress"))

    data, weights = _read_data(X, chosen, sample_weight)
    if subsets is not _ALL_COLUMNS or scale is not None:
        data = data.dense()
    if data.is_table and not data.kind.is_numeric:
        # Refuses rows without any value, which a subset would fill like rows with a few gaps.
        _ = data.source
    for index in settings.indices or ():
        if index.function is None:
            check_applies(index.name, data)
    allowed = _read_subsets(data, min_features, max_features, subsets, is_robust)
    run = robust_vote if is_robust else published_vote
    return run(data, weights, allowed, counts, settings, workers)


def choose_k(
    X: Data,
    n_clusters: Count | Iterable[Count] | None = None,
    *,
    method: Literal["robust", "published"] = "robust",
    scale: Scale = None,
    algorithm: Any = "auto",
    metric: MetricLike = "euclidean",
    n_init: Count | Literal["auto"] = "auto",
    indices: Sequence[IndexLike] | Literal["auto"] = "auto",
    points: Sequence[float] = POINTS,
    sample_weight: ArrayLike | None = None,
    random_state: RandomState = 0,
    progress: bool | None = None,
    executor: Executor | None = None,
    **options: Unpack[MetricOptions],
) -> VoteResult:
    """Choose the number of clusters: `vote`, with all columns as the one subset.

    Parameters
    ----------
    X
        Rows by columns, or distances with `metric="precomputed"`.
    n_clusters
        The numbers to choose from; by default any from 2 up. They may include 1, which wins if the
        data is one cloud; without it, the lowest number does.
    scale
        As in `vote`, but by default the columns keep their units.
    method, algorithm, metric, **options, n_init, indices, points
        How candidates are clustered and ranked; see `vote`.
    sample_weight, random_state, progress, executor
        As in `vote`.

    Examples
    --------
    >>> X = np.random.default_rng(0).normal(size=(200, 2))
    >>> cf.choose_k(X, range(1, 11)).n_clusters
    1
    >>> cf.choose_k(X + np.repeat([[0, 0], [9, 0], [0, 9], [9, 9]], 50, axis=0)).n_clusters
    4
    """
    if refused := options.keys() & {"min_features", "max_features", "subsets"}:
        raise TypeError(f"choose_k uses all columns, and so takes no {refused.pop()}; use vote")
    return vote(
        X,
        n_clusters,
        method=method,
        subsets=_ALL_COLUMNS,
        scale=scale,
        algorithm=algorithm,
        metric=metric,
        n_init=n_init,
        indices=indices,
        points=points,
        sample_weight=sample_weight,
        random_state=random_state,
        progress=progress,
        executor=executor,
        **options,
    )


def choose_medoid_count(data: Dataset, counts: tuple[int, ...]) -> VoteResult:
    """`choose_k` by k-medoids, for data that is read already."""
    clusterer = KMedoidsClusterer(most_exact=max(USUAL_COUNTS))
    settings = Settings(clusterer, clusterer, None, None, _read_points(POINTS), None, 0)
    everything = Subsets.of([tuple(range(data.kind.n_columns))])
    return robust_vote(data, None, everything, counts, settings, Workers(None, None))


def _read_data(X: Data, metric: Metric, sample_weight: Any) -> tuple[Dataset, Floats | None]:
    weights = as_weights(sample_weight)
    if weights is not None:
        # Reading uses the weights, so their values are checked first and their number afterwards.
        as_row_weights(weights, len(weights))
    data = read(X, metric, None, weights)
    return data, as_row_weights(weights, data.n_rows)


def _read_subsets(
    data: Dataset, min_features: Any, max_features: Any, subsets: Any, is_robust: bool
) -> Subsets:
    kind = data.kind
    if subsets is _ALL_COLUMNS:
        return Subsets.of([tuple(range(kind.n_columns))])
    if not data.is_table or kind.metric.columns == "fixed":
        raise ValueError(
            f"there are no columns to choose from in this {kind.metric.name} data; use choose_k"
        )
    if min_features is None and is_robust:
        fewest = _COLUMNS_OF_A_DIRECTION if kind.metric.columns == "directions" else 1
        min_features = min(
            fewest,
            kind.n_columns,
            fewest if max_features is None else as_count(max_features, "max_features"),
        )
    return Subsets.read(kind, 2 if min_features is None else min_features, max_features, subsets)


def _read_points(points: Sequence[float]) -> Floats | Integers:
    awards = as_array(as_list(points, "points", 10_000), "points")
    numeric = awards.ndim == 1 and awards.dtype.kind in "iuf"
    if not (numeric and np.all((awards >= 0) & (awards < 1e15))):
        raise ValueError(f"points must be finite numbers that are not negative, got {points!r}")
    return awards.astype(np.float64) if awards.dtype.kind == "f" else awards.astype(np.intp)
