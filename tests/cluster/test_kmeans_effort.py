"""The efforts of k-means, and the routes that only they take."""

import clusterfit as cf
import numpy as np
import pytest
import reference
from cases import blobs, same_partition
from clusterfit import estimators
from scipy import sparse
from sklearn.metrics import adjusted_rand_score
from sklearn.preprocessing import normalize

EFFORTS = ["fast", "balanced", "best"]
#: Rows, columns and clusters for each route.
SHAPES = {
    "small": (300, 3, 5),
    "line": (20_000, 1, 12),
    "sample": (60_000, 8, 10),
    "groups": (12_000, 5, 130),
    "groups and tree": (9000, 2, 300),
    "wide": (6000, 48, 40),
    "wide groups": (4000, 32, 1030),
}


def cloud(n_rows, n_columns, seed=0):
    """Overlapping groups with heavy tails."""
    random = np.random.default_rng(seed)
    centers = 1.5 * random.normal(size=(12, n_columns))
    return centers[random.integers(12, size=n_rows)] + random.standard_t(5, (n_rows, n_columns))


@pytest.fixture
def threads():
    before = cf.get_num_threads()
    yield cf.set_num_threads
    cf.set_num_threads(before)


@pytest.mark.parametrize("effort", EFFORTS)
@pytest.mark.parametrize("route", SHAPES)
@pytest.mark.parametrize("weighted", [False, True])
def test_labels_are_nearest_and_the_inertia_is_exact_on_any_threads(
    effort, route, weighted, threads
):
    n_rows, n_columns, n_clusters = SHAPES[route]
    X = cloud(n_rows, n_columns).astype(np.float64 if weighted else np.float32)
    weights = np.random.default_rng(1).integers(4, size=n_rows) if weighted else np.ones(n_rows)
    options = {"effort": effort, "sample_weight": weights if weighted else None}
    threads(1)
    fit = cf.kmeans(X, n_clusters, **options)
    squares = cf.pairwise_distances(X, fit.centers, "sqeuclidean")
    assert np.array_equal(fit.labels, squares.argmin(axis=1))
    assert np.array_equal(fit.labels, fit.predict(X))
    assert fit.inertia == pytest.approx(weights @ squares.min(axis=1), rel=1e-6)
    assert len(np.unique(fit.labels[weights > 0])) == n_clusters
    assert fit.converged
    threads(5)
    assert np.array_equal(cf.kmeans(X, n_clusters, **options).centers, fit.centers)


@pytest.mark.parametrize("metric", ["euclidean", "cosine"])
@pytest.mark.parametrize("route", ["sample", "groups", "groups and tree", "wide", "wide groups"])
def test_more_effort_gives_a_lower_loss(route, metric):
    n_rows, n_columns, n_clusters = SHAPES[route]
    X = cloud(n_rows, n_columns)
    plain = cf.kmeans(X, n_clusters, metric=metric, tol=0).inertia
    fast, balanced, best = (
        cf.kmeans(X, n_clusters, metric=metric, effort=effort).inertia / plain for effort in EFFORTS
    )
    assert fast < 1.04
    assert balanced < 1.005
    assert best <= balanced
    assert best < 0.985 or n_clusters < 100


@pytest.mark.parametrize("spread", [0, 10])
def test_a_fast_search_iterates_only_where_exchanges_within_groups_fall_short(spread):
    random = np.random.default_rng(0)
    centers = spread * random.normal(size=(12, 12))
    X = centers[random.integers(12, size=40_000)] + random.normal(size=(40_000, 12))
    fit = cf.kmeans(X, 300, effort="fast")
    assert fit.inertia < 1.012 * cf.kmeans(X, 300, tol=0).inertia
    assert (fit.n_iter <= 3) == (spread > 0)


@pytest.mark.parametrize("tol", ["auto", 0])
def test_the_best_effort_ends_on_a_fixed_point(tol):
    X = cloud(5000, 3)
    fit = cf.kmeans(X, 100, effort="best", tol=tol)
    means = [X[rows].mean(axis=0) for rows in reference.groups(fit.labels)]
    np.testing.assert_allclose(fit.centers, means, atol=1e-12)
    assert fit.inertia < 0.99 * cf.kmeans(X, 100, tol=0).inertia


def test_given_centres_and_a_tolerance_ask_for_plain_iterations():
    X = cloud(9000, 4)
    given = [cf.kmeans(X, 150, init=range(150), effort=effort) for effort in EFFORTS]
    assert len({fit.inertia for fit in [*given, cf.kmeans(X, 150, init=range(150), tol=0)]}) == 1
    assert cf.kmeans(X, 150, tol=0, effort="fast").inertia == cf.kmeans(X, 150, tol=0).inertia


def test_an_unknown_effort_is_refused():
    with pytest.raises(ValueError, match=r"effort.*fast.*balanced.*best"):
        cf.kmeans([[0], [1]], 2, effort="quick")


def test_the_estimator_takes_an_effort():
    X = cloud(2000, 2)
    found = estimators.KMeans(50, effort="best").fit(X).inertia_
    assert found == cf.kmeans(X, 50, effort="best").inertia < cf.kmeans(X, 50).inertia


@pytest.mark.parametrize("seed", range(3))
def test_seeding_in_groups_finds_separate_clusters(seed):
    random = np.random.default_rng(seed)
    labels = np.arange(12_000) % 200
    X = 12 * random.normal(size=(200, 10))[labels] + random.normal(size=(12_000, 10))
    assert same_partition(cf.kmeans(X, 200, random_state=seed).labels, labels)


@pytest.mark.parametrize("effort", ["fast", "balanced"])
def test_a_sample_does_not_lose_a_few_far_rows(effort):
    X, _ = blobs(300_000, 4, 5)
    X[[7, 150_000]] += 1e4
    labels = cf.kmeans(X, 6, effort=effort).labels
    assert np.flatnonzero(labels == labels[7]).tolist() == [7, 150_000]


def test_a_sample_does_not_lose_far_rows_that_hold_a_twentieth_of_the_loss():
    X = np.random.default_rng(0).random((400_000, 2))
    X[[7, 150_000]] = 7
    labels = cf.kmeans(X, 40, effort="fast").labels
    assert np.flatnonzero(labels == labels[7]).tolist() == [7, 150_000]


@pytest.mark.parametrize("effort", EFFORTS)
@pytest.mark.parametrize("n_columns", [1, 2, 6])
def test_copies_fill_as_many_clusters_as_there_are_distinct_rows(effort, n_columns):
    X = cloud(150, n_columns)[np.r_[:150, np.zeros(80_000, int)]]
    assert cf.kmeans(X, 150, effort=effort).inertia == 0
    with pytest.raises(ValueError, match="fewer than 151 distinct"):
        cf.kmeans(X, 151, effort=effort)


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize(("n_columns", "n_clusters"), [(1, 600), (2, 1100), (3, 2100), (4, 300)])
def test_trees_break_ties_as_tiles_do(dtype, n_columns, n_clusters):
    side = round(12_000 ** (1 / n_columns))
    grid = np.random.default_rng(0).integers(side, size=(6000, n_columns)).astype(dtype) + 1000
    start = np.random.default_rng(1).permutation(np.unique(grid, axis=0))[:n_clusters]
    for max_iter in (1, 4):
        fit = cf.kmeans(grid, n_clusters, init=start, max_iter=max_iter)
        rows = np.vstack([grid, grid[:500] + 0.5, grid[:9] * 1e4])
        nearest = cf.pairwise_distances(rows, fit.centers, "sqeuclidean").argmin(axis=1)
        assert np.array_equal(fit.labels, nearest[:6000])
        assert np.array_equal(fit.predict(rows), nearest)
        assert fit.predict(rows[:1]) == nearest[0]


def optimum(column, n_clusters, weights):
    """The least loss, by the textbook's dynamic programme."""
    order = np.argsort(column)
    values, weights = column[order], weights[order]
    losses = np.full((len(values) + 1,) * 2, np.inf)
    for start in range(len(values)):
        gaps, masses = values[start:] - values[start], weights[start:]
        sums = np.cumsum(masses * gaps)
        losses[start, start + 1 :] = np.cumsum(masses * gaps**2) - sums**2 / np.cumsum(masses)
    least = losses[0]
    for _ in range(n_clusters - 1):
        least = (least[:, None] + losses).min(axis=0)
    return least[-1]


COLUMNS = {
    "normal": lambda random, count: random.normal(size=count),
    "heavy tails": lambda random, count: random.standard_cauchy(count),
    "skewed": lambda random, count: random.lognormal(sigma=3, size=count),
    "even steps": lambda random, count: np.arange(count) - 7.0,
    "whole": lambda random, count: random.integers(-40, 40, count).astype(float),
    "far apart": lambda random, count: random.normal(size=count) + 1e9 * (np.arange(count) % 3),
}


@pytest.mark.parametrize("kind", COLUMNS)
@pytest.mark.parametrize("weighted", [False, True])
def test_one_column_gets_its_optimum(kind, weighted):
    random = np.random.default_rng(0)
    column = COLUMNS[kind](random, 240)
    weights = random.uniform(0.1, 5, 240) if weighted else np.ones(240)
    for n_clusters in (1, 2, 3, 7, 31, 50, 70):
        fit = cf.kmeans(column[:, None], n_clusters, effort="best", sample_weight=weights)
        assert fit.inertia == pytest.approx(optimum(column, n_clusters, weights), rel=1e-9)
        assert np.all(np.diff(fit.centers[:, 0]) > 0)


@pytest.mark.parametrize("kind", COLUMNS)
@pytest.mark.parametrize("n_clusters", [3, 16, 60])
def test_a_long_column_comes_within_a_ten_thousandth_of_its_optimum(kind, n_clusters):
    X = COLUMNS[kind](np.random.default_rng(1), 30_000)[:, None]
    best = cf.kmeans(X, n_clusters, effort="best").inertia
    assert best * (1 - 1e-9) <= cf.kmeans(X, n_clusters).inertia <= best * 1.0001


def documents(n_rows=1500, n_words=3000, n_topics=6):
    """Short texts in which a word in two is from the text's topic."""
    random = np.random.default_rng(0)
    topics, rows = np.arange(n_rows) % n_topics, np.repeat(np.arange(n_rows), 12)
    own = topics[rows] * 200 + random.integers(200, size=len(rows))
    words = np.where(random.random(len(rows)) < 0.5, own, random.integers(n_words, size=len(rows)))
    counts = sparse.csr_matrix((np.ones(len(rows)), (rows, words)), shape=(n_rows, n_words))
    return normalize(counts), topics


@pytest.mark.parametrize("metric", ["euclidean", "cosine"])
@pytest.mark.parametrize("effort", EFFORTS)
def test_documents_start_better_than_from_ten_seedings(metric, effort, threads):
    X, topics = documents()
    threads(1)
    fit = cf.kmeans(X, 6, metric=metric, effort=effort)
    assert fit.inertia < cf.kmeans(X, 6, metric=metric, tol=0, n_init=10).inertia
    assert adjusted_rand_score(topics, fit.labels) > 0.8
    assert np.array_equal(fit.predict(X), fit.labels)
    threads(3)
    assert np.array_equal(cf.kmeans(X, 6, metric=metric, effort=effort).centers, fit.centers)


def test_documents_that_span_few_directions_or_are_empty_are_clustered():
    X = documents()[0][np.arange(400) % 5]
    assert cf.kmeans(X, 5).inertia == pytest.approx(0, abs=1e-12)
    with pytest.raises(ValueError, match="fewer than 6 distinct"):
        cf.kmeans(X, 6)
    X = sparse.vstack([X, sparse.csr_matrix((2, X.shape[1]))])
    assert cf.kmeans(X, 5, metric="cosine").inertia == pytest.approx(2)


@pytest.mark.parametrize("metric", ["euclidean", "cosine"])
@pytest.mark.parametrize("scale", [1, 1e-120])
@pytest.mark.parametrize("container", [np.asarray, sparse.csr_matrix])
def test_the_score_is_minus_the_loss(metric, scale, container):
    X, weights = cloud(700, 5) * scale, np.arange(700) % 3
    fitted = estimators.KMeans(6, metric=metric).fit(X, sample_weight=weights)
    score = fitted.score(container(X), sample_weight=weights)
    assert score == pytest.approx(-fitted.inertia_, rel=1e-9, abs=0)


@pytest.mark.parametrize("seed", [8, 15, 20, 24])
def test_a_far_row_that_the_first_sample_met_keeps_its_centre(seed):
    random = np.random.default_rng(0)
    rows = np.vstack([random.normal(size=(60_000, 8)), random.normal(0, 3000, (6, 8))])
    labels = cf.kmeans(rows, 20, random_state=seed).labels
    assert np.bincount(labels)[labels[-6:]].tolist() == [1] * 6
