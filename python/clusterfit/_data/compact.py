"""Tables of flags or 8-bit integers, which the core can compare without widening them to floats."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from .. import _core as core
from .._input.arrays import BYTE_TYPES, as_floats
from .metrics import Metric

#: These read no coordinates, so their compact form serves every algorithm.
WITHOUT_COORDINATES = frozenset({"hamming", "jaccard", "dice"})
#: These give the very bits of the same rows as floats. Cosines differ by rounding, which would
#: break ties one way in a fit and another way in `predict`.
EXACT = WITHOUT_COORDINATES | {"euclidean", "sqeuclidean", "manhattan"}
METRICS = EXACT | {"cosine"}
#: Narrower rows gain little, and as floats they can be searched with a spatial tree.
_LEAST_COLUMNS = 32


def is_compact(values: Any) -> bool:
    return type(values) is np.ndarray and values.dtype.char in BYTE_TYPES


def widened(values: Any) -> Any:
    """Compact values as floats. Others are unchanged."""
    return as_floats(values, "X") if is_compact(values) else values


def suited(values: NDArray[Any], metric: Metric) -> NDArray[Any]:
    """`values`, widened unless their number of columns suits the compact form of `metric`."""
    least = 1 if metric.name in WITHOUT_COORDINATES else _LEAST_COLUMNS
    is_bits = values.dtype == np.bool_ or metric.columns == "flags"
    fits = is_bits or values.shape[1] <= core.MOST_BYTE_COLUMNS
    return values if fits and values.shape[1] >= least else widened(values)


def in_one_type(first: NDArray[Any], second: NDArray[Any]) -> tuple[NDArray[Any], NDArray[Any]]:
    """Both in the compact type of the longer one if that holds all values, and else as floats."""
    if first.dtype == second.dtype:
        return first, second
    longer, shorter = (first, second) if len(first) >= len(second) else (second, first)
    if is_compact(longer):
        with np.errstate(invalid="ignore"):
            narrowed = shorter.astype(longer.dtype)
        if np.array_equal(narrowed, shorter):
            return (longer, narrowed) if longer is first else (narrowed, longer)
    first, second = widened(first), widened(second)
    dtype = np.promote_types(first.dtype, second.dtype)
    return first.astype(dtype, copy=False), second.astype(dtype, copy=False)
