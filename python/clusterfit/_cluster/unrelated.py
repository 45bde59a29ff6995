"""Rows that have nothing in common with any centre, as short texts often have."""

import numpy as np

from .._data import Dataset, Reference
from .._data.kind import Values
from .._input.sparse import SparseRows
from .._types import Integers

#: Distances this close are equal but for rounding, also of rows that were stored in float16.
_TIE = 1e-3


def count_unrelated(data: Dataset, centers: Reference, labels: Integers) -> int:
    """The rows that share no column with a centre, and so are equally far from all of them."""
    values, kept = data.stored, centers.rows
    if not data.kind.is_numeric or data.kind.metric.function is not None or len(kept) < 2:
        return 0
    if isinstance(values, SparseRows):
        apart = _sparse_rows_outside(values, kept, labels)
    elif np.count_nonzero(kept[0]) == kept.shape[1] or (is_used := kept.any(axis=0)).all():
        return 0
    else:
        apart = np.flatnonzero(~values.any(axis=1, where=is_used))
    if not len(apart):
        return 0
    distances = centers.kind.distances(values[apart], kept)
    return int(np.count_nonzero(distances.min(axis=1) >= (1 - _TIE) * distances.max(axis=1)))


def _sparse_rows_outside(rows: SparseRows, kept: Values, labels: Integers) -> Integers:
    """Those that have no value in a column that a kept row has."""
    doubtful = np.arange(len(rows))
    if isinstance(kept, SparseRows):
        is_used = np.isin(rows.columns, kept.columns[kept.values != 0])
    else:
        # A mean nearly always has the first column of its row, which spares a look at the others.
        filled = np.flatnonzero(np.diff(rows.starts))
        firsts = rows.starts[filled]
        is_settled = (kept[labels[filled], rows.columns[firsts]] != 0) & (rows.values[firsts] != 0)
        doubtful = np.delete(doubtful, filled[is_settled])
        rows = rows[doubtful]
        columns, positions = np.unique(rows.columns, return_inverse=True)
        is_used = kept[:, columns].any(axis=0)[positions]
    shared = np.append(0, np.cumsum(is_used & (rows.values != 0)))
    outside: Integers = doubtful[np.diff(shared[rows.starts]) == 0]
    return outside
