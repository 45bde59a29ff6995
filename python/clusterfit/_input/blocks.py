"""Work on arrays that may be larger than memory, a block of rows at a time."""

import functools
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any, TypeVar, cast

import numpy as np
from numpy.typing import DTypeLike, NDArray

from .. import _core as core
from .._errors import CellError, RowError
from .._types import Data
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


def map_rows(function: _Function, data: Data, dtype: DTypeLike) -> Data:
    """One value a row, from a function of blocks. A Dask array gives a Dask array, and a Dask
    frame a Dask series with the same index."""
    if is_lazy_frame(data):
        on_partition = functools.partial(_map_partition, function, data.npartitions)
        return data.map_partitions(on_partition, meta=(None, dtype))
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


def _map_partition(function: _Function, n_partitions: int, part: Data) -> Data:
    import pandas as pd  # type: ignore[import-untyped]

    with sharing_threads(n_partitions):
        return pd.Series(function(part), index=part.index)


def map_blocks(
    function: _Function, data: Data, dtype: DTypeLike, first: int = 0, height: int | None = None
) -> NDArray[Any]:
    """`map_rows`, for data in memory or in a file. Errors number its rows from `first`."""
    count: int = data.shape[0]
    found: NDArray[Any] = np.empty(count, dtype)
    height = height or (max(count, 1) if is_sparse(data) else block_height(data.shape[-1]))
    for start in range(0, count, height):
        try:
            found[start : start + height] = function(data[start : start + height])
        except (CellError, RowError) as error:
            if isinstance(error.row, int):
                error.row += first + start
            raise
    return found
