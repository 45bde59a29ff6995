"""Comparisons in which libraries for embeddings, or a few lines of NumPy, are the best peers."""

from typing import Any

import clusterfit as cf
import faiss
import kmedoids
import numpy as np
from clusterfit import estimators
from onebatch import OneBatchPAM
from pykdtree.kdtree import KDTree
from sklearn import cluster
from superkmeans import SuperKMeans

from harness.timing import Comparison, close

#: Our loss may be this share above a peer's.
MARGIN = 0.002


def single(values: Any) -> np.ndarray:
    """faiss and superkmeans take nothing else."""
    return np.ascontiguousarray(values, np.float32)


def unit_rows(values: np.ndarray) -> np.ndarray:
    return values / np.sqrt(np.einsum("ij,ij->i", values, values))[:, None]


def cosine_matrix(x: np.ndarray, y: np.ndarray | None = None) -> np.ndarray:
    x = unit_rows(x)
    products = x @ (x if y is None else unit_rows(y)).T
    return np.subtract(1, products, out=products)


def inertia(values: Any, centers: np.ndarray) -> float:
    return float(faiss.knn(single(values), single(centers), 1)[0].sum(dtype=float))


def faiss_kmeans(values: Any, n_clusters: int, start: Any = None, **options: int) -> float:
    """The inertia, after labelling all rows as the others do."""
    values = single(values)
    model = faiss.Kmeans(values.shape[1], n_clusters, min_points_per_centroid=1, **options)
    model.train(values, init_centroids=None if start is None else single(start))
    return float(model.assign(values)[0].sum(dtype=float))


def super_kmeans(values: Any, n_clusters: int) -> np.ndarray:
    """The centres. It is not charged for labelling the rows."""
    values = single(values)
    model = SuperKMeans(
        n_clusters,
        values.shape[1],
        hierarchical=False,
        sampling_fraction=1.0,
        max_points_per_cluster=len(values),
        n_threads=cf.get_num_threads(),
    )
    return model.train(values)


def no_worse(ours: float, theirs: float) -> bool:
    return ours <= theirs * (1 + MARGIN)


def default_kmeans(values: Any, n_clusters: int) -> Comparison:
    """Our default call, beside superkmeans on one level and all rows."""
    return Comparison(
        lambda: cf.kmeans(values, n_clusters).inertia,
        {"superkmeans": lambda: super_kmeans(values, n_clusters)},
        lambda ours, centers: no_worse(ours, inertia(values, centers)),
    )


def lloyd(values: Any, n_clusters: int, n_iter: int = 10) -> Comparison:
    """So many iterations from the same centres."""
    start = np.asarray(values)[:n_clusters]
    options = {"niter": n_iter, "max_points_per_centroid": len(values)}
    return Comparison(
        lambda: cf.kmeans(values, n_clusters, init=start, max_iter=n_iter, tol=0).inertia,
        {"faiss": lambda: faiss_kmeans(values, n_clusters, start, **options)},
        no_worse,
    )


def sampled_kmeans(values: Any, n_clusters: int) -> Comparison:
    """By default, faiss fits 256 rows a cluster."""
    return Comparison(
        lambda: cf.kmeans(values, n_clusters, sample_size=256 * n_clusters).inertia,
        {"faiss": lambda: faiss_kmeans(values, n_clusters)},
        no_worse,
    )


def predict_by_tree(values: Any, n_clusters: int) -> Comparison:
    """Few columns and many centres. Each side has its tree ready."""
    ours = cf.kmeans(values, n_clusters, effort="fast")
    tree = KDTree(ours.centers.copy())
    return Comparison(
        lambda: ours.predict(values), {"pykdtree": lambda: tree.query(values)[1]}, np.array_equal
    )


def score(values: Any, n_clusters: int) -> Comparison:
    options = {"init": values[:n_clusters], "n_init": 1, "max_iter": 1}
    ours = estimators.KMeans(n_clusters, **options).fit(values)
    theirs = cluster.KMeans(n_clusters, **options).fit(values)
    return Comparison(
        lambda: ours.score(values), {"scikit-learn": lambda: theirs.score(values)}, close
    )


def predict(values: Any, n_clusters: int, n_rows: int | None = None) -> Comparison:
    """Each side has its centres ready."""
    options = {"init": np.asarray(values)[:n_clusters], "n_init": 1, "max_iter": 1}
    ours = cf.kmeans(values, n_clusters, **options)
    theirs = cluster.KMeans(n_clusters, **options).fit(values)
    centers, rows = ours.centers, values[:n_rows]
    halves = 0.5 * np.einsum("ij,ij->i", centers, centers)
    index = faiss.IndexFlatL2(centers.shape[1])
    index.add(single(centers))

    def plain() -> np.ndarray:
        products = np.asarray(rows) @ centers.T
        return np.subtract(products, halves, out=products).argmax(axis=1)

    peers = {
        "faiss": lambda: index.search(single(rows), 1)[1].ravel(),
        "NumPy": plain,
        "scikit-learn": lambda: theirs.predict(rows),
    }
    return Comparison(
        lambda: ours.predict(rows), peers, lambda ours, theirs: np.mean(ours == theirs) > 0.99
    )


def cosine_kmedoids(values: np.ndarray, n_clusters: int) -> Comparison:
    def peer(cores: int) -> float:
        matrix = cosine_matrix(values).T
        return kmedoids.fasterpam(matrix, n_clusters, random_state=0, n_cpu=cores).loss

    return Comparison(
        lambda: cf.kmedoids(values, n_clusters, metric="cosine").loss,
        {"kmedoids": lambda: peer(1), "kmedoids (threads)": lambda: peer(cf.get_num_threads())},
        no_worse,
    )


def sampled_kmedoids(values: np.ndarray, n_clusters: int) -> Comparison:
    def loss(medoids: np.ndarray) -> float:
        return float(cosine_matrix(values, values[medoids]).min(axis=1).sum(dtype=float))

    peer = OneBatchPAM(n_clusters, distance="cosine", random_state=0)
    return Comparison(
        lambda: cf.kmedoids(values, n_clusters, metric="cosine", method="sampled", n_init=1).loss,
        {"onebatch": lambda: peer.fit(values).medoid_indices_},
        lambda ours, medoids: no_worse(ours, loss(medoids)),
    )


def tiled_dunn(values: Any, labels: np.ndarray) -> float:
    """Each cluster against itself and the later ones."""
    order = np.argsort(labels)
    values = np.asarray(values)[order]
    squares = np.einsum("ij,ij->i", values, values)
    ends = np.cumsum(np.unique(labels, return_counts=True)[1])
    separation, diameter = np.inf, 0.0
    for first, end in zip([0, *ends], ends, strict=False):
        for start in range(first, end, 1024):
            rows = slice(start, min(start + 1024, end))
            tile = -2 * values[rows] @ values[start:].T
            tile += squares[start:]
            diameter = max(diameter, (tile[:, : end - start].max(axis=1) + squares[rows]).max())
            between = tile[:, end - start :].min(axis=1, initial=np.inf)
            separation = min(separation, (between + squares[rows]).min())
    return float(np.sqrt(max(separation, 0) / diameter))


def dunn(values: Any, labels: np.ndarray) -> Comparison:
    peers = {"NumPy": lambda: tiled_dunn(values, labels)}
    return Comparison(lambda: cf.dunn_score(values, labels), peers, close)


def cosine_silhouette(values: np.ndarray, labels: np.ndarray) -> Comparison:
    def plain() -> float:
        rows, sizes = unit_rows(values), np.bincount(labels)
        members = (labels == np.arange(len(sizes))[:, None]).astype(values.dtype)
        means = 1 - rows @ (members @ rows / sizes[:, None].astype(values.dtype)).T
        own = np.arange(len(rows)), labels
        within = means[own] * sizes[labels] / np.maximum(sizes[labels] - 1, 1)
        means[own] = np.inf
        nearest = means.min(axis=1)
        scores = (nearest - within) / np.maximum(nearest, within)
        return float(np.where(sizes[labels] > 1, scores, 0).mean())

    return Comparison(
        lambda: cf.silhouette_score(values, labels, metric="cosine"), {"NumPy": plain}, close
    )


def cosine_distances(x: np.ndarray, y: np.ndarray) -> Comparison:
    return Comparison(
        lambda: cf.pairwise_distances(x, y, "cosine"),
        {"NumPy": lambda: cosine_matrix(x, y)},
        lambda ours, theirs: close(ours[:50], theirs[:50]),
    )
