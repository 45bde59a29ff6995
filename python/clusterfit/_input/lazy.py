"""Dask's arrays and frames, which may be larger than memory."""

from typing import Any

import numpy as np

from .._types import Data
from .arrays import as_array, check_loadable
from .containers import Container, container_of, is_lazy, is_lazy_frame, unwrapped
from .vectors import as_vectors


def with_known_shape(array: Data) -> Data:
    """After a filter, or from a Dask frame, an array must be read once to count its rows."""
    array = unwrapped(array)
    return array.copy().compute_chunk_sizes() if np.isnan(array.shape).any() else array


def partitions_of(frame: Data) -> tuple[list[Any], list[int], int]:
    """Of a Dask frame or series: the partitions, the rows in each, and the values in a row.

    It reads them once.
    """
    from dask.base import compute
    from dask.delayed import delayed

    parts = frame.to_delayed()
    (shapes,) = compute([delayed(_shape)(part) for part in parts])  # type: ignore[no-untyped-call]
    sizes, widths = zip(*shapes, strict=True)
    return parts, list(sizes), max(widths)


def _shape(part: Data) -> tuple[int, int]:
    if len(part) and (vector := as_vectors(part.iloc[:1])) is not None:
        return len(part), vector.shape[1]
    return len(part), 1 if part.ndim == 1 else part.shape[1]


def as_column(values: Data, name: str) -> Data:
    """Labels or weights as an array of known shape. What is not in memory stays out of it."""
    values = unwrapped(values)
    if is_lazy_frame(values):
        types = [values.dtype] if values.ndim == 1 else values.dtypes
        is_plain = all(isinstance(dtype, np.dtype) for dtype in types)
        values = (values if is_plain else values.astype(object)).to_dask_array()
    if is_lazy(values):
        return with_known_shape(values)
    return values if container_of(values) is Container.SLICED else as_array(values, name)


def loaded(table: Data, shape: tuple[int, int] | None = None) -> Data:
    """In memory, if it fits. Give the `shape` of a Dask table if it has been counted already."""
    if is_lazy_frame(table):
        if shape is None:
            _, sizes, width = partitions_of(table)
            shape = sum(sizes), width
        check_loadable(table, shape)
        return table.compute()
    check_loadable(table, shape or table.shape)
    return as_array(table, "X")
