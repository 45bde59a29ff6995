"""Work on arrays that may be larger than memory, a block of rows at a time."""

import functools
from collections.abc import Callable
from typing import Any, TypeVar, cast

import numpy as np
from numpy.typing import DTypeLike, NDArray

from .._errors import CellError, RowError
from .._types import Data, Integers
from .arrays import as_array, as_floats
from .containers import Container, container_of, count_rows, is_lazy, is_sparse, unwrapped

#: The values in a block: 32 MB in float32, and enough rows for all threads.
BLOCK_VALUES = 2**23

_Result = TypeVar("_Result")
_Found = TypeVar("_Found")
_Function = Callable[[Data], NDArray[Any]]


def in_blocks(
    predict: Callable[[_Result, Data], _Found], dtype: DTypeLike = np.intp
) -> Callable[[_Result, Data], _Found]:
    """Makes a result's `predict` convert one block at a time, and stay lazy for a Dask array.

    No rows, as in an empty partition, give no labels.
    """

    @functools.wraps(predict)
    def streaming(self: _Result, X: Data) -> _Found:
        # Most calls are small, and the questions below would take a third of their time.
        if type(X) is np.ndarray and 0 < X.size <= BLOCK_VALUES:
            return predict(self, X)
        X = unwrapped(X)
        if is_lazy(X) or _is_large(X):
            # A bound method can be pickled, and a block is too small to come back here.
            labels: _Found = map_rows(getattr(self, predict.__name__), X, dtype)
            return labels
        return cast(_Found, np.empty(0, dtype)) if count_rows(X) == 0 else predict(self, X)

    return streaming


def load_rows(array: Data, rows: Integers) -> NDArray[Any]:
    """Some rows, by rising number, of an array of known shape. The rest is never all in memory."""
    if is_lazy(array) or isinstance(array, np.ndarray):
        return as_array(array[rows], "X")
    # The libraries for files are slow to pick single rows, and fast to read a run of them.
    runs = np.split(rows, np.flatnonzero(np.diff(rows // _height(array.shape))) + 1)
    parts = [as_array(array[int(run[0]) : int(run[-1]) + 1], "X")[run - run[0]] for run in runs]
    return np.concatenate([as_floats(part, "X") for part in parts])


def map_rows(function: _Function, data: Data, dtype: DTypeLike) -> Data:
    """One value a row, from a function of blocks. Of a Dask array, it gives a Dask array."""
    if not is_lazy(data):
        return map_blocks(function, data, dtype)
    from dask.delayed import delayed

    others = range(1, data.ndim)
    return data.rechunk(dict.fromkeys(others, -1)).map_blocks(
        _map_chunk,
        # As a task of its own, the model goes to each worker once and not with each chunk.
        delayed(functools.partial(map_blocks, function, dtype=dtype), traverse=False),
        drop_axis=others,
        meta=np.empty(0, dtype),
    )


def _is_large(data: Data) -> bool:
    is_array = container_of(data) in (Container.ARRAY, Container.SLICED)
    return is_array and len(data.shape) == 2 and data.shape[0] > _height(data.shape)


def _height(shape: tuple[int, ...]) -> int:
    return max(BLOCK_VALUES // max(shape[-1], 1), 1)


def _map_chunk(chunk: Data, function: Callable[..., Any], block_info: Any = None) -> Any:
    first = block_info[0]["array-location"][0][0]
    # After a filter, where a chunk starts is unknown.
    return function(chunk, first=0 if np.isnan(first) else int(first))


def map_blocks(
    function: _Function, data: Data, dtype: DTypeLike, first: int = 0, height: int | None = None
) -> NDArray[Any]:
    """`map_rows`, for data in memory or in a file. Errors number its rows from `first`."""
    count: int = data.shape[0]
    found: NDArray[Any] = np.empty(count, dtype)
    height = height or (max(count, 1) if is_sparse(data) else _height(data.shape))
    for start in range(0, count, height):
        try:
            found[start : start + height] = function(data[start : start + height])
        except (CellError, RowError) as error:
            if isinstance(error.row, int):
                error.row += first + start
            raise
    return found
