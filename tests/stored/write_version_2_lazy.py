"""Writes `version_2_lazy.pickle`, a zoning whose maps are Dask graphs, with 0.2.0 installed."""

import pickle
from pathlib import Path

import clusterfit as cf
import dask.array
import numpy as np

field = np.random.default_rng(0).random((8, 10, 2))
zones = cf.zone(dask.array.from_array(field, (4, 5, 2)), 3, scale="standard")
entry = {
    "dask": dask.__version__,
    "pickle": pickle.dumps(zones),
    "field": field,
    "labels": np.asarray(zones.labels),
    "silhouette": np.asarray(zones.silhouette),
}
# Never over the file of the release, which a later version could not write again.
with Path(__file__).with_name("version_2_lazy.pickle").open("xb") as file:
    file.write(pickle.dumps(entry))
