"""Generated data, and readers of the outside data in the folder `CLUSTERFIT_DATA`."""

import json
import os
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

NOT_FEATURES = ["time", "time_norm", "Clase", "trai", "test_id"]


class MissingDataError(Exception):
    pass


def outside(name: str) -> Path:
    folder = os.environ.get("CLUSTERFIT_DATA")
    if not folder:
        raise MissingDataError(f"needs {name}: set CLUSTERFIT_DATA to the folder that holds it")
    return Path(folder) / name


def blobs(
    n_rows: int,
    n_columns: int,
    n_clusters: int = 10,
    spread: float = 3.0,
    seed: int = 0,
    skew: float = 0.0,
) -> tuple[np.ndarray, np.ndarray]:
    """Unit Gaussians around centres of standard deviation `spread`; `skew` makes sizes unequal."""
    random = np.random.default_rng(seed)
    shares = np.arange(1.0, n_clusters + 1) ** -skew
    labels = random.choice(n_clusters, n_rows, p=shares / shares.sum())
    labels[:n_clusters] = np.arange(n_clusters)
    centers = spread * random.normal(size=(n_clusters, n_columns))
    return centers[labels] + random.normal(size=(n_rows, n_columns)), labels


def table(
    n_rows: int, n_columns: int, n_groups: int = 12, seed: int = 0
) -> tuple[np.ndarray, np.ndarray]:
    """Stretched, overlapping groups of uneven size, with Student t noise."""
    random = np.random.default_rng(seed)
    labels = random.choice(n_groups, n_rows, p=random.dirichlet(np.full(n_groups, 2.0)))
    labels[:n_groups] = np.arange(n_groups)
    values = random.standard_t(5, size=(n_rows, n_columns))
    for group in range(n_groups):
        stretch = random.normal(size=(n_columns, n_columns)) / np.sqrt(n_columns)
        center = 1.5 * random.normal(size=n_columns)
        values[labels == group] = values[labels == group] @ stretch + center
    return values, labels


def embeddings(
    n_rows: int, n_columns: int, n_topics: int = 300, seed: int = 0
) -> tuple[np.ndarray, np.ndarray]:
    """Unit rows in float32, with a decaying spectrum, a common direction and overlapping topics."""
    random = np.random.default_rng(seed)
    labels = random.choice(n_topics, n_rows, p=random.dirichlet(np.full(n_topics, 2.0)))
    labels[:n_topics] = np.arange(n_topics)
    spectrum = np.arange(5.0, n_columns + 5) ** -0.5
    axes = np.linalg.qr(random.normal(size=(n_columns, n_columns)))[0] * spectrum[:, None]
    topics = 0.8 * random.normal(size=(n_topics, n_columns)) + 0.6 * random.normal(size=n_columns)
    values = random.standard_normal((n_rows, n_columns), np.float32)
    values = (values + topics.astype(np.float32)[labels]) @ axes.astype(np.float32)
    return values / np.linalg.norm(values, axis=1, keepdims=True), labels


def standardised(values: np.ndarray) -> np.ndarray:
    spreads = values.std(axis=0)
    return (values - values.mean(axis=0)) / np.where(spreads > 0, spreads, 1)


def acoustic_hits() -> Any:
    import pandas as pd

    return pd.read_csv(outside("ae_hits.csv")).drop(columns=NOT_FEATURES)


def crack_strains() -> np.ndarray:
    return np.loadtxt(outside("crack_strain.txt"), delimiter=";", usecols=(7, 8, 9, 10))


def labelled_sets(most_rows: int, seed: int = 0) -> Iterator[tuple[str, np.ndarray, np.ndarray]]:
    """Each set's name, rows and reference labels; a random sample of a longer set."""
    for path in sorted(outside("labelled").glob("*.npz")):
        with np.load(path) as arrays:
            values, labels = arrays["X"].astype(float), arrays["y"]
        rows = np.sort(np.random.default_rng(seed).permutation(len(values))[:most_rows])
        yield path.stem, values[rows], labels[rows]


def p_median_problems() -> Iterator[tuple[str, np.ndarray, int, int]]:
    """Each graph's name, shortest paths, number of medians and proven optimum."""
    from scipy.sparse.csgraph import shortest_path

    for name, optimum in json.loads(outside("pmed/optima.json").read_text()).items():
        (n_nodes, _, n_medians), *edges = np.loadtxt(outside(f"pmed/{name}.txt"), dtype=int)
        costs = np.zeros((n_nodes, n_nodes))
        for start, end, cost in edges:
            costs[start - 1, end - 1] = costs[end - 1, start - 1] = cost
        yield name, shortest_path(costs), int(n_medians), optimum
