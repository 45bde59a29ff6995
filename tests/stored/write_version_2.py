"""Writes `version_2.pickle.xz`. Run it from `tests/` with release 0.2.0 (commit 09806d0) installed:

    python -m stored.write_version_2

Each entry has an object's pickle, the bytes of its saved file if it can have one, its public
fields, the name of its data in `tables.py`, and what its methods gave for the new rows.
"""

import dataclasses
import datetime
import lzma
import pickle
import tempfile
from pathlib import Path

import clusterfit as cf
import numpy as np
from clusterfit import estimators
from scipy.spatial.distance import cityblock, minkowski
from sklearn import cluster
from stored import tables

COUNTS = range(2, 5)
#: Each kind of data: its table, and the arguments that make it that kind.
KINDS = {
    "float64": ("float64", {}),
    "float32": ("float32", {}),
    "named": ("named", {}),
    "oddly named": ("oddly named", {}),
    "cosine": ("wide", {"metric": "cosine"}),
    "sparse": ("sparse", {}),
    "sparse cosine": ("sparse", {"metric": "cosine"}),
    "minkowski": ("float64", {"metric": "minkowski", "p": 3, "w": [1, 2, 3]}),
    "seuclidean": ("named", {"metric": "seuclidean"}),
    "mahalanobis": ("named", {"metric": "mahalanobis"}),
    "gower": ("mixed", {"metric": "gower"}),
    "precomputed": ("distances", {"metric": "precomputed"}),
    "callable": ("float64", {"metric": minkowski, "p": 3}),
    "callable on integers": ("integers", {"metric": cityblock}),
    "objects": ("texts", {"metric": tables.letters_apart}),
}
SCALES = {name: name for name in ("standard", "robust", "minmax", "log")}
SCALES["by column"] = {"a": "log", "c": None}

objects = {}


def fit(name, function, table, *arguments, **options):
    objects[name] = function(tables.fitted(table), *arguments, **options), table


for kind, (table, options) in KINDS.items():
    has_means = options.get("metric") in (None, "cosine")
    if has_means:
        fit(f"kmeans {kind}", cf.kmeans, table, 3, **options)
    fit(f"kmedoids {kind}", cf.kmedoids, table, 3, **options)
    fit(f"sfc {kind}", cf.sfc, table, **options)
    fit(f"sfc published {kind}", cf.sfc, table, method="published", xi=0.1, **options)
    for method in ("robust", "published"):
        fit(f"choose_k {method} {kind}", cf.choose_k, table, COUNTS, method=method, **options)
        if kind not in ("cosine", "sparse", "sparse cosine", "precomputed", "objects"):
            subsets = {"max_features": 2} if kind == "gower" else {}
            fit(
                f"vote {method} {kind}", cf.vote, table, COUNTS, method=method, **subsets, **options
            )
    if table in ("float64", "float32", "named", "wide"):
        fit(f"zone {kind}", cf.zone, table, 3, **options)
    metric = {"metric": options.get("metric", "euclidean")}
    metric["metric_params"] = {name: options[name] for name in options.keys() - {"metric"}} or None
    if kind != "oddly named":
        if has_means:
            fit(f"KMeans {kind}", estimators.KMeans(3, metric=metric["metric"]).fit, table)
        fit(f"KMedoids {kind}", estimators.KMedoids(3, **metric).fit, table)
        fit(f"SFC {kind}", estimators.SFC(**metric).fit, table)
    if kind in ("float64", "float32", "named", "gower", "mahalanobis", "callable"):
        voter = estimators.VoteClustering((2, 3, 4), max_features=2, **metric)
        fit(f"VoteClustering {kind}", voter.fit, table)

for name, scale in SCALES.items():
    fit(f"vote scaled {name}", cf.vote, "named", COUNTS, scale=scale)
    fit(f"sfc scaled {name}", cf.sfc, "named", scale=scale)
    fit(f"zone scaled {name}", cf.zone, "named", 3, scale=scale)

for name, algorithm in {
    "kmeans": "kmeans",
    "kmedoids": "kmedoids",
    "an estimator that predicts": cluster.KMeans(n_init=1),
    "an estimator that does not predict": cluster.AgglomerativeClustering(),
    "our own estimator": estimators.KMedoids(),
}.items():
    fit(f"vote by {name}", cf.vote, "outlying", COUNTS, algorithm=algorithm)

fit("vote outlying", cf.vote, "outlying", COUNTS)
fit("vote weighted", cf.vote, "float64", COUNTS, sample_weight=1 + np.arange(90) % 4)
fit("choose_k on principal components", cf.choose_k, "wide", COUNTS)
fit("choose_k of one", cf.choose_k, "float64", [1])
fit("choose_k sparse unscaled", cf.choose_k, "sparse", COUNTS, scale=None)
fit("zone range", cf.zone, "float64", COUNTS)
fit("zone voigt", cf.zone, "float64", 3, tensor="voigt")
fit("zone matrices", cf.zone, "tensors", 3)

X, groups = tables.fitted("float64"), tables.groups[:90]
dates = [datetime.date(2020, 1, 1 + group) for group in groups]
patterns = [{"A": (0, 4)}, {"A": (1, 5)}, {"B": (7, 9)}, {"B": (7, 8), 3: (0, 1)}]
mask = np.arange(90).reshape(9, 10) > 1
objects["zone grid"] = cf.zone(X.reshape(9, 10, 3), 3, mask=mask, min_region=2), "float64"
moved = estimators.KMeans(3).fit(X)
moved.cluster_centers_ = X[:2]
objects["KMeans moved"] = moved, "float64"
for name, value in {
    "silhouette": cf.silhouette(X, groups),
    "silhouette sampled": cf.silhouette(X, np.array(["p", "q", "r"])[groups], sample_size=30),
    "silhouette by dates": cf.silhouette(X, dates),
    "stability": cf.stability(X, lambda rows: cf.kmeans(rows, 3), n_resamples=4),
    "patterns": cf.summarize_patterns(patterns, [9, 8, 9, 7]),
    "pattern summary": cf.summarize_patterns(patterns, [9, 8, 9, 7]).summaries[0],
    "KMeans unfitted": estimators.KMeans(4, tol=0.1),
    "VoteClustering unfitted": estimators.VoteClustering(),
    "scorer": estimators.make_scorer("dunn", metric="manhattan"),
}.items():
    objects[name] = value, None

# What a user opened from 0.1.0 and stored again lacks the parts that came with 0.2.0.
version_1 = pickle.loads(Path(__file__).with_name("version_1.pickle").read_bytes())
for name in ("kmeans", "sfc", "vote", "zone range", "VoteClustering of one"):
    table = None if name == "zone range" else "float64"
    objects[f"{name} from 0.1.0"] = pickle.loads(version_1[name]["pickle"]), table


def plain(value):
    """The public fields and properties, in types that load without clusterfit."""
    if hasattr(value, "get_params"):
        if not type(value).__module__.startswith("clusterfit"):
            return {}
        names = [*vars(value)]
        # The centres of a mixed table hold pandas' objects, whose pickles may not last.
        names += ["cluster_centers_"] * (getattr(value, "metric", None) != "gower")
    elif dataclasses.is_dataclass(value):
        names = [*vars(value), "n_clusters", "n_zones", "columns", "indices"]
    else:
        return tuple(map(plain, value)) if isinstance(value, tuple) else value
    public = [name for name in names if name[0] != "_" and hasattr(value, name)]
    return {name: plain(getattr(value, name)) for name in public}


def saved(value):
    with tempfile.TemporaryDirectory() as folder:
        try:
            value.save(path := Path(folder, "result.npz"))
        except (AttributeError, TypeError):
            return None
        return path.read_bytes()


def answers(value, table):
    found = {}
    for method in ("predict", "transform", "project"):
        if table and hasattr(value, method):
            # In 0.2.0, `project` fails on integers under a callable metric.
            if method == "project" and (not value.columns or table == "integers"):
                continue
            answer = getattr(value, method)(tables.new(table))
            found[method] = answer.toarray() if hasattr(answer, "toarray") else answer
    return found


entries = {
    name: {
        "pickle": pickle.dumps(value),
        "file": saved(value),
        "fields": {} if name == "scorer" else plain(value),
        "table": table,
        "answers": answers(value, table),
    }
    for name, (value, table) in objects.items()
}
# Never over the file of the release, which a later version could not write again.
with Path(__file__).with_name("version_2.pickle.xz").open("xb") as file:
    file.write(lzma.compress(pickle.dumps(entries)))
