"""Comparisons on random shapes, types and forms, worst ratio first: what the targets do not time.

To hold both sides to AVX2, set CLUSTERFIT_SIMD=avx2 and OPENBLAS_CORETYPE=Haswell.
"""

import argparse
import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

import clusterfit as cf
import numpy as np
import pandas as pd
from harness import embedding_peers, table_peers, timing
from harness.datasets import blobs, embeddings, table
from scipy.spatial.distance import cdist
from table_targets import METRICS
from threadpoolctl import threadpool_limits

#: Each takes the numbers of rows, columns and clusters, and a seed.
STRUCTURES: dict[str, Callable[..., tuple[np.ndarray, np.ndarray]]] = {
    "separate": partial(blobs, spread=5),
    "unequal": partial(blobs, spread=3, skew=1.5),
    "overlapping": partial(blobs, spread=0.7),
    "none": partial(blobs, spread=0),
    "table": table,
    "embeddings": embeddings,
}
FORMS = {"array": np.asarray, "Fortran": np.asfortranarray, "DataFrame": pd.DataFrame}


@dataclass
class Cell:
    values: Any
    labels: np.ndarray
    n_clusters: int
    metric: str

    @property
    def options(self) -> dict[str, float]:
        return {"p": 2.5} if self.metric == "minkowski" else {}

    @property
    def matrix(self) -> np.ndarray:
        values = np.asarray(self.values)
        return cdist(values, values).astype(values.dtype)


def linear(n_columns: int, n_clusters: int) -> float:
    return min(1e6, 1.6e7 / n_columns, 3e9 / n_columns / n_clusters)


def iterated(n_columns: int, n_clusters: int) -> float:
    return min(1e6, 1e8 / (n_columns + 8) / n_clusters)


def quadratic(n_columns: int, _: int) -> float:
    return math.sqrt(4e8 / (n_columns + 16))


def slow(n_columns: int, _: int) -> float:
    return math.sqrt(3e7 / (n_columns + 8))


def distances(cell: Cell) -> timing.Comparison:
    comparison = table_peers.distances(cell.values, cell.metric, **cell.options)
    if cell.metric == "cosine":
        comparison.peers["NumPy"] = lambda: embedding_peers.cosine_matrix(np.asarray(cell.values))
    return comparison


def dunn(values: Any, labels: np.ndarray) -> timing.Comparison:
    comparison = table_peers.dunn(values, labels)
    comparison.peers["NumPy"] = lambda: embedding_peers.tiled_dunn(values, labels)
    return comparison


def lloyd(values: Any, n_clusters: int) -> timing.Comparison:
    comparison, start = (
        table_peers.kmeans(values, n_clusters, 30),
        table_peers.random_rows(values, n_clusters),
    )
    options = {"niter": 30, "max_points_per_centroid": len(values)}
    comparison.peers["faiss"] = lambda: embedding_peers.faiss_kmeans(
        values, n_clusters, start, **options
    )
    return comparison


#: Each job's comparison, the most rows at which its peer takes about a second, and its metrics.
PLAIN = ("euclidean",)
COMMON = ("euclidean", "sqeuclidean", "manhattan", "cosine", "chebyshev", "correlation")
JOBS: dict[
    str, tuple[Callable[[Cell], timing.Comparison], Callable[[int, int], float], tuple[str, ...]]
] = {
    "pairwise_distances": (
        distances,
        slow,
        METRICS,
    ),
    "silhouette": (
        lambda cell: table_peers.silhouette(cell.values, cell.labels, cell.metric),
        quadratic,
        COMMON + PLAIN * 3,
    ),
    "stored silhouette": (
        lambda cell: table_peers.silhouette(
            cell.matrix, np.unique(cell.labels, return_inverse=True)[1], "precomputed"
        ),
        quadratic,
        PLAIN,
    ),
    "dunn": (lambda cell: dunn(cell.values, cell.labels), quadratic, PLAIN),
    "davies_bouldin": (
        lambda cell: table_peers.davies_bouldin(cell.values, cell.labels),
        linear,
        PLAIN,
    ),
    "calinski_harabasz": (
        lambda cell: table_peers.calinski_harabasz(cell.values, cell.labels),
        linear,
        PLAIN,
    ),
    "kmeans": (lambda cell: lloyd(cell.values, cell.n_clusters), iterated, PLAIN),
    "KMeans estimator": (
        lambda cell: table_peers.kmeans_estimator(cell.values, cell.n_clusters),
        iterated,
        PLAIN,
    ),
    "predict": (lambda cell: embedding_peers.predict(cell.values, cell.n_clusters), linear, PLAIN),
    "kmedoids": (
        lambda cell: table_peers.fasterpam(cell.values, cell.n_clusters, cell.metric),
        quadratic,
        COMMON,
    ),
    "stored kmedoids": (
        lambda cell: table_peers.fasterpam(cell.matrix, cell.n_clusters, "precomputed"),
        quadratic,
        PLAIN,
    ),
    "KMedoids estimator": (
        lambda cell: table_peers.kmedoids_estimator(cell.values, cell.n_clusters),
        quadratic,
        PLAIN,
    ),
    "choose_k": (lambda cell: table_peers.choose_k(cell.values), slow, PLAIN),
    "sfc": (lambda cell: table_peers.sfc(cell.values), slow, PLAIN),
    "zone": (
        lambda cell: table_peers.zoning(cell.values, min(cell.n_clusters, 20)),
        quadratic,
        PLAIN,
    ),
    "kmeans by default": (
        lambda cell: embedding_peers.default_kmeans(cell.values, cell.n_clusters),
        iterated,
        PLAIN,
    ),
}


def draw(job: str, random: np.random.Generator, smallest: bool) -> tuple[Cell, str]:
    def log_uniform(low: float, high: float) -> int:
        return round(math.exp(random.uniform(math.log(low), math.log(max(low, high)))))

    _, most_rows, metrics = JOBS[job]
    metric = str(random.choice(metrics))
    n_columns = log_uniform(3 if metric in ("cosine", "correlation", "sqcorrelation") else 1, 1024)
    n_clusters = log_uniform(2, 20 if smallest else 3000)
    n_rows = 100 if smallest else log_uniform(100, most_rows(n_columns, n_clusters) * 3)
    n_rows = min(n_rows, max(int(most_rows(n_columns, n_clusters)), 100))
    n_clusters = min(n_clusters, n_rows // 4)
    structure, form = str(random.choice(list(STRUCTURES))), str(random.choice(["array", *FORMS]))
    # On the unit sphere of one column there are only two distinct rows.
    structure = "table" if structure == "embeddings" and n_columns == 1 else structure
    values, labels = STRUCTURES[structure](
        n_rows, n_columns, n_clusters, seed=random.integers(2**32)
    )
    dtype, text = random.choice(["float32", "float64"]), random.random() < 0.2
    cell = Cell(
        FORMS[form](values.astype(dtype)),
        labels.astype(str) if text else labels,
        n_clusters,
        metric,
    )
    return (
        cell,
        f"{n_rows:,} x {n_columns}, k = {n_clusters}, {metric}, {dtype}, "
        f"{structure}, {form}{', text labels' * text}",
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("jobs", nargs="*", default=list(JOBS))
    parser.add_argument("--cells", type=int, default=12, help="for each job; a sixth have 100 rows")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--worst", type=int, default=15, help="how many cells to list")
    arguments = parser.parse_args()

    print(timing.hardware())
    all_threads, results = cf.get_num_threads(), []
    timing.print_header("Job", "Cells", "Worst ratio", "Median", "Answers that differ")
    for job in arguments.jobs:
        for number in range(arguments.cells):
            random = np.random.default_rng([arguments.seed, list(JOBS).index(job), number])
            cell, title = draw(job, random, smallest=number % 6 == 0)
            n_threads = 1 if random.random() < 0.3 else all_threads
            with threadpool_limits(n_threads):
                outcome = timing.run(JOBS[job][0](cell), 1, seconds_per_turn=0.04, pause=0.03)
            results.append((outcome, job, f"{title}, {n_threads} thread(s)"))
        outcomes = [outcome for outcome, _, _ in results[-arguments.cells :]]
        ratios = [outcome.ratio for outcome in outcomes]
        timing.print_row(
            job,
            len(ratios),
            f"{min(ratios):.1f}x",
            f"{np.median(ratios):.1f}x",
            sum(not outcome.agrees for outcome in outcomes),
        )

    timing.print_header("Job", "Cell", "Ours", "Peer", "Ratio")
    results.sort(key=lambda result: result[0].ratio)
    for position, (outcome, job, title) in enumerate(results):
        if position < arguments.worst or not outcome.agrees:
            ratio = f"{outcome.ratio:.1f}x{'' if outcome.agrees else ' (answers differ)'}"
            timing.print_row(job, title, timing.duration(outcome.seconds), outcome.peer, ratio)


if __name__ == "__main__":
    main()
