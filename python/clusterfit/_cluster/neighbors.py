"""Exact nearest neighbours."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import numpy as np

from .. import _core as core
from .._data import Dataset, Reference, as_metric, read
from .._data.kind import Values
from .._errors import CellError, RowError
from .._input.arrays import check_fits
from .._input.options import as_count
from .._progress import core_progress
from .._results import Result, saved_as
from .._types import Count, Data, Floats, Integers, MetricLike


@saved_as("neighbors", "indices distances", rows="_reference")
@dataclass(frozen=True, eq=False, repr=False)
class NeighborsResult(Result):
    """What `neighbors` found. Without `queries`, `communities` takes it in place of the data.

    Attributes
    ----------
    indices
        Queries by neighbours: row numbers in `X`, from the nearest on.
    distances
        The distance to each of those.
    """

    indices: Integers
    distances: Floats
    #: A copy of the rows, from which `communities` predicts. None after a search for other queries.
    _reference: Reference | None

    def __repr__(self) -> str:
        return f"NeighborsResult(rows={len(self.indices)}, n_neighbors={self.indices.shape[1]})"


def neighbors(
    X: Data,
    n_neighbors: Count,
    *,
    queries: Data = None,
    metric: MetricLike = "euclidean",
    p: float | None = None,
    progress: bool | None = None,
    **options: Any,
) -> NeighborsResult:
    """The exact nearest rows of each row, under any metric. Ties go to the lowest row.

    Parameters
    ----------
    X
        Rows by columns: a 2-D array-like, a SciPy sparse matrix, or a pandas, polars or pyarrow
        table.
    n_neighbors
        How many to find for each row.
    queries
        Other rows whose neighbours in `X` are wanted. If `X` is precomputed, their distances to all
        rows of `X`. By default the queries are the rows of `X`, and no row is its own neighbour.
    metric
        A name, such as "manhattan", "cosine", "gower" or "precomputed", or a function of two rows.
        `help(pairwise_distances)` lists them.
    p, **options
        The metric's options.
    progress
        Whether to draw a progress bar. By default, in a terminal or notebook after a second.

    Examples
    --------
    >>> found = cf.neighbors([[0], [1], [10]], 2)
    >>> found.indices.tolist(), found.distances.tolist()
    ([[1, 2], [0, 2], [1, 0]], [[1.0, 10.0], [1.0, 9.0], [9.0, 10.0]])
    """
    count, data = as_count(n_neighbors, "n_neighbors"), read(X, as_metric(metric, p, **options))
    with core_progress(progress):
        if queries is None:
            return NeighborsResult(*find_neighbors(data, count), data.keep_all())
        # X is checked first and alone, so that a later fault is that of the queries.
        _ = data.pair_source
        reference = data.keep_all().suited_to(queries)
        try:
            found = nearest_kept(reference, reference.kind.read_compact(queries, "queries"), count)
        except (CellError, RowError) as error:
            error.table = "queries"
            raise
        return NeighborsResult(*found, None)


def find_neighbors(data: Dataset, n_neighbors: int) -> tuple[Integers, Floats]:
    """The nearest other rows of each row and the distances to them, as rows by neighbours."""
    everything = (0, data.n_rows)
    return _find(data.pair_source, n_neighbors, everything, everything)


def nearest_kept(reference: Reference, values: Values, n_neighbors: int) -> tuple[Integers, Floats]:
    """The same among the kept rows, for new rows that `reference.kind` has read."""
    n_new, n_kept = len(values), len(reference.rows)
    source = reference.kind.stacked(values, reference.rows)
    return _find(source, n_neighbors, (n_new, n_new + n_kept), (0, n_new))


def _find(
    source: core.Source, n_neighbors: int, candidates: tuple[int, int], queries: tuple[int, int]
) -> tuple[Integers, Floats]:
    if n_neighbors <= candidates[1] - candidates[0]:
        # The result, and the lists of twice its length from which it is chosen.
        check_fits((queries[1], n_neighbors, 6), np.float64)
    indices, distances = core.neighbors(source, n_neighbors, candidates=candidates, queries=queries)
    with np.errstate(over="ignore"):
        distances = distances.astype(source.dtype, copy=False)
    return indices.reshape(-1, n_neighbors), distances.reshape(-1, n_neighbors)
