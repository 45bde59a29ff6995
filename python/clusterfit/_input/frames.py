"""Tables from pandas, polars and pyarrow. Importing this module loads narwhals."""

from collections.abc import Hashable
from typing import Any

import narwhals.stable.v2 as nw
import numpy as np
from numpy.typing import NDArray

from .._types import Floats, Names
from .arrays import as_floats


def open_frame(data: Any, name: str, columns: Names | None = None) -> "nw.DataFrame[Any]":
    """The frame, or those of its columns, in that order."""
    frame = nw.from_native(data, pass_through=True)
    if not isinstance(frame, nw.DataFrame):
        raise TypeError(f"{name} is a {type(data).__name__}; collect it into a table first")
    present = frame.columns
    if columns is None or tuple(present) == columns:
        return frame
    positions: dict[Hashable, int] = {column: position for position, column in enumerate(present)}
    if missing := [column for column in columns if column not in positions]:
        raise ValueError(f"{name} lacks the columns {missing}; it has {present}")
    return frame.select(nw.nth([positions[column] for column in columns]))


def frame_values(frame: "nw.DataFrame[Any]", name: str) -> Floats:
    schema = frame.schema
    for column, dtype in schema.items():
        if not (dtype.is_numeric() or dtype in (nw.Boolean, nw.Object, nw.Unknown)):
            raise TypeError(
                f"column {column!r} of {name} is not numeric but {dtype}; "
                'drop it, or use metric="gower"'
            )
    kinds = set(schema.dtypes())
    if len(kinds) == 1 and kinds <= {nw.Float32(), nw.Float64()}:
        values = frame.to_numpy()
        if values.dtype.kind == "f":
            return as_floats(values, name)
    values = np.empty(frame.shape, np.float32 if kinds == {nw.Float32()} else np.float64)
    for position, series in enumerate(frame.iter_columns()):
        values[:, position] = _numbers(series, name)
    return values


def frame_columns(frame: "nw.DataFrame[Any]", name: str) -> list[NDArray[Any]]:
    """Numeric columns as floats, and all others as objects."""
    columns: list[NDArray[Any]] = []
    for series in frame.iter_columns():
        if series.dtype.is_numeric():
            columns.append(_numbers(series, name))
        elif series.dtype.is_temporal():
            raise TypeError(f"column {series.name!r} of {name} holds times; convert it to numbers")
        elif series.dtype == nw.Object:
            columns.append(series.to_numpy())
        else:
            # As text, categories that are numbered are not taken for quantities.
            values = zip(series.to_list(), series.is_null().to_list(), strict=True)
            columns.append(np.array([None if null else str(value) for value, null in values], "O"))
    return columns


def _numbers(series: Any, name: str) -> Floats:
    return as_floats(series.to_numpy(), f"column {series.name!r} of {name}")
