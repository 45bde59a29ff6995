"""The time on either side of each size at which the engine changes its way of working.

One more row, column or cluster should never double it.
"""

import argparse
import time
import timeit
from collections.abc import Callable
from functools import cache
from itertools import pairwise
from typing import Any

import clusterfit as cf
import numpy as np
from harness import timing
from harness.datasets import embeddings


@cache
def everything() -> np.ndarray:
    return embeddings(20_001, 400)[0]


def rows(n_rows: int, n_columns: int) -> np.ndarray:
    return np.ascontiguousarray(everything()[:n_rows, :n_columns])


def kmeans(n_rows: int, n_columns: int, n_clusters: int) -> timing.Call:
    """Of a fixed length, since each seed needs another number of iterations."""
    values = rows(n_rows, n_columns)
    return lambda: cf.kmeans(values, n_clusters, n_init=1, max_iter=8)


def predict(n_rows: int, n_columns: int, n_clusters: int) -> timing.Call:
    values = rows(n_rows, n_columns)
    fit = cf.kmeans(values, n_clusters, init=range(n_clusters), max_iter=1)
    return lambda: fit.predict(values)


def kmedoids(n_rows: int, n_columns: int, **options: Any) -> timing.Call:
    values = rows(n_rows, n_columns)
    return lambda: cf.kmedoids(values, 20, n_init=1, **options)


def dunn(n_rows: int, n_columns: int) -> timing.Call:
    values = rows(n_rows, n_columns)
    labels = cf.kmeans(values, 10, init=range(10), max_iter=1).labels
    return lambda: cf.dunn_score(values, labels)


def distances(n_columns: int) -> timing.Call:
    values = rows(1500, n_columns)
    return lambda: cf.pairwise_distances(values)


#: Each sweep's title, its sizes, and the call for one. Only neighbouring sizes are compared.
SWEEPS: list[tuple[str, Any, Callable[[int], timing.Call]]] = [
    ("k-means, 4,000 x d, k = 100", range(28, 70), lambda d: kmeans(4000, d, 100)),
    ("k-means, 4,000 x 384, k", range(2, 36), lambda k: kmeans(4000, 384, k)),
    ("predict, 4,000 x d, k = 200", range(48, 100), lambda d: predict(4000, d, 200)),
    ("predict, 4,000 x 384, k", range(36, 68), lambda k: predict(4000, 384, k)),
    ("Dunn, 2,000 x d", range(6, 70), lambda d: dunn(2000, d)),
    ("Dunn, n x 384", (255, 256, 479, 480), lambda n: dunn(n, 384)),
    ("Distances, 1,500 x d", (47, 48, 49, 144, 145, 304, 305), distances),
    ("k-medoids, 4,500 x d", range(76, 84), lambda d: kmedoids(4500, d)),
    ("k-medoids, n x 384", (4095, 4096, 4097, 11_584, 11_585), lambda n: kmedoids(n, 384)),
    ("k-medoids, sampled, n x 384", (2047, 2048), lambda n: kmedoids(n, 384, method="sampled")),
    ("k-medoids, sampled, 20,000 x d", (67, 68), lambda d: kmedoids(20_000, d, method="sampled")),
]


def processor_time(call: timing.Call) -> float:
    """The least of a few. Among hundreds of times by the clock, one would always be disturbed."""
    first = timeit.timeit(call, number=1, timer=time.process_time)
    repeats = 4 if first < 0.1 else 1
    return min(first, *timeit.repeat(call, number=1, repeat=repeats, timer=time.process_time))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("words", nargs="*", help="run only the sweeps whose title has one of these")
    words = parser.parse_args().words

    cf.set_num_threads(1)
    print(timing.hardware())
    timing.print_header("Sweep", "Steepest step", "Before", "After", "Ratio")
    for title, sizes, prepare in SWEEPS:
        if words and not any(word in title for word in words):
            continue
        times = {size: processor_time(prepare(size)) for size in sizes}
        steps = [(size, after) for size, after in pairwise(sizes) if after == size + 1]
        size, after = max(steps, key=lambda step: times[step[1]] / times[step[0]])
        timing.print_row(
            title,
            f"{size:,} to {after:,}",
            timing.duration(times[size]),
            timing.duration(times[after]),
            f"{times[after] / times[size]:.2f}x",
        )


if __name__ == "__main__":
    main()
