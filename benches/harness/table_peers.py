"""Each function of clusterfit, set against the best that its peers offer for the same job."""

from itertools import combinations
from typing import Any

import clusterfit as cf
import kmedoids
import numpy as np
from clusterfit import estimators
from genieclust import cluster_validity as genieclust
from onebatch import OneBatchPAM
from scipy.spatial import distance
from sklearn import cluster, metrics

from harness.timing import Comparison, close

#: Two local optima of k-medoids from different starts differ by about this share, either way.
LOCAL_OPTIMA = 0.005


def peer_matrix(values: np.ndarray, metric: str = "euclidean") -> np.ndarray:
    """As `kmedoids` reads it fastest: transposed."""
    return metrics.pairwise_distances(values, metric=metric).T


def peer_dunn(values: Any, labels: Any) -> float:
    return genieclust.generalised_dunn_index(values, labels, lowercase_d=1, uppercase_d=1)


def distances(values: Any, metric: str, **options: float) -> Comparison:
    scipy_name = {"manhattan": "cityblock", "sqcorrelation": "correlation"}.get(metric, metric)
    finish = (lambda found: found * (2 - found)) if metric == "sqcorrelation" else np.asarray
    peers = {
        "SciPy": lambda: finish(distance.cdist(values, values, scipy_name, **options)),
        "scikit-learn": lambda: finish(
            metrics.pairwise_distances(values, metric=scipy_name, **options)
        ),
    }
    rows = slice(0, 50)
    return Comparison(
        lambda: cf.pairwise_distances(values, metric=metric, **options),
        peers,
        lambda ours, theirs: np.allclose(ours[rows], theirs[rows], rtol=1e-4, atol=1e-3),
    )


def silhouette(values: Any, labels: Any, metric: str = "euclidean") -> Comparison:
    peers = {"scikit-learn": lambda: metrics.silhouette_score(values, labels, metric=metric)}
    if metric == "precomputed":
        peers = {"kmedoids": lambda: kmedoids.silhouette(values, labels)[0]}
    elif metric == "euclidean" and values.shape[1] <= 64 and labels.dtype.kind == "i":
        peers["genieclust"] = lambda: genieclust.silhouette_index(values, labels)
    return Comparison(lambda: cf.silhouette_score(values, labels, metric=metric), peers, close)


def dunn(values: Any, labels: Any) -> Comparison:
    """The peer takes whole numbers only, and gets them for free."""
    codes = np.unique(labels, return_inverse=True)[1]
    return Comparison(
        lambda: cf.dunn_score(values, labels),
        {"genieclust": lambda: peer_dunn(values, codes)},
        close,
    )


def davies_bouldin(values: Any, labels: Any) -> Comparison:
    peers = {"scikit-learn": lambda: metrics.davies_bouldin_score(values, labels)}
    # Given a cluster of one row, genieclust gives up and returns infinity.
    if labels.dtype.kind == "i" and np.bincount(labels).min() > 1:
        peers["genieclust"] = lambda: -genieclust.negated_davies_bouldin_index(values, labels)
    return Comparison(lambda: cf.davies_bouldin_score(values, labels), peers, close)


def calinski_harabasz(values: Any, labels: Any) -> Comparison:
    peers = {"scikit-learn": lambda: metrics.calinski_harabasz_score(values, labels)}
    if labels.dtype.kind == "i":
        peers["genieclust"] = lambda: genieclust.calinski_harabasz_index(values, labels)
    return Comparison(lambda: cf.calinski_harabasz_score(values, labels), peers, close)


def random_rows(values: Any, count: int) -> np.ndarray:
    return np.asarray(values)[np.random.default_rng(0).choice(len(values), count, replace=False)]


def kmeans(values: Any, n_clusters: int, max_iter: int = 300) -> Comparison:
    """From the same centres, to the same fixed point."""
    start = random_rows(values, n_clusters)
    options = {"init": start, "n_init": 1, "tol": 0, "max_iter": max_iter}
    peers = {
        f"scikit-learn ({name})": lambda name=name: (
            cluster.KMeans(n_clusters, algorithm=name, **options).fit(values).inertia_
        )
        for name in ("lloyd", "elkan")
    }
    return Comparison(
        lambda: cf.kmeans(values, n_clusters, **options).inertia,
        peers,
        lambda ours, theirs: ours <= theirs * 1.0001,
    )


def kmeans_estimator(values: Any, n_clusters: int) -> Comparison:
    """One seeded run each, which ends in other local optima."""
    options = {"n_clusters": n_clusters, "n_init": 1, "tol": 1e-4, "random_state": 0}
    return Comparison(
        lambda: estimators.KMeans(**options).fit(values).inertia_,
        {"scikit-learn": lambda: cluster.KMeans(**options).fit(values).inertia_},
        lambda ours, theirs: ours <= 1.5 * theirs,
    )


def kmedoids_estimator(values: Any, n_clusters: int) -> Comparison:
    peer = kmedoids.KMedoids(n_clusters, metric="euclidean", random_state=0)
    return Comparison(
        lambda: estimators.KMedoids(n_clusters, n_init=1).fit(values).inertia_,
        {"kmedoids": lambda: peer.fit(np.asarray(values)).inertia_},
        lambda ours, theirs: ours <= theirs * (1 + LOCAL_OPTIMA),
    )


def fasterpam(values: Any, n_clusters: int, metric: str = "euclidean") -> Comparison:
    def peer(cores: int) -> float:
        matrix = values.T if metric == "precomputed" else peer_matrix(values, metric)
        return kmedoids.fasterpam(matrix, n_clusters, random_state=0, n_cpu=cores).loss

    return Comparison(
        lambda: cf.kmedoids(values, n_clusters, metric=metric, n_init=1).loss,
        {"kmedoids": lambda: peer(1), "kmedoids (threads)": lambda: peer(cf.get_num_threads())},
        lambda ours, theirs: ours <= theirs * (1 + LOCAL_OPTIMA),
    )


def large_kmedoids(values: np.ndarray, n_clusters: int) -> Comparison:
    return Comparison(
        lambda: cf.kmedoids(values, n_clusters).loss,
        {"onebatch": lambda: OneBatchPAM(n_clusters, random_state=0).fit(values).medoid_indices_},
        lambda ours, medoids: ours <= distance.cdist(values, values[medoids]).min(axis=1).sum(),
    )


def peer_candidates(values: Any, n_init: int) -> list[float]:
    """Clusters and scores k from 2 to 10, and returns the silhouettes."""
    values, silhouettes = np.ascontiguousarray(values), []
    for count in range(2, 11):
        labels = cluster.KMeans(count, n_init=n_init, random_state=0).fit_predict(values)
        genieclust.negated_davies_bouldin_index(values, labels)
        peer_dunn(values, labels)
        silhouettes.append(genieclust.silhouette_index(values, labels))
    return silhouettes


def choose_k(values: Any) -> Comparison:
    return Comparison(
        lambda: (
            cf.choose_k(values, method="published", n_init=1, progress=False)
            .table["silhouette"]
            .max()
        ),
        {"scikit-learn + genieclust": lambda: max(peer_candidates(values, n_init=1))},
        lambda ours, theirs: ours > theirs - 0.1,
    )


def published_vote(values: np.ndarray, n_subsets: int = 4) -> Comparison:
    """Some subsets of two or three standardised columns, with k from 2 to 10."""
    subsets = [subset for size in (2, 3) for subset in combinations(range(values.shape[1]), size)]
    subsets = subsets[:: len(subsets) // n_subsets][:n_subsets]

    def peer() -> float:
        return float(np.mean([peer_candidates(values[:, subset], n_init=10) for subset in subsets]))

    return Comparison(
        lambda: (
            cf.vote(values, method="published", subsets=subsets, n_init=10, progress=False)
            .table["silhouette"]
            .mean()
        ),
        {"scikit-learn + genieclust": peer},
        # The two sides draw different starts, and so reach some different local optima.
        lambda ours, theirs: abs(ours - theirs) < 0.02,
    )


def sfc(values: np.ndarray) -> Comparison:
    most = int(np.ceil(2 * np.sqrt(len(values))))
    return Comparison(
        lambda: cf.sfc(values),
        {
            "kmedoids.dynmsc": lambda: (
                kmedoids.dynmsc(peer_matrix(values), most, random_state=0).labels
            )
        },
        # They seek different optima, so ours is held to its promise; sfc_quality.py compares them.
        lambda ours, _: cf.silhouette_samples(values, ours.labels).min() > -1e-5,
    )


def zoning(values: np.ndarray, n_zones: int) -> Comparison:
    def peer() -> float:
        matrix = (
            peer_matrix(values, "sqeuclidean")
            if len(values) < 1000
            else metrics.euclidean_distances(values, squared=True).T
        )
        fit = kmedoids.fasterpam(matrix, n_zones, random_state=0)
        kmedoids.silhouette(matrix.T, fit.labels)
        return fit.loss

    return Comparison(
        lambda: cf.zone(values, n_zones).loss,
        {"kmedoids": peer},
        lambda ours, theirs: ours <= theirs * 1.001,
    )
