"""The columns of a pandas, polars or pyarrow table. Importing this module loads narwhals."""

import sys
from collections import Counter
from typing import Any

import narwhals.stable.v2 as nw
import numpy as np
from numpy.typing import NDArray

from .columns import Column
from .containers import library_of

_SAFE_IN_NUMPY = {nw.Boolean, nw.Datetime, nw.Duration, nw.Object, nw.Unknown}


def tidied(data: Any) -> Any:
    """A frame with only its real columns, each under a name of its own."""
    library = library_of(data)
    if library == "pyarrow":
        # In a pyarrow table, pandas stores its index among the columns.
        index = (data.schema.pandas_metadata or {}).get("index_columns", [])
        table = sys.modules["pyarrow"].table(data)
        table = table.drop_columns([key for key in index if key in data.schema.names])
        return table.rename_columns(_numbered(table.schema.names))
    if library == "pandas" and not data.columns.is_unique:
        return data.set_axis(_numbered(data.columns.tolist()), axis=1)
    return data


def _numbered(names: list[Any]) -> list[Any]:
    """Two columns "a" become "a (1)" and "a (2)". Neither then passes for a single "a"."""
    totals, seen, numbered = Counter(names), Counter[Any](), []
    for name in names:
        seen[name] += 1
        numbered.append(f"{name} ({seen[name]})" if totals[name] > 1 else name)
    return numbered


def open_frame(data: Any) -> "nw.DataFrame[Any]":
    frame: nw.DataFrame[Any] = nw.from_native(tidied(data), eager_only=True)
    return frame


def plain_values(frame: "nw.DataFrame[Any]") -> NDArray[Any] | None:
    """The values of a frame of one float type, or else None. Column by column would be slower."""
    if set(frame.schema.dtypes()) not in ({nw.Float32()}, {nw.Float64()}):
        return None
    values = frame.to_numpy()
    return values if values.dtype.kind == "f" else None


def as_column(series: Any, name: Any) -> Column:
    dtype = series.dtype
    is_number = dtype.is_float() or (dtype.is_integer() and dtype not in (nw.Int128, nw.UInt128))
    if is_number or dtype.base_type() in _SAFE_IN_NUMPY:
        return Column(series.to_numpy(), name)
    # Through a list, since other types lose their gaps or their meaning on the way to NumPy.
    cells = np.fromiter(series.to_list(), object, len(series))
    if dtype not in (nw.Categorical, nw.Enum):
        return Column(cells, name)
    return Column(cells, name, categorical=True, order=tuple(_order(series)))


def _order(series: Any) -> list[Any]:
    """The levels of a categorical column from the lowest up, or none if they have no order."""
    native = series.to_native()
    if library_of(native) == "pandas" and hasattr(native.dtype, "pyarrow_dtype"):
        # pandas offers no categories of a column that pyarrow holds for it.
        series = nw.from_native(native.array.__arrow_array__(), series_only=True)
    return list(series.cat.get_categories().to_list()) if nw.is_ordered_categorical(series) else []
