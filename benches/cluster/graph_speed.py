"""Neighbours, communities, HDBSCAN and hierarchies against the fastest peer of each."""

import argparse
import random
from collections.abc import Callable
from functools import partial
from typing import Any

import clusterfit as cf
import numpy as np
from harness import datasets, timing
from scipy import sparse
from scipy.spatial.distance import squareform

N_NEIGHBORS = 15
#: From so many columns on, the rows are embeddings in float32, and k-d trees are no peers.
WIDE = 48


def rows(n_rows: int, n_columns: int) -> np.ndarray:
    make = datasets.embeddings if n_columns >= WIDE else datasets.table
    return make(n_rows, n_columns)[0]


def flat_search(X: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    import faiss

    squares, indices = faiss.knn(X, X, N_NEIGHBORS + 1)
    return np.sqrt(squares[:, 1:]), indices[:, 1:]


def neighbors(n_rows: int, n_columns: int) -> timing.Comparison:
    import quitefastmst
    from pykdtree.kdtree import KDTree

    X = rows(n_rows, n_columns)
    peers: dict[str, timing.Call] = {
        "quitefastmst": lambda: quitefastmst.knn_euclid(X, N_NEIGHBORS)[0],
        "pykdtree": lambda: KDTree(X).query(X, N_NEIGHBORS + 1)[0][:, 1:],
    }
    if n_columns >= WIDE:
        peers = {"faiss": lambda: flat_search(X)[0]}
    return timing.Comparison(lambda: cf.neighbors(X, N_NEIGHBORS).distances, peers, timing.close)


def communities(n_rows: int, n_columns: int) -> timing.Comparison:
    import igraph

    X = rows(n_rows, n_columns)

    def peer() -> Any:
        indices = flat_search(X)[1]
        starts = np.arange(0, indices.size + 1, N_NEIGHBORS)
        directed = sparse.csr_array((np.ones(indices.size), indices.ravel(), starts), (n_rows,) * 2)
        edges = sparse.triu(directed + directed.T, 1).tocoo()
        graph = igraph.Graph(n_rows, np.column_stack([edges.row, edges.col]))
        random.seed(0)
        return graph.community_leiden("modularity", weights=edges.data).quality

    return timing.Comparison(
        lambda: cf.communities(X, resolution=1).modularity,
        {"faiss and igraph": peer},
        lambda ours, theirs: ours >= 0.995 * theirs,
    )


def hdbscan(n_rows: int, n_columns: int) -> timing.Comparison:
    import fast_hdbscan
    import hdbscan

    X = rows(n_rows, n_columns)
    # These two do not count a row among its own samples.
    options = {"min_cluster_size": 15, "min_samples": 4}
    peers = {
        "hdbscan": lambda X: hdbscan.HDBSCAN(**options).fit(X).labels_,
        "fast_hdbscan": lambda X: fast_hdbscan.HDBSCAN(**options).fit(X).labels_,
    }
    # The first call compiles.
    peers["fast_hdbscan"](X[:500])
    return timing.Comparison(
        lambda: cf.hdbscan(X, 15, min_samples=5).labels,
        {name: partial(peer, X) for name, peer in peers.items()},
        # Tied edges can tip the choice between a large cluster and its parts.
        lambda ours, theirs: np.mean((ours < 0) == (theirs < 0)) > 0.9,
    )


def hierarchy(method: Any, n_rows: int, n_columns: int) -> timing.Comparison:
    import fastcluster
    import quitefastmst

    X = rows(n_rows, n_columns)

    def by_product() -> Any:
        distances = squareform(1 - X @ X.T, checks=False)
        if method == "ward":
            distances = np.sqrt(2 * np.maximum(distances, 0))
        return fastcluster.linkage(distances, method, preserve_input=False)[:, 2]

    metric = "cosine" if n_columns >= WIDE else "euclidean"
    peers: dict[str, timing.Call] = {"fastcluster": lambda: fastcluster.linkage(X, method)[:, 2]}
    if n_columns >= WIDE:
        peers = {"NumPy and fastcluster": by_product}
    elif method == "ward":
        peers = {"fastcluster": lambda: fastcluster.linkage_vector(X, method)[:, 2]}
    elif method == "single":
        peers = {"quitefastmst": lambda: quitefastmst.mst_euclid(X)[0]}
    return timing.Comparison(
        lambda: cf.hierarchy(X, method, metric=metric).linkage[:, 2], peers, timing.close
    )


#: Each row's title, what sets it up, its shape and its target.
TARGETS: list[tuple[str, Callable[[int, int], timing.Comparison], tuple[int, int], float]] = [
    ("15 neighbours", neighbors, (100_000, 2), 1),
    ("15 neighbours", neighbors, (100_000, 8), 2),
    ("15 neighbours", neighbors, (20_000, 50), 2),
    ("15 neighbours", neighbors, (20_000, 384), 3),
    ("Communities, one resolution", communities, (20_000, 384), 3),
    ("HDBSCAN", hdbscan, (100_000, 2), 5),
    ("HDBSCAN", hdbscan, (100_000, 8), 3),
    ("HDBSCAN", hdbscan, (5_000, 50), 5),
    ("Ward", partial(hierarchy, "ward"), (10_000, 8), 3),
    ("Average linkage, cosine", partial(hierarchy, "average"), (5_000, 384), 3),
    ("Complete linkage", partial(hierarchy, "complete"), (10_000, 8), 2),
    ("Single linkage", partial(hierarchy, "single"), (100_000, 3), 2),
]

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("only", nargs="*", help="run the rows whose title has one of these")
    parser.add_argument("--shape", nargs=2, type=int, help="other numbers of rows and columns")
    arguments = parser.parse_args()
    print(timing.hardware())
    timing.print_header("Work", "clusterfit", "Peer", "Its time", "Ratio", "Target", "Agrees")
    titles = set()
    for name, comparison, shape, target in TARGETS:
        n_rows, n_columns = arguments.shape or shape
        title = f"{name}, {n_rows:,} x {n_columns}"
        if title not in titles and any(part in title for part in arguments.only or [""]):
            titles.add(title)
            found = timing.run(comparison(n_rows, n_columns), rounds=2)
            ours, theirs = map(timing.duration, (found.seconds, found.peer_seconds))
            ratio = f"{found.ratio:.1f}"
            timing.print_row(title, ours, found.peer, theirs, ratio, target, found.agrees)
