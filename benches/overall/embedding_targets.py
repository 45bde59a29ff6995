"""The speed targets on embeddings and on overlapping tables."""

import os
from collections.abc import Callable
from functools import cache

import numpy as np
import table_targets
from harness import embedding_peers, table_peers
from harness.datasets import MissingDataError, embeddings, table
from scipy.spatial.distance import cdist


@cache
def rows(n_rows: int, n_columns: int) -> np.ndarray:
    return embeddings(n_rows, n_columns)[0]


def sentences() -> np.ndarray:
    if not (path := os.environ.get("CLUSTERFIT_EMBEDDINGS")):
        raise MissingDataError("set CLUSTERFIT_EMBEDDINGS to a .npy file of embeddings")
    return np.load(path)


def labelled(values: np.ndarray, n_clusters: int) -> tuple[np.ndarray, np.ndarray]:
    return values, (values @ values[:n_clusters].T).argmax(axis=1)


def stored_table(n_rows: int) -> np.ndarray:
    values = table(n_rows, 8)[0]
    return cdist(values, values)


def on_embeddings(title: str, load: Callable[[], np.ndarray], k: int) -> list[table_targets.Target]:
    """The chief comparisons on other data than the targets name."""
    return [
        (f"{title}: k-means, k = {k}", 2, lambda: embedding_peers.default_kmeans(load(), k)),
        (f"{title}: Lloyd, k = {k}", 3, lambda: embedding_peers.lloyd(load(), k)),
        (f"{title}: predict, k = {k}", 2.5, lambda: embedding_peers.predict(load(), k)),
        (
            f"{title}: k-medoids, k = 50",
            2,
            lambda: embedding_peers.cosine_kmedoids(load()[:5000], 50),
        ),
        (f"{title}: Dunn, k = 40", 4, lambda: embedding_peers.dunn(*labelled(load()[:5000], 40))),
    ]


TARGETS: list[table_targets.Target] = [
    (
        "k-means, 30,000 x 384, k = 100",
        2,
        lambda: embedding_peers.default_kmeans(rows(30_000, 384), 100),
    ),
    (
        "k-means, 20,000 x 768, k = 1,000",
        2,
        lambda: embedding_peers.default_kmeans(rows(20_000, 768), 1000),
    ),
    (
        "Lloyd, 15,000 x 768, k = 1,000",
        3,
        lambda: embedding_peers.lloyd(rows(20_000, 768)[:15_000], 1000),
    ),
    (
        "k-means on a sample, 200,000 x 8, k = 50",
        2,
        lambda: embedding_peers.sampled_kmeans(np.float32(table(200_000, 8)[0]), 50),
    ),
    (
        "k-means on a sample, 100,000 x 32, k = 100",
        2,
        lambda: embedding_peers.sampled_kmeans(np.float32(table(100_000, 32)[0]), 100),
    ),
    (
        "predict, 10,000 x 768, k = 1,000",
        2.5,
        lambda: embedding_peers.predict(rows(20_000, 768)[:10_000], 1000),
    ),
    (
        "predict, 1 x 768, k = 1,000",
        1,
        lambda: embedding_peers.predict(rows(20_000, 768)[:2000], 1000, 1),
    ),
    (
        "k-medoids, cosine, 6,000 x 384, k = 50",
        2,
        lambda: embedding_peers.cosine_kmedoids(rows(30_000, 384)[:6000], 50),
    ),
    (
        "k-medoids, sampled, 6,000 x 384, k = 50",
        2,
        lambda: embedding_peers.sampled_kmedoids(rows(30_000, 384)[:6000], 50),
    ),
    (
        "k-medoids, sampled, 25,000 x 384, k = 50",
        2,
        lambda: embedding_peers.sampled_kmedoids(rows(30_000, 384)[:25_000], 50),
    ),
    (
        "Dunn, 8,000 x 384, k = 40",
        4,
        lambda: embedding_peers.dunn(*labelled(rows(30_000, 384)[:8000], 40)),
    ),
    (
        "Silhouette, cosine, 30,000 x 768, k = 100",
        2,
        lambda: embedding_peers.cosine_silhouette(*labelled(rows(30_000, 768), 100)),
    ),
    (
        "Distances, cosine, 3,000 x 3,000 x 768",
        1.1,
        lambda: embedding_peers.cosine_distances(*np.split(rows(20_000, 768)[:6000], 2)),
    ),
    (
        "predict, 100,000 x 2, k = 20,000",
        1.5,
        lambda: embedding_peers.predict_by_tree(table(100_000, 2)[0], 20_000),
    ),
    ("score, 300,000 x 20, k = 20", 2, lambda: embedding_peers.score(table(300_000, 20)[0], 20)),
    ("Lloyd, 170,000 x 9, k = 11", 3, lambda: table_peers.kmeans(table(170_000, 9)[0], 11)),
    ("Lloyd, 1,900 x 6, k = 6", 5, lambda: table_peers.kmeans(table(1900, 6)[0], 6)),
    (
        "k-medoids, precomputed, 9,000, k = 12",
        3,
        lambda: table_peers.fasterpam(stored_table(9000), 12, "precomputed"),
    ),
    *on_embeddings("Sentences", sentences, 100),
    *on_embeddings("25,000 x 128", lambda: rows(25_000, 128), 300),
    *on_embeddings("6,000 x 1,536", lambda: rows(6000, 1536), 200),
    *on_embeddings("10,000 x 500, float64", lambda: rows(10_000, 500).astype(float), 150),
]

if __name__ == "__main__":
    table_targets.main(TARGETS, __doc__)
