"""Sparse TF-IDF against scikit-learn: its time over ours, and the memory that our call adds."""

import argparse
from collections.abc import Callable
from typing import Any

import clusterfit as cf
import numpy as np
from harness import timing
from scipy import sparse
from sklearn import cluster, metrics
from sklearn.feature_extraction.text import TfidfTransformer


def documents(
    n_rows: int, n_words: int, n_topics: int = 30, seed: int = 0, n_stop_words: int = 0
) -> tuple[Any, Any]:
    """About 60 words a row by Zipf's law. A third of them follow the ranks of the row's topic.

    Without the commonest hundred as stop words, two rows share less than one word.
    """
    random = np.random.default_rng(seed)
    topics = random.choice(n_topics, n_rows, p=random.dirichlet(np.full(n_topics, 2.0)))
    rows = np.repeat(np.arange(n_rows), random.lognormal(4.05, 0.5, n_rows).astype(int) + 1)
    shares = np.cumsum(1 / (np.arange(3.0, n_words + 3) + n_stop_words))
    ranks = np.searchsorted(shares, random.random(len(rows)) * shares[-1])
    shifts = random.integers(n_words, size=n_topics)[topics[rows]]
    words = random.permutation(n_words)[
        (ranks + shifts * (random.random(len(rows)) < 1 / 3)) % n_words
    ]
    cells = rows.astype(np.int32), words.astype(np.int32)
    counts = sparse.csr_matrix((np.ones(len(rows)), cells), shape=(n_rows, n_words))
    return TfidfTransformer().fit_transform(counts), topics


def kmeans(n_clusters: int) -> timing.Comparison:
    X, _ = documents(40_000, 400_000)
    # Means of a few rows, since a single document has exact ties, which each side rounds its way.
    start = np.vstack([X[first::n_clusters][:5].mean(axis=0).A for first in range(n_clusters)])
    peer = cluster.KMeans(n_clusters, init=start, n_init=1, max_iter=20, tol=0)
    return timing.Comparison(
        lambda: cf.kmeans(X, n_clusters, init=start, max_iter=20).inertia,
        {"scikit-learn": lambda: peer.fit(X).inertia_},
        timing.close,
    )


def silhouette(metric: str, n_stop_words: int = 0) -> timing.Comparison:
    X, topics = documents(9000, 400_000, n_stop_words=n_stop_words)
    return timing.Comparison(
        lambda: cf.silhouette_score(X, topics, metric=metric),
        {"scikit-learn": lambda: metrics.silhouette_score(X, topics, metric=metric)},
        timing.close,
    )


#: Each row's title, its target, and how to set it up.
TARGETS: list[tuple[str, float, Callable[[], timing.Comparison]]] = [
    ("k-means, 40,000 x 400,000, k = 8", 2, lambda: kmeans(8)),
    ("k-means, 40,000 x 400,000, k = 20", 2, lambda: kmeans(20)),
    ("k-means, 40,000 x 400,000, k = 100", 2, lambda: kmeans(100)),
    ("Silhouette, euclidean, 9,000 x 400,000", 3, lambda: silhouette("euclidean")),
    ("Silhouette, cosine, 9,000 x 400,000", 50, lambda: silhouette("cosine")),
    ("Silhouette without stop words, euclidean", 4, lambda: silhouette("euclidean", 100)),
    ("Silhouette without stop words, cosine", 50, lambda: silhouette("cosine", 100)),
]

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("only", nargs="*", help="run the rows whose title has one of these")
    only = parser.parse_args().only or [""]
    print(timing.hardware())
    timing.print_header("Work", "clusterfit", "scikit-learn", "Ratio", "Target", "Memory", "Agrees")
    for title, target, comparison in TARGETS:
        if any(part in title for part in only):
            found = timing.run(comparison(), rounds=2)
            times = map(timing.duration, (found.seconds, found.peer_seconds))
            memory = f"{found.megabytes:.0f} MB"
            timing.print_row(title, *times, f"{found.ratio:.1f}", target, memory, found.agrees)
