"""Rows that have nothing in common with any medoid, as short texts often have."""

import numpy as np

from .._data import Dataset, Reference
from .._input.sparse import SparseRows

#: Distances this close are equal but for rounding, also of rows that were stored in float16.
_TIE = 1e-3


def count_unrelated(data: Dataset, medoids: Reference) -> int:
    """The rows that share no column with a medoid, and so are equally far from all of them."""
    values, kept = data.values, medoids.rows
    if not data.kind.is_numeric or data.kind.metric.function is not None or len(kept) < 2:
        return 0
    if isinstance(values, SparseRows):
        is_used = np.zeros(values.n_columns, bool)
        is_used[kept.columns[kept.values != 0]] = True
        shared = np.append(0, np.cumsum(is_used[values.columns] & (values.values != 0)))
        is_apart = np.diff(shared[values.starts]) == 0
    elif np.count_nonzero(kept) == kept.size or (is_used := kept.any(axis=0)).all():
        return 0
    else:
        is_apart = ~values.any(axis=1, where=is_used)
    if not is_apart.any():
        return 0
    distances = medoids.kind.distances(values[np.flatnonzero(is_apart)], kept)
    return int(np.count_nonzero(distances.min(axis=1) >= (1 - _TIE) * distances.max(axis=1)))
