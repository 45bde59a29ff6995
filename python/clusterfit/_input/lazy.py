"""Dask arrays, which may be larger than memory."""

import numpy as np

from .._types import Data
from .containers import unwrapped


def with_known_shape(array: Data) -> Data:
    """After a filter, or from a Dask frame, an array must be read once to count its rows."""
    array = unwrapped(array)
    return array.copy().compute_chunk_sizes() if np.isnan(array.shape).any() else array
