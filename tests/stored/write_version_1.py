"""Writes `version_1.pickle`. It only makes sense with commit 8ac8d58 installed.

Each entry is a pickled object, new rows, and what the object's fields and methods gave.
"""

import dataclasses
import pickle
from pathlib import Path

import clusterfit as cf
import numpy as np
import pandas as pd
from clusterfit import estimators
from scipy.spatial.distance import cdist, cityblock

random = np.random.default_rng(1)
labels = np.arange(48) % 3
rows = np.array([[0, 0, 5], [9, 1, 5], [4, 8, 5]])[labels] + random.normal(size=(48, 3))
X, new = rows[:36], rows[36:]
far = np.vstack([X, [[400, 0, 5]]])
D, new_D = cdist(X, X), cdist(new, X)
named = np.rec.fromarrays(rows.T, names=["a", "b", "c"]).view(np.ndarray)
mixed = np.array(
    [[*row[:2], "xyz"[label], label > 0] for row, label in zip(rows, labels, strict=True)], object
)
mixed[3, 0] = None
binned = pd.DataFrame({"bin": pd.cut(rows[:, 0], 3), "b": rows[:, 1]})
patterns = [{"A": (0, 4)}, {"A": (1, 5)}, {"B": (7, 9)}, {"B": (7, 8), 3: (0, 1)}]
medoids = {"algorithm": "kmedoids"}

FITTED = {
    "kmeans": (cf.kmeans(X, 3), new),
    "kmeans float32": (cf.kmeans(X.astype("f4"), 3), new.astype("f4")),
    "kmeans named": (cf.kmeans(named[:36], 3), named[36:][["c", "a", "b"]]),
    "kmedoids": (cf.kmedoids(X, 3, metric="minkowski", p=3), new),
    "kmedoids cosine": (cf.kmedoids(X, 3, metric="cosine"), new),
    "kmedoids gower": (cf.kmedoids(mixed[:36], 3, metric="gower"), mixed[36:]),
    "kmedoids precomputed": (cf.kmedoids(D, 3, metric="precomputed"), new_D),
    "kmedoids callable": (cf.kmedoids(X, 3, metric=cityblock), new),
    "silhouette": (cf.silhouette(X, np.array(["p", "q", "r"])[labels[:36]]), None),
    "sfc": (cf.sfc(X), new),
    "sfc published": (cf.sfc(X, method="published", xi=0.1), new),
    "sfc gower": (cf.sfc(mixed[:36], metric="gower"), mixed[36:]),
    "sfc precomputed": (cf.sfc(D, metric="precomputed"), new_D),
    "vote": (cf.vote(far, range(2, 5)), np.vstack([new, [[900, 1, 5]]])),
    "vote named": (cf.vote(named[:36], range(2, 5), scale="robust"), named[36:]),
    "vote published": (cf.vote(X, range(2, 5), method="published"), new),
    "vote gower": (cf.vote(mixed[:36], range(2, 5), metric="gower", **medoids), mixed[36:]),
    "choose_k gower": (cf.choose_k(mixed[:36], range(2, 5), metric="gower", **medoids), mixed[36:]),
    "vote callable": (cf.vote(X, range(2, 5), metric=cityblock, **medoids), new),
    "kmedoids intervals": (cf.kmedoids(binned[:36], 3, metric="gower"), binned[36:].to_numpy()),
    "choose_k precomputed": (cf.choose_k(D, range(2, 5), metric="precomputed", **medoids), new_D),
    "patterns": (cf.summarize_patterns(patterns, [9, 8, 9, 7]), None),
    "zone": (cf.zone(X.reshape(6, 6, 3), 3, mask=np.arange(36).reshape(6, 6) > 1), None),
    "zone range": (cf.zone(X, range(2, 5), scale="standard"), None),
    "KMeans": (estimators.KMeans(3).fit(X), new),
    "KMedoids": (estimators.KMedoids(3, "manhattan").fit(X), new),
    "SFC": (estimators.SFC().fit(X), new),
    "VoteClustering": (estimators.VoteClustering((2, 3, 4)).fit(X), new),
    "VoteClustering of one": (estimators.VoteClustering(1).fit(X), new),
    "KMeans unfitted": (estimators.KMeans(4, tol=0.1), None),
    "scorer": (estimators.make_scorer("dunn", metric="manhattan"), None),
}


def plain(value):
    """The public fields, in types that load without clusterfit."""
    if dataclasses.is_dataclass(value) or hasattr(value, "get_params"):
        names = [*vars(value), "n_clusters", "n_zones", "columns"]
        public = [name for name in names if name[0] != "_" and hasattr(value, name)]
        return {name: plain(getattr(value, name)) for name in public}
    return tuple(map(plain, value)) if isinstance(value, tuple) else value


entries = {}
for name, (fitted, data) in FITTED.items():
    methods = [method for method in ("predict", "transform", "project") if hasattr(fitted, method)]
    if data is None:
        methods = []
    elif name == "choose_k precomputed":
        methods = ["predict"]
    # The first release knew such levels only in a frame.
    asked = binned[36:] if name == "kmedoids intervals" else data
    entries[name] = {
        "pickle": pickle.dumps(fitted),
        "fields": {} if name == "scorer" else plain(fitted),
        "data": data,
        "answers": {method: getattr(fitted, method)(asked) for method in methods},
    }
# Never over the file of the release, which a later version could not write again.
with Path(__file__).with_name("version_1.pickle").open("xb") as file:
    file.write(pickle.dumps(entries))
