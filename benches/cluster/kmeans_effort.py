"""Time against loss for each effort of k-means, beside every peer's default call.

Every side labels all rows. Losses are relative to plain Lloyd's iteration from k-means++ seeds.
"""

import argparse
import time
from collections.abc import Callable
from functools import partial
from typing import Any

import clusterfit as cf
import faiss
import flash1dkmeans
import numpy as np
from harness import timing
from harness.datasets import embeddings, table
from harness.embedding_peers import single
from sklearn.cluster import KMeans
from sklearn.datasets import load_sample_image
from superkmeans import SuperKMeans
from threadpoolctl import threadpool_limits

EFFORTS = ("fast", "balanced", "best")
PLAIN = "tol=0"
#: Beyond so many rows x clusters, scikit-learn's seeding and faiss's iterations take minutes.
MOST_PAIRS = {"scikit-learn": 10**8, "faiss": 10**9}

#: Each title, with its rows and its number of clusters.
TABLES: dict[str, tuple[Callable[[], np.ndarray], int]] = {
    "200,000 x 128": (lambda: embeddings(200_000, 128)[0], 20_000),
    "30,000 x 384": (lambda: embeddings(30_000, 384)[0], 100),
    "200,000 x 2": (lambda: single(table(200_000, 2)[0]), 4096),
    "A photo": (lambda: load_sample_image("china.jpg").reshape(-1, 3), 256),
    "65,536 x 8": (lambda: single(table(65_536, 8)[0]), 256),
    "65,536 x 16": (lambda: single(table(65_536, 16)[0]), 256),
    "1,000,000 x 8": (lambda: single(table(1_000_000, 8)[0]), 20),
    "1,000,000 x 1": (lambda: table(1_000_000, 1)[0], 16),
}

#: The centres and the labels.
Fit = tuple[np.ndarray, np.ndarray]
#: For each side, its seconds and its relative loss.
Figures = dict[str, tuple[float, float]]


def ours(X: np.ndarray, n_clusters: int, **options: Any) -> Fit:
    fit = cf.kmeans(X, n_clusters, **options)
    return fit.centers, fit.labels


def by_faiss(X: np.ndarray, n_clusters: int) -> Fit:
    model, X = faiss.Kmeans(X.shape[1], n_clusters, min_points_per_centroid=1), single(X)
    model.train(X)
    return model.centroids, model.assign(X)[1]


def by_superkmeans(X: np.ndarray, n_clusters: int) -> Fit:
    model, X = SuperKMeans(n_clusters, X.shape[1], n_threads=cf.get_num_threads()), single(X)
    centers = model.train(X)
    return centers, model.assign_training_points(X, centers)


def by_scikit_learn(X: np.ndarray, n_clusters: int) -> Fit:
    model = KMeans(n_clusters, random_state=0).fit(X)
    return model.cluster_centers_, model.labels_


def by_flash(X: np.ndarray, n_clusters: int) -> Fit:
    centers, labels = flash1dkmeans.kmeans_1d(X[:, 0], n_clusters, random_state=0)
    return centers[:, None], labels


def measure(X: np.ndarray, n_clusters: int, clock: Callable[[], float]) -> Figures:
    sides: dict[str, Callable[[np.ndarray, int], Fit]] = {
        **{effort: partial(ours, effort=effort) for effort in EFFORTS},
        PLAIN: partial(ours, tol=0),
        "faiss": by_faiss,
        "superkmeans": by_superkmeans,
        "scikit-learn": by_scikit_learn,
        **({"flash1dkmeans": by_flash} if X.shape[1] == 1 else {}),
    }
    found = {}
    for name, fit in sides.items():
        if len(X) * n_clusters <= MOST_PAIRS.get(name, np.inf):
            call = partial(fit, X, n_clusters)
            if fit is by_flash:
                # Its first call compiles it.
                call()
            (centers, labels), seconds = timing.best_time(call, clock=clock)
            found[name] = seconds, float(np.square(X - centers[labels]).sum(dtype=float))
    return {name: (seconds, loss / found[PLAIN][1]) for name, (seconds, loss) in found.items()}


def draw(results: dict[str, Figures], path: str) -> None:
    import matplotlib.pyplot as plt
    from matplotlib.ticker import LogLocator, NullFormatter

    markers = {"faiss": "s", "superkmeans": "^", "scikit-learn": "D", "flash1dkmeans": "v"}
    figure, panels = plt.subplots(2, -(-len(results) // 2), figsize=(12, 6), layout="constrained")
    legend = {}
    for axes, (title, found) in zip(panels.flat, results.items(), strict=False):
        points = {name: (seconds, 100 * (loss - 1)) for name, (seconds, loss) in found.items()}
        line = np.transpose([points[effort] for effort in EFFORTS])
        (legend["clusterfit: fast, balanced, best"],) = axes.plot(*line, "o-", color="C0")
        for effort, offset in zip(EFFORTS, ((3, 5), (-30, -12), (-4, -12)), strict=True):
            axes.annotate(effort, points[effort], offset, textcoords="offset points", size=8)
        (legend[f"clusterfit: {PLAIN}"],) = axes.plot(*points[PLAIN], "o", color="C0", mfc="none")
        for number, (name, marker) in enumerate(markers.items(), 1):
            if name in points:
                (legend[name],) = axes.plot(*points[name], marker, color=f"C{number}")
        axes.set(title=title, xscale="log")
        axes.set_yscale("symlog", linthresh=2)
        axes.yaxis.set_major_formatter("{x:g}%")
        axes.xaxis.set_major_locator(LogLocator(subs=(1, 3)))
        axes.xaxis.set_major_formatter("{x:g}")
        axes.xaxis.set_minor_formatter(NullFormatter())
        axes.margins(0.2)
        axes.tick_params(labelsize=8)
        axes.grid(alpha=0.3)
    figure.supxlabel("Seconds")
    figure.supylabel(f"Loss above that of {PLAIN}")
    figure.legend(legend.values(), legend, loc="outside upper center", ncols=len(legend))
    figure.savefig(path, dpi=80)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("only", nargs="*", help="run the tables whose title has one of these")
    parser.add_argument("--picture", help="the file to draw into")
    parser.add_argument(
        "--one-core", action="store_true", help="one thread's processor time, for a busy machine"
    )
    arguments = parser.parse_args()
    if arguments.one_core:
        cf.set_num_threads(1)
        threadpool_limits(1)
    clock = time.process_time if arguments.one_core else time.perf_counter
    print(timing.hardware())
    timing.print_header("Table", "Side", "Time", "Loss")
    results = {}
    for title, (load, n_clusters) in TABLES.items():
        if any(part in title for part in arguments.only or [""]):
            title = f"{title}, k = {n_clusters:,}"
            results[title] = measure(load(), n_clusters, clock)
            for name, (seconds, loss) in results[title].items():
                timing.print_row(title, name, timing.duration(seconds), f"{loss - 1:+.2%}")
    if arguments.picture:
        draw(results, arguments.picture)


if __name__ == "__main__":
    main()
