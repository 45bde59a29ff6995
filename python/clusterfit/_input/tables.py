"""Two-dimensional data, as one array of numbers or as columns of any kind."""

import sys
from collections.abc import Hashable, Mapping
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from .. import _core as core
from .._errors import CellError
from .._types import Data, Floats, Names
from .arrays import BYTE_TYPES, as_array, as_floats, flat, with_gaps
from .columns import Column, NotNumericError
from .containers import (
    Container,
    container_of,
    has_names,
    is_frame,
    is_lazy,
    is_lazy_frame,
    is_sparse,
    library_of,
)
from .lazy import loaded, with_known_shape
from .sparse import as_sparse_rows
from .vectors import as_vectors


class Table(NamedTuple):
    values: Floats
    names: Names | None


def as_table(
    data: Data,
    name: str = "X",
    wanted: Names | None = None,
    width: int = 1,
    keep_bytes: bool = False,
) -> Table:
    """Numeric rows. If the data has column names, `wanted` selects and orders by them.

    `width` is the number of columns expected, for the advice on 1-D data. With `keep_bytes`,
    flags and 8-bit integers keep their type.
    """
    names: Names | None = None
    if type(data) is np.ndarray and data.ndim == 2 and not data.dtype.names:
        pass
    elif is_lazy_frame(data):
        return as_table(loaded(data), name, wanted, width)
    elif is_lazy(data):
        # Only then can it be refused if it does not fit.
        data = with_known_shape(data)
    elif (vectors := as_vectors(data, name, wanted)) is not None:
        data = vectors
    elif has_names(data):
        data, names = _plain_frame(data, name, wanted) or _stacked(data, name, wanted)
    elif is_sparse(data):
        check_shape(data.shape, name, width)
        data = as_sparse_rows(data, name).toarray()
    if keep_bytes and type(data) in (np.ndarray, np.memmap) and data.dtype.char in BYTE_TYPES:
        values = np.asarray(data, order="C")
    else:
        values = as_floats(data, name)
    check_shape(values.shape, name, width)
    return Table(values, names)


def as_columns(
    data: Data, name: str = "X", wanted: Names | None = None, width: int = 1
) -> tuple[list[Column], Names | None]:
    """Columns of any kind, and their names if they have any. The arguments are `as_table`'s."""
    data = loaded(data) if is_lazy_frame(data) else data
    if (vectors := as_vectors(data, name, wanted)) is not None:
        data = vectors
    elif has_names(data):
        return named_columns(data, name, wanted)
    elif is_sparse(data):
        data = as_table(data, name).values
    array = as_cells(data, name)
    check_shape(array.shape, name, width)
    return [Column(values, position) for position, values in enumerate(array.T)], None


def as_cells(data: Data, name: str = "X") -> NDArray[Any]:
    """A plain array in which each value keeps its own type, and hidden cells are gaps."""
    if container_of(data) is not Container.OTHER:
        return with_gaps(as_array(data, name))
    if isinstance(data, list | tuple):
        data = [with_gaps(row) if isinstance(row, np.ndarray) else row for row in data]
    # As objects, a list's numbers do not turn into text beside its strings.
    return np.array(data, dtype=object)


def named_columns(
    data: Data, name: str = "X", wanted: Names | None = None
) -> tuple[list[Column], Names]:
    """The columns of data that `has_names`, whatever their cells hold."""
    if is_frame(data):
        from .frames import as_column, open_frame

        frame = open_frame(data)
        series: dict[Any, Any] = dict(zip(frame.columns, frame.iter_columns(), strict=True))
        columns = [as_column(series[key], key) for key in _select(series, name, wanted)]
    else:
        records = np.asanyarray(data)
        fields = {field: with_gaps(records[field]) for field in data.dtype.names}
        columns = [Column(fields[key], key) for key in _select(fields, name, wanted)]
    check_shape((*columns[0].values.shape, len(columns)) if columns else (1, 0), name)
    return columns, tuple(column.name for column in columns)


def check_shape(shape: tuple[int, ...], name: str, width: int = 1) -> None:
    if len(shape) != 2:
        fix = "(-1, 1) for a single column" if width == 1 else "(1, -1) for a single row"
        hint = f"; use {name}.reshape{fix}" if len(shape) == 1 else ""
        raise ValueError(f"{name} must be 2-D, rows by columns, got the shape {shape}{hint}")
    if 0 in shape:
        raise ValueError(f"{name} has no {'columns' if shape[0] else 'rows'}")


def check_finite(values: Floats, names: Names | None = None, name: str = "X") -> None:
    """For data that Python works on before it becomes a source, which would check it."""
    if values.dtype.kind != "f":
        # Under a callable metric, integers and flags keep their type.
        return
    try:
        core.check_finite(flat(values), n_columns=values.shape[1])
    except CellError as error:
        error.table = name
        raise error.named(names) from None


def _plain_frame(data: Data, name: str, wanted: Names | None) -> Table | None:
    """A frame that converts as a whole."""
    if not is_frame(data):
        return None
    if library_of(data) == "polars":
        # Through narwhals, reading one row would take ten times as long as labelling it.
        polars, names, types = (
            sys.modules["polars"],
            tuple(data.columns),
            set(map(type, data.dtypes)),
        )
        plain = wanted in (None, names) and types in ({polars.Float32}, {polars.Float64})
        return Table(data.to_numpy(), names) if plain else None
    is_pandas = library_of(data) == "pandas"
    kinds = {
        isinstance(dtype, np.dtype) and dtype.kind
        for dtype in set(data.dtypes.tolist() if is_pandas else ())
    }
    if kinds and (kinds <= set("fiu") or kinds == {"b"}):
        names = tuple(data.columns.tolist())
        plain = wanted in (None, names) and len(set(names)) == len(names)
        return Table(data.to_numpy(), names) if plain else None
    from .frames import open_frame, plain_values

    frame = open_frame(data)
    values = plain_values(frame) if wanted in (None, names := tuple(frame.columns)) else None
    return None if values is None else Table(values, names)


def _stacked(data: Data, name: str, wanted: Names | None) -> Table:
    columns, names = named_columns(data, name, wanted)
    try:
        # Column after column, which `as_floats` turns into rows faster than NumPy would.
        return Table(np.array([column.numbers(name) for column in columns]).T, names)
    except NotNumericError as error:
        raise TypeError(f'{error}; drop it, or use metric="gower"') from None


def _select(present: Mapping[Any, Any], name: str, wanted: Names | None) -> list[Hashable]:
    if missing := [column for column in wanted or () if column not in present]:
        raise ValueError(f"{name} lacks the columns {missing}; it has {list(present)}")
    return list(wanted or present)
