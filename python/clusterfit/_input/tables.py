"""Two-dimensional data, with the names of its columns."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from .._types import Data, Floats, Names
from .arrays import as_array, as_floats, check_fits, is_masked


class Table(NamedTuple):
    values: Floats
    names: Names | None


def is_frame(data: Data) -> bool:
    return hasattr(type(data), "columns")


def is_sparse(data: Data) -> bool:
    return hasattr(type(data), "toarray")


def as_table(data: Data, name: str = "X", columns: Names | None = None) -> Table:
    """Numeric rows. If the data has column names, `columns` selects and orders by them."""
    names: Names | None = None
    if type(data) is not np.ndarray:
        if is_frame(data):
            data, names = _frame_values(data, name, columns)
        elif is_sparse(data):
            check_fits(data.shape, np.float64)
            data = data.toarray()
    if isinstance(data, np.ndarray) and data.dtype.names:
        fields, names = _record_columns(data, name, columns)
        data = np.stack(
            [
                as_floats(field, f"column {key!r} of {name}")
                for field, key in zip(fields, names, strict=True)
            ],
            axis=-1,
        )
    values = as_floats(data, name)
    check_shape(values.shape, name)
    return Table(values, names)


def as_columns(
    data: Data, name: str = "X", columns: Names | None = None
) -> tuple[list[NDArray[Any]], Names | None]:
    """Columns of any kind, one array each."""
    names = None
    if is_frame(data):
        from .frames import frame_columns, open_frame

        frame = open_frame(data, name, columns)
        check_shape(frame.shape, name)
        return frame_columns(frame, name), tuple(frame.columns)
    if isinstance(data, np.ndarray) and data.dtype.names:
        check_shape((*data.shape, len(data.dtype.names)), name)
        return _record_columns(data, name, columns)
    if is_sparse(data):
        data = as_table(data, name).values
    # As objects, a list's numbers do not turn into text beside its strings.
    array = as_array(data, name) if hasattr(data, "dtype") else np.array(data, dtype=object)
    check_shape(array.shape, name)
    if is_masked(data):
        array = np.where(data.mask, np.array(None), array)
    return list(array.T), names


def check_shape(shape: tuple[int, ...], name: str) -> None:
    if len(shape) != 2:
        hint = f"; use {name}.reshape(-1, 1) for a single column" if len(shape) == 1 else ""
        raise ValueError(f"{name} must be 2-D, rows by columns, got the shape {shape}{hint}")
    if 0 in shape:
        raise ValueError(f"{name} has no {'columns' if shape[0] else 'rows'}")


def check_finite(values: Floats, names: Names | None = None, name: str = "X") -> None:
    """For data that Python works on before the core, which has the same check, sees it."""
    finite = np.isfinite(values)
    if not finite.all():
        row, column = np.unravel_index(np.argmin(finite), finite.shape)
        value = values[row, column]
        raise ValueError(
            f"{name} has {'NaN' if np.isnan(value) else value} at row {row}, "
            f"column {repr(names[column]) if names else column}; every value must be finite"
        )


def _frame_values(data: Data, name: str, columns: Names | None) -> tuple[NDArray[Any], Names]:
    # Plain NumPy columns need no look at each, which takes narwhals 4 µs a column.
    dtypes = data.dtypes.tolist() if hasattr(type(data), "iloc") else []
    if dtypes and all(isinstance(dtype, np.dtype) and dtype.kind in "fiu" for dtype in set(dtypes)):
        names = tuple(data.columns.tolist())
        if columns in (None, names) and len(set(names)) == len(names):
            return data.to_numpy(), names
    from .frames import frame_values, open_frame

    frame = open_frame(data, name, columns)
    return frame_values(frame, name), tuple(frame.columns)


def _record_columns(
    records: NDArray[Any], name: str, columns: Names | None
) -> tuple[list[NDArray[Any]], Names]:
    present = records.dtype.names or ()
    if missing := [column for column in columns or () if column not in present]:
        raise ValueError(f"{name} lacks the columns {missing}; it has {list(present)}")
    names = columns or present
    return [records[str(column)] for column in names], names
