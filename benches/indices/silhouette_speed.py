"""Silhouettes of overlapping clusters against genieclust and plain NumPy.

The labels come from k-means. `--seed` other than 0 also draws other shapes near each one.
"""

import argparse
from collections.abc import Callable
from functools import partial

import clusterfit as cf
import numpy as np
from harness.datasets import embeddings, table
from harness.timing import Comparison, close, duration, hardware, print_header, print_row, run

TILE = 1024


def memberships(labelings: list[np.ndarray], dtype: np.dtype) -> np.ndarray:
    return np.hstack([np.eye(labels.max() + 1, dtype=dtype)[labels] for labels in labelings])


def mean_silhouette(sums: np.ndarray, labels: np.ndarray) -> float:
    rows, sizes = np.arange(len(labels)), np.bincount(labels)
    within, means = sums[rows, labels] / np.maximum(sizes[labels] - 1, 1), sums / sizes
    means[rows, labels] = np.inf
    nearest = means.min(axis=1)
    return float(np.mean((nearest - within) / np.maximum(within, nearest) * (sizes[labels] > 1)))


def by_tiles(values: np.ndarray, labelings: list[np.ndarray]) -> list[float]:
    """Each pair once, from a matrix product, with all labelings in one pass."""
    member, squares = memberships(labelings, values.dtype), np.einsum("ij,ij->i", values, values)
    left = np.column_stack([-2 * values, squares, np.ones_like(squares)])
    right = np.column_stack([values, np.ones_like(squares), squares])
    sums = np.zeros(member.shape)
    for first in range(0, len(values), TILE):
        for second in range(first, len(values), TILE):
            rows, columns = slice(first, first + TILE), slice(second, second + TILE)
            tile = left[rows] @ right[columns].T
            np.sqrt(np.abs(tile, out=tile), out=tile)
            if first == second:
                np.fill_diagonal(tile, 0)
            else:
                sums[columns] += tile.T @ member[rows]
            sums[rows] += tile @ member[columns]
    ends = np.cumsum([labels.max() + 1 for labels in labelings])
    return list(map(mean_silhouette, np.split(sums, ends[:-1], axis=1), labelings))


def by_sorted_columns(values: np.ndarray, labels: np.ndarray) -> float:
    member, sums = memberships([labels], np.dtype(float)), np.zeros((len(labels), labels.max() + 1))
    for column in values.T:
        order = np.argsort(column)
        rising, own = column[order, None], member[order]
        counts, totals = own.cumsum(axis=0), (own * rising).cumsum(axis=0)
        sums[order] += rising * (2 * counts - counts[-1]) + totals[-1] - 2 * totals
    return mean_silhouette(sums, labels)


def by_sorted_clusters(values: np.ndarray, labels: np.ndarray) -> float:
    sums = np.zeros((labels.max() + 1, len(labels)))
    for column in values.T:
        order = np.argsort(column)
        rising, places, own = column[order], np.empty_like(order), labels[order]
        places[order] = np.arange(len(order))
        for cluster, totals in enumerate(sums):
            inside = own == cluster
            counts, below = inside.cumsum(), (rising * inside).cumsum()
            totals += (rising * (2 * counts - counts[-1]) + below[-1] - 2 * below)[places]
    return mean_silhouette(sums.T, labels)


def clustered(values: np.ndarray, n_clusters: int) -> np.ndarray:
    return cf.kmeans(values, n_clusters, n_init=1, max_iter=20).labels


def narrow(n_rows: int, n_columns: int, n_clusters: int, seed: int) -> Comparison:
    from genieclust.cluster_validity import silhouette_index

    values = table(n_rows, n_columns, seed=seed)[0]
    labels = clustered(values, n_clusters)
    peers = {
        "genieclust": lambda: silhouette_index(values, labels),
        "NumPy": lambda: by_tiles(values, [labels])[0],
    }
    return Comparison(lambda: cf.silhouette_score(values, labels), peers, close)


def wide(n_rows: int, n_columns: int, n_clusters: int, seed: int) -> Comparison:
    values = embeddings(n_rows, n_columns, seed=seed)[0]
    labels = clustered(values, n_clusters)
    peers = {"NumPy": lambda: by_tiles(values, [labels])[0]}
    return Comparison(lambda: cf.silhouette_score(values, labels), peers, close)


def separable(metric: str, n_rows: int, n_columns: int, n_clusters: int, seed: int) -> Comparison:
    values = table(n_rows, n_columns, seed=seed)[0]
    labels = clustered(values, n_clusters)
    peers = {
        "NumPy": lambda: by_sorted_columns(values, labels),
        "NumPy, by cluster": lambda: by_sorted_clusters(values, labels),
    }
    return Comparison(lambda: cf.silhouette_score(values, labels, metric=metric), peers, close)


def many(n_rows: int, n_columns: int, most_clusters: int, seed: int) -> Comparison:
    values = embeddings(n_rows, n_columns, seed=seed)[0]
    labelings = [clustered(values, count) for count in range(2, most_clusters + 1)]
    peers = {"NumPy": lambda: by_tiles(values, labelings)}
    return Comparison(lambda: cf.score_labelings(values, labelings)["silhouette"], peers, close)


#: Each row's title, its comparison, and the rows, columns and clusters.
ROWS: list[tuple[str, Callable[..., Comparison], tuple[int, int, int]]] = [
    ("Euclidean", narrow, (17_000, 3, 8)),
    ("Euclidean", narrow, (25_000, 12, 60)),
    ("Euclidean, float32", wide, (8000, 384, 10)),
    ("Euclidean, float32", wide, (8000, 384, 40)),
    ("Manhattan", partial(separable, "manhattan"), (50_000, 4, 10)),
    ("Manhattan", partial(separable, "manhattan"), (30_000, 50, 10)),
    ("Euclidean", partial(separable, "euclidean"), (100_000, 1, 10)),
    ("score_labelings, float32, from k = 2 up", many, (8000, 384, 20)),
]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--rows", type=int, nargs="*", default=range(len(ROWS)))
    arguments = parser.parse_args()
    print(hardware())
    print_header("Work", "Ours", "Fastest peer", "Its time", "Ratio", "Agrees")
    for title, comparison, shape in map(ROWS.__getitem__, arguments.rows):
        factors = 1.4 ** np.random.default_rng([arguments.seed, *shape]).uniform(-1, 1, 3)
        n_rows, n_columns, k = np.rint(shape * factors).astype(int) if arguments.seed else shape
        found = run(
            comparison(n_rows, n_columns, k, arguments.seed), rounds=2, seconds_per_turn=0.1
        )
        times = duration(found.seconds), found.peer, duration(found.peer_seconds)
        work = f"{title}, {n_rows:,} x {n_columns}, k = {k}"
        print_row(work, *times, f"{found.ratio:.1f}x", found.agrees)


if __name__ == "__main__":
    main()
