"""The ways in which rows come in blocks. Each takes a table or a single column."""

import dask.array as da
import dask.dataframe as dd
import numpy as np
import pandas as pd
from containers import ARRAYS


def chunked(array):
    return da.from_array(array, chunks=(700, -1)[: array.ndim])


def ragged(array):
    """With empty chunks, a chunk of one row, one of several blocks, and split by column."""
    sizes = (0, 1, 999, 0, len(array) - 1000, 0)
    return da.from_array(array, chunks=(sizes, 3)[: array.ndim])


def filtered(array):
    """With chunks of unknown size, one of them empty."""
    padded = np.concatenate([array[:900], array])
    return chunked(padded)[da.arange(len(padded), chunks=700) >= 900]


def frame(array):
    table = pd.Series(array) if array.ndim == 1 else pd.DataFrame(array).add_prefix("x")
    return dd.from_pandas(table, npartitions=7)


ON_DASK = {"chunked": chunked, "ragged": ragged, "filtered": filtered, "frame": frame}
BLOCKED = ON_DASK | {name: ARRAYS[name] for name in ("xarray", "h5py", "zarr")}


def refuse_to_compute(*args, **options):
    raise AssertionError("the array was computed")
