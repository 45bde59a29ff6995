"""Made-up tables with known clusters, or with none. The vote's tests use them too."""

from collections.abc import Callable
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from scipy.spatial.distance import pdist, squareform

Random: TypeAlias = np.random.Generator

JUNK = ("gaussian", "uniform", "log-normal", "discrete", "near-copy", "correlated")


class Problem(NamedTuple):
    values: np.ndarray
    #: An outlier has -1.
    labels: np.ndarray
    #: The columns that carry the clusters, if `vote` is to find them. None is for `choose_k`.
    informative: set[int] | None
    options: dict[str, Any] | None = None


def around(centers: Any, labels: np.ndarray, random: Random) -> np.ndarray:
    means = np.asarray(centers, float)[labels]
    return means + random.normal(size=means.shape)


def beside(values: np.ndarray, labels: np.ndarray, *junk: np.ndarray, **options: Any) -> Problem:
    return Problem(np.column_stack([values, *junk]), labels, set(range(values.shape[1])), options)


def planted(random: Random, n_rows: int, n_columns: int) -> tuple[np.ndarray, np.ndarray]:
    """2 to 8 unit Gaussians of unequal size, whose centres are at least 4.5 apart."""
    n_clusters = random.integers(2, 9)
    centers = random.uniform(size=(n_clusters, n_columns))
    # Centres that nearly coincide would blow the others up to absurd distances.
    while pdist(centers).min() < 0.2 * pdist(centers).max():
        centers = random.uniform(size=(n_clusters, n_columns))
    centers *= random.uniform(4.5, 7) / pdist(centers).min()
    shares = random.uniform(1, 5, n_clusters)
    labels = random.choice(n_clusters, n_rows, p=shares / shares.sum())
    return around(centers, labels, random), labels


def generated(random: Random) -> Problem:
    """Planted clusters in 2 to 5 columns, among 3 to 6 kinds of junk."""
    values, labels = planted(random, random.integers(300, 2000), random.integers(2, 6))
    count, columns, informative = len(values), list(values.T), [True] * values.shape[1]
    for kind in random.choice(JUNK, random.integers(3, 7), replace=False):
        if kind == "near-copy":
            original = random.integers(len(columns))
            noise = random.uniform(0.01, 0.1) * columns[original].std()
            columns.append(columns[original] + noise * random.normal(size=count))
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
    positions = set(np.flatnonzero(np.take(informative, order)).tolist())
    return Problem(np.column_stack(columns)[:, order], labels, positions)


def with_junk(values: np.ndarray, random: Random) -> np.ndarray:
    """Six more columns: Gaussian, uniform, lognormal, two correlated, and Poisson."""
    count = len(values)
    twins = random.normal(size=(count, 1)) + 0.5 * random.normal(size=(count, 2))
    others = [draw(size=count) for draw in (random.normal, random.uniform, random.lognormal)]
    return np.column_stack([values, *others, twins, random.poisson(3, count)])


def groups_beside_shares(random: Random) -> Problem:
    labels = (random.random(2000) < 0.15).astype(int)
    values = around([[0, 0], [4.25, 4.25]], labels, random)
    return beside(values, labels, random.dirichlet([2.2, 1.6, 0.8], 2000))


def groups_in_one_column(random: Random) -> Problem:
    labels = random.integers(4, size=600)
    return beside(
        around([[0], [6], [12], [18]], labels, random), labels, random.normal(size=(600, 4))
    )


def long_parallel_groups(random: Random) -> Problem:
    labels = random.integers(2, size=600)
    values = around([[0, 0], [0, 6]], labels, random) * [random.uniform(6, 40), 1]
    return beside(values @ [[1, 1], [-1, 1]], labels, random.normal(size=600))


def groups_in_two_sets(random: Random) -> Problem:
    labels, triangle = random.integers(6, size=900), np.array([[0, 0], [8, 0], [4, 7]])
    return beside(
        around(np.vstack([triangle, triangle + np.array([30, 0])]), labels, random), labels
    )


def _five_groups(random: Random, n_rows: int) -> tuple[np.ndarray, np.ndarray]:
    labels = random.integers(5, size=n_rows)
    return around([[0, 0, 0], [8, 0, 0], [0, 8, 0], [0, 0, 8], [8, 8, 8]], labels, random), labels


def scattered_outliers(random: Random) -> Problem:
    values, labels = _five_groups(random, 1500)
    values[:30], labels[:30] = random.uniform(-1, 1, (30, 3)) * 10 ** random.uniform(1.2, 3), -1
    return beside(values, labels)


def cells_of_no_data(random: Random) -> Problem:
    values, labels = _five_groups(random, 20_000)
    values[range(20), random.integers(3, size=20)], labels[:20] = -9999, -1
    return beside(values, labels)


def no_data_in_a_noise_column(random: Random) -> Problem:
    noise = random.normal(size=(1500, 2))
    noise[:45, 0] = -999
    return beside(*_five_groups(random, 1500), noise)


def _with_a_far_row(random: Random, n_rows: int, metric: Any) -> Problem:
    labels = np.arange(n_rows) % 3
    values = around([[0, 0], [8, 0], [4, 7]], labels, random)
    values[0, 0], labels[0] = 10 ** random.uniform(2, 9), -1
    values = squareform(pdist(values)) if metric == "precomputed" else values
    return Problem(values, labels, None, {"metric": metric})


def far_row_in_a_matrix(random: Random) -> Problem:
    return _with_a_far_row(random, 301, "precomputed")


def far_row_under_gower(random: Random) -> Problem:
    return _with_a_far_row(random, 301, "gower")


def far_row_under_a_callable(random: Random) -> Problem:
    return _with_a_far_row(random, 121, lambda a, b: abs(a[0] - b[0]) + abs(a[1] - b[1]))


def whole_numbers(random: Random) -> Problem:
    labels = random.integers(4, size=800)
    values = (1.5 * around([[0, 0], [12, 0], [0, 12], [12, 12]], labels, random)).round()
    return beside(values, labels, random.normal(size=800), n_clusters=range(2, 45))


def embeddings(random: Random) -> Problem:
    labels = random.integers(10, size=2000)
    values = around(random.normal(0, random.uniform(0.4, 1), (10, 384)), labels, random)
    return Problem(values / np.linalg.norm(values, axis=1, keepdims=True), labels, None)


def one_percent(random: Random) -> Problem:
    labels = np.repeat([0, 1, 2], np.array([50, 49, 1]) * random.integers(10, 30))
    values = around([[0, 0], [10, 0], [5, random.uniform(9, 40)]], labels, random)
    return beside(values, labels, random.normal(size=len(labels)))


def few_rows(random: Random) -> Problem:
    labels = np.arange(36) % 3
    return beside(around([[0, 0], [9, 0], [4, 8]], labels, random), labels, random.normal(size=36))


def skewed_groups(random: Random) -> Problem:
    labels = random.integers(3, size=900)
    values = np.array([[0, 0], [12, 0], [0, 12]])[labels] + random.gamma(2, 0.8, (900, 2))
    return beside(values, labels, random.lognormal(size=900))


def two_moons(random: Random) -> Problem:
    labels, angles = random.integers(2, size=1000), random.uniform(0, np.pi, 1000)
    arcs = np.column_stack([np.cos(angles), np.sin(angles)])
    values = np.where(labels[:, None], np.array([1, 0.4]) - arcs, arcs)
    return beside(values + random.normal(0, 0.07, (1000, 2)), labels)


HARD_CASES: list[Callable[[Random], Problem]] = [
    groups_beside_shares,
    groups_in_one_column,
    long_parallel_groups,
    groups_in_two_sets,
    scattered_outliers,
    cells_of_no_data,
    no_data_in_a_noise_column,
    far_row_in_a_matrix,
    far_row_under_gower,
    far_row_under_a_callable,
    whole_numbers,
    embeddings,
    one_percent,
    few_rows,
    skewed_groups,
    two_moons,
]


def _correlated(random: Random, n_rows: int, width: int) -> np.ndarray:
    r = random.uniform(0.3, 0.9)
    return r**0.5 * random.normal(size=(n_rows, 1)) + (1 - r) ** 0.5 * random.normal(
        size=(n_rows, width)
    )


def _sizes(random: Random, n_rows: int, width: int) -> np.ndarray:
    lengths = random.lognormal(0, random.uniform(0.2, 0.6), (n_rows, 1))
    return lengths ** np.arange(1, 4) * random.lognormal(0, random.uniform(0, 0.1), (n_rows, 3))


def _bursts(random: Random, n_rows: int, width: int) -> np.ndarray:
    """Decaying bursts that pass a threshold: amplitude, rise time, duration and energy."""
    amplitudes, decays = 1 + random.pareto(1.5, n_rows), random.lognormal(3, 0.3, n_rows)
    rises = random.lognormal(1.5, 0.5, n_rows)
    return np.log10(
        [amplitudes, rises, rises + decays * np.log(amplitudes), amplitudes**2 * decays]
    ).T


def _with_zeros(random: Random, n_rows: int, width: int) -> np.ndarray:
    values = random.gamma(random.uniform(0.7, 5), size=(n_rows, width))
    return np.where(random.random(values.shape) < 0.4, 0, values)


#: Each takes a generator, and the numbers of rows and of columns.
CLOUDS: dict[str, Callable[[Random, int, int], np.ndarray]] = {
    "gaussian": lambda random, n, d: random.normal(size=(n, d)),
    "mixed gaussian": lambda random, n, d: random.normal(size=(n, d)) @ random.normal(size=(d, d)),
    "wide gaussian": lambda random, n, d: random.normal(size=(n, 10 * d)),
    "uniform": lambda random, n, d: random.random((n, d)),
    "mixed uniform": lambda random, n, d: random.random((n, d)) @ random.normal(size=(d, d)),
    "heavy tails": lambda random, n, d: random.standard_t(3, (n, d)),
    "shares": lambda random, n, d: random.dirichlet([2.2, 1.6, 0.8], n),
    "exp of correlated": lambda random, n, d: np.exp(_correlated(random, n, d)),
    "lognormal": lambda random, n, d: random.lognormal(0, 2, (n, d)),
    "zeros": _with_zeros,
    "counts": lambda random, n, d: random.poisson(3, (n, d)).astype(float),
    "ratings": lambda random, n, d: (3 + _correlated(random, n, d)).round().clip(1, 5),
    "sizes": _sizes,
    "bursts": _bursts,
}
