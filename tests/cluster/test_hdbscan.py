"""HDBSCAN is scikit-learn's where no edges tie, and the paper's where they do."""

import clusterfit as cf
import numpy as np
import pytest
from awkward import KINDS
from cases import blobs, cases, same_partition, simd, threads
from hypothesis import given
from scipy import sparse
from scipy.cluster.hierarchy import linkage
from scipy.spatial.distance import squareform
from sklearn.cluster import HDBSCAN
from sklearn.datasets import make_moons
from sklearn.metrics import adjusted_rand_score


def moons(seed=0):
    noise = np.random.default_rng(seed).uniform(-1.5, 2.5, (60, 2))
    return np.vstack([make_moons(600, noise=0.06, random_state=seed)[0], noise])


def assert_same_clusters(found, expected):
    assert same_partition(found, expected)
    assert np.array_equal(found < 0, expected < 0)


def assert_minimum_tree(X, min_samples, **options):
    D = cf.pairwise_distances(X, **options).astype(float)
    cores = np.sort(D, axis=1)[:, min_samples - 1]
    reachability = np.maximum(D, np.maximum.outer(cores, cores))
    tree = cf.hdbscan(X, min_samples=min_samples, **options).tree
    assert np.array_equal(tree[:, 2], reachability[*tree[:, :2].astype(int).T])
    expected = linkage(squareform(reachability, checks=False), "single")[:, 2]
    assert np.array_equal(tree[:, 2], expected)


@given(cases())
def test_the_tree_is_a_minimum_one(case):
    with simd(case.level):
        min_samples = min(case.random.choice([1, 2, 5, 20]), len(case.X))
        assert_minimum_tree(case.X, min_samples, **case.options)


@pytest.mark.parametrize("kind", [kind for kind in KINDS if kind not in ("tiny", "huge")])
@pytest.mark.parametrize("n_columns", [3, 200])
def test_neither_the_tree_nor_the_screen_changes_it(kind, n_columns):
    assert_minimum_tree(KINDS[kind](np.random.default_rng(0), (1200, n_columns)).astype(float), 4)


@given(cases(dtypes=[np.float64], duplicates=False, metrics=[{"metric": "euclidean"}]))
def test_it_is_scikit_learns_where_no_edges_tie(case):
    choose = case.random.choice
    options = {
        "min_cluster_size": int(choose([2, 3, 5, 12])),
        # Larger core distances are shared by several edges.
        "min_samples": int(choose([1, 2])),
        "cluster_selection_method": str(choose(["eom", "leaf"])),
        "max_cluster_size": choose([None, 20]),
    }
    with simd(case.level):
        found = cf.hdbscan(case.X, **options)
    expected = HDBSCAN(**options, copy=True).fit(case.X)
    assert_same_clusters(found.labels, expected.labels_)
    np.testing.assert_allclose(found.probabilities, expected.probabilities_, 1e-9)


@pytest.mark.parametrize(
    "options",
    [
        {"min_cluster_size": 5},
        {"min_cluster_size": 25},
        {"min_cluster_size": 15, "min_samples": 4, "alpha": 1.5},
    ],
    ids=str,
)
def test_ties_move_only_a_few_rows(options):
    expected = HDBSCAN(**options, copy=True).fit(moons()).labels_
    assert adjusted_rand_score(cf.hdbscan(moons(), **options).labels, expected) > 0.98


def test_one_cluster_only_where_it_is_allowed():
    X = np.random.default_rng(0).normal(size=(200, 2))
    options = {"min_cluster_size": 60, "min_samples": 2}
    assert cf.hdbscan(X, **options).n_clusters == 0
    for epsilon in (0, 0.4):
        options |= {"allow_single_cluster": True, "cluster_selection_epsilon": epsilon}
        fit = cf.hdbscan(X, **options)
        assert fit.n_clusters == 1
        assert_same_clusters(fit.labels, HDBSCAN(**options, copy=True).fit(X).labels_)


@pytest.mark.parametrize("method", ["eom", "leaf"])
def test_epsilon_keeps_near_clusters_together(method):
    X = np.add.outer([0, 5, 100, 120], [0, 0.1, 0.3, 0.6]).reshape(-1, 1)
    for epsilon, expected in [(0, [0, 1, 2, 3]), (10, [0, 0, 1, 2]), (500, [0, 0, 1, 1])]:
        fit = cf.hdbscan(X, 3, cluster_selection_method=method, cluster_selection_epsilon=epsilon)
        assert np.array_equal(fit.labels, np.repeat(expected, 4))


@pytest.mark.parametrize("decimals", [1, 9])
def test_order_threads_and_magnitude_do_not_matter(decimals):
    X = np.vstack([moons(seed) for seed in range(6)]).round(decimals)
    expected, order = cf.hdbscan(X, 12), np.random.default_rng(0).permutation(len(X))
    for count, factor in [(1, 1), (3, 2.0**-600), (2, 2.0**600)]:
        with threads(count):
            found = cf.hdbscan(X[order] * factor, 12)
        assert_same_clusters(found.labels, expected.labels[order])
        assert np.array_equal(found.probabilities, expected.probabilities[order])


def test_copies():
    fit = cf.hdbscan(np.tile([[0.0, 0], [5, 5], [9, 0]], (100_000, 1)))
    assert np.array_equal(fit.labels, np.arange(300_000) % 3)
    assert (fit.probabilities == 1).all()
    assert cf.hdbscan(np.ones((9, 2))).n_clusters == 0
    assert cf.hdbscan(np.ones((9, 2)), allow_single_cluster=True).labels.tolist() == [0] * 9


def test_rows_that_share_nothing_are_noise():
    random = np.random.default_rng(0)
    topics = [random.random((20, 5)) + 1 for _ in range(2)]
    X = sparse.block_diag([*topics, np.eye(3), np.zeros((3, 1))], format="csr")
    fit = cf.hdbscan(X, 15, metric="cosine")
    assert fit.labels.tolist() == fit.predict(X).tolist() == [0] * 20 + [1] * 20 + [-1] * 6


@pytest.mark.parametrize("metric", ["euclidean", "gower", "mahalanobis", "precomputed"])
def test_predict_follows_the_shapes(metric):
    X = np.vstack([moons(), moons()[:50]])
    new, truth = make_moons(200, noise=0.03, random_state=1)
    new = np.vstack([new, [[30, 30]]])
    if metric == "precomputed":
        X, new = cf.pairwise_distances(X), cf.pairwise_distances(new, X)
    fit = cf.hdbscan(X, 30, min_samples=8, metric=metric)
    assert np.array_equal(fit.predict(X), fit.labels)
    assert_same_clusters(fit.predict(new), np.append(truth, -1))


def test_the_void_between_far_clusters_is_noise():
    X, _ = blobs(100, 1, 2, gap=100)
    assert cf.hdbscan(X, 20).predict([[30], [70]]).tolist() == [-1, -1]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"min_cluster_size": 1}, "min_cluster_size must be at least 2"),
        ({"min_cluster_size": 9}, "min_samples is 9, but there are only 6 rows"),
        ({"alpha": 0}, "alpha must be positive"),
        ({"cluster_selection_epsilon": -1}, "cluster_selection_epsilon must be at least 0"),
        ({"cluster_selection_method": "all"}, "unknown cluster_selection_method"),
    ],
)
def test_bad_arguments_are_named(options, message):
    with pytest.raises(ValueError, match=message):
        cf.hdbscan(np.arange(6.0)[:, None], **options)
