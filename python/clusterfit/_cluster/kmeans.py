"""k-means."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import Any, Literal

import numpy as np
from numpy.typing import ArrayLike

from .. import _core as core
from .._blocks import takes_blocks
from .._data import COSINE, EUCLIDEAN, SQUARED_EUCLIDEAN, Dataset, Kind, Reference, read
from .._data.numeric import Numeric
from .._errors import CellError
from .._input.arrays import as_row_numbers, as_weights, flat
from .._input.blocks import columns_in_blocks
from .._input.containers import is_sparse
from .._input.options import as_choice, as_count, as_number, as_runs, as_seed
from .._input.tables import as_table
from .._input.vectors import as_vectors
from .._novelty import keep_members
from .._results import saved_as
from .._types import Count, Data, Floats, Integers, RandomState
from .centers import CenterResult

#: What the fit minimises under each metric.
_LOSSES = {"euclidean": SQUARED_EUCLIDEAN, "cosine": COSINE}
_EFFORTS = ("fast", "balanced", "best")


@saved_as(
    "kmeans",
    "labels centers inertia n_iter converged n_unrelated",
    prototypes="_reference",
    novelty="_novelty",
)
@dataclass(frozen=True, eq=False, repr=False)
class KMeansResult(CenterResult):
    """The best run of `kmeans`.

    Attributes
    ----------
    labels
        The cluster of each row, from 0.
    centers
        Clusters by columns, read-only. Under "cosine" each has length one.
    inertia
        The weighted sum of squared distances to the nearest centre, or of cosine distances.
    n_iter
        The iterations that the run took.
    converged
        Whether it ended before `max_iter`.
    n_unrelated
        The sparse rows that share no column with any centre and are equally far from all, as empty
        texts are under "cosine". Their labels mean nothing.
    """

    centers: Floats
    inertia: float
    converged: bool

    def __post_init__(self) -> None:
        # `predict` keeps the centres ready in another form, and would not see an edit.
        self.centers.flags.writeable = False

    def transform(self, X: Data) -> Floats:
        """The distance from each row to each centre. It is lazy for data on Dask."""
        return columns_in_blocks(self._unsquared.distances, X, self.n_clusters)

    @cached_property
    def _unsquared(self) -> Reference:
        """Kept, since it indexes the centres for sparse rows."""
        kind = self._reference.kind
        kind = replace(kind, metric=EUCLIDEAN) if kind.metric.has_means else kind
        return Reference(kind, self.centers)

    def _losses(self, X: Data) -> Floats:
        """What each row adds to the inertia, for each unit of its weight."""
        reference = self._reference.suited_to(X)
        kind, values = reference.kind, reference.kind.read(X)
        if type(kind) is not Numeric:
            losses: Floats = kind.distances(values, reference.rows).min(axis=1).astype(float)
            return losses
        dtype = np.promote_types(values.dtype, self.centers.dtype)
        centers = flat(self.centers.astype(dtype, copy=False))
        prepared = core.Centers(centers, n_columns=kind.n_columns, metric=kind.metric)
        try:
            return prepared.losses(flat(values.astype(dtype, copy=False)))
        except CellError as error:
            raise error.named(kind.names) from None

    def __repr__(self) -> str:
        return (
            f"KMeansResult(n_clusters={self.n_clusters}, rows={len(self.labels)}, "
            f"inertia={self.inertia:.6g}, n_iter={self.n_iter}, converged={self.converged})"
        ) + self._note


@takes_blocks("kmeans.kmeans_in_blocks", KMeansResult)
def kmeans(
    X: Data,
    n_clusters: Count,
    *,
    metric: Literal["euclidean", "cosine"] = "euclidean",
    effort: Literal["fast", "balanced", "best"] = "balanced",
    init: Literal["k-means++", "random"] | ArrayLike = "k-means++",
    n_init: Count | Literal["auto"] = "auto",
    max_iter: Count = 300,
    tol: float | Literal["auto"] = "auto",
    sample_size: Count | None = None,
    sample_weight: ArrayLike | None = None,
    random_state: RandomState = 0,
) -> KMeansResult:
    """k-means: clusters around their means.

    Parameters
    ----------
    X
        Rows by columns: a 2-D array-like, a SciPy sparse matrix, or a pandas, polars or pyarrow
        table. A Dask array or frame, a memory map or an array in a file is read a block at a time.
        The fit is then seeded on a sample and iterates on all rows, and on Dask `labels` are lazy.
    n_clusters
        The number of clusters, at most that of the distinct rows.
    metric
        "cosine" makes it spherical k-means, for documents and embeddings: only a row's direction
        counts. For any other metric, use `kmedoids`.
    effort
        How much time to spend on a lower loss. "fast" makes one short run, on a sample if there are
        many rows. "balanced" reaches about the loss of Lloyd's fixed point, but ends sooner on
        large data. "best" goes on while moving centres or single rows still pays, and on one column
        finds the optimum. Labels are always the nearest centres, and `inertia` is exact.
    init
        Where a run starts. An array of centres or of row numbers makes a single run of plain
        Lloyd's iteration, whatever the effort.
    n_init
        The number of runs. "auto" makes 4,000,000 / (rows x columns x clusters), from 1 to 10, and
        one if the effort is "fast".
    max_iter
        The most iterations in a run.
    tol
        A number asks for plain Lloyd's iteration, from which only "best" goes on. It stops once the
        squared moves of the centres sum to this share of the mean column variance, so 0 gives the
        fixed point. "auto" leaves it to the effort when to stop.
    sample_size
        Find the centres on a sample of this many rows, and then label all. 256 a cluster is plenty
        for most data. Rows are drawn by their weight.
    sample_weight
        How much each row counts. A whole number acts as that many copies of the row.
    random_state
        An integer, a NumPy `Generator` or `RandomState`, or None for a fresh seed.

    Examples
    --------
    >>> fit = cf.kmeans([[0], [1], [10], [11]], 2, init=[0, 3])
    >>> fit.centers.tolist(), fit.predict([[2], [8]]).tolist()
    ([[0.5], [10.5]], [0, 1])
    """
    loss, count = _LOSSES[as_choice(metric, "metric", _LOSSES)], as_count(n_clusters, "n_clusters")
    size = None if sample_size is None else as_count(sample_size, "sample_size")
    weights, seed = as_weights(sample_weight), as_seed(random_state)
    fit = partial(
        fit_kmeans,
        n_clusters=count,
        effort=as_choice(effort, "effort", _EFFORTS),
        n_init=as_runs(n_init),
        max_iter=as_count(max_iter, "max_iter"),
        tolerance=None if isinstance(tol, str) and tol == "auto" else as_number(tol, "tol", 0),
        seed=seed,
    )
    data = read(X, loss)
    start = _start(init, data.kind, data.n_rows, data.take)
    found = fit(data, init=start, sample_size=size, weights=weights, with_novelty=True)
    # A mean has all the columns of its rows, and an empty dense row is refused under "cosine".
    return found._with_unrelated(data) if is_sparse(X) else found


def _start(init: Any, kind: Kind, n_rows: int, take: Callable[[Integers], Dataset]) -> str | Floats:
    """A name, or dense centres."""
    if isinstance(init, str):
        return init
    if np.ndim(init) == 1 and as_vectors(init, "init") is None:
        return as_table(take(as_row_numbers(init, "init", n_rows)).values).values
    return as_table(kind.read(init, "init")).values


def fit_kmeans(
    data: Dataset,
    n_clusters: int,
    *,
    n_init: int | None,
    seed: int,
    init: str | Floats = "k-means++",
    effort: str = "balanced",
    max_iter: int = 300,
    tolerance: float | None = 0.0,
    sample_size: int | None = None,
    weights: Floats | None = None,
    with_novelty: bool = False,
) -> KMeansResult:
    """`kmeans` for checked arguments. By default it is plain Lloyd's iteration."""
    if not isinstance(init, str):
        # Centres that overflow are then refused as infinite.
        with np.errstate(over="ignore"):
            init = flat(init.astype(data.source.dtype, copy=False))
    found: Any = core.kmeans(
        data.source,
        n_clusters,
        n_columns=data.kind.n_columns,
        init=init,
        effort=effort,
        n_init=n_init,
        max_iter=max_iter,
        tolerance=tolerance,
        sample_size=sample_size,
        weights=weights,
        seed=seed,
    )
    found["centers"] = found["centers"].reshape(n_clusters, -1)
    # Roots can round two unequal squares to a tie, so `predict` compares squares as the fit did.
    kind = data.kind
    kind = replace(kind, metric=SQUARED_EUCLIDEAN) if kind.metric.name == "euclidean" else kind
    novelty = keep_members(data, found["labels"], weights) if with_novelty else None
    return KMeansResult(**found, _reference=Reference(kind, found["centers"]), _novelty=novelty)
