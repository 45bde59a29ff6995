"""k-medoids."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any, Literal

from numpy.typing import ArrayLike

from .. import _core as core
from .._blocks import takes_blocks
from .._data import Dataset, as_metric, read
from .._input.arrays import as_row_numbers, as_weights
from .._input.options import as_count, as_runs, as_seed
from .._novelty import keep_members
from .._results import saved_as
from .._types import Count, Data, Floats, Integers, MetricLike, RandomState
from .centers import CenterResult


@saved_as(
    "kmedoids",
    "labels medoids loss method n_iter converged n_unrelated sampled_rows",
    prototypes="_reference",
    novelty="_novelty",
)
@dataclass(frozen=True, eq=False, repr=False)
class KMedoidsResult(CenterResult):
    """The best run of `kmedoids`.

    Attributes
    ----------
    labels
        The cluster of each row, from 0.
    medoids
        The row number of each cluster's medoid.
    loss
        The weighted sum of distances to the nearest medoid.
    method
        The method that ran: "fasterpam", "alternate" or "sampled".
    n_iter
        The passes that the run took.
    converged
        Whether it ended before `max_iter`.
    n_unrelated
        The rows that share no column with any medoid, as short texts may share no word. They are
        equally far from all medoids, so their labels mean nothing. Spherical `kmeans` has few.
    sampled_rows
        Of large data in blocks: the numbers of the rows among which the medoids were sought. The
        labels and the loss are still those of all rows. Otherwise None.
    """

    medoids: Integers
    loss: float
    method: str
    converged: bool
    sampled_rows: Integers | None = None

    def __repr__(self) -> str:
        sample = "" if self.sampled_rows is None else f", sampled_rows={len(self.sampled_rows)}"
        return (
            f"KMedoidsResult(n_clusters={self.n_clusters}, rows={len(self.labels)}, "
            f"loss={self.loss:.6g}, method={self.method!r}{sample})"
        ) + self._note


@takes_blocks("sampled.kmedoids_in_blocks")
def kmedoids(
    X: Data,
    n_clusters: Count,
    *,
    metric: MetricLike = "euclidean",
    p: float | None = None,
    method: Literal["auto", "fasterpam", "alternate", "sampled"] = "auto",
    init: Literal["k-medoids++", "random", "central", "build"] | ArrayLike = "k-medoids++",
    n_init: Count | Literal["auto"] = "auto",
    max_iter: Count = 300,
    sample_weight: ArrayLike | None = None,
    random_state: RandomState = 0,
    **options: Any,
) -> KMedoidsResult:
    """Clusters around rows of the data, under any metric.

    Parameters
    ----------
    X
        Rows by columns: a 2-D array-like, or a pandas, polars or pyarrow table. Of a large Dask
        table, memory map or array in a file, a sample is clustered and all rows are labelled.
    n_clusters
        The number of clusters, at most that of the distinct rows.
    metric
        A name, such as "manhattan", "cosine", "gower" or "precomputed", or a function of two rows.
        `help(pairwise_distances)` lists them.
    p, **options
        The metric's options.
    method
        "fasterpam" swaps until no single swap lowers the loss. "sampled" swaps on a weighted sample
        and refines on all rows, in linear time. "alternate" assigns and re-centres in turn. "auto"
        is "fasterpam" up to 20,000 rows or for precomputed distances, and "sampled" beyond.
    init
        Where the first run starts: by a rule, or from these row numbers. Later runs start from the
        best so far with a fifth of its medoids replaced.
    n_init
        The number of runs. "auto" makes the lesser of 800 / √rows and 48,000 / rows, from 1 to 64,
        and one run from given rows. Over 64 columns, Euclidean, cosine and correlation distances
        get 64 / columns of those runs; and "sampled" does less, and may end 1% higher, if fewer
        than 4 runs are asked for.
    max_iter
        The most passes in a run.
    sample_weight
        How much each row counts. A whole number acts as that many copies of the row.
    random_state
        An integer, a NumPy `Generator` or `RandomState`, or None for a fresh seed.

    Examples
    --------
    >>> cf.kmedoids([[0], [1], [2], [10], [11], [12]], 2, metric="manhattan").medoids
    array([1, 4])
    """
    weights = as_weights(sample_weight)
    data = read(X, as_metric(metric, p, **options), weights=weights)
    result = fit_kmedoids(
        data,
        as_count(n_clusters, "n_clusters"),
        method=str(method),
        init=init if isinstance(init, str) else as_row_numbers(init, "init", data.n_rows),
        n_init=as_runs(n_init),
        max_iter=as_count(max_iter, "max_iter", 0),
        weights=weights,
        seed=as_seed(random_state),
        with_novelty=True,
    )
    return result._with_unrelated(data)


def fit_kmedoids(
    data: Dataset,
    n_clusters: int,
    *,
    n_init: int | None,
    seed: int,
    method: str = "auto",
    init: str | Integers = "k-medoids++",
    max_iter: int = 300,
    weights: Floats | None = None,
    with_novelty: bool = False,
) -> KMedoidsResult:
    """`kmedoids`, for arguments that are checked already."""
    found: Any = core.kmedoids(
        # The medoids of whole clusters come faster from coordinates.
        data.source if method == "alternate" else data.pair_source,
        n_clusters,
        method=method,
        init=init,
        n_init=n_init,
        max_iter=max_iter,
        weights=weights,
        seed=seed,
    )
    novelty = keep_members(data, found["labels"], weights) if with_novelty else None
    return KMedoidsResult(**found, _reference=data.keep(found["medoids"]), _novelty=novelty)
