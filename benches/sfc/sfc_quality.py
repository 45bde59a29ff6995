"""How well SFC recovers reference labels, beside `kmedoids.dynmsc`, and what it says of clouds."""

import csv
from collections.abc import Callable, Iterable, Iterator

import clusterfit as cf
import kmedoids
import numpy as np
from harness.datasets import blobs, labelled_sets, outside, standardised
from sklearn.metrics import adjusted_rand_score, pairwise_distances

#: A name, rows, and reference labels from 1. Rows with the label 0 are noise, and are not scored.
Problem = tuple[str, np.ndarray, np.ndarray]

CLOUDS: dict[str, Callable[[np.random.Generator, int, int], np.ndarray]] = {
    "Gaussian": lambda random, n, d: random.normal(size=(n, d)) @ random.normal(size=(d, d)),
    "uniform": lambda random, n, d: random.uniform(size=(n, d)),
    "Student t": lambda random, n, d: random.standard_t(3, (n, d)),
    "lognormal": lambda random, n, d: random.lognormal(0, 2, (n, d)),
    "shares": lambda random, n, d: random.dirichlet(random.uniform(0.8, 2.5, d + 1), n),
    "40% zeros": lambda random, n, d: (
        random.exponential(size=(n, d)) * (random.random((n, d)) > 0.4)
    ),
    "counts": lambda random, n, d: random.poisson(3, (n, d)),
    "ratings": lambda random, n, d: random.integers(1, 6, (n, d)),
}


def labelled() -> Iterator[Problem]:
    for name, values, labels in labelled_sets(most_rows=2500):
        yield name, standardised(values) if values.shape[1] > 3 else values, labels


def tables(kind: str) -> Iterator[Problem]:
    with outside("tables/index.csv").open() as index:
        names = [row["name"] for row in csv.DictReader(index) if row["kind"] == kind]
    for name in names:
        with np.load(outside(f"tables/{name}.npz")) as arrays:
            values, labels = arrays["X"].astype(float), arrays["y"]
        yield name, standardised(values) if kind == "measured" else values, labels


def many() -> Iterator[Problem]:
    """More clusters than SFC starts from."""
    for n_rows, n_columns, n_clusters, spread in [
        (500, 3, 60, 100),
        (1000, 2, 120, 500),
        (1000, 8, 100, 6),
        (1500, 50, 150, 1.5),
        (2000, 20, 200, 3),
    ]:
        values, labels = blobs(n_rows, n_columns, n_clusters, spread)
        yield f"{n_rows} x {n_columns}", values, labels + 1


def compare(title: str, problems: Iterable[Problem]) -> None:
    print(f"\n| {title} | k | SFC: k | Adjusted Rand | Structure | Negative | `dynmsc`: k | Rand |")
    print("|---|--:|--:|--:|---|--:|--:|--:|")
    rows = []
    for name, values, labels in problems:
        ours, most = cf.sfc(values), int(np.ceil(2 * len(values) ** 0.5))
        theirs = kmedoids.dynmsc(pairwise_distances(values).T, most, random_state=0).labels
        scored = labels > 0
        scores = [adjusted_rand_score(labels[scored], it[scored]) for it in (ours.labels, theirs)]
        negative = np.count_nonzero(cf.silhouette_samples(values, ours.labels) < -1e-12)
        rows.append([scores[0], ours.structure_found, scores[1]])
        print(
            f"| {name} | {len(set(labels[scored]))} | {ours.n_clusters} | {scores[0]:.2f} "
            f"| {ours.structure_found} | {negative} | {len(set(theirs))} | {scores[1]:.2f} |"
        )
    print("| **Mean** | | | **{:.2f}** | {:.0%} | | | **{:.2f}** |".format(*np.mean(rows, axis=0)))


def clouds() -> None:
    print("\n| Cloud | Runs | Called structured | Most clusters |\n|---|--:|--:|--:|")
    shapes = [(n, d) for n in (30, 50, 100, 300, 1000, 3000) for d in (1, 2, 3, 8, 30)]
    for number, (name, make) in enumerate(CLOUDS.items()):
        random = np.random.default_rng([7, number])
        results = [cf.sfc(make(random, *shape)) for shape in 2 * shapes]
        structured = sum(bool(result.structure_found) for result in results)
        most = max(result.n_clusters for result in results)
        print(f"| {name} | {len(results)} | {structured} | {most} |")


def main() -> None:
    clouds()
    compare("Many clusters", many())
    compare("Labelled set", labelled())
    compare("Measured table", tables("measured"))
    compare("Synthetic set", tables("synthetic"))


if __name__ == "__main__":
    main()
