"""k-means on Dask: against dask-ml, against the fit in memory, and beyond the workers' memory."""

import argparse
import resource
import time
from collections.abc import Callable
from typing import Any

import clusterfit as cf
import dask.array as da
import numpy as np
from distributed import Client, LocalCluster

N_COLUMNS, N_CLUSTERS = 32, 16
#: 32 MB in float32.
CHUNK_ROWS = 250_000


def generated(n_rows: int) -> Any:
    """Overlapping clusters. Each chunk is made anew whenever a pass reads it."""
    centers = np.random.default_rng(0).normal(0, 0.2, (N_CLUSTERS, N_COLUMNS)).astype(np.float32)

    def chunk(block_id: tuple[int, int]) -> np.ndarray:
        random = np.random.default_rng([1, block_id[0]])
        rows = random.random((CHUNK_ROWS, N_COLUMNS), np.float32)
        rows += centers[random.integers(0, N_CLUSTERS, CHUNK_ROWS)]
        return rows

    chunks = ((CHUNK_ROWS,) * (n_rows // CHUNK_ROWS), (N_COLUMNS,))
    return da.map_blocks(chunk, chunks=chunks, meta=np.empty((0, 0), np.float32))


def timed(call: Callable[[], Any], repeats: int = 1, clock: Any = time.perf_counter) -> Any:
    times = []
    for _ in range(repeats):
        start = clock()
        result = call()
        times.append(clock() - start)
    return result, min(times)


def against_dask_ml(n_rows: int) -> None:
    """Both have their defaults, and the losses are computed in the same way."""
    from dask_ml.cluster import KMeans

    X = generated(n_rows).persist()
    ours, our_time = timed(lambda: cf.kmeans(X, N_CLUSTERS), 2)
    theirs, their_time = timed(lambda: KMeans(N_CLUSTERS, random_state=0).fit(X))
    values = np.asarray(X)
    for name, centers, seconds in [
        ("clusterfit", ours.centers, our_time),
        ("dask-ml", theirs.cluster_centers_, their_time),
    ]:
        nearest = cf.pairwise_distances(values, centers, "sqeuclidean").min(axis=1)
        print(f"{name:12} {seconds:7.2f} s, loss {nearest.sum(dtype=np.float64):.7g}")
    print(f"{their_time / our_time:.1f} times as fast")


def one_pass(n_rows: int) -> None:
    """In memory, iterations after the first skip most rows, by bounds that they keep for each."""
    X = generated(n_rows).persist()
    values = np.asarray(X)
    for name, data in [("in memory", values), ("on Dask", X)]:
        for max_iter in (1, 10):
            options = {"init": values[:N_CLUSTERS], "max_iter": max_iter}
            _, seconds = timed(lambda: cf.kmeans(data, N_CLUSTERS, **options), 3)  # noqa: B023
            print(
                f"{name:10} max_iter={max_iter:2}: {seconds / (max_iter + 1) * 1e3:6.1f} ms a pass"
            )


def beyond_memory(n_rows: int) -> None:
    X = generated(n_rows)
    cluster = LocalCluster(
        n_workers=2,
        threads_per_worker=1,
        memory_limit="500MB",
        host="127.0.0.1",
        dashboard_address=None,
        scheduler_kwargs={"dashboard_address": "127.0.0.1:0"},
    )
    with cluster, Client(cluster) as client:
        workers = set(client.nthreads())
        print(f"{X.nbytes / 1e9:.1f} GB")

        def report(name: str, call: Callable[[], Any]) -> Any:
            before = sum(client.run(time.process_time).values())
            result, seconds = timed(call)
            busy = sum(client.run(time.process_time).values()) - before
            print(
                f"{name}: {seconds:.1f} s, {busy:.1f} s of the workers' cores; {result}", flush=True
            )
            return result

        labels = report("kmeans", lambda: cf.kmeans(X, N_CLUSTERS)).labels
        report("Calinski-Harabasz", lambda: cf.calinski_harabasz_score(X, labels))
        report("Davies-Bouldin", lambda: cf.davies_bouldin_score(X, labels))
        report("Silhouette", lambda: cf.silhouette_score(X, labels, metric="sqeuclidean"))
        peaks = client.run(lambda: resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024)
        print("Peak memory of the workers, in MB:", [round(peak / 1e6) for peak in peaks.values()])
        print("Workers that were restarted:", len(workers - set(peaks)))


PARTS = {
    "peer": (against_dask_ml, 1_000_000),
    "pass": (one_pass, 4_000_000),
    "large": (beyond_memory, 62_500_000),
}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("part", choices=PARTS)
    parser.add_argument("--rows", type=int)
    arguments = parser.parse_args()
    part, default = PARTS[arguments.part]
    part(arguments.rows or default)
