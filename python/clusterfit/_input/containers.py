"""What holds the user's data. This is the only file that decides that.

A container is known by its class, never by its attributes: libraries copy each other's method
names, and a frame or a variable also has an attribute for each of its columns or properties.
No library is imported to ask.
"""

import enum
import functools
from collections.abc import Mapping
from typing import Any

import numpy as np

from .._types import Data


class Container(enum.Enum):
    #: NumPy's arrays, including masked arrays and arrays of records.
    ARRAY = enum.auto()
    #: An array that is read as it is sliced: a memory map, or one of h5py, netCDF4, zarr, xarray
    #: or any other library that NumPy can convert.
    SLICED = enum.auto()
    DASK = enum.auto()
    #: A frame or a series of Dask's, whose partitions are those of pandas.
    DASK_FRAME = enum.auto()
    SPARSE = enum.auto()
    #: Named columns, each with a type of its own.
    FRAME = enum.auto()
    #: One such column.
    SERIES = enum.auto()
    #: A query that has yet to be run to give a frame or a series.
    QUERY = enum.auto()
    #: Several named arrays, such as a dict or an open file.
    GROUP = enum.auto()
    #: Lists, tuples, and whatever else NumPy takes apart item by item.
    OTHER = enum.auto()


#: By the package and the name of a class, or of one of its bases.
_CLASSES = {
    ("numpy", "memmap"): Container.SLICED,
    ("numpy", "ndarray"): Container.ARRAY,
    ("numpy", "generic"): Container.OTHER,
    ("dask", "Array"): Container.DASK,
    ("dask", "DataFrame"): Container.DASK_FRAME,
    ("dask", "Series"): Container.DASK_FRAME,
    ("dask_expr", "FrameBase"): Container.DASK_FRAME,
    ("scipy", "_spbase"): Container.SPARSE,
    ("scipy", "spmatrix"): Container.SPARSE,
    ("clusterfit", "SparseRows"): Container.SPARSE,
    ("pandas", "DataFrame"): Container.FRAME,
    ("pandas", "Series"): Container.SERIES,
    ("pandas", "Index"): Container.SERIES,
    ("pandas", "ExtensionArray"): Container.SERIES,
    ("polars", "DataFrame"): Container.FRAME,
    ("polars", "Series"): Container.SERIES,
    ("polars", "LazyFrame"): Container.QUERY,
    ("pyarrow", "Table"): Container.FRAME,
    ("pyarrow", "RecordBatch"): Container.FRAME,
    ("pyarrow", "Array"): Container.SERIES,
    ("pyarrow", "ChunkedArray"): Container.SERIES,
    ("narwhals", "DataFrame"): Container.FRAME,
    ("narwhals", "LazyFrame"): Container.QUERY,
    ("modin", "DataFrame"): Container.FRAME,
    ("cudf", "DataFrame"): Container.FRAME,
    ("duckdb", "DuckDBPyRelation"): Container.QUERY,
    ("_duckdb", "DuckDBPyRelation"): Container.QUERY,
    ("ibis", "Table"): Container.QUERY,
    ("pyspark", "DataFrame"): Container.QUERY,
    ("xarray", "DataArray"): Container.SLICED,
    ("xarray", "Variable"): Container.SLICED,
    ("netCDF4", "Dataset"): Container.GROUP,
    ("zarr", "Group"): Container.GROUP,
}


@functools.lru_cache(maxsize=256)
def _identify(cls: type) -> tuple[str, Container]:
    for base in cls.__mro__:
        package = str(base.__module__).partition(".")[0]
        if container := _CLASSES.get((package, base.__name__)):
            return package, container
    if issubclass(cls, Mapping):
        return "", Container.GROUP
    is_array = all(hasattr(cls, name) for name in ("__array__", "__getitem__", "shape"))
    return "", Container.SLICED if is_array else Container.OTHER


def container_of(data: Data) -> Container:
    cls: type = type(data)
    return _identify(cls)[1]


def library_of(data: Data) -> str:
    """Such as "pandas", also for a subclass from another package. Empty if it is not known."""
    cls: type = type(data)
    return _identify(cls)[0]


def unwrapped(data: Data) -> Data:
    """The Dask array inside an xarray array, which thus stays lazy. Other data is unchanged."""
    return data.data if library_of(data) == "xarray" and data.chunks is not None else data


def is_lazy(data: Data) -> bool:
    """Whether it is a Dask array. Ask this of data that is `unwrapped`."""
    return container_of(data) is Container.DASK


def is_lazy_frame(data: Data) -> bool:
    return container_of(data) is Container.DASK_FRAME


def is_sparse(data: Data) -> bool:
    return container_of(data) is Container.SPARSE


def is_frame(data: Data) -> bool:
    return container_of(data) is Container.FRAME


def has_names(data: Data) -> bool:
    """Whether its columns have names: a frame, or an array of records in memory or in a file."""
    container = container_of(data)
    if container is Container.ARRAY or container is Container.SLICED:
        return bool(getattr(getattr(data, "dtype", None), "names", None))
    return container is Container.FRAME


def is_on_disk(data: Data) -> bool:
    """Whether it is a table that is read only as its rows are used."""
    return container_of(data) in (Container.DASK, Container.SLICED) and len(data.shape) == 2


def comes_in_blocks(data: Data) -> bool:
    """Whether it is a table that can be read a block of rows at a time."""
    is_records = container_of(data) is Container.SLICED and has_names(data) and len(data.shape) == 1
    return is_on_disk(data) or is_lazy_frame(data) or is_records


def is_masked(array: Any) -> bool:
    """Whether a NumPy array hides any cell. Other containers show their mask once they are read."""
    # Tested in this order because naming `np.ma` imports it.
    if not (isinstance(array, np.ndarray) and hasattr(array, "mask")):
        return False
    return not array.dtype.names and bool(np.ma.is_masked(array))


def count_rows(data: Data) -> int | None:
    """Without reading it. None if it has no rows to count, or has yet to count them."""
    if type(data) is np.ndarray and data.ndim:
        return len(data)
    container = container_of(data)
    if container in (Container.FRAME, Container.SERIES) or isinstance(data, list | tuple):
        return len(data)
    if container in (Container.DASK_FRAME, Container.QUERY, Container.GROUP, Container.OTHER):
        return None
    shape = data.shape
    return int(shape[0]) if len(shape) and shape[0] == shape[0] else None


def check_readable(data: Data, name: str) -> None:
    """Refuses what is not one array or table."""
    container, what = container_of(data), type(data).__name__
    if container is Container.QUERY:
        raise TypeError(f"{name} is a lazy {what}; collect it into a table first")
    if container is Container.GROUP:
        raise TypeError(
            f"{name} is a {what}, which holds its values by name; pass one array or a data frame"
        )
