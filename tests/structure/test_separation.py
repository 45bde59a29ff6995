import pickle

import clusterfit as cf
import numpy as np
import pandas as pd
import pytest
import vote_clouds
import vote_problems
from sklearn.cluster import DBSCAN

#: In standard errors: what chance seldom exceeds, and what it all but never does.
CLEAR, SURE = 3, 4.5


def groups(n_rows, centers, seed=0):
    labels = np.arange(n_rows) % len(centers)
    return vote_problems.around(centers, labels, np.random.default_rng(seed)), labels


def weakest(X, labels, **options):
    return cf.separation(X, labels, **options).depths[0]


@pytest.mark.parametrize(
    "metric", ["euclidean", "manhattan", "cosine", "gower", "sqeuclidean", "braycurtis"]
)
@pytest.mark.parametrize("as_matrix", [False, True])
def test_groups_have_valleys_and_a_cut_cloud_has_none(metric, as_matrix):
    X, labels = groups(450, [[20, 9, 9], [20, 17, 9], [20, 9, 17]])
    cloud = X[labels == 0]
    halves = cf.kmedoids(cloud, 2, metric=metric).labels
    if as_matrix:
        X, cloud = (cf.pairwise_distances(rows, metric=metric) for rows in (X, cloud))
        metric = "precomputed"
    real, cut = cf.separation(X, labels, metric=metric), cf.separation(cloud, halves, metric=metric)
    assert (real.structure_found, cut.structure_found) == (True, False)
    assert real.depths.min() > SURE > CLEAR > cut.depths.max()


def test_pairs_have_the_users_labels_and_the_weakest_comes_first():
    X, labels = groups(600, [[0, 0], [12, 0]])
    names = np.where(labels == 1, "far", np.where(X[:, 0] < 0, "left", "right"))
    found = cf.separation(X, names)
    assert found.pairs[0].tolist() == ["left", "right"]
    assert found.depths[0] < 2 < SURE < found.depths[1]
    assert found.structure_found
    assert "No valley between 'left' and 'right'." in repr(pickle.loads(pickle.dumps(found)))


@pytest.mark.parametrize("make", [vote_problems.blob_in_a_ring, vote_problems.two_moons])
def test_curved_borders_are_real(make):
    values, labels, *_ = make(np.random.default_rng(0))
    assert weakest(values[:, :2], labels) > SURE


@pytest.mark.parametrize("n_slices", [2, 3, 5])
def test_slices_of_a_ring_are_not(n_slices):
    ring = vote_clouds.CLOUDS["ring"](np.random.default_rng(0), 1500, 2)
    found = cf.separation(ring, cf.kmeans(ring, n_slices).labels)
    assert not found.structure_found
    assert found.depths.max() < CLEAR


def test_a_narrow_gap_between_long_parallel_groups_shows():
    values, labels, *_ = vote_problems.long_parallel_groups(np.random.default_rng(0))
    assert weakest(values[:, :2], labels) > SURE


def test_dense_curves_in_noise_are_apart():
    random, labels = np.random.default_rng(0), np.repeat([0, 1, -1], [500, 500, 400])
    angles = random.uniform(0, 2 * np.pi, 1000)
    rings = (2 + 2 * labels[:1000, None]) * np.column_stack([np.cos(angles), np.sin(angles)])
    X = np.vstack([rings + random.normal(0, 0.04, rings.shape), random.uniform(-5, 5, (400, 2))])
    assert weakest(X, labels, ignore_label=-1) > CLEAR


@pytest.mark.parametrize("shape", [(30, 6), (80, 16), (100, 300)], ids=str)
def test_few_rows_in_many_columns_fake_no_valley(shape):
    clouds = np.random.default_rng(0).normal(size=(20, *shape))
    assert sum(weakest(X, cf.kmeans(X, 2).labels) > CLEAR for X in clouds) <= 1


def test_a_dozen_rows_a_cluster_are_enough():
    assert cf.separation(*groups(24, [[0, 0], [9, 0]])).structure_found


def test_the_clusters_beside_a_tube_do_not_fill_its_valley():
    assert weakest(*groups(1000, 4 * np.eye(16)[:10])) > 3.5


def test_small_clusters_beyond_the_leading_axes_show():
    X, labels = groups(1200, 9 * np.eye(60))
    assert np.median(cf.separation(X, labels).depths) > CLEAR


@pytest.mark.parametrize("metric", ["euclidean", "precomputed"])
def test_the_steps_of_ratings_are_no_valleys(metric):
    X = np.random.default_rng(0).integers(1, 4, (900, 2)).astype(float)
    data = cf.pairwise_distances(X) if metric == "precomputed" else X
    assert weakest(data, X[:, 0] > 1, metric=metric) < CLEAR


def test_one_word_is_no_valley():
    texts, _ = vote_problems.short_texts(np.random.default_rng(0), 1500, 1)
    has_word = (texts != 0).toarray()[:, np.argsort((texts != 0).sum(axis=0))[-25]]
    assert not cf.separation(texts, has_word, metric="cosine").structure_found


def test_a_category_has_a_valley_only_if_others_go_with_it():
    random = np.random.default_rng(0)
    labels, names = random.integers(2, size=400), np.array(["a", "b"])
    table = pd.DataFrame({"kind": names[labels], "size": random.normal(size=400)})
    assert weakest(table, labels, metric="gower") < CLEAR
    for column in "xyz":
        table[column] = names[labels ^ (random.random(400) < 0.05)]
    assert weakest(table, labels, metric="gower") > SURE


@pytest.mark.parametrize("metric", ["euclidean", "precomputed"])
def test_a_far_row_hides_no_valley(metric):
    X, labels = groups(300, [[0, 0], [7, 0], [0, 7]])
    X[0] = 1e12
    data = cf.pairwise_distances(X) if metric == "precomputed" else X
    assert weakest(data, labels, metric=metric) > SURE


@pytest.mark.parametrize("metric", ["euclidean", "cosine", "precomputed"])
def test_copies_and_weights_add_no_evidence(metric):
    random = np.random.default_rng(0)
    rows = random.normal(5, 1, (60, 3))
    labels = cf.kmeans(rows, 6).labels
    copies = rows.repeat(20, axis=0)
    rows, copies = (
        cf.pairwise_distances(X) if metric == "precomputed" else X for X in (rows, copies)
    )
    assert not cf.separation(copies, labels.repeat(20), metric=metric).structure_found
    assert not cf.separation(
        rows, labels, metric=metric, sample_weight=random.integers(500, 3000, 60)
    ).structure_found


def test_a_gap_in_row_numbers_is_no_valley():
    X = vote_clouds.CLOUDS["row numbers"](np.random.default_rng(0), 400, 2)
    assert not cf.separation(X, np.arange(400) > 200).structure_found


def test_ignored_noise_still_fills_the_valleys():
    cloud = np.random.default_rng(0).uniform(size=(3000, 2))
    labels = DBSCAN(0.03, min_samples=13).fit_predict(cloud)
    assert cf.separation(cloud[labels >= 0], labels[labels >= 0]).structure_found
    assert not cf.separation(cloud, labels, ignore_label=-1).structure_found


@pytest.mark.parametrize("fill", [np.nan, -9999])
def test_ignored_and_weightless_rows_may_hold_anything(fill):
    X, labels = groups(300, [[0, 0], [9, 0]])
    expected = cf.separation(X[100:], labels[100:]).depths
    X[:100] = fill
    ignored = np.where(np.arange(300) < 100, -1, labels)
    assert np.array_equal(cf.separation(X, ignored, ignore_label=-1).depths, expected)
    assert np.array_equal(cf.separation(X, labels, sample_weight=ignored >= 0).depths, expected)


@pytest.mark.parametrize("X", [np.zeros((5, 2)), np.arange(5.0)[:, None], np.eye(5) * 1e300])
def test_single_rows_have_no_valleys(X):
    assert not cf.separation(X, range(5)).structure_found
    assert cf.separation(X, [0] * 5).pairs.shape == (0, 2)


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"labels": [0, 1]}, "labels has 2"),
        ({"sample_weight": [1]}, "got 1 sample weights"),
        ({"ignore_label": [0, 1]}, "ignored"),
    ],
)
def test_bad_arguments_are_named(options, words):
    with pytest.raises(ValueError, match=words):
        cf.separation(**{"X": np.arange(4.0)[:, None], "labels": [0, 0, 1, 1], **options})
