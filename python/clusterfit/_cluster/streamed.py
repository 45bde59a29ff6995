"""What k-means on a sample needs of rows that are never all in memory."""

from functools import partial

import numpy as np

from .._data import Dataset, Metric, Reference, read
from .._errors import CellError, RowError
from .._input.blocks import load_rows, map_rows
from .._types import Data, Floats, Integers

_ASSIGNED = np.dtype([("label", np.intp), ("loss", np.float64)])


def read_rows(array: Data, rows: Integers, metric: Metric) -> Dataset:
    """Some rows in any order, checked. Errors name rows as the whole array numbers them."""
    distinct, positions = np.unique(rows, return_inverse=True)
    loaded = load_rows(array, distinct)
    try:
        data = read(loaded[positions], metric)
        _ = data.source
    except (CellError, RowError) as error:
        error.row = int(rows[error.row])
        raise
    return data


def label_all(array: Data, centers: Reference, weights: Floats | None) -> tuple[Integers, float]:
    """Each row's nearest centre, and the inertia, from one reading."""
    assigned = np.asarray(map_rows(partial(_assign, centers), array, _ASSIGNED))
    losses = assigned["loss"]
    if weights is not None:
        # The loss of a row without weight may be infinite, as that of a fill value is.
        losses = np.where(weights > 0, losses, 0) * weights
    return assigned["label"].copy(), float(losses.sum())


def _assign(centers: Reference, block: Data) -> Data:
    kind, values = centers.kind, centers.kind.read(block)
    assigned = np.empty(len(values), _ASSIGNED)
    assigned["label"] = labels = centers.label(values)
    order = np.argsort(labels, kind="stable")
    for members in np.split(order, np.flatnonzero(np.diff(labels[order])) + 1):
        own = centers.rows[labels[members[:1]]]
        assigned["loss"][members] = kind.distances(own, values[members])[0]
    return assigned
