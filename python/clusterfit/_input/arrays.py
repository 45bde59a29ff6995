"""Arrays of numbers, in the one layout that the core reads."""

import contextlib
import functools
import math
import sys
from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

from .. import _core as core
from .._types import Floats, Integers
from .containers import Container, check_readable, container_of, is_masked, library_of, unwrapped

_FLOAT_TYPES = (np.dtype(np.float64), np.dtype(np.float32))
#: NumPy's characters for bool, int8 and uint8.
BYTE_TYPES = "?bB"
_NOT_NUMBERS = (str, bytes, np.ndarray, np.complexfloating, np.datetime64, np.timedelta64)
#: Up to this many values, NumPy rearranges an array faster than a call to the core.
_SMALL = 10_000
#: Up to this many bytes, the system is not asked how much memory it has.
_ALWAYS_FITS = 2**26
_IN_BLOCKS = (
    ". This call needs all rows at once, so give it a sample of them. Or use one that reads a "
    "block at a time: kmeans, mixture, kmedoids, vote, choose_k, sfc, calinski_harabasz_score, "
    'the Euclidean davies_bouldin_score, or silhouette with a sample_size or metric="sqeuclidean"'
)


def as_floats(data: Any, name: str) -> Floats:
    """A C-ordered, aligned array of float32 or float64, which is `data` itself where it can be.

    The hidden cells of a masked array become NaN, which the caller refuses or leaves out.
    """
    if type(data) is np.ndarray and data.dtype in _FLOAT_TYPES:
        flags = data.flags
        if flags.c_contiguous and flags.aligned:
            return data
        if flags.f_contiguous and flags.aligned and data.ndim == 2 and data.size > _SMALL:
            rows = allocate(data.shape, data.dtype)
            core.to_row_major(data.T.ravel(), len(data), rows.ravel())
            return rows
        if data.size <= _SMALL:
            return data.copy()
    if container_of(data) in (Container.DASK, Container.SLICED):
        check_loadable(data, data.shape)
    array = as_array(data, name)
    if array.dtype.kind not in "biufO":
        kind = {"U": "text", "S": "text", "T": "text", "c": "complex numbers"}.get(array.dtype.kind)
        raise TypeError(f"{name} must hold real numbers, not {kind or array.dtype}")
    if array.dtype.kind == "O":
        array = _numbers_from_objects(with_gaps(array), name)
    single = array.dtype.kind == "f" and array.dtype.itemsize <= 4
    dtype = np.float32 if single else np.float64
    check_fits(array.shape, dtype)
    # Extended precision that overflows is then refused as infinite, by row and column.
    with np.errstate(over="ignore"):
        floats: Floats = np.require(array, dtype, ["C", "A", "E"])
    return np.where(np.ma.getmask(array), dtype("nan"), floats) if is_masked(array) else floats


def as_array(data: Any, name: str) -> NDArray[Any]:
    """The values of any container. It is a masked array if, and only if, some cells are hidden."""
    if type(data) is np.ndarray:
        return data
    check_readable(data, name)
    data = unwrapped(data)
    container = container_of(data)
    if container is Container.SPARSE:
        raise TypeError(f"{name} must be dense, but is a sparse {type(data).__name__}")
    if container is Container.SERIES:
        return _series_values(data)
    if container is Container.DASK_FRAME:
        return as_array(data.compute(), name)
    if container is Container.DASK:
        # Its conversion to NumPy would drop the mask.
        data = data.compute()
    try:
        array = np.ma.array(data) if _has_masked_items(data) else np.asanyarray(data)
    except ValueError as error:
        raise ValueError(f"{name} is not rectangular: {error}") from None
    return array if is_masked(array) else np.asarray(array)


def _series_values(series: Any) -> NDArray[Any]:
    library = library_of(series)
    # NumPy has no integers of 128 bits, and pyarrow would give a gap among levels one of them.
    if library == "polars" and str(series.dtype).endswith("Int128"):
        return np.array(series.to_list())
    if library == "pyarrow" and series.null_count and str(series.type).startswith("dictionary"):
        return np.fromiter(series.to_pylist(), object, len(series))
    return np.asarray(series)


def _has_masked_items(data: Any) -> bool:
    """As a list of the rows of a masked array has."""
    if "numpy.ma" not in sys.modules or not isinstance(data, list | tuple):
        return False
    return any(issubclass(cls, np.ma.MaskedArray) for cls in set(map(type, data)))


def with_gaps(array: NDArray[Any]) -> NDArray[Any]:
    """A plain array of any type, in which each hidden cell is NaN, NaT or None."""
    if not is_masked(array):
        return np.asarray(array)
    gap = {"f": "nan", "M": "NaT", "m": "NaT"}.get(array.dtype.kind)
    filler = np.array(None) if gap is None else np.array(gap, array.dtype)
    return np.where(np.ma.getmask(array), filler, array)


def is_missing(value: Any) -> bool:
    """Whether a value is None, or unequal to itself as NaN, NaT and pandas' NA are."""
    same = value == value
    return value is None or not (same is True or same is np.True_)


def _numbers_from_objects(array: NDArray[Any], name: str) -> Floats:
    if set(map(type, array.flat)) <= {float, int, bool, type(None)}:
        with contextlib.suppress(OverflowError):
            return array.astype(np.float64)
    numbers = np.empty(array.shape)
    for index, value in np.ndenumerate(array):
        try:
            # `float` would also parse text, and count the ticks of a time.
            if isinstance(value, _NOT_NUMBERS):
                raise TypeError
            numbers[index] = math.nan if is_missing(value) else float(value)
        except (TypeError, ValueError, OverflowError):
            place = ", column ".join(map(str, index))
            where = f" at row {place}" if place else ""
            raise TypeError(f"{name} must hold real numbers, but has {value!r}{where}") from None
    return numbers


def as_weights(sample_weight: Any) -> Floats | None:
    """Sample weights in float64. The core checks how many there are, and their values."""
    if sample_weight is None:
        return None
    weights = as_floats(sample_weight, "sample_weight")
    if weights.ndim != 1:
        raise ValueError(f"sample_weight must be 1-D, got the shape {weights.shape}")
    return weights.astype(np.float64, copy=False)


def as_row_weights(sample_weight: Any, n_rows: int) -> Floats | None:
    """Checked here, for callers that do not pass them to the core."""
    if (weights := as_weights(sample_weight)) is None:
        return None
    if len(weights) != n_rows:
        raise ValueError(f"got {len(weights)} sample weights for {n_rows} rows")
    if not (sound := (weights >= 0) & (weights < np.inf)).all():
        row = int(sound.argmin())
        raise ValueError(
            f"the sample weight of row {row} is {weights[row]}; "
            "weights must be finite and not negative"
        )
    if not weights.any():
        raise ValueError("every sample weight is zero")
    with np.errstate(over="ignore"):
        if weights.sum() == np.inf:
            raise ValueError("the sum of sample_weight is too large for a float")
    return weights


def as_row_numbers(rows: Any, name: str, n_rows: int) -> Integers:
    array = as_array(rows, name)
    if array.ndim != 1 or array.dtype.kind not in "iu" or is_masked(array):
        raise ValueError(f"{name} must be a 1-D sequence of row numbers")
    outside = array[(array < 0) | (array >= n_rows)]
    if outside.size:
        raise ValueError(f"{name} has the row number {outside[0]}, but the data has {n_rows} rows")
    return array.astype(np.intp)


def allocate(shape: tuple[int, ...], dtype: DTypeLike) -> Floats:
    check_fits(shape, dtype)
    return np.empty(shape, dtype)


def check_loadable(data: Any, shape: tuple[int, ...]) -> None:
    """For a call that needs all rows of data in a file or on Dask. An unknown shape passes."""
    if not np.isnan(shape).any():
        is_narrow = container_of(data) is not Container.DASK_FRAME and getattr(
            data, "dtype", None
        ) in (np.float16, np.float32)
        check_fits(shape, np.float32 if is_narrow else np.float64, _IN_BLOCKS)


def check_fits(shape: tuple[int, ...], dtype: DTypeLike, advice: str = "") -> None:
    """Refuses an array beyond the memory. Linux would grant it, and then kill the process."""
    size = math.prod(shape) * np.dtype(dtype).itemsize
    if size > _ALWAYS_FITS and size > _memory_limit():
        raise MemoryError(
            f"an array of {' x '.join(map(str, shape))} values needs {size / 2**30:,.1f} GiB, "
            f"and this machine has {_memory_limit() / 2**30:,.1f} GiB{advice}"
        )


@functools.cache
def _memory_limit() -> float:
    return core.memory_limit() or math.inf


def flat(values: NDArray[Any]) -> NDArray[Any]:
    """One aligned axis, which is what the core takes. Unpickled arrays may be misaligned."""
    return values.ravel() if values.flags.aligned else values.flatten()
