"""Every public function that takes a table, behind one kind of call."""

from functools import partial

import clusterfit as cf
import numpy as np

#: Two pairs on a line, for which every result is known exactly.
B = np.array([[0.0], [1.0], [10.0], [11.0]])
LABELS = np.array([0, 0, 1, 1])
D = np.abs(B - B.T)
EXACT = {
    "silhouette_score": 0.899749373433584,
    "davies_bouldin_score": 0.1,
    "dunn_score": 9,
    "calinski_harabasz_score": 200,
}

SCORES = {name: getattr(cf, name) for name in EXACT}
LABELLED = {**SCORES, "silhouette": cf.silhouette, "silhouette_samples": cf.silhouette_samples}


def _algorithm(options):
    return options | {"algorithm": "kmedoids"} if "metric" in options else options


#: Each takes the data and a number of clusters, which SFC has no use for.
CLUSTERERS = {
    "kmeans": cf.kmeans,
    "fasterpam": cf.kmedoids,
    "alternate": lambda X, k, **options: cf.kmedoids(X, k, method="alternate", **options),
    "sampled": lambda X, k, **options: cf.kmedoids(X, k, method="sampled", **options),
    "mixture": cf.mixture,
    "vote": lambda X, k, **options: cf.vote(X, k, min_features=1, **_algorithm(options)),
    "published vote": lambda X, k, **options: cf.vote(
        X, k, min_features=1, method="published", **_algorithm(options)
    ),
    "choose_k": lambda X, k, **options: cf.choose_k(X, k, **_algorithm(options)),
    "sfc": lambda X, k, **options: cf.sfc(X, **options),
    "published sfc": lambda X, k, **options: cf.sfc(X, method="published", **options),
    "zone": cf.zone,
}

#: These find their own number of clusters, and label new rows.
BY_NEIGHBORS = {
    "communities": cf.communities,
    "hdbscan": lambda X, **options: cf.hdbscan(X, max(len(X) // 10, 2), **options),
}

#: Each takes the data and its labels.
EVERYTHING = {
    **LABELLED,
    **{
        name: lambda X, labels, fit=fit, **options: fit(X, **options)
        for name, fit in {
            "communities": partial(cf.communities, resolution=4),
            "hdbscan": partial(cf.hdbscan, min_cluster_size=2),
            "neighbors": partial(cf.neighbors, n_neighbors=2),
            "ward": cf.hierarchy,
            "average linkage": partial(cf.hierarchy, method="average"),
        }.items()
    },
    "dbcv_score": cf.dbcv_score,
    **{
        name: lambda X, labels, fit=fit, **options: fit(X, len(set(labels)), **options)
        for name, fit in CLUSTERERS.items()
    },
    "pairwise_distances": lambda X, labels, **options: cf.pairwise_distances(X, **options),
}
WITH_METRIC = [
    name
    for name in EVERYTHING
    if name not in ("kmeans", "mixture", "ward", "calinski_harabasz_score")
]
WITH_MATRIX = [name for name in WITH_METRIC if name not in ("vote", "published vote", "zone")]


def numbers(result):
    """The arrays and figures of a result of any function, in one vector."""
    if isinstance(result, float | np.ndarray):
        return np.ravel(result)
    names = (
        "labels",
        "values",
        "within",
        "centers",
        "means",
        "bic",
        "inertia",
        "medoids",
        "loss",
        "silhouette",
        "score",
        "probabilities",
        "modularity",
        "linkage",
        "distances",
    )
    parts = [getattr(result, name) for name in names if hasattr(result, name)]
    if isinstance(result, cf.VoteResult):
        parts += [result.table[name] for name in ("total", "silhouette", "dunn", "davies_bouldin")]
    return np.concatenate([np.ravel(part) for part in parts])
