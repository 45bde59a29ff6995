"""Every container that users hold an array in. Each takes a NumPy array, which may be masked."""

import itertools

import dask.array as da
import h5py
import netCDF4
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import xarray as xr
import zarr
from scipy.sparse import csr_array

FILL = -9999
_NUMBERS = itertools.count()


def _filled(array):
    """For containers without masks, whose mark for a gap is NaN."""
    return array.astype(float).filled(np.nan) if np.ma.is_masked(array) else np.asarray(array)


def masked(array):
    return np.ma.array(np.ma.filled(array, FILL), mask=np.ma.getmaskarray(array))


def dask(array):
    return da.from_array(masked(array) if np.ma.is_masked(array) else array, chunks=25)


def netcdf(array):
    file = netCDF4.Dataset(f"{next(_NUMBERS)}.nc", "w", diskless=True)
    axes = [file.createDimension(f"axis{axis}", size).name for axis, size in enumerate(array.shape)]
    variable = file.createVariable("values", array.dtype, axes, fill_value=FILL)
    variable[...] = array
    return variable


def hdf5(array):
    file = h5py.File(f"{next(_NUMBERS)}.h5", "w", driver="core", backing_store=False)
    return file.create_dataset("values", data=_filled(array))


def _arrow(array):
    if array.ndim == 1:
        return pa.chunked_array([pa.array(np.ma.getdata(array), mask=np.ma.getmaskarray(array))])
    return pa.table({f"x{number}": _arrow(column) for number, column in enumerate(array.T)})


def _arrow_vectors(array, fixed=False):
    if array.ndim == 1:
        return _arrow(array)
    vectors = pa.FixedSizeListArray.from_arrays(_arrow(array.ravel()).chunk(0), array.shape[1])
    return vectors if fixed else vectors.cast(pa.list_(vectors.type.value_type))


def _lone_column(array):
    return _arrow(array) if array.ndim == 1 else pa.table({"embedding": _arrow_vectors(array)})


#: These hold any number of axes.
ARRAYS = {
    "masked": masked,
    "list of masked rows": lambda array: list(masked(array) if array.ndim > 1 else _filled(array)),
    "xarray": xr.DataArray,
    "xarray on dask": lambda array: xr.DataArray(array).chunk(25),
    "netCDF4": netcdf,
    "h5py": hdf5,
    "zarr": lambda array: zarr.array(_filled(array)),
    "dask": dask,
    "dask on netCDF4": lambda array: da.from_array(netcdf(array), chunks=25),
}
#: These hold a table or a single column.
TABLES = {
    "sparse": lambda array: csr_array(_filled(array)) if array.ndim == 2 else _filled(array),
    "pandas": lambda array: _arrow(array).to_pandas(),
    "pandas nullable": lambda array: _arrow(array).to_pandas().convert_dtypes(),
    "pandas on arrow": lambda array: _arrow(array).to_pandas(types_mapper=pd.ArrowDtype),
    "polars": lambda array: (
        pl.DataFrame(_arrow(array)) if array.ndim == 2 else pl.Series(_arrow(array))
    ),
    "pyarrow": _arrow,
    "pandas vectors": lambda array: _arrow_vectors(array).to_pandas(),
    "pandas on arrow vectors": lambda array: _lone_column(array).to_pandas(
        types_mapper=pd.ArrowDtype
    ),
    "polars lists": lambda array: pl.Series(_arrow_vectors(array)),
    "polars arrays": lambda array: pl.Series(_arrow_vectors(array, fixed=True)),
    "pyarrow vectors": lambda array: _arrow_vectors(array, fixed=True),
    "pyarrow table of vectors": _lone_column,
}
CONTAINERS = ARRAYS | TABLES
