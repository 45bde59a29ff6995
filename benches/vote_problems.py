"""Tables with known clusters in some columns, and junk in the others."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from datasets import labelled_sets, standardised
from scipy.spatial.distance import pdist

JUNK = ("gaussian", "uniform", "log-normal", "discrete", "near-copy", "correlated")


class Problem(NamedTuple):
    name: str
    values: np.ndarray
    labels: np.ndarray
    #: The columns that carry the clusters. A near-copy of one of them counts too.
    informative: set[int]


def with_junk(
    name: str, values: np.ndarray, labels: np.ndarray, n_kinds: int, random: np.random.Generator
) -> Problem:
    count, columns, informative = len(values), list(values.T), [True] * values.shape[1]
    for kind in random.choice(JUNK, n_kinds, replace=n_kinds > len(JUNK)):
        if kind == "near-copy":
            original = random.integers(len(columns))
            columns.append(
                columns[original]
                + random.uniform(0.01, 0.1) * columns[original].std() * random.normal(size=count)
            )
            informative.append(informative[original])
            continue
        shared, r = random.normal(size=count), random.uniform(0.6, 0.95)
        junk = {
            "gaussian": [shared],
            "uniform": [random.uniform(size=count)],
            "log-normal": [np.exp(shared)],
            "discrete": [random.integers(random.integers(2, 7), size=count).astype(float)],
            "correlated": [
                r**0.5 * shared + (1 - r) ** 0.5 * random.normal(size=count)
                for _ in range(random.integers(2, 4))
            ],
        }[kind]
        columns += junk
        informative += [False] * len(junk)
    order = random.permutation(len(columns))
    return Problem(
        name,
        np.column_stack(columns)[:, order],
        labels,
        set(np.flatnonzero(np.take(informative, order)).tolist()),
    )


def planted(
    random: np.random.Generator, n_rows: int, n_columns: int
) -> tuple[np.ndarray, np.ndarray]:
    """2 to 8 unit Gaussians of unequal size, whose centres are at least 4.5 apart."""
    n_clusters = random.integers(2, 9)
    centers = random.uniform(size=(n_clusters, n_columns))
    # Centres that nearly coincide would blow the others up to absurd distances.
    while pdist(centers).min() < 0.2 * pdist(centers).max():
        centers = random.uniform(size=(n_clusters, n_columns))
    centers *= random.uniform(4.5, 7) / pdist(centers).min()
    shares = random.uniform(1, 5, n_clusters)
    labels = random.choice(n_clusters, n_rows, p=shares / shares.sum())
    return centers[labels] + random.normal(size=(n_rows, n_columns)), labels


def generated(count: int, seed: int) -> Iterator[Problem]:
    for number in range(count):
        random = np.random.default_rng([seed, number])
        values, labels = planted(random, random.integers(300, 2000), random.integers(2, 6))
        yield with_junk(f"generated {number}", values, labels, random.integers(3, 7), random)


def real(seed: int) -> Iterator[Problem]:
    for number, (name, values, labels) in enumerate(labelled_sets(most_rows=1500, seed=seed)):
        yield with_junk(
            name, standardised(values), labels, 4, np.random.default_rng([seed, number])
        )


def noise(kind: str, seed: int) -> np.ndarray:
    random = np.random.default_rng(seed)
    shape = random.integers(100, 2000), random.integers(3, 9)
    if kind == "uniform":
        return random.uniform(size=shape)
    return random.normal(size=shape) @ (
        random.normal(size=(shape[1], shape[1])) if kind == "correlated" else np.eye(shape[1])
    )
