"""The speed targets: the fastest peer's time over ours. `make bench` runs this."""

import argparse
from collections.abc import Callable
from functools import partial

from harness import table_peers, timing
from harness.datasets import MissingDataError, acoustic_hits, blobs, crack_strains, standardised
from scipy.spatial.distance import cdist

METRICS = (
    "euclidean",
    "sqeuclidean",
    "manhattan",
    "chebyshev",
    "minkowski",
    "cosine",
    "correlation",
    "sqcorrelation",
    "hamming",
)


def stored(n_rows: int) -> tuple:
    values, labels = blobs(n_rows, 16)
    return cdist(values, values), labels


def distances(metric: str) -> timing.Comparison:
    return table_peers.distances(
        blobs(5000, 16)[0], metric, **({"p": 3} if metric == "minkowski" else {})
    )


#: A row's title, its target, and how to set it up.
Target = tuple[str, float, Callable[[], timing.Comparison]]

TARGETS: list[Target] = [
    ("Silhouette, 20,000 x 4", 12, lambda: table_peers.silhouette(*blobs(20_000, 4))),
    ("Silhouette, 20,000 x 16", 12, lambda: table_peers.silhouette(*blobs(20_000, 16))),
    ("Silhouette, 20,000 x 256", 5, lambda: table_peers.silhouette(*blobs(20_000, 256))),
    (
        "Silhouette, sqeuclidean, 20,000 x 16",
        1000,
        lambda: table_peers.silhouette(*blobs(20_000, 16), "sqeuclidean"),
    ),
    (
        "Silhouette, cosine, 20,000 x 16",
        1000,
        lambda: table_peers.silhouette(*blobs(20_000, 16), "cosine"),
    ),
    (
        "Silhouette, precomputed, 10,000",
        2,
        lambda: table_peers.silhouette(*stored(10_000), "precomputed"),
    ),
    ("Dunn, 20,000 x 4", 100, lambda: table_peers.dunn(*blobs(20_000, 4))),
    ("Dunn, 20,000 x 16", 40, lambda: table_peers.dunn(*blobs(20_000, 16))),
    ("Davies-Bouldin, 1,000,000 x 8", 4, lambda: table_peers.davies_bouldin(*blobs(1_000_000, 8))),
    *((f"Distances, {metric}, 5,000 x 16", 2, partial(distances, metric)) for metric in METRICS),
    ("k-medoids, 10,000 x 16, k = 10", 5, lambda: table_peers.fasterpam(blobs(10_000, 16)[0], 10)),
    (
        "k-medoids, 10,000 x 16, k = 100",
        5,
        lambda: table_peers.fasterpam(blobs(10_000, 16)[0], 100),
    ),
    (
        "k-medoids, precomputed, 10,000",
        3,
        lambda: table_peers.fasterpam(stored(10_000)[0], 10, "precomputed"),
    ),
    (
        "k-medoids, 200,000 x 8, k = 20",
        10,
        lambda: table_peers.large_kmedoids(blobs(200_000, 8, 20)[0], 20),
    ),
    ("k-means, 2,000 x 5, k = 5", 5, lambda: table_peers.kmeans(blobs(2000, 5, 5)[0], 5)),
    ("k-means, 200,000 x 8", 3, lambda: table_peers.kmeans(blobs(200_000, 8)[0], 10)),
    ("k-means, 100,000 x 64, k = 64", 2, lambda: table_peers.kmeans(blobs(100_000, 64, 64)[0], 64)),
    (
        "Published vote, 4,820 hits, 36 candidates",
        25,
        lambda: table_peers.published_vote(standardised(acoustic_hits().to_numpy())),
    ),
    ("SFC, 5,000 x 8", 20, lambda: table_peers.sfc(blobs(5000, 8)[0])),
    ("Zoning, 12,976 nodes, 5 zones", 30, lambda: table_peers.zoning(crack_strains(), 5)),
]


def draw(results: list[tuple[str, float, timing.Outcome]], path: str) -> None:
    import matplotlib.pyplot as plt

    titles, targets, outcomes = zip(*reversed(results), strict=True)
    figure, axes = plt.subplots(figsize=(8, 0.26 * len(results) + 1), layout="constrained")
    axes.barh(titles, [outcome.ratio - 1 for outcome in outcomes], left=1, label="measured")
    axes.plot(targets, titles, "k|", markersize=11, label="target")
    axes.set(xscale="log", xlabel="times faster than the fastest peer", ylim=(-1, len(results)))
    axes.legend(loc="lower right")
    figure.savefig(path, dpi=90)


def main(targets: list[Target], description: str) -> None:
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("words", nargs="*", help="run only the rows whose title has one of these")
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--chart", help="also draw the ratios into this image file")
    arguments = parser.parse_args()

    print(timing.hardware())
    timing.print_header(
        "Work", "Ours", "Fastest peer", "Its time", "Ratio", "Target", "Peak memory"
    )
    results = []
    for title, target, prepare in targets:
        if arguments.words and not any(word in title for word in arguments.words):
            continue
        try:
            outcome = timing.run(prepare(), arguments.rounds)
        except MissingDataError as reason:
            timing.print_row(title, f"skipped: {reason}")
            continue
        results.append((title, target, outcome))
        verdict = ("" if outcome.ratio >= target else " (missed)") + (
            "" if outcome.agrees else " (ANSWERS DIFFER)"
        )
        timing.print_row(
            title,
            timing.duration(outcome.seconds),
            outcome.peer,
            timing.duration(outcome.peer_seconds),
            f"{outcome.ratio:,.1f}x",
            f"{target:,}x{verdict}",
            f"{outcome.megabytes:,.0f} MB",
        )
    if arguments.chart:
        draw(results, arguments.chart)
    if not all(outcome.agrees for _, _, outcome in results):
        raise SystemExit("some answers differ from the peer's")


if __name__ == "__main__":
    main(TARGETS, __doc__)
