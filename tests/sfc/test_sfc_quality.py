"""Floors under the answers of SFC's default method. Each fails without one of its rules."""

import clusterfit as cf
import numpy as np
import pytest
from cases import blobs, same_partition
from sklearn.metrics import adjusted_rand_score

CLOUDS = {
    "gaussian": lambda random, shape: random.normal(size=shape),
    "uniform": lambda random, shape: random.uniform(size=shape),
    "heavy tails": lambda random, shape: random.standard_t(3, shape),
    "lognormal": lambda random, shape: random.lognormal(0, 2, shape),
    "shares": lambda random, shape: random.dirichlet([1.6] * (shape[1] + 1), shape[0]),
    "zeros": lambda random, shape: random.exponential(size=shape) * (random.random(shape) > 0.4),
    "counts": lambda random, shape: random.poisson(3, shape),
    "ratings": lambda random, shape: random.integers(1, 6, shape),
}


def scattered(n_rows, n_columns, n_clusters, spread, seed=0):
    """Clusters of unit spread around Gaussian centres."""
    random, labels = np.random.default_rng(seed), np.arange(n_rows) % n_clusters
    centers = spread * random.normal(size=(n_clusters, n_columns))
    return centers[labels] + random.normal(size=(n_rows, n_columns)), labels


def test_a_cloud_gets_few_clusters_and_seldom_structure():
    random = np.random.default_rng(0)
    shapes = [(rows, columns) for rows in (30, 60, 150, 500) for columns in (1, 2, 4, 20)]
    results = [cf.sfc(make(random, shape)) for make in CLOUDS.values() for shape in shapes]
    assert max(found.n_clusters for found in results) <= 10
    assert min(found.silhouette.min() for found in results) >= 0
    assert np.mean([found.structure_found for found in results]) <= 1 / 30


def test_the_many_cuts_of_a_flat_cloud_are_allowed_for():
    columns = np.random.default_rng(0).uniform(size=(90, 200, 1))
    assert sum(cf.sfc(column).structure_found for column in columns) <= 3


@pytest.mark.parametrize(
    ("n_rows", "n_columns", "n_clusters", "spread"),
    [
        pytest.param(1000, 2, 15, 30, id="valleys"),
        pytest.param(600, 3, 100, 100, id="more than the start"),
        pytest.param(600, 50, 100, 1.5, id="a peak, with small clusters in many columns"),
    ],
)
def test_many_clusters_are_found(n_rows, n_columns, n_clusters, spread):
    X, labels = scattered(n_rows, n_columns, n_clusters, spread)
    found = cf.sfc(X)
    assert found.structure_found
    assert adjusted_rand_score(labels, found.labels) > 0.9


def test_many_clusters_that_touch_are_found_by_their_valleys():
    labels = np.arange(2000) % 14
    found = cf.sfc(4.5 * labels[:, None] + np.random.default_rng(0).normal(size=(2000, 1)))
    assert (found.n_clusters, found.structure_found) == (14, True)


def test_clusters_too_small_for_a_valley_count_when_far_apart():
    labels = np.arange(120) // 2
    column = (100.0 * labels + np.arange(120) % 2)[:, None] ** 1.01
    found = cf.sfc(column, xi=1)
    assert same_partition(found.labels, labels)
    assert found.structure_found


def test_groups_within_two_far_sets_are_told_apart():
    X, labels = blobs(600, 2, 6, gap=0)
    X[:, 0] += 12 * (labels % 3)
    X[:, 1] += 60 * (labels // 3)
    assert same_partition(cf.sfc(X).labels, labels)


def test_a_large_cluster_is_not_cut_to_match_a_small_one():
    labels = np.arange(600) < 60
    X = np.random.default_rng(0).normal(size=(600, 2)) + 8 * labels[:, None]
    assert same_partition(cf.sfc(X).labels, labels)


def test_rows_beyond_the_sample_are_placed_and_a_small_far_group_is_kept():
    X, labels = blobs(9000, 3, 4, gap=3)
    X[:4], labels[:4] = X[:4] / 10 + 1000, 4
    found = cf.sfc(X)
    assert found.history[0].sizes[0] < len(X) / 2
    np.testing.assert_allclose(found.silhouette, cf.silhouette_samples(X, found.labels), atol=1e-9)
    assert found.silhouette.min() >= 0
    assert np.count_nonzero(found.labels == found.labels[0]) == 4
    assert adjusted_rand_score(labels, found.labels) > 0.9


def test_the_labelled_sets(outside_data):
    scores = []
    for path in sorted((outside_data / "labelled").glob("*.npz")):
        with np.load(path) as arrays:
            X, labels = arrays["X"], arrays["y"]
        rows = np.sort(np.random.default_rng(0).permutation(len(X))[:2500])
        found = cf.sfc(X[rows], scale="standard" if X.shape[1] > 3 else None)
        scores.append(adjusted_rand_score(labels[rows], found.labels))
    assert np.mean(scores) > 0.8


def test_very_many_slices_of_a_cloud_are_no_structure():
    cloud = np.random.default_rng(0).normal(size=(1000, 2))
    slices = cf.sfc(cloud, xi=0.9, delta=1e-9).labels
    assert not cf.separation(cloud, slices).structure_found


@pytest.mark.parametrize("gap", [0, 6])
def test_shards_have_the_structure_of_their_data(gap):
    rows = (
        np.random.default_rng(0).normal(size=(600, 2)) + gap * (np.arange(600) % 2)[:, None] / 1.4
    )
    found = cf.sfc(rows, method="published")
    assert found.n_clusters > 100
    assert found.structure_found == (gap > 0)


def test_many_copies_of_a_far_row_are_a_cluster():
    X = np.vstack([np.random.default_rng(0).normal(size=(920, 2)), np.full((80, 2), 50)])
    result = cf.sfc(X)
    assert (sorted(np.bincount(result.labels)), result.structure_found) == ([80, 920], True)


def test_groups_without_copies_show_beside_one_with_many():
    labels = np.arange(300) % 3
    X = np.random.default_rng(0).normal(size=(300, 2)) + 10 * np.eye(3, 2)[labels]
    assert cf.sfc(X.repeat(np.where(labels == 0, 30, 1), axis=0)).n_clusters == 3


def test_copies_are_weight_and_no_clusters():
    random = np.random.default_rng(0)
    cloud = cf.sfc(random.normal(size=(200, 2)).repeat(4, axis=0))
    assert cloud.n_clusters <= 10
    assert not cloud.structure_found
    X, labels = blobs(240)
    repeats = random.integers(1, 8, 240)
    assert same_partition(cf.sfc(X.repeat(repeats, axis=0)).labels, labels.repeat(repeats))


def test_many_real_topics_are_kept(outside_data):
    with np.load(outside_data / "wide/clinc150_minilm.npz") as arrays:
        found = cf.sfc(arrays["X"], metric="cosine")
        assert found.n_clusters > 80
        assert adjusted_rand_score(arrays["y"], found.labels) > 0.6
