"""Agglomerative clustering."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
from numpy.typing import ArrayLike

from .. import _core as core
from .._data import as_metric, read
from .._input.arrays import as_weights
from .._input.options import as_choice, as_count, as_number
from .._progress import core_progress
from .._results import Result, saved_as
from .._types import Count, Data, Floats, Integers, MetricLike

METHODS = ("ward", "average", "complete", "single")
#: The triangle of so many rows takes 64 MB, so fewer need not ask how much memory there is.
_ROWS_THAT_FIT = 4096


@saved_as("hierarchy", "linkage method")
@dataclass(frozen=True, eq=False, repr=False)
class HierarchyResult(Result):
    """What `hierarchy` found.

    Attributes
    ----------
    linkage
        SciPy's linkage matrix, which `scipy.cluster.hierarchy.dendrogram` draws. Row i merges two
        nodes into the node n + i, where the nodes below n are the rows of the data. It holds those
        two, their distance, and the number of rows in both.
    method
        The linkage that was asked for.
    """

    linkage: Floats
    method: str

    def cut(self, n_clusters: Count | None = None, *, distance: float | None = None) -> Integers:
        """The cluster of each row, numbered from 0 in the order of their first rows.

        Parameters
        ----------
        n_clusters
            Exactly so many clusters. Where merges tie, as those of copies do, their order decides.
        distance
            Or the clusters after all merges at this distance or less.
        """
        if (n_clusters is None) == (distance is None):
            raise TypeError("cut needs either n_clusters or distance")
        n_rows = len(self.linkage) + 1
        if distance is not None:
            n_merges = int((self.linkage[:, 2] <= as_number(distance, "distance", 0)).sum())
        elif (n_merges := n_rows - as_count(n_clusters, "n_clusters")) < 0:
            raise ValueError(f"cannot form {n_clusters} clusters from {n_rows} rows")
        return core.cut(self.linkage[:n_merges, :2].astype(np.intp).ravel(), n_rows=n_rows)

    def __repr__(self) -> str:
        return f"HierarchyResult(rows={len(self.linkage) + 1}, method={self.method!r})"


def hierarchy(
    X: Data,
    method: Literal["ward", "average", "complete", "single"] = "ward",
    *,
    metric: MetricLike = "euclidean",
    p: float | None = None,
    sample_weight: ArrayLike | None = None,
    progress: bool | None = None,
    **options: Any,
) -> HierarchyResult:
    """Merges the two nearest clusters, again and again, from single rows up to all.

    Memory grows with the rows for single linkage, for Ward's, and for average linkage under
    "cosine", "correlation" or "sqeuclidean". The other cases, and Ward's under a precomputed matrix
    or a function, keep one triangle of all distances, and are refused if that cannot fit.

    Parameters
    ----------
    X
        Rows by columns: a 2-D array-like, a SciPy sparse matrix, or a pandas, polars or pyarrow
        table.
    method
        The distance of two clusters. "average", "complete" and "single" take the mean, the largest
        and the least distance between their rows. "ward" takes the root of twice what their merge
        adds to the sum of squares. It needs straight-line distances: under "cosine" and
        "correlation" it uses those of the normalised rows, and it takes precomputed ones for such.
    metric
        A name, such as "manhattan", "cosine", "gower" or "precomputed", or a function of two rows.
        `help(pairwise_distances)` lists them.
    p, **options
        The metric's options.
    sample_weight
        How much each row counts. A whole number acts as that many copies of the row. A row of
        weight 0 joins its nearest counted row at a distance of 0.
    progress
        Whether to draw a progress bar. By default, in a terminal or notebook after a second.

    Examples
    --------
    >>> tree = cf.hierarchy([[0], [1], [10], [12]], "average")
    >>> tree.linkage[-1].tolist(), tree.cut(2), tree.cut(distance=1.5)
    ([4.0, 5.0, 10.5, 4.0], array([0, 0, 1, 1]), array([0, 0, 1, 2]))
    """
    linkage, weights = as_choice(method, "method", METHODS), as_weights(sample_weight)
    data = read(X, as_metric(metric, p, **options), weights=weights)
    source, limit = data.source, core.memory_limit() if data.n_rows > _ROWS_THAT_FIT else None
    try:
        with core_progress(progress):
            merges = core.hierarchy(source, linkage, weights=weights, memory_limit=limit)
    except MemoryError as error:
        raise MemoryError(
            f"{error} for the {linkage} linkage of {data.n_rows:,} rows. Single linkage, Ward's of "
            'coordinates, and average linkage under "cosine" need no triangle of all distances'
        ) from None
    return HierarchyResult(merges.reshape(-1, 4), linkage)
