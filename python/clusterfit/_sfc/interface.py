"""`sfc` and its arguments."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any, Literal

import numpy as np

from .._blocks import takes_blocks
from .._data import Dataset, Scaling, as_metric, read
from .._input.options import as_choice, as_count, as_counts, as_flag, as_number, as_seed
from .._input.tables import check_finite
from .._novelty import keep_members
from .._types import Count, Data, MetricLike, RandomState, Scale
from .published import published
from .result import SFCResult
from .robust import robust
from .steps import Options, Run, members_by_cluster

_METHODS = {"robust": robust, "published": published}
#: The paper's best.
_PUBLISHED_XI = 0.01


@takes_blocks("sampled.sfc_in_blocks")
def sfc(
    X: Data,
    n_clusters: Count | Iterable[Count] | None = None,
    *,
    metric: MetricLike = "euclidean",
    p: float | None = None,
    scale: Scale = None,
    method: Literal["robust", "published"] = "robust",
    xi: float | None = None,
    delta: float | None = None,
    min_split_size: Count = 2,
    random_state: RandomState = 0,
    progress: bool | None = None,
    **options: Any,
) -> SFCResult:
    """Cluster without knowing how many clusters there are, leaving no negative silhouette.

    Parameters
    ----------
    X
        Rows by columns: a 2-D array-like, or a pandas, polars or pyarrow table.
    n_clusters
        The count or counts that the result may have. By default any from 2, but more than ten only
        if most are distinct. A count of 1 wins if no structure is found. Not with `delta` or
        "published", which decide the count themselves.
    metric
        A name, such as "manhattan", "cosine", "gower" or "precomputed", or a function of two rows.
        `help(pairwise_distances)` lists them.
    p, **options
        The metric's options.
    scale
        "standard", "robust", "minmax", "log" or "asinh", or a dict of these by column, puts the
        columns on a common scale first, and `predict` does the same. Use it when their units
        differ.
    method
        "robust" merges many small clusters down to two, and returns the best state on the way.
        "published" is the method of Liu (2017), which shatters clusters that touch.
    xi
        The share of the rows that start as medoids. By default 0.01 under "published"; "robust"
        starts from 2√rows medoids, and doubles them while the data has more clusters.
    delta
        Merge two clusters only if that widens them by less than this factor, and return what is
        left. By default 1 under "published", and no limit under "robust".
    min_split_size
        Smaller clusters stay whole, even with a negative silhouette.
    random_state
        An integer, a NumPy `Generator` or `RandomState`, or None for a fresh seed.
    progress
        Whether to draw a progress bar. By default, in a terminal or notebook after a second.

    Examples
    --------
    >>> X = np.random.default_rng(0).normal(size=(300, 2))
    >>> X += np.repeat([[0, 0], [9, 0], [0, 9]], 100, axis=0)
    >>> result = cf.sfc(X)
    >>> result.n_clusters, result.structure_found, bool(result.silhouette.min() >= 0)
    (3, True, True)
    """
    checked = check_options(method, n_clusters, xi, delta, min_split_size, random_state, progress)
    data, scaling = read(X, as_metric(metric, p, **options)), None
    if scale is not None:
        if not data.kind.is_scalable:
            raise ValueError(f"metric={metric!r} has no columns to scale; pass scale=None")
        data = data.dense()
        check_finite(data.values, data.kind.names)
        scaling = Scaling.fit(data.values, scale, data.kind.names)
        assert scaling is not None
        data = Dataset(data.kind, scaling.apply(data.values))
    return run_sfc(data, method, checked, scaling)


def check_options(
    method: str,
    n_clusters: Count | Iterable[Count] | None,
    xi: float | None,
    delta: float | None,
    min_split_size: Count,
    random_state: RandomState,
    progress: bool | None,
) -> Options:
    if as_choice(method, "method", _METHODS) == "published" and xi is None:
        xi = _PUBLISHED_XI
    if xi is not None and not 0 < as_number(xi, "xi") <= 1:
        raise ValueError(f"xi must be above 0 and at most 1, got {xi}")
    if delta is not None and not as_number(delta, "delta") > 0:
        raise ValueError(f"delta must be positive, got {delta}")
    if n_clusters is not None and (method == "published" or delta is not None):
        rival = 'method="published"' if method == "published" else "delta"
        raise ValueError(f"{rival} decides the number of clusters, so it takes no n_clusters")
    return Options(
        None if n_clusters is None else as_counts(n_clusters, "n_clusters", 1),
        None if xi is None else float(xi),
        None if delta is None else float(delta),
        as_count(min_split_size, "min_split_size"),
        as_seed(random_state),
        None if progress is None else as_flag(progress, "progress"),
    )


def run_sfc(
    data: Dataset, method: str, options: Options, scaling: Scaling | None = None
) -> SFCResult:
    counts = options.n_clusters or ()
    if counts and counts[0] > data.n_rows:
        raise ValueError(f"n_clusters is at least {counts[0]}, but there are {data.n_rows} rows")
    run = Run(data, options)
    clusters, structure_found = _METHODS[method](run)

    groups = members_by_cluster(clusters.labels).values()
    by_medoid = dict(
        sorted((run.medoid(members, clusters.own_sums[members]), members) for members in groups)
    )
    labels = np.empty(run.data.n_rows, np.intp)
    for label, members in enumerate(by_medoid.values()):
        labels[members] = label
    # Twice the margin, because "published" judged them by sums taken in another order.
    silhouettes = np.where(np.abs(clusters.silhouettes) <= 2 * run.tie, 0, clusters.silhouettes)
    return SFCResult(
        labels=labels,
        medoids=np.array(list(by_medoid), np.intp),
        silhouette=silhouettes,
        structure_found=structure_found,
        history=tuple(run.history),
        method=method,
        _reference=run.data.keep(np.concatenate(list(by_medoid.values()))),
        _scaling=scaling,
        _novelty=keep_members(run.data, labels),
    )
