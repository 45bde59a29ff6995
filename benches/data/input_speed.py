"""Flags, bytes, single rows and text labels, against the fastest library for each."""

import argparse
from collections.abc import Callable
from functools import partial
from typing import Any

import clusterfit as cf
import faiss
import numkong
import numpy as np
import pandas as pd
import polars as pl
import simsimd
from harness import datasets, embedding_peers, timing
from sparse_speed import documents

RANDOM = np.random.default_rng(0)
THREADS = sorted({1, cf.get_num_threads()})


def same_start(ours: Any, theirs: Any) -> bool:
    return timing.close(np.ravel(ours)[:1000], np.ravel(theirs)[:1000])


def flags(metric: str, n_rows: int, n_others: int, n_columns: int) -> timing.Comparison:
    """The peers take packed bits, so packing is part of their time."""
    X, Y = (RANDOM.random((n, n_columns), np.float32) < 0.1 for n in (n_rows, n_others))

    def by_numkong(threads: int) -> Any:
        x, y = np.packbits(X, axis=1), np.packbits(Y, axis=1)
        return numkong.cdist(x, y, metric, dtype="uint1", threads=threads)

    def by_faiss() -> Any:
        x, y, counts = (
            np.packbits(X, axis=1),
            np.packbits(Y, axis=1),
            np.empty((n_rows, n_others), "i4"),
        )
        faiss.hammings(
            *map(faiss.swig_ptr, (x, y)), n_rows, n_others, x.shape[1], faiss.swig_ptr(counts)
        )
        return counts

    peers: dict[str, timing.Call] = {f"numkong ({n})": partial(by_numkong, n) for n in THREADS}
    scale = n_columns if metric == "hamming" else 1
    return timing.Comparison(
        lambda: cf.pairwise_distances(X, Y, metric),
        {**peers, "faiss": by_faiss} if metric == "hamming" else peers,
        lambda ours, theirs: same_start(ours[0] * scale, np.asarray(theirs)[0]),
    )


def vectors(
    metric: str, dtype: type, n_rows: int, n_others: int, n_columns: int
) -> timing.Comparison:
    X, Y = (
        RANDOM.integers(256, size=(n, n_columns), dtype="u1").astype(dtype)
        for n in (n_rows, n_others)
    )
    name = metric.replace("cosine", "angular")

    def packed(threads: int) -> Any:
        function = getattr(numkong, f"{name}s_packed")
        return function(X, numkong.dots_pack(Y, dtype=Y.dtype.name), threads=threads)

    peers: dict[str, timing.Call] = {}
    for n in THREADS:
        if n_rows > 16:
            peers[f"numkong ({n})"] = partial(packed, n)
        else:
            peers[f"numkong ({n})"] = partial(numkong.cdist, X, Y, name, threads=n)
            peers[f"simsimd ({n})"] = partial(simsimd.cdist, X, Y, metric, threads=n)
    return timing.Comparison(lambda: cf.pairwise_distances(X, Y, metric), peers, same_start)


def cosine_matrix(n_rows: int, n_columns: int) -> timing.Comparison:
    values, _ = datasets.embeddings(2 * n_rows, n_columns)
    return embedding_peers.cosine_distances(values[:n_rows], values[n_rows:])


def sparse_row(n_words: int, n_clusters: int) -> timing.Comparison:
    X, _ = documents(3000, n_words)
    fit, row = cf.kmeans(X, n_clusters, n_init=1), X[:1]
    centers, squares = np.ascontiguousarray(fit.centers.T), np.square(fit.centers).sum(axis=1)
    return timing.Comparison(
        lambda: fit.transform(row),
        {"SciPy": lambda: np.sqrt(row.data @ row.data + squares - 2 * (row @ centers))},
        timing.close,
    )


def polars_row(n_columns: int, n_clusters: int) -> timing.Comparison:
    frame = pl.DataFrame(datasets.table(2000, n_columns)[0])
    fit, row = cf.kmeans(frame, n_clusters), frame[:1]
    centers = fit.centers
    return timing.Comparison(
        lambda: fit.predict(row),
        {"NumPy": lambda: np.square(row.to_numpy() - centers).sum(axis=1).argmin()},
        timing.close,
    )


def named(codes: np.ndarray) -> np.ndarray:
    return np.array([f"group {code}" for code in range(codes.max() + 1)])[codes]


def text_labels(dtype: str, n_rows: int) -> timing.Comparison:
    X, codes = datasets.table(n_rows, 8)
    labels = pd.Series(named(codes), dtype=dtype)
    return timing.Comparison(
        lambda: cf.davies_bouldin_score(X, labels),
        {"pandas.factorize": lambda: cf.davies_bouldin_score(X, pd.factorize(labels)[0])},
        timing.close,
    )


def mixed_profile(n_rows: int, n_numbers: int, n_texts: int) -> timing.Comparison:
    X, labels = datasets.table(n_rows, n_numbers)
    texts = {f"text {i}": named(RANDOM.geometric(0.3, n_rows)) for i in range(n_texts)}
    frame, numbers, text = (
        pl.DataFrame(X).with_columns(**texts),
        pl.col(pl.Float64),
        pl.col(pl.String),
    )
    statistics = [
        numbers.median(),
        numbers.mean().name.suffix(" mean"),
        *(numbers.quantile(q, "linear").name.suffix(f" {q}") for q in (0.25, 0.75)),
        text.mode().first(),
        (text.unique_counts().max() / pl.len()).name.suffix(" share"),
    ]
    return timing.Comparison(
        lambda: cf.profile(frame, labels),
        {"polars": lambda: frame.group_by(pl.Series("k", labels)).agg(statistics).sort("k")},
        lambda ours, theirs: timing.close(ours["median"][0], theirs[0, 1]),
    )


#: Each row's title, its target, and how to set it up.
TARGETS: list[tuple[str, float, Callable[[], timing.Comparison]]] = [
    ("`jaccard`, bool, 1 x 20,000 x 1,024", 1, lambda: flags("jaccard", 1, 20_000, 1024)),
    ("`hamming`, bool, 3,000 x 3,000 x 1,024", 1, lambda: flags("hamming", 3000, 3000, 1024)),
    (
        "`euclidean`, uint8, 3,000 x 3,000 x 768",
        1,
        lambda: vectors("euclidean", np.uint8, 3000, 3000, 768),
    ),
    (
        "`sqeuclidean`, uint8, 1 x 51,000 x 768",
        1,
        lambda: vectors("sqeuclidean", np.uint8, 1, 51_000, 768),
    ),
    (
        "`sqeuclidean`, float32, 1 x 51,000 x 768",
        1,
        lambda: vectors("sqeuclidean", np.float32, 1, 51_000, 768),
    ),
    (
        "`cosine`, float32, 1 x 51,000 x 768",
        1,
        lambda: vectors("cosine", np.float32, 1, 51_000, 768),
    ),
    ("`cosine`, float32, 3,000 x 3,000 x 768", 1, lambda: cosine_matrix(3000, 768)),
    ("`transform`, one sparse row", 0.5, lambda: sparse_row(100_000, 20)),
    ("`predict`, one polars row", 0.5, lambda: polars_row(8, 10)),
    ("Davies-Bouldin, 1,000,000 text labels", 1, lambda: text_labels("str", 1_000_000)),
    ("Davies-Bouldin, 1,000,000 categories", 1, lambda: text_labels("category", 1_000_000)),
    ("`profile`, 300,000 x 6 numbers and 3 texts", 1, lambda: mixed_profile(300_000, 6, 3)),
]
#: Shapes that nothing was tuned on.
OTHERS: list[tuple[str, float, Callable[[], timing.Comparison]]] = [
    ("`jaccard`, bool, 1,500 x 4,000 x 168", 1, lambda: flags("jaccard", 1500, 4000, 168)),
    ("`hamming`, bool, 7 x 90,000 x 256", 1, lambda: flags("hamming", 7, 90_000, 256)),
    ("`cosine`, int8, 900 x 7,000 x 384", 1, lambda: vectors("cosine", np.int8, 900, 7000, 384)),
    (
        "`sqeuclidean`, uint8, 3 x 200,000 x 128",
        1,
        lambda: vectors("sqeuclidean", np.uint8, 3, 200_000, 128),
    ),
    (
        "`sqeuclidean`, float64, 1 x 130,000 x 100",
        1,
        lambda: vectors("sqeuclidean", np.float64, 1, 130_000, 100),
    ),
    (
        "`cosine`, float32, 6 x 17,000 x 1,536",
        1,
        lambda: vectors("cosine", np.float32, 6, 17_000, 1536),
    ),
    ("`transform`, one sparse row, k = 150", 0.5, lambda: sparse_row(20_000, 150)),
    ("`predict`, one polars row of 40", 0.5, lambda: polars_row(40, 3)),
    ("Davies-Bouldin, 70,000 objects as labels", 1, lambda: text_labels("object", 70_000)),
    ("`profile`, 40,000 x 15 numbers and 2 texts", 1, lambda: mixed_profile(40_000, 15, 2)),
]

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("only", nargs="*", help="run the rows whose title has one of these")
    parser.add_argument("--others", action="store_true", help="run the second list of shapes")
    arguments = parser.parse_args()
    print(timing.hardware())
    timing.print_header("Work", "Ours", "Fastest peer", "Ratio", "Target", "Memory", "Agrees")
    for title, target, comparison in OTHERS if arguments.others else TARGETS:
        if any(part in title for part in arguments.only or [""]):
            found = timing.run(comparison(), rounds=2, seconds_per_turn=0.06, pause=0.05)
            cells = timing.duration(found.seconds), found.peer, f"{found.ratio:.2f}", target
            timing.print_row(title, *cells, f"{found.megabytes:.0f} MB", found.agrees)
