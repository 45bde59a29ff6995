"""Work on arrays that may be larger than memory, a block of rows at a time."""

import functools
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any, TypeVar, cast

import numpy as np
from numpy.typing import DTypeLike, NDArray

from .. import _core as core
from .._errors import CellError, RowError
from .._types import Data, Floats
from .arrays import allocate
from .containers import (
    Container,
    container_of,
    count_rows,
    is_lazy,
    is_lazy_frame,
    is_sparse,
    unwrapped,
)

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
        if is_lazy(X) or is_lazy_frame(X) or _is_large(X):
            # A bound method can be pickled, and a block is too small to come back here.
            labels: _Found = map_rows(getattr(self, predict.__name__), X, dtype)
            return labels
        return cast(_Found, np.empty(0, dtype)) if count_rows(X) == 0 else predict(self, X)

    return streaming


def columns_in_blocks(function: Callable[[Data], Floats], X: Data, width: int) -> Floats:
    """`function`, which gives `width` floats for each row, on one block at a time.

    A Dask array or frame gives a lazy one in float64. Rows in memory are passed whole, since
    blocks would only add a copy of the result.
    """
    if type(X) is np.ndarray:
        return function(X)
    X = unwrapped(X)
    if is_lazy(X) or is_lazy_frame(X):
        found: Floats = map_rows(function, X, np.float64, width)
        return found
    if container_of(X) is Container.SLICED and _is_large(X):
        return map_blocks(function, X, function(X[:1]).dtype, width=width)
    return function(X)


def map_rows(function: _Function, data: Data, dtype: DTypeLike, width: int | None = None) -> Data:
    """One value a row, or `width` of them, from a function of blocks. A Dask array gives a Dask
    array, and a Dask frame a Dask series or frame with the same index."""
    if is_lazy_frame(data):
        on_partition = functools.partial(_map_partition, function, data.npartitions, dtype)
        meta = (None, dtype) if width is None else dict.fromkeys(range(width), dtype)
        return data.map_partitions(on_partition, meta=meta)
    if not is_lazy(data):
        return map_blocks(function, data, dtype)
    from dask.delayed import delayed

    others, shape = range(1, data.ndim), _shape(0, width)
    return data.rechunk(dict.fromkeys(others, -1)).map_blocks(
        _map_chunk,
        # As a task of its own, the model goes to each worker once and not with each chunk.
        delayed(functools.partial(map_blocks, function, dtype=dtype, width=width), traverse=False),
        drop_axis=others,
        new_axis=range(1, len(shape)),
        chunks=(data.chunks[0], *shape[1:]),
        meta=np.empty(shape, dtype),
    )


def _shape(n_rows: int, width: int | None) -> tuple[int, ...]:
    return (n_rows,) if width is None else (n_rows, width)


def _is_large(data: Data) -> bool:
    is_array = container_of(data) in (Container.ARRAY, Container.SLICED)
    return is_array and len(data.shape) == 2 and data.shape[0] > block_height(data.shape[-1])


def block_height(width: int) -> int:
    """The rows in a block."""
    return max(BLOCK_VALUES // max(width, 1), 1)


@contextmanager
def sharing_threads(n_tasks: int) -> Iterator[None]:
    """Around one of Dask's tasks. Its workers already use all cores, unless the tasks are fewer."""
    core.limit_own_threads(core.get_num_threads() // max(n_tasks, 1))
    try:
        yield
    finally:
        core.limit_own_threads(None)


def _map_chunk(chunk: Data, function: Callable[..., Any], block_info: Any = None) -> Any:
    first = block_info[0]["array-location"][0][0]
    with sharing_threads(block_info[0]["num-chunks"][0]):
        # After a filter, where a chunk starts is unknown.
        return function(chunk, first=0 if np.isnan(first) else int(first))


def _map_partition(function: _Function, n_partitions: int, dtype: DTypeLike, part: Data) -> Data:
    import pandas as pd  # type: ignore[import-untyped]

    with sharing_threads(n_partitions):
        found = function(part).astype(dtype, copy=False)
    return (pd.Series if found.ndim == 1 else pd.DataFrame)(found, index=part.index)


def map_blocks(
    function: _Function,
    data: Data,
    dtype: DTypeLike,
    first: int = 0,
    height: int | None = None,
    width: int | None = None,
) -> NDArray[Any]:
    """`map_rows`, for data in memory or in a file. Errors number its rows from `first`."""
    count: int = data.shape[0]
    found: NDArray[Any] = allocate(_shape(count, width), dtype)
    if height is None:
        height = max(count, 1) if is_sparse(data) else block_height(max(data.shape[-1], width or 1))
    for start in range(0, count, height):
        try:
            found[start : start + height] = function(data[start : start + height])
        except (CellError, RowError) as error:
            if isinstance(error.row, int):
                error.row += first + start
            raise
    return found
