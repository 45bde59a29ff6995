"""Embeddings as data frames hold them: one column, with a list or an array in each cell."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from .._types import Data, Names
from .arrays import as_array
from .containers import Container, container_of

_VECTORS = (list, tuple, np.ndarray)


def as_vectors(data: Data, name: str = "X", wanted: Names | None = None) -> NDArray[Any] | None:
    """Such a column, or a frame with no other, as rows by columns. None for any other data."""
    container = container_of(data)
    if container is Container.FRAME and data.shape[1] == 1 and wanted is None:
        from .frames import open_frame

        data = next(open_frame(data).iter_columns()).to_native()
    elif container is not Container.SERIES and not (
        container is Container.ARRAY and data.ndim == 1
    ):
        return None
    # One cell tells, so that other columns are not converted for nothing.
    first = as_array(data[:1], name)
    if first.ndim == 1 and not (len(first) and isinstance(first[0], _VECTORS)):
        return None
    cells = as_array(data, name)
    return cells if cells.ndim > 1 else _stacked(cells.tolist(), name)


def _stacked(cells: list[Any], name: str) -> NDArray[Any]:
    width = len(cells[0])
    for row, cell in enumerate(cells):
        if not isinstance(cell, _VECTORS):
            raise ValueError(f"{name} is a column of vectors, but has {cell!r} at row {row}")
        if len(cell) != width:
            raise ValueError(
                f"the vectors of {name} differ in length: row 0 has {width} values, "
                f"and row {row} has {len(cell)}"
            )
    return as_array(cells, name)
