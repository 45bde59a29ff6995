"""Made-up tables with known clusters, for the tests and the benchmark of the vote."""

from collections.abc import Callable
from typing import Any, NamedTuple, TypeAlias

import clusterfit as cf
import numpy as np
from scipy import sparse
from scipy.spatial.distance import pdist, squareform
from sklearn.metrics import adjusted_rand_score

Random: TypeAlias = np.random.Generator

JUNK = ("gaussian", "uniform", "log-normal", "discrete", "near-copy", "correlated")


class Problem(NamedTuple):
    values: np.ndarray
    #: An outlier has -1.
    labels: np.ndarray
    #: The columns that carry the clusters, if `vote` is to find them. None is for `choose_k`.
    informative: set[int] | None
    options: dict[str, Any] | None = None
    #: The adjusted Rand index that counts as right. Groups that overlap allow no higher one.
    least_agreement: float = 0.95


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


def ring(random: Random, n_rows: int, radius: float, noise: float) -> np.ndarray:
    angles = random.uniform(0, 2 * np.pi, n_rows)
    circle = radius * np.column_stack([np.cos(angles), np.sin(angles)])
    return circle + random.normal(0, noise, (n_rows, 2))


def blob_in_a_ring(random: Random) -> Problem:
    values = np.vstack([random.normal(0, 0.7, (300, 2)), ring(random, 500, 5, 0.3)])
    return beside(values, np.repeat([0, 1], [300, 500]), random.normal(size=800))


def nested_rings(random: Random) -> Problem:
    values = np.vstack([ring(random, 150 * radius, radius, 0.08) for radius in (2, 3, 4)])
    return beside(values, np.repeat([0, 1, 2], [300, 450, 600]), random.uniform(size=1350))


def crescents_beside_junk(random: Random) -> Problem:
    values, labels, *_ = two_moons(random)
    return beside(values, labels, random.normal(size=len(labels)))


def uniform_bars(random: Random) -> Problem:
    labels = np.arange(800) % 2
    return Problem(random.uniform(size=(800, 2)) * [10, 1] + labels[:, None] * [0, 2], labels, None)


def _grid(random: Random, side: int, gap: float, per_group: int) -> Problem:
    labels = np.arange(per_group * side**2) % side**2
    return beside(around(gap * np.indices((side, side)).reshape(2, -1).T, labels, random), labels)


def grid_of_16(random: Random) -> Problem:
    values, labels, *_ = _grid(random, 4, 10, 50)
    return beside(values, labels, random.normal(size=len(labels)))


def grid_of_9_that_touch(random: Random) -> Problem:
    return _grid(random, 3, 4, 100)._replace(least_agreement=0.75)


def more_groups_than_the_first_sample_shows(random: Random) -> Problem:
    return _grid(random, 22, 12, 25)


def curved_sheets(random: Random) -> Problem:
    labels, values = np.arange(1200) % 6, random.normal(0, 0.1, (1200, 200))
    for sheet in range(6):
        hidden = random.normal(size=(200, 4)) @ random.normal(size=(4, 30)) + random.normal(size=30)
        values[labels == sheet] += np.tanh(hidden) @ random.normal(0, 0.2, (30, 200))
    return Problem(values, labels, None, least_agreement=0.9)


def two_far_families(random: Random) -> Problem:
    labels, centers = np.arange(900) % 6, random.normal(0, 1.2, (6, 20))
    centers[3:] += 30
    return Problem(around(centers, labels, random), labels, None, least_agreement=0.9)


def _far_group(random: Random, n_rows: int, n_far: int) -> Problem:
    labels = (np.arange(n_rows) < n_far).astype(int)
    return beside(around([[0, 0], [30, 30]], labels, random), labels, random.normal(size=n_rows))


def far_group_of_15_in_3000(random: Random) -> Problem:
    return _far_group(random, 3000, 15)


def far_group_of_20_in_100000(random: Random) -> Problem:
    return _far_group(random, 100_000, 20)


def far_copies(random: Random) -> Problem:
    values = np.vstack([random.normal(size=(920, 2)), np.full((80, 2), 50)])
    return beside(values, np.repeat([0, 1], [920, 80]))


def three_points(random: Random) -> Problem:
    labels = np.arange(600) % 3
    points = [[0, 0], [9, 0], [0, 9]] if random.random() < 0.5 else random.normal(size=(3, 2))
    return Problem(np.array(points, float)[labels], labels, None)


def lognormal_groups(random: Random) -> Problem:
    labels = np.arange(900) % 3
    values = np.exp(around([[0, 0], [7, 0], [0, 7]], labels, random))
    return beside(values, labels, scale="log")


def specimens_measured_three_times(random: Random) -> Problem:
    labels = np.arange(60) % 2
    values = around([[0, 0], [6, 6]], labels, random).repeat(3, axis=0)
    return beside(values + random.normal(0, 0.02, values.shape), labels.repeat(3))


def groups_after_a_join(random: Random) -> Problem:
    labels, repeats = np.arange(240) % 3, random.integers(1, 8, 240)
    values = around([[0, 0], [9, 0], [4, 8]], labels, random)
    return beside(values.repeat(repeats, axis=0), labels.repeat(repeats))


def sorted_file_with_row_numbers(random: Random) -> Problem:
    labels = np.repeat([0, 1, 2], 150)
    return beside(around([[0, 0], [9, 0], [18, 8]], labels, random), labels, np.arange(450))


def short_texts(random: Random, n_rows: int, n_topics: int) -> tuple[Any, np.ndarray]:
    """Eight words each. Every topic has Zipf's frequencies, in an order of its own."""
    chances, labels = 1 / np.arange(1, 2001), np.arange(n_rows) % n_topics
    topics = [random.permutation(chances) / chances.sum() for _ in range(n_topics)]
    counts = np.array([random.multinomial(8, topics[label]) for label in labels])
    return sparse.csr_array(counts * np.log(n_rows / (1 + (counts > 0).sum(axis=0)))), labels


def many_topics(random: Random) -> Problem:
    labels = np.arange(1600) % 80
    values = around(random.normal(0, 0.7, (80, 200)), labels, random)
    return Problem(values, labels, None, {"metric": "cosine"})


def topics_of_short_texts(random: Random) -> Problem:
    return Problem(*short_texts(random, 900, 12), None, {"metric": "cosine"}, 0.9)


def faint_topics(random: Random) -> Problem:
    labels = np.arange(1200) % 60
    values = around(random.normal(0, 0.5, (60, 200)), labels, random)
    return Problem(values, labels, None, {"metric": "cosine"}, 0.9)


def rows_of_no_data(random: Random) -> Problem:
    values, labels = _five_groups(random, 1000)
    values[:20], labels[:20] = -9999, -1
    return beside(values, labels)


def long_groups_beside_shares(random: Random) -> Problem:
    labels = random.integers(2, size=1000)
    values = around([[0, 0], [0, 5]], labels, random) * [6, 1] @ [[1, 1], [-1, 1]]
    junk = random.dirichlet([2.2, 1.6, 0.8], 1000), random.normal(size=(1000, 5))
    return beside(values, labels, *junk)


def small_group_in_one_of_many_columns(random: Random) -> Problem:
    labels = (np.arange(2000) < 30).astype(int)
    return beside(around([[0], [9]], labels, random), labels, random.normal(size=(2000, 30)))


def ring_among_many_columns(random: Random) -> Problem:
    values, labels, *_ = blob_in_a_ring(random)
    return beside(values[:, :2], labels, random.uniform(size=(800, 30)))


def long_groups_among_many_columns(random: Random) -> Problem:
    values, labels, *_ = long_groups_beside_shares(random)
    return beside(values[:, :2], labels, random.uniform(size=(1000, 30)))


def many_groups_that_touch(random: Random) -> Problem:
    return _grid(random, 5, 5, 50)._replace(least_agreement=0.85)


def thin_curves_amid_noise(random: Random) -> Problem:
    values, labels, *_ = nested_rings(random)
    values = np.vstack([values[:, :2], random.uniform(-4.5, 4.5, (60, 2))])
    return Problem(values, np.append(labels, np.full(60, -1)), None)


def spirals(random: Random) -> Problem:
    labels, angles = np.arange(1200) % 2, 9 * np.sqrt(random.uniform(0.1, 1, 1200))
    turned = angles + np.pi * labels
    values = angles[:, None] * np.column_stack([np.cos(turned), np.sin(turned)])
    return Problem(values + random.normal(0, 0.15, values.shape), labels, None)


def groups_beside_a_near_copy(random: Random) -> Problem:
    values, labels = _five_groups(random, 400)
    return beside(values, labels, values[:, 0] + random.normal(0, 0.05, 400))


def far_groups_that_correlate_columns(random: Random) -> Problem:
    labels = np.arange(300) % 2
    return beside(around([[0, 0], [20, 20]], labels, random), labels, random.normal(size=300))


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
    blob_in_a_ring,
    nested_rings,
    crescents_beside_junk,
    uniform_bars,
    grid_of_16,
    grid_of_9_that_touch,
    more_groups_than_the_first_sample_shows,
    curved_sheets,
    two_far_families,
    far_group_of_15_in_3000,
    far_group_of_20_in_100000,
    far_copies,
    three_points,
    lognormal_groups,
    specimens_measured_three_times,
    groups_after_a_join,
    sorted_file_with_row_numbers,
    many_topics,
    topics_of_short_texts,
    faint_topics,
    rows_of_no_data,
    long_groups_beside_shares,
    small_group_in_one_of_many_columns,
    ring_among_many_columns,
    long_groups_among_many_columns,
    many_groups_that_touch,
    thin_curves_amid_noise,
    spirals,
    groups_beside_a_near_copy,
    far_groups_that_correlate_columns,
]


def is_solved(problem: Problem) -> bool:
    """Whether the vote has the right columns, count and labels, and `predict` gives those too."""
    values, labels, informative, options, least_agreement = problem
    found = (cf.vote if informative else cf.choose_k)(values, **options or {})
    return (
        bool(found.structure_found)
        # Where a few rows may be wrong, they may also be a cluster of their own.
        and abs(found.n_clusters - labels.max() - 1) <= (least_agreement == 0.9)
        and adjusted_rand_score(labels[labels >= 0], found.labels[labels >= 0]) > least_agreement
        and (informative is None or set(found.features) == informative)
        and np.array_equal(found.predict(values), found.labels)
    )
