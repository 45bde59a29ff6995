"""Time and peak memory of each function at a usual size and at ten times as many rows."""

import argparse
from collections.abc import Callable
from functools import partial
from typing import Any

import clusterfit as cf
import numpy as np
from harness import timing
from harness.datasets import blobs
from threadpoolctl import threadpool_limits


def on_labels(function: Callable, **options: Any) -> Callable[[int], timing.Call]:
    return lambda n_rows: partial(function, *blobs(n_rows, 8), **options)


def on_rows(function: Callable, *arguments: Any, **options: Any) -> Callable[[int], timing.Call]:
    return lambda n_rows: partial(function, blobs(n_rows, 8)[0], *arguments, **options)


def on_patterns(function: Callable) -> Callable[[int], timing.Call]:
    def prepare(count: int) -> timing.Call:
        starts = blobs(count, 3)[0]
        patterns = [{name: (start, start + 5) for name, start in enumerate(row)} for row in starts]
        return partial(function, patterns, np.linspace(1, 2, count))

    return prepare


def on_field(n_zones: Any) -> Callable[[int], timing.Call]:
    def prepare(n_cells: int) -> timing.Call:
        """A smooth field of four components with noise, a twentieth of it masked."""
        y, x = np.mgrid[0 : 1 : n_cells // 1000 * 1j, 0:1:1000j]
        field = np.stack([np.sin(5 * x) * y, np.cos(4 * y), x * y, np.hypot(x, y)], axis=-1)
        field += np.random.default_rng(0).normal(scale=0.05, size=field.shape)
        return partial(cf.zone, field, n_zones, mask=np.hypot(x - 0.5, y - 0.5) > 0.125)

    return prepare


CALLS: dict[str, tuple[int, Callable[[int], timing.Call]]] = {
    "`pairwise_distances`": (1000, on_rows(cf.pairwise_distances)),
    "`silhouette`": (20_000, on_labels(cf.silhouette)),
    "`silhouette_samples`, sqeuclidean": (
        200_000,
        on_labels(cf.silhouette_samples, metric="sqeuclidean"),
    ),
    "`silhouette_score`, `sample_size=1000`": (
        100_000,
        on_labels(cf.silhouette_score, sample_size=1000),
    ),
    "`davies_bouldin_score`": (500_000, on_labels(cf.davies_bouldin_score)),
    "`davies_bouldin_score`, manhattan": (10_000, on_labels(cf.davies_bouldin_score, metric="l1")),
    "`calinski_harabasz_score`": (500_000, on_labels(cf.calinski_harabasz_score)),
    "`dunn_score`": (100_000, on_labels(cf.dunn_score)),
    "`kmeans`, 20 iterations": (200_000, on_rows(cf.kmeans, 20, max_iter=20)),
    "`kmedoids`, `fasterpam`, one run": (2000, on_rows(cf.kmedoids, 10, n_init=1)),
    "`kmedoids`, `sampled`": (200_000, on_rows(cf.kmedoids, 10)),
    "`vote`": (5000, on_rows(cf.vote, progress=False)),
    "`choose_k`": (5000, on_rows(cf.choose_k, progress=False)),
    "`sfc`": (5000, on_rows(cf.sfc)),
    "`sfc`, `published`": (1000, on_rows(cf.sfc, method="published")),
    "`pattern_distances`": (1000, on_patterns(cf.pattern_distances)),
    "`summarize_patterns`": (2000, on_patterns(cf.summarize_patterns)),
    "`zone`, 5 zones": (1_000_000, on_field(5)),
    "`zone`, 2 to 10 zones": (1_000_000, on_field(range(2, 11))),
}


def measure(call: timing.Call) -> tuple[float, float]:
    (_, megabytes), seconds = timing.best_time(partial(timing.peak_memory, call), 0)
    return min(seconds, timing.best_time(call, 0.5)[1]) if seconds < 2 else seconds, megabytes


def sizes(words: list[str]) -> None:
    timing.print_header("Call", "Rows", "Time", "Memory", "Time at 10x", "Memory at 10x")
    for title, (n_rows, prepare) in CALLS.items():
        if not words or any(word in title for word in words):
            figures = [measure(prepare(count)) for count in (n_rows, 10 * n_rows)]
            cells = [
                text
                for seconds, megabytes in figures
                for text in (timing.duration(seconds), f"{megabytes:,.0f} MB")
            ]
            timing.print_row(title, f"{n_rows:,}", *cells)


def threads_and_types() -> None:
    timing.print_header("Call", "All threads over one", "float32 over float64")
    values, labels = blobs(20_000, 16)
    calls = {
        "`silhouette`, 20,000 x 16": lambda rows: cf.silhouette(rows, labels),
        "`kmedoids`, 20,000 x 16, one run": lambda rows: cf.kmedoids(rows, 10, n_init=1),
        "`kmeans`, 20,000 x 16, k = 200, 10 runs": lambda rows: cf.kmeans(
            rows, 200, n_init=10, max_iter=20
        ),
        "`pairwise_distances`, 5,000 x 16, minkowski": lambda rows: cf.pairwise_distances(
            rows[:5000], metric="minkowski", p=3
        ),
    }
    for title, call in calls.items():
        double, single = (
            timing.best_time(partial(call, values.astype(dtype)), 1)[1] for dtype in ("f8", "f4")
        )
        with threadpool_limits(1):
            alone = timing.best_time(partial(call, values), 1)[1]
        timing.print_row(title, f"{alone / double:.2f}x", f"{double / single:.2f}x")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("words", nargs="*", help="run only the calls whose title has one of these")
    words = parser.parse_args().words
    print(timing.hardware())
    sizes(words)
    if not words:
        threads_and_types()
