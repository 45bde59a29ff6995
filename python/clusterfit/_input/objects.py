"""Data for a function of the user's own, which gets it as it was given."""

from collections.abc import Mapping, Sized
from typing import Any, cast

import numpy as np
from numpy.typing import NDArray

from .._types import Data, Names
from .arrays import as_array, with_gaps
from .containers import (
    Container,
    check_readable,
    container_of,
    has_names,
    is_masked,
    is_sparse,
    library_of,
)
from .tables import Table, as_table, check_shape, named_columns
from .vectors import as_vectors


def is_table(data: Data) -> bool:
    """Whether the data is rows by columns of real numbers."""
    if isinstance(data, list | tuple):
        # NumPy would take any other sequences apart, be they graphs or documents.
        if not all(isinstance(row, list | tuple | np.ndarray) for row in data):
            return False
    elif not has_names(data) and len(getattr(data, "shape", ())) != 2:
        return False
    if is_sparse(data) or getattr(getattr(data, "dtype", None), "kind", "O") in "biuf":
        return True
    try:
        # A function gets the cells of a column of vectors as they are.
        if as_vectors(data) is not None:
            return False
        as_table(data)
    except (TypeError, ValueError):
        return False
    return True


def as_whole_numbers(data: Data, name: str = "X", wanted: Names | None = None) -> Table | None:
    """A table of integers or flags in their own type. `None` for any other data."""
    names = None
    if has_names(data):
        columns, names = named_columns(data, name, wanted)
        if any(column.values.dtype.kind not in "biu" for column in columns):
            return None
        data = np.column_stack([column.values for column in columns])
    elif is_sparse(data) or not is_table(data):
        return None
    values = as_array(data, name)
    check_shape(values.shape, name)
    return Table(values, names) if values.dtype.kind in "biu" and not is_masked(values) else None


def as_objects(
    data: Data, name: str = "X", wanted: Names | None = None
) -> tuple[NDArray[Any], Names | None]:
    """One object a row, and the names of a table's columns. A table's rows are arrays."""
    names = None
    if has_names(data):
        columns, names = named_columns(data, name, wanted)
        data = np.column_stack([column.values.astype(object) for column in columns])
    elif container_of(data) in (Container.ARRAY, Container.SLICED, Container.DASK):
        data = with_gaps(as_array(data, name))
    elif isinstance(data, str | bytes | Mapping | set | frozenset) or not isinstance(data, Sized):
        raise TypeError(f"{name} must be a sequence of rows or objects, not {type(data).__name__}")
    elif library_of(data) == "pyarrow":
        data = cast(Any, data).to_pylist()
    check_readable(data, name)
    if not len(data):
        raise ValueError(f"{name} has no rows")
    return np.fromiter(data, object, len(data)), names
